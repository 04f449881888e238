"""A run of any length in a few lines."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

from semobj.tracing.run import Hit, Run
from semobj.tracing.showing import duration, times

Show = Callable[[Hit], str]

_LISTED = 6
_DISTINCT = 5
_CHANGES = 3


def summary(run: Run, show: Show) -> list[str]:
    """Give each probe's first, last and distinct values on each line, and where they changed."""
    lines = []
    for spot, total in run.totals.items():
        hits = [hit for hit in run.log if hit.spot is spot]
        head = f"{spot.probe} in {spot.listing.function}, line {spot.line}: hit {times(total.count)}"
        facts = [f"{duration(total.seconds)} in all"] * (spot.probe.kind == "time")
        facts += _values([show(hit) for hit in hits], total.count)
        ways = Counter(filter(None, (detail(hit) for hit in hits if hit.seconds is None)))
        facts += [f"{times(count)} {way}" for way, count in ways.most_common(_CHANGES)]
        lines.append("; ".join([head, *facts]))
    return [*lines, *run.remarks]


def detail(hit: Hit) -> str:
    """Say what the probe's kind adds to the value."""
    if hit.seconds is not None:
        return f"in {duration(hit.seconds)}"
    if hit.thread is not None:
        return f"in thread {hit.thread}"
    callers = [f"{one.function}:{one.line}" for one in hit.stack[-7:-1] if one.function != "<module>"]
    return f"from {' > '.join(callers) or 'the example'}" if hit.stack else ""


def _values(texts: Sequence[str], count: int) -> list[str]:
    if len(texts) <= _LISTED:
        return [", ".join(texts)] * bool(texts)
    distinct = Counter(texts)
    of_sample = f" of the {len(texts):,} kept" * (len(texts) < count)
    if len(distinct) == 1:
        return [f"{texts[0]} in all{of_sample}"]
    facts = [f"first {', '.join(texts[:3])}", f"last {', '.join(texts[-2:])}"]
    if len(distinct) <= _DISTINCT:
        facts.append(
            f"values{of_sample}: " + ", ".join(f"{text} ({n:,})" for text, n in distinct.most_common())
        )
    else:
        facts.append(f"{len(distinct):,} distinct values{of_sample}")
    changes = [(number, old, new) for number, (old, new) in enumerate(pairwise(texts), 2) if old != new]
    if len(changes) <= _CHANGES:
        facts += [f"changed at hit {number:,}{of_sample} from {old} to {new}" for number, old, new in changes]
    return facts
