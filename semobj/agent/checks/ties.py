"""Noticing that the "largest" thing is only the first of several equals."""

import ast
import functools
from collections.abc import Callable, Iterator
from typing import Any

from semobj.objects.kinds import is_a, is_scalar
from semobj.tools.code import Code, Finding, operand

_RANKED = "_ranked"


class Ties:
    """Stands in for `max` and `min`, and remembers how the last choice by a key went."""

    def __init__(self) -> None:
        self._tied = self._tied_rows = 1
        self._none_leads = False
        self.variables: dict[str, Callable[..., Any]] = {
            "max": functools.partial(self._choose, max),
            "min": functools.partial(self._choose, min),
            _RANKED: self._rank,
        }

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

    def watch(self, tree: ast.AST) -> None:
        """Let each `idxmax` and `idxmin` of a program pass its series by here."""
        for node in list(ast.walk(tree)):
            if isinstance(node, ast.Attribute) and node.attr in ("idxmax", "idxmin"):
                watcher = ast.parse(f"{_RANKED}({node.attr[3:]!r})", mode="eval").body
                for added in ast.walk(watcher):
                    ast.copy_location(added, node.value)
                assert isinstance(watcher, ast.Call)
                watcher.args.append(node.value)
                node.value = watcher

    def _rank(self, extreme: str, series: Any) -> Any:
        # On a mask, idxmax is the usual way to find the first match.
        if is_a(series, "pandas.Series") and series.dtype.kind in "iufmM":
            self._tied_rows = int((series == getattr(series, extreme)()).sum())
        return series

    def findings(self, code: Code) -> Iterator[Finding]:
        if self._tied_rows > 1:
            yield _tie(self._tied_rows)
        source = code.origin(code.result)
        while isinstance(source, ast.Attribute | ast.Subscript):
            source = code.origin(source.value)
        if not isinstance(source, ast.Call) or ast.unparse(source.func) not in self.variables:
            return
        if self._none_leads and source.args:
            others = f"[one for one in {operand(source.args[0])} if one is not None]"
            yield Finding("None comes first; leave it out.", code.replaced((source.args[0], others)))
        elif self._tied > 1:
            yield _tie(self._tied)


def _tie(count: int) -> Finding:
    return Finding(
        f"{count} tie for first place, so the result is an arbitrary one of them.", repairable=False
    )
