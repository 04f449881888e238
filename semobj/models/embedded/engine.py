"""Talk to llama.cpp's server, so that it reads as little as possible of each prompt.

The engine holds one prompt in its slot. When another comes, it puts the old one into a cache in memory, and
takes out the one that starts most like the new one.
"""

import contextlib
import itertools
from collections.abc import Generator, Iterator, Sequence
from typing import Any

import httpx2
from filelock import FileLock

from semobj.errors import ModelError
from semobj.models.embedded.prefixes import Prefixes
from semobj.models.embedded.server import Running
from semobj.models.exchange import encodable, events


class Engine:
    def __init__(self, client: httpx2.Client, server: Running, turn: FileLock, prefixes: Prefixes) -> None:
        self._client = client
        self._client.base_url = httpx2.URL(server.url)
        self._client.headers["Authorization"] = f"Bearer {server.key}"
        self._turn = turn
        self._prefixes = prefixes
        self.read_ahead = 0
        """Tokens of a prefix that had to be read, which the completion after it counts as cached."""

    def get(self, path: str) -> Any:
        return _checked(self._client.get(path)).json()

    def post(self, path: str, **body: object) -> Any:
        return _checked(self._client.post(path, json=encodable(body))).json()

    def complete(self, prompt: Sequence[int | str], fixed: list[int], **options: object) -> Iterator[Any]:
        """Yield the chunks of a completion. `fixed` is the start of the prompt that may be kept on disk."""
        # Were another process's prompt to come in between, it would be saved in place of the prefix.
        with self._turn:
            if fixed and not self.get("/slots")[0].get("n_prompt_tokens"):
                self._load(fixed)
            else:
                self._look_up(prompt)
            chunks = self._stream(prompt, **options)
            first = next(chunks)
            if first["prompt_progress"]["cache"] < len(fixed) - 1:
                chunks.close()
                self._load(fixed)
                chunks = self._stream(prompt, **options)
                first = next(chunks)
        with contextlib.closing(chunks):
            yield from itertools.chain([first], chunks)

    def _look_up(self, prompt: Sequence[int | str]) -> None:
        """Have the nearest cached prompt put into the slot, by a request that is refused just after that.

        A prompt leaves the cache when it is used, so a new subject would overwrite the sketch of an earlier
        one behind the same prefix. From the slot, the earlier one is copied back first.
        """
        self._client.post("/completion", json=encodable({"prompt": prompt, "grammar": "none"}))

    def _load(self, fixed: list[int]) -> None:
        """Put the prefix into the slot from disk, or else read it and save it."""
        name = self._prefixes.find(fixed)
        if name and self._transfer("restore", name).get("n_restored") == len(fixed):
            return
        *_, ending = self._stream(fixed, n_predict=0)
        self.read_ahead += ending["timings"]["prompt_n"]
        self._prefixes.add(fixed, lambda name: self._transfer("save", name).get("n_saved") == len(fixed))

    def _transfer(self, action: str, name: str) -> Any:
        return self._client.post("/slots/0", params={"action": action}, json={"filename": name}).json()

    def _stream(self, prompt: Sequence[int | str], **options: object) -> Generator[Any]:
        # Reports after each batch also let the server notice soon that we have hung up.
        body = {"prompt": prompt, "stream": True, "cache_prompt": True, "return_progress": True, **options}
        with self._client.stream("POST", "/completion", json=encodable(body)) as response:
            for chunk in events(_checked(response)):
                if "error" in chunk:
                    raise _failure(chunk["error"])
                yield chunk
                if chunk["stop"]:
                    return
        raise httpx2.ReadError("the reply broke off")


def _checked(response: httpx2.Response) -> httpx2.Response:
    if response.is_error:
        response.read()
        raise _failure(response.json()["error"])
    return response


def _failure(error: Any) -> ModelError:
    if error["type"] == "exceed_context_size_error":
        return ModelError(
            f"The prompt has {error['n_prompt_tokens']:,} tokens, and the embedded model's context holds "
            f"{error['n_ctx']:,}. Start a new conversation, or ask about a smaller part of the object."
        )
    return ModelError(f"The embedded model failed: {error['message'][:300]}")
