"""The size of the first request that a capable model gets for each question. No model runs.

uv run python benchmarks/prompts.py
uv run python benchmarks/prompts.py --show board-03
"""

import argparse
import json
import statistics
import sys
from collections import defaultdict
from pathlib import Path

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent))

from benchmarks.cases import scoring  # noqa: E402
from semobj import config  # noqa: E402
from semobj.agent.profiles import PROFILES  # noqa: E402
from semobj.agent.question import Question  # noqa: E402
from semobj.api import message  # noqa: E402
from semobj.models.tokens import count_tokens  # noqa: E402
from semobj.tools.workbench import Workbench  # noqa: E402

_FRAMING = 4
"""The tokens that a server puts around each message."""


def first_request(case):
    subject, profile = case.build(), PROFILES["capable"]
    question = message(case.text, *case.arguments(subject)) if case.form == "message" else Question(case.text)
    variables = {"obj": subject, **question.arguments}
    bench = Workbench(variables, config.current(), question.text, profile.sketch_room)
    return profile.strategy(profile, bench, question, []).next_request()


def parts_of(request):
    """Return the text of each tool, as compact JSON, and of each message."""
    tools = [json.dumps(vars(tool), separators=(",", ":")) for tool in request.tools]
    calls = lambda one: "".join(f"{call.name}({call.arguments})" for call in one.calls)  # noqa: E731
    return [*tools, *(one.text + calls(one) for one in request.messages)]


def size_of(request):
    return sum(map(count_tokens, parts_of(request))) + _FRAMING * len(request.messages)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--show", metavar="ID", help="print this case's request")
    shown = parser.parse_args().show
    sizes = defaultdict(list)
    for case in scoring.load(HERE / "cases"):
        if shown in (None, case.id):
            sizes[case.subject].append(size_of(request := first_request(case)))
            if shown:
                print("\n\n".join(parts_of(request)))
    if not sizes:
        parser.error("no case has such an id")
    sizes["all"] = [size for own in sizes.values() for size in own]
    for subject, own in sizes.items():
        print(f"{subject:14} median {statistics.median(own):5.0f}, most {max(own):5} tokens")


if __name__ == "__main__":
    main()
