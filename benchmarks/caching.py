"""A model that remembers its replies on disk, so that a change to a check costs no model time."""

import hashlib
import pickle
import re
from pathlib import Path

from semobj.models.protocol import Delta

# Addresses differ from run to run, and mean nothing to the model.
_INCIDENTAL = re.compile(r"0x[0-9a-f]{6,}")


class CachedModel:
    """Wraps a model. A replayed reply keeps its usage, with the time that it first took."""

    def __init__(self, model, folder):
        self._model, self._folder = model, Path(folder)
        self._folder.mkdir(parents=True, exist_ok=True)
        self.name, self.embedded = model.name, model.embedded

    def prepare(self):
        self._model.prepare()

    def complete(self, request, seconds):
        key = hashlib.sha256(_INCIDENTAL.sub("", f"{self.name}{request!a}").encode()).hexdigest()
        file = self._folder / f"{key}.pickle"
        if file.exists():
            reply = pickle.loads(file.read_bytes())
            yield Delta(reply.message.text)
            return reply
        reply = yield from self._model.complete(request, seconds)
        file.write_bytes(pickle.dumps(reply))
        return reply
