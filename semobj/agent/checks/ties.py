"""Noticing that the "largest" thing is only the first of several equals."""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Iterator
from typing import Any

from semobj.objects.kinds import is_scalar
from semobj.tools.code import Code, Finding, operand


class Ties:
    """Stands in for `max` and `min`, and remembers how the last choice by a key went."""

    def __init__(self) -> None:
        self._tied = 1
        self._none_leads = False
        self.variables = {pick.__name__: functools.partial(self._choose, pick) for pick in (max, min)}

    def _choose(self, pick: Callable[..., Any], *given: Any, key: Any = None, **default: Any) -> Any:
        if key is None or len(given) != 1:
            return pick(*given, key=key, **default)
        scored = [(key(item), item) for item in given[0]]
        if not scored:
            return pick((), **default)
        best, winner = pick(scored, key=lambda pair: pair[0])
        equals = [item for score, item in scored if is_scalar(score) and score == best]
        self._tied = len({str(item) if is_scalar(item) else id(item) for item in equals})
        self._none_leads = any(item is None for item in equals)
        return winner

    def findings(self, code: Code) -> Iterator[Finding]:
        source = code.origin(code.result)
        while isinstance(source, ast.Attribute | ast.Subscript):
            source = code.origin(source.value)
        if not isinstance(source, ast.Call) or ast.unparse(source.func) not in self.variables:
            return
        if self._none_leads and source.args:
            others = f"[one for one in {operand(source.args[0])} if one is not None]"
            yield Finding("None comes first; leave it out.", code.replaced((source.args[0], others)))
        elif self._tied > 1:
            yield Finding(f"{self._tied} tie for first place, so the result is an arbitrary one of them.")
