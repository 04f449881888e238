"""Accuracy on follow-ups: eight conversations of three turns.

uv run python benchmarks/dialogues.py --show
"""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

sys.path.insert(0, str(Path(__file__).parent.parent))

from benchmarks import questions
from benchmarks.cases import scoring
from semobj.agent.question import Question
from semobj.conversation import Conversation

FOLDER = questions.SETS["questions"]


def load(file):
    factories = {
        case.subject: case.factory
        for folder in ("questions", "assorted")
        for case in scoring.load(questions.SETS[folder])
    }
    for dialogue in map(json.loads, file.read_text("utf-8").splitlines()):
        alike = {"subject": dialogue["subject"], "factory": factories[dialogue["subject"]]}
        alike |= {"form": "question", "args": [], "kwargs": {}, "level": "aggregate"}
        turns = [
            scoring.Case(id=f"{dialogue['id']}.{number}", **alike, **turn)
            for number, turn in enumerate(dialogue["turns"], 1)
        ]
        yield SimpleNamespace(id=dialogue["id"], subject=dialogue["subject"], turns=turns)


def run_dialogue(dialogue, model):
    subject, meter = dialogue.turns[0].build(), questions.MeteredModel(model)
    conversation = Conversation(subject, model=meter)
    rows = [questions.run_turn(turn, Question(turn.text), conversation, meter) for turn in dialogue.turns]
    return {"id": dialogue.id, "turns": rows}


def main():
    parser = questions.options(__doc__)
    parser.add_argument("--file", type=Path, default=FOLDER / "dialogues.jsonl")
    arguments = parser.parse_args()
    model = questions.configured_model(cache=arguments.cache)
    dialogues = questions.run_all(
        questions.select(list(load(arguments.file)), arguments.only, arguments.sample),
        lambda dialogue: run_dialogue(dialogue, model),
        questions.RUNS / f"{arguments.file.stem}-{Path(model.name).name}.jsonl",
        resume=arguments.resume,
        report=lambda row: [questions.print_row(turn, show=arguments.show) for turn in row["turns"]],
    )
    questions.print_totals(f"{model.name} on dialogues", [turn for row in dialogues for turn in row["turns"]])


if __name__ == "__main__":
    main()
