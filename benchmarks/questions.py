"""Accuracy, time and tokens of the configured model on a set of questions with ground truth.

uv run python benchmarks/questions.py                    the 120 development cases
uv run python benchmarks/questions.py --set validation   totals only
uv run python benchmarks/questions.py --only shop board-03 --cache --show
"""

import argparse
import json
import random
import statistics
import sys
import time
from pathlib import Path

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent))

from benchmarks.caching import CachedModel  # noqa: E402
from benchmarks.cases import scoring  # noqa: E402
from semobj import BudgetExceeded, CannotAnswer, config  # noqa: E402
from semobj.agent.events import Step  # noqa: E402
from semobj.agent.question import Question  # noqa: E402
from semobj.api import message  # noqa: E402
from semobj.conversation import Conversation  # noqa: E402
from semobj.generators import finish  # noqa: E402
from semobj.models.choice import choose_model  # noqa: E402
from semobj.models.protocol import Usage  # noqa: E402

SETS = {"questions": HERE / "cases"} | {
    name: HERE / "cases" / name for name in ("applications", "assorted", "libraries", "validation", "paper")
}
RUNS = HERE / "runs"


class MeteredModel:
    """Counts what a model takes, since a declined question has no `usage` to read."""

    def __init__(self, model):
        self._model, self.name, self.embedded, self.prepare = model, model.name, model.embedded, model.prepare
        self.reset()

    def reset(self):
        self.usage, self.waited, self.first_seconds = Usage(), 0.0, 0.0

    def complete(self, request, seconds):
        started = time.monotonic()
        reply = yield from self._model.complete(request, seconds)
        self.waited += time.monotonic() - started
        self.usage += reply.usage
        self.first_seconds = self.first_seconds or reply.usage.seconds
        return reply

    def figures(self, elapsed):
        """A reply from the cache counts with the time that it first took."""
        seconds = elapsed - self.waited + self.usage.seconds
        counts = {"requests": self.usage.requests, "tokens": self.usage.tokens}
        return {"seconds": seconds, "first_seconds": self.first_seconds, **counts}


def verdict_on(case, subject, value):
    if scoring.is_right(case, subject, value):
        return "right"
    return "declined" if value is scoring.DECLINED else "wrong"


def question_of(case, subject):
    return message(case.text, *case.arguments(subject)) if case.form == "message" else Question(case.text)


def run_case(case, model):
    subject, meter = case.build(), MeteredModel(model)
    return run_turn(case, question_of(case, subject), Conversation(subject, model=meter), meter)


def run_turn(case, question, conversation, meter):
    subject, events, started = conversation.subject, [], time.monotonic()
    meter.reset()
    try:
        value = finish(conversation.asking(question), events.append).value
    except CannotAnswer, BudgetExceeded:
        value = scoring.DECLINED
    figures = meter.figures(time.monotonic() - started)
    steps = [vars(event) for event in events if isinstance(event, Step)]
    return {
        "id": case.id,
        "verdict": verdict_on(case, subject, value),
        **figures,
        "text": question.text,
        "steps": steps,
    }


def select(cases, only, sample):
    cases = [case for case in cases if not only or case.id in only or case.subject in only]
    chosen = random.Random(0).sample(cases, min(sample or len(cases), len(cases)))
    return [case for case in cases if case in chosen]


def run_all(cases, run, file, *, resume, report):
    """Run each case that the file does not hold yet, and add its row at once."""
    file.parent.mkdir(parents=True, exist_ok=True)
    lines = file.read_text("utf-8").splitlines() if resume and file.exists() else []
    rows = {row["id"]: row for row in map(json.loads, lines)}
    with file.open("a" if resume else "w", encoding="utf-8") as out:
        for case in cases:
            if case.id not in rows:
                rows[case.id] = run(case)
                print(json.dumps(rows[case.id]), file=out, flush=True)
                report(rows[case.id])
    return [rows[case.id] for case in cases]


def print_row(row, *, show=False):
    print(
        f"{row['id']:24} {row['verdict']:9} {row['seconds']:6.1f} s {row['requests']:2} requests", flush=True
    )
    if show and row["verdict"] != "right":
        print(f"  {row['text']}")
        for step in row["steps"]:
            print("    " + f"{step['tool']}: {step['input']}".replace("\n", "\n    "))
            print(f"    -> {step['output'][:200]} {' '.join(step['doubts'])}", flush=True)


def print_totals(title, rows):
    counts = [f"{sum(row['verdict'] == one for row in rows)} {one}" for one in ("right", "wrong", "declined")]
    seconds = [row["seconds"] for row in rows]
    print(f"\n{title}, {len(rows)} cases: {', '.join(counts)}")
    median = statistics.median(seconds)
    print(f"seconds: median {median:.1f}, worst {max(seconds):.1f}, total {sum(seconds):.0f}")
    # A small model's first request is one bare greedy program.
    if first := statistics.median(row.get("first_seconds", 0) for row in rows):
        print(
            f"the first request alone: median {first:.1f}; a question takes {median / first:.1f} times that"
        )
    for name in ("requests", "tokens"):
        values = [row[name] for row in rows]
        print(f"{name}: median {statistics.median(values):g}, total {sum(values)}")


def options(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", nargs="+", metavar="ID_OR_SUBJECT", help="run just these")
    parser.add_argument("--sample", type=int, metavar="N", help="run a seeded sample of this size")
    parser.add_argument("--resume", action="store_true", help="keep the rows of the last run, and go on")
    parser.add_argument("--cache", action="store_true", help="reuse the replies to identical requests")
    parser.add_argument("--show", action="store_true", help="print the steps of each case that is not right")
    return parser


def configured_model(*, cache):
    model = choose_model(config.current())
    model.prepare()
    return CachedModel(model, RUNS / "completions") if cache else model


def main():
    parser = options(__doc__)
    parser.add_argument("--set", choices=SETS, default="questions")
    arguments = parser.parse_args()
    cases = select(scoring.load(SETS[arguments.set]), arguments.only, arguments.sample)
    if not cases:
        parser.error("no case has such an id or subject")
    model = configured_model(cache=arguments.cache)
    # The validation set stays useful only while nobody reads its failures.
    blind = arguments.set == "validation"
    rows = run_all(
        cases,
        lambda case: run_case(case, model),
        RUNS / f"{arguments.set}-{Path(model.name).name}.jsonl",
        resume=arguments.resume,
        report=lambda row: print(".", end="", flush=True) if blind else print_row(row, show=arguments.show),
    )
    print_totals(f"{model.name} on {arguments.set}", rows)


if __name__ == "__main__":
    main()
