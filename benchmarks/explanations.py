"""Answers in words and by judgement, on the configured model. The cases and their labels are model-written.

uv run python benchmarks/explanations.py             all parts
uv run python benchmarks/explanations.py paper       the three questions of the paper's section 6.1
"""

import argparse
import re
import sys
import time
from pathlib import Path

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent))

from rich.console import Console  # noqa: E402

from benchmarks.cases import subjects  # noqa: E402
from benchmarks.questions import MeteredModel, configured_model  # noqa: E402
from semobj import BudgetExceeded, CannotAnswer  # noqa: E402
from semobj.conversation import Conversation  # noqa: E402

NOTES = {
    "Renew the car insurance by Friday": False,
    "Try the lentil soup recipe with more cumin": True,
    "Call the dentist": False,
    "Bread needs ten more minutes in the oven": True,
    "Book train tickets to Ghent": False,
    "Marinate the tofu overnight": True,
    "Return the library books": False,
    "Water the ferns": False,
    "Ask Mum how she makes her gravy": True,
    "Back up the laptop": False,
}


def names_the_styles(answer):
    return all(word in answer.text.lower() for word in ("bold", "italic", "underline"))


def tells_their_meaning(answer):
    return answer.basis == "explained" and names_the_styles(answer) and "Style" in answer.value.sources


def makes_it_italic(code):
    """Run a snippet for real on a fresh text, and look at every character as rich would print it."""
    exec(code, {"obj": (text := subjects.styled_text())})
    console = Console()
    return all(text.get_style_at_offset(console, place).italic for place in range(len(text)))


def has_three_ways(answer):
    snippets = re.findall(r"```python\n(.*?)```", answer.text, re.DOTALL)
    return len(set(snippets)) == 3 and all(map(makes_it_italic, snippets))


def paper():
    yield (
        subjects.styled_text(),
        [
            ("What attributes are in this text?", names_the_styles),
            ("What do these codes mean?", tells_their_meaning),
            ("Give me three ways to make you italic", has_three_ways),
        ],
    )


def judgement():
    board = subjects.board()
    faster = [card for lane in board.lanes for card in lane.cards if card.title.startswith("Speed up")]
    yield board, [("which cards are about performance?", lambda answer: answer.value == faster)]
    cooking = [note for note, fits in NOTES.items() if fits]
    yield list(NOTES), [("which notes are about cooking?", lambda answer: answer.value == cooking)]


def converse(subject, turns, model):
    meter = MeteredModel(model)
    conversation = Conversation(subject, model=meter)
    for question, is_right in turns:
        started, before = time.monotonic(), meter.figures(0)
        try:
            answer = conversation.ask(question)
            verdict, said = "right" if is_right(answer) else "wrong", answer.text
        except (CannotAnswer, BudgetExceeded) as error:
            verdict, said = "declined", str(error)
        after = meter.figures(time.monotonic() - started)
        seconds, requests = (after[name] - before[name] for name in ("seconds", "requests"))
        print(f"\n{question}  [{verdict}, {seconds:.0f} s, {requests} requests]\n{said}", flush=True)


def main():
    parts = {"paper": paper, "judgement": judgement}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", nargs="?", choices=parts)
    parser.add_argument("--cache", action="store_true", help="reuse the replies to identical requests")
    arguments = parser.parse_args()
    model = configured_model(cache=arguments.cache)
    for name in [arguments.part] if arguments.part else parts:
        for subject, turns in parts[name]():
            converse(subject, turns, model)


if __name__ == "__main__":
    main()
