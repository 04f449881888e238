"""What each part of the small profile adds, by switching it off on a seeded 40 development cases.

uv run python benchmarks/levers.py --cache
"""

import dataclasses
import sys
from pathlib import Path
from unittest import mock

sys.path.insert(0, str(Path(__file__).parent.parent))

from benchmarks import questions
from benchmarks.cases import scoring
from semobj.agent import briefing, drafting, jury, profiles, review, shapes, trial

SMALL = profiles.PROFILES["small"]


def profile(**changes):
    return mock.patch.dict(profiles.PROFILES, small=dataclasses.replace(SMALL, **changes))


def without_attempts(is_dropped):
    return profile(attempts=tuple(attempt for attempt in SMALL.attempts if not is_dropped(attempt)))


def without_doubts(try_once=trial._try):
    def lenient(*arguments):
        tried = try_once(*arguments)
        return dataclasses.replace(
            tried, findings=tuple(one for one in tried.findings if one.blocks or one.fix)
        )

    return mock.patch.object(trial, "_try", lenient)


LEVERS = {
    "nothing": profile,
    "second program": lambda: without_attempts(lambda attempt: attempt.is_second_opinion),
    "repair": lambda: without_attempts(lambda attempt: attempt.sees_failures),
    "review": lambda: mock.patch.object(review, "is_needed", return_value=False),
    "confidence": lambda: mock.patch.object(jury, "weight_of", return_value=1.0),
    "fit": lambda: mock.patch.object(drafting, "fit_of", return_value=1.0),
    "runoff": lambda: mock.patch.object(jury.Jury, "finalists", return_value=None),
    "doubts": without_doubts,
    "mends": lambda: profile(mends=False),
    "grounding": lambda: mock.patch.object(briefing, "_where", return_value=""),
    "line grammar": lambda: mock.patch.object(shapes, "line_for", return_value=shapes.FREE),
    "worked examples": lambda: mock.patch.object(briefing, "worked_examples", return_value=[]),
}


def main():
    parser = questions.options(__doc__)
    parser.add_argument("--levers", nargs="+", choices=LEVERS, default=list(LEVERS))
    arguments = parser.parse_args()
    cases = questions.select(
        scoring.load(questions.SETS["questions"]), arguments.only, arguments.sample or 40
    )
    model = questions.configured_model(cache=arguments.cache)
    for name in arguments.levers:
        with LEVERS[name]():
            rows = questions.run_all(
                cases,
                lambda case: questions.run_case(case, model),
                questions.RUNS / f"without-{name.replace(' ', '-')}-{Path(model.name).name}.jsonl",
                resume=arguments.resume,
                report=lambda row: None,
            )
        questions.print_totals(f"Without {name}", rows)


if __name__ == "__main__":
    main()
