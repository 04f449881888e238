"""Is the cause among the first stops of `why`, and was every quoted value really observed?

python -m benchmarks.whys              on the configured model, by default the embedded one
python -m benchmarks.whys --no-model   the ranking from the recorded run alone
"""

import contextlib
import dataclasses
import json
import re
import statistics
import sys
import time
from pathlib import Path
from types import SimpleNamespace

from benchmarks.cases import bugs
from benchmarks.questions import RUNS, configured_model, options, run_all, select
from semobj import config
from semobj.agent.debugging.diagnosis import diagnosing
from semobj.tours.driving import drive

CASES = Path(__file__).parent / "cases" / "whys.jsonl"
QUOTED = re.compile(
    r"""(?<!\w)'([^']*)'(?!\w)|"([^"]*)"|(?<![\w.,])(-?\d+(?:\.\d+)?)(?![\d,]*(?:%| ms| s\b| times))"""
)


def witnessed(example):
    """Return, as text, each variable, result and exception of a plain run, and the lines that ran.

    This shares no code with the recorder that it checks.
    """
    seen, lines, visits = set(), Path(bugs.__file__).read_text("utf-8").splitlines(), {}

    def step(frame, event, argument):
        if frame.f_code.co_filename != bugs.__file__:
            return None
        place = frame.f_lineno, event
        visits[place] = visits.get(place, 0) + 1
        if visits[place] < 50:
            seen.update([lines[frame.f_lineno - 1], repr(argument)[:2000]])
            for value in frame.f_locals.values():
                with contextlib.suppress(AttributeError):  # an object that is still being made
                    seen.add(f"{value!r:.2000} {getattr(value, '__dict__', '')!r:.2000}")
        return step

    sys.settrace(step)
    try:
        with contextlib.suppress(Exception):
            eval(example, vars(bugs))
    finally:
        sys.settrace(None)
    return "\n".join([example, *seen])


def unobserved(tour, example):
    seen = witnessed(example)
    texts = [
        re.sub(r"[Ll]ine \d+", "", tour.summary),
        *(re.sub(r"[\d,]+ in all", "", one.value) for stop in tour.stops[:3] for one in stop.values),
    ]
    quoted = {"".join(parts) for text in texts for parts in QUOTED.findall(text)}
    return sorted(one for one in quoted if not re.search(rf"(?<![\w.]){re.escape(one)}(?!\w)", seen))


def run_case(case, model, settings):
    started = time.monotonic()
    tour = drive(diagnosing(case.example, case.question, vars(bugs), settings, model))
    seconds = time.monotonic() - started
    hits = [
        one.function == case.cause["function"] and case.cause["contains"] in one.code for one in tour.stops
    ]
    return {
        "id": case.id,
        "rank": hits.index(True) + 1 if any(hits) else None,
        "unobserved": unobserved(tour, case.example),
        "seconds": round(seconds, 1),
        "tokens": tour.usage.tokens,
        "complete": tour.complete,
        "summary": tour.summary,
    }


def main():
    parser = options(__doc__)
    parser.add_argument("--no-model", action="store_true", help="ask no model")
    arguments = parser.parse_args()
    cases = [
        SimpleNamespace(subject="", **json.loads(line)) for line in CASES.read_text("utf-8").splitlines()
    ]
    model = None if arguments.no_model else configured_model(cache=arguments.cache)
    settings = config.current() if model else dataclasses.replace(config.current(), share="structure")
    rows = run_all(
        select(cases, arguments.only, arguments.sample),
        lambda case: run_case(case, model, settings),
        RUNS / f"whys-{Path(model.name).name if model else 'no-model'}.jsonl",
        resume=arguments.resume,
        report=lambda row: print(
            *(row[key] for key in ("id", "rank", "unobserved", "seconds", "summary")), flush=True
        ),
    )
    first, three = (sum((row["rank"] or 99) <= most for row in rows) for most in (1, 3))
    print(f"\n{len(rows)} cases: the cause is first in {first}, and among the first three in {three}")
    print(f"quoted values that a plain run does not show: {sum(len(row['unobserved']) for row in rows)}")
    print(
        *(f"{key}: median {statistics.median(row[key] for row in rows):g}" for key in ("seconds", "tokens")),
        sep="\n",
    )


if __name__ == "__main__":
    main()
