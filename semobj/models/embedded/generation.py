"""One request to llama.cpp's server, through its raw completion endpoint."""

import dataclasses
import itertools
import re
import secrets
import time
from collections.abc import Iterator
from typing import Any

from semobj.models.embedded.engine import Engine
from semobj.models.embedded.prompt import Turn, plain_turns, smollm3_prompt
from semobj.models.protocol import Delta, Message, Reply, Request, Usage
from semobj.models.text import ReplyText

_MAYBE_CONTROL_TOKEN = re.compile(r"<[^\s<>]{1,40}>|\[/?[A-Z_]{3,40}\]")


class Generation:
    """Writes one reply, without reasoning first: on a CPU that takes most of a minute."""

    def __init__(self, engine: Engine, request: Request, *, smollm3: bool) -> None:
        self._engine = engine
        self._request = request
        self._smollm3 = smollm3
        # The server tokenizes the parts of a prompt one by one, so no token spans this mark.
        self._seam = secrets.token_hex(16)
        self._fixed: list[int] = []
        self._ending: Any = None

    def run(self) -> Iterator[Delta | Reply]:
        """Yield the pieces of the reply, and last the whole."""
        request, started = self._request, time.monotonic()
        prompt = self._render([(role, self._defuse(text)) for role, text in plain_turns(request)])
        if request.fixed:
            # Written out with no other message, these tokens cannot hold anything of the user's.
            alone = dataclasses.replace(
                request, messages=(*request.messages[: request.fixed], Message("user"))
            )
            self._fixed = self._tokens(self._render(plain_turns(alone)))

        text = ReplyText([tool.name for tool in request.tools])
        logprobs: list[tuple[str, float]] = []
        yield from text.add(request.prefill)
        for chunk in self._write(
            prompt + self._defuse(request.prefill),
            n_predict=-1 if request.max_tokens is None else request.max_tokens,
            stop=request.stop,
            grammar=request.grammar,
            n_probs=int(request.logprobs),
        ):
            yield from text.add(chunk["content"])
            logprobs += [(one["token"], one["logprob"]) for one in chunk.get("completion_probabilities", ())]
        yield from text.flush()
        yield Reply(
            Message("assistant", *text.result()),
            self._usage(time.monotonic() - started),
            tuple(logprobs) if request.logprobs else None,
            cut_short=self._ending["stop_type"] == "limit",
        )

    def _render(self, turns: list[Turn]) -> str:
        if self._smollm3:
            return smollm3_prompt(turns)
        # Many templates insist that the roles take turns.
        messages = [
            {"role": role, "content": "\n\n".join(text for _, text in run)}
            for role, run in itertools.groupby(turns, key=lambda turn: turn[0])
        ]
        options = {"enable_thinking": False}
        return str(
            self._engine.post("/apply-template", messages=messages, chat_template_kwargs=options)["prompt"]
        )

    def _defuse(self, text: str) -> str:
        """Put a seam into each control token in `text`, so that data cannot end a turn or open another."""
        suspects = set(_MAYBE_CONTROL_TOKEN.findall(text))
        if suspects:
            for token in (suspects & self._pieces(suspects, special=True)) - self._pieces(
                suspects, special=False
            ):
                text = text.replace(token, token[0] + self._seam + token[1:])
        return text

    def _pieces(self, words: set[str], *, special: bool) -> set[str]:
        reply = self._engine.post(
            "/tokenize", content="\n".join(words), parse_special=special, with_pieces=True
        )
        return {str(token["piece"]) for token in reply["tokens"]}

    def _tokens(self, prompt: str) -> list[int]:
        """Return the tokens up to the first seam."""
        text = prompt.partition(self._seam)[0]
        return list(
            self._engine.post("/tokenize", content=text, add_special=True, parse_special=True)["tokens"]
        )

    def _write(self, prompt: str, **options: object) -> Iterator[Any]:
        opening = self._tokens(prompt)
        shared = itertools.takewhile(lambda pair: pair[0] == pair[1], zip(opening, self._fixed, strict=False))
        for chunk in self._engine.complete(
            [*opening, *prompt.split(self._seam)[1:]],
            [token for token, _ in shared],
            temperature=self._request.temperature or 0,
            top_p=0.95,
            min_p=0,
            repeat_penalty=1,
            seed=-1 if self._request.seed is None else self._request.seed,
            post_sampling_probs=False,
            **options,
        ):
            if chunk["stop"]:
                self._ending = chunk
            else:
                yield chunk

    def _usage(self, seconds: float) -> Usage:
        ending = self._ending
        cached = max(0, ending["timings"]["cache_n"] - self._engine.read_ahead)
        return Usage(1, ending["tokens_evaluated"], cached, ending["tokens_predicted"], seconds)
