"""A run with probes: the source with its values beside it, and a log in the order of execution."""

import textwrap
from collections import defaultdict
from collections.abc import Sequence

from semobj.display.passages import Passage, Span, Tone, of_code, of_rows
from semobj.tracing.placing import Listing, Spot
from semobj.tracing.run import Hit, Run
from semobj.tracing.showing import duration, place_name
from semobj.tracing.summary import detail

_LOG_ENDS = 8
_VALUE_ENDS = 3
_AROUND = 3
_SHOWN_WHOLE = 25
_INLINE_WIDTH = 90


def of_run(run: Run) -> list[Passage]:
    ending: Tone = "warning" if run.outcome.error else "strong"
    stack = run.outcome.stack
    where = f" in {stack[-1].function}, line {stack[-1].line}" if stack else ""
    passages = [Passage((run.example, "plain"), (f" {run.outcome}", ending), (where, "faint"))]
    if printed := run.outcome.printed.rstrip():
        passages.append(Passage((printed, "faint"), inset=True))
    hits: defaultdict[Spot, list[Hit]] = defaultdict(list)
    for hit in run.log:
        hits[hit.spot].append(hit)
    for listing in dict.fromkeys(spot.listing for spot in run.totals):
        passages.append(
            Passage((listing.function, "strong"), (f"  {place_name(listing.file, listing.line)}", "faint"))
        )
        passages.append(_annotated(listing, run, hits))
    if len(run.log) > 1:
        passages += [Passage(("In order of execution", "strong")), _log(run.log, sum(run.counts.values()))]
    return passages + [Passage((remark, "warning")) for remark in run.remarks]


def _annotated(listing: Listing, run: Run, hits: dict[Spot, list[Hit]]) -> Passage:
    spots = [spot for spot in run.totals if spot.listing == listing]
    lines = _coloured_lines(textwrap.dedent("\n".join(listing.lines)))
    width = len(str(listing.line + len(lines)))
    rows: list[list[Span]] = []
    for number, spans in enumerate(lines, listing.line):
        is_near = number == listing.line or any(abs(spot.line - number) <= _AROUND for spot in spots)
        if len(lines) > _SHOWN_WHOLE and not is_near:
            gap: list[Span] = [(f"{'':{width}}  ...", "faint")]
            rows += [gap] * (rows[-1] != gap)
            continue
        rows.append([(f"{number:>{width}}  ", "faint"), *spans])
        text = "".join(text for text, _ in spans)
        margin = " " * (width + 2 + len(text) - len(text.lstrip()))
        for spot in (one for one in spots if one.line == number):
            count, kind = run.totals[spot].count, spot.probe.kind
            label = spot.probe.expression + f" when {spot.probe.when}" * bool(spot.probe.when)
            spent = f", {duration(run.totals[spot].seconds)}" * (kind == "time")
            note = f"  {count:,} hit{'s' * (count != 1)}{spent}"
            values = _inline(hits[spot], count)
            rows.append(
                [(f"{margin}| {label}{': ' * bool(values)}", "faint"), (values, "new"), (note, "faint")]
            )
    return of_rows(rows)


def _coloured_lines(source: str) -> list[list[Span]]:
    lines: list[list[Span]] = [[]]
    for text, tone in of_code(source)[0].spans:
        first, *rest = text.split("\n")
        lines[-1].append((first, tone))
        lines += [[(one, tone)] for one in rest]
    return lines


def _inline(hits: Sequence[Hit], count: int) -> str:
    texts = [
        hit.text
        for hit in (hits if count <= 2 * _VALUE_ENDS else [*hits[:_VALUE_ENDS], *hits[-_VALUE_ENDS:]])
    ]
    if (count <= 2 * _VALUE_ENDS and len(", ".join(texts)) <= _INLINE_WIDTH) or len(texts) <= 2:
        return ", ".join(texts)
    ends = _VALUE_ENDS if count > 2 * _VALUE_ENDS and len(", ".join(texts)) <= _INLINE_WIDTH else 1
    return ", ".join([*texts[:ends], "...", *texts[-ends:]])


def _log(log: Sequence[Hit], count: int) -> Passage:
    is_cut = len(log) > 2 * _LOG_ENDS + 1
    shown = [*log[:_LOG_ENDS], *log[-_LOG_ENDS:]] if is_cut else log
    places = [f"{hit.function}:{hit.line}" for hit in shown]
    widths = len(str(shown[-1].order)), max(map(len, places))
    rows: list[list[Span]] = [
        [
            (f"{hit.order:>{widths[0]}}  {place:<{widths[1]}}  ", "faint"),
            (f"{hit.expression} = ", "plain"),
            (hit.text, "strong"),
            (f"  {detail(hit)}".rstrip(), "faint"),
        ]
        for hit, place in zip(shown, places, strict=True)
    ]
    if is_cut:
        rows.insert(
            _LOG_ENDS, [(f"... {count - len(shown):,} more; .log holds {len(log):,} in all", "faint")]
        )
    return of_rows(rows)
