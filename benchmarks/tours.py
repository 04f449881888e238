"""How often a tour has the right function among its first five stops, and how long it takes.

uv run python benchmarks/tours.py                         the 16 cases, on the configured model
uv run python benchmarks/tours.py --set tours-fresh       cases that the ranking was not fitted to
uv run python benchmarks/tours.py --no-model              the first finding alone, which costs no model time
uv run python benchmarks/tours.py --sample 4 --unranked   the paper's design: no ranking, types or example
"""

import json
import os
import pkgutil
import statistics
import sys
import time
from pathlib import Path
from types import SimpleNamespace

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent))

from benchmarks.questions import RUNS, MeteredModel, configured_model, options, run_all, select  # noqa: E402
from semobj import config  # noqa: E402
from semobj.models.choice import choose_model  # noqa: E402
from semobj.tours.driving import drive  # noqa: E402
from semobj.tours.forager import touring  # noqa: E402
from semobj.tours.tour import Tour  # noqa: E402

SETS = ("tours", "tours-tuning", "tours-fresh")


def load(name):
    rows = map(json.loads, (HERE / "cases" / f"{name}.jsonl").read_text("utf-8").splitlines())
    return [SimpleNamespace(**row, subject=row["id"].split("-")[1]) for row in rows]


def place_of_target(case, tour):
    """Return the number of the first stop in a target function, and whether it shows the target's line."""
    for number, stop in enumerate(tour.stops[:5], 1):
        for target in case.targets:
            if target["function"] == f"{stop.module}:{stop.function}":
                return number, target["contains"] in "\n".join([*stop.before, stop.code, *stop.after])
    return None, False


def processor_seconds():
    """Those of this process and its finished children, which other work on the machine hardly changes."""
    return sum(os.times()[:4])


def run_case(case, model, arguments):
    start, meter = pkgutil.resolve_name(case.start), MeteredModel(model)
    search = touring(
        start, case.question, config.current(), meter, case.example, ranked=not arguments.unranked
    )
    started, worked = time.monotonic(), processor_seconds()
    first = next(progress for progress in search if isinstance(progress, Tour))
    first_seconds, first_work = time.monotonic() - started, processor_seconds() - worked
    tour = first if arguments.no_model else drive(search)
    elapsed = time.monotonic() - started
    place, shows_line = place_of_target(case, tour)
    return {
        "id": case.id,
        "place": place,
        "shows_line": shows_line,
        "first_place": place_of_target(case, first)[0],
        "first_seconds": first_seconds,
        "own_seconds": elapsed - meter.waited,
        "first_cpu_seconds": first_work,
        "own_cpu_seconds": processor_seconds() - worked,
        **meter.figures(elapsed),
        "summary": tour.summary,
        "stops": [f"{stop.function}: {stop.code.strip()}" for stop in tour.stops],
        "remarks": tour.remarks,
    }


def print_row(row, *, show):
    print(
        f"{row['id']:30} stop {row['place'] or '-'}{'*' if row['shows_line'] else ' '} "
        f"{row['seconds']:6.1f} s, {row['own_seconds']:.1f} s outside the model, {row['requests']} requests",
        flush=True,
    )
    if show:
        print("    " + "\n    ".join([row["summary"], *row["stops"], *row["remarks"]]), flush=True)


def print_totals(title, rows):
    def count(name):
        return sum(bool(row[name]) for row in rows)

    print(
        f"\n{title}, {len(rows)} cases: {count('place')} found, {count('shows_line')} with the very line (*)"
    )
    print(f"found before the model spoke: {count('first_place')}")
    for name in ("first_seconds", "first_cpu_seconds", "own_seconds", "own_cpu_seconds", "seconds", "tokens"):
        values = [row[name] for row in rows]
        print(f"{name}: median {statistics.median(values):.1f}, worst {max(values):.1f}")


def main():
    parser = options(__doc__)
    parser.add_argument("--set", choices=SETS, default="tours")
    parser.add_argument("--no-model", action="store_true", help="stop at the first ranked finding")
    parser.add_argument("--unranked", action="store_true", help="search as the paper does")
    arguments = parser.parse_args()
    if not (cases := select(load(arguments.set), arguments.only, arguments.sample)):
        parser.error("no case has such an id or library")
    model = choose_model(config.current()) if arguments.no_model else configured_model(cache=arguments.cache)
    name = "ranking" if arguments.no_model else Path(model.name).name + "-unranked" * arguments.unranked
    rows = run_all(
        cases,
        lambda case: run_case(case, model, arguments),
        RUNS / f"{arguments.set}-{name}.jsonl",
        resume=arguments.resume,
        report=lambda row: print_row(row, show=arguments.show),
    )
    print_totals(f"{name} on {arguments.set}", rows)


if __name__ == "__main__":
    main()
