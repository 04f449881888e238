"""Running an example with probes."""

import functools
import sys
from collections import ChainMap
from collections.abc import Mapping, Sequence
from typing import Any

from semobj import config
from semobj.config import Settings
from semobj.errors import EvaluationError, UsageError
from semobj.source.locate import resolve
from semobj.tracing.collecting import Collected, Row, collect
from semobj.tracing.example import Example, Frame, names_in_force
from semobj.tracing.placing import Spot, place
from semobj.tracing.probes import Probe
from semobj.tracing.run import Hit, Run, Total

Probes = Mapping[Any, Sequence[object] | str | Probe]


def probe(example: object, probes: Probes, namespace: Mapping[str, object] | None = None) -> Run:
    """Run an example in isolation, and record expressions in the functions that it reaches.

        run = probe("total(cart)", {line_price: ["qty * unit"]}, namespace=globals())
        [hit.value for hit in run.hits["qty * unit"]]

    The example is Python over `namespace` (by default your own variables), or a function without
    arguments. A key is a function, method, property or class, or its name. See `Probe` for the values.
    No file and no live function changes. Secrets are not masked.
    """
    names = names_in_force(namespace)
    return run_probes(Example.of(example, names), probes, names, config.current(), masked=False)


def run_probes(
    example: Example, probes: Probes, namespace: Mapping[str, object], settings: Settings, *, masked: bool
) -> Run:
    """The work of `probe`. A run for a model is `masked`."""
    if not isinstance(probes, Mapping):
        raise UsageError('Give the probes by function, as in {line_price: ["qty * unit"]}.')
    given = {target: _as_probes(listed) for target, listed in probes.items()}
    wanted = [(function_named(key, namespace), one) for key, listed in given.items() for one in listed]
    spots, patches = place(wanted)

    def collected(modules: frozenset[str]) -> Collected:
        return example.run(
            functools.partial(collect, spots, patches, modules, masked), settings, masked=masked
        )

    try:
        found = collected(frozenset(sys.modules))
    except EvaluationError as error:
        if "leave the sandbox" not in str(error):
            raise
        found = collected(frozenset({"builtins"}))  # All else becomes a preview.
    tallies = dict(zip(spots, found.tallies, strict=True))
    log = [_hit(spot, row) for spot, tally in tallies.items() for row in zip(*tally.columns, strict=True)]
    is_copied = isinstance(found.error, BaseException | None)
    problems = (
        f"The condition of {spot.probe} raised {tally.problem}, which counted as false."
        for spot, tally in tallies.items()
        if tally.problem
    )
    return Run(
        example=example.code,
        probes=given,
        namespace=ChainMap(namespace, example.variables),  # type: ignore[arg-type]
        value=found.value,
        error=found.error if is_copied else EvaluationError(found.outcome.error),
        outcome=found.outcome,
        log=sorted(log, key=lambda hit: hit.order),
        totals={spot: Total(tally.count, tally.seconds) for spot, tally in tallies.items()},
        remarks=tuple(dict.fromkeys(problems)),
    )


def function_named(target: object, namespace: Mapping[str, object]) -> object:
    """Look up a name such as `Cart.total`. Anything but text stands for itself."""
    return (
        resolve(target, namespace.get("obj", dict(namespace)), namespace)
        if isinstance(target, str)
        else target
    )


def _as_probes(listed: object) -> list[Probe]:
    match listed:
        case (str(), int()):
            return [Probe.of(listed)]
        case list() | tuple() | set():
            return [Probe.of(one) for one in listed]
    return [Probe.of(listed)]


def _hit(spot: Spot, row: Row) -> Hit:
    order, value, text, detail = row
    details: dict[str, Any] = {"described": text}
    if spot.probe.kind == "time":
        details["seconds"] = detail
    elif spot.probe.kind == "thread":
        details["thread"], details["thread_id"] = detail
    elif spot.probe.kind == "stack":
        details["stack"] = tuple(Frame(*one) for one in reversed(detail))
    return Hit(value, spot.probe.expression, spot.listing.function, spot.line, order, spot, **details)
