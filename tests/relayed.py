"""An embedded model whose requests go to the loopback server. Another process can import and unpickle it."""

from semobj.models.choice import choose_model
from semobj.models.embedded.model import EmbeddedModel


class Relayed(EmbeddedModel):
    def __init__(self, file, settings):
        super().__init__(file.parent, file)
        self._relay = settings

    def prepare(self):
        pass

    def complete(self, request, seconds):
        return choose_model(self._relay).complete(request, seconds)
