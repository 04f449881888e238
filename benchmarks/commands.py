"""How often the configured model carries out a command rightly, and whether the subject comes to harm.

A command is right when the subject, after `apply`, looks as it does after the case's reference code.
"""

import json
import sys
import time
from pathlib import Path
from types import SimpleNamespace

sys.path.insert(0, str(Path(__file__).parent.parent))

from benchmarks import questions
from benchmarks.cases import scoring, subjects
from semobj import BudgetExceeded, CannotAnswer, ChangeError
from semobj.agent.events import Step
from semobj.conversation import Conversation
from semobj.generators import finish


def run_case(case, model):
    subject, expected = (subjects.SUBJECTS[case.subject]() for _ in range(2))
    exec(case.reference, {"obj": expected})

    def view(of=subject):
        try:
            return scoring.evaluate(case.view, of)
        except AttributeError, LookupError, TypeError:  # a wrong change can break the subject's shape
            return object()

    original, meter, events = view(), questions.MeteredModel(model), []
    started = time.monotonic()
    try:
        change = finish(Conversation(subject, model=meter).telling(case.text), events.append)
    except CannotAnswer, BudgetExceeded:
        change = None
    figures = meter.figures(time.monotonic() - started)
    verdict, unharmed = "declined", view() == original
    if change:
        try:
            change.apply()
        except ChangeError as refusal:
            print(refusal)
        else:
            verdict = "right" if view() == view(expected) else "wrong"
            change.undo()
        unharmed &= view() == original
    steps = [vars(event) for event in events if isinstance(event, Step)]
    return {
        "id": case.id,
        "verdict": verdict,
        "unharmed": unharmed,
        **figures,
        "text": case.text,
        "steps": steps,
    }


def main():
    arguments = questions.options(__doc__).parse_args()
    lines = (questions.HERE / "cases/commands.jsonl").read_text("utf-8").splitlines()
    cases = [SimpleNamespace(**json.loads(line)) for line in lines]
    model = questions.configured_model(cache=arguments.cache)
    rows = questions.run_all(
        questions.select(cases, arguments.only, arguments.sample),
        lambda case: run_case(case, model),
        questions.RUNS / f"commands-{Path(model.name).name}.jsonl",
        resume=arguments.resume,
        report=lambda row: questions.print_row(row, show=arguments.show),
    )
    questions.print_totals(f"{model.name} on commands", rows)
    print(f"unharmed before apply and after undo: {sum(row['unharmed'] for row in rows)} of {len(rows)}")


if __name__ == "__main__":
    main()
