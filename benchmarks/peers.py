"""semobj beside its peers, on the same model and a seeded sample of the development cases.

uv run --group peers python benchmarks/peers.py --sample 12 --resume

A peer gets the object, a way to decline, 300 s for each case, and its fixed prompt read beforehand.
Thinking is off: on a CPU it would use up the time limit within two steps. The temperature is the one that
the model's makers advise, since a greedy peer repeats its failed program until the time is up.
"""

import argparse
import contextlib
import dataclasses
import json
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

import semobj
from benchmarks import questions
from benchmarks.cases import scoring
from semobj import config
from semobj.generators import finish
from semobj.models.protocol import Message, Request, ToolCall, ToolSpec
from semobj.tools.workbench import Workbench

SECONDS = 300
MOST_TOKENS = 600
SHOWN = 2000
"""How many characters of a repr or result a peer sees, so that its history fits the context."""


class OutOfTime(BaseException):
    """Not an `Exception`, which smolagents would catch and retry."""


class Line:
    """A peer's line to the model, for one case."""

    def __init__(self, model):
        self._model, self.meter, self.started = model, questions.MeteredModel(model), None
        self.said = []

    def say(self, messages, **options):
        request = Request(
            messages=tuple(messages), max_tokens=MOST_TOKENS, temperature=0.6, seed=len(messages), **options
        )
        if self.started is None:
            fixed = dataclasses.replace(request, messages=request.messages[:1], max_tokens=1)
            finish(self._model.complete(fixed, SECONDS))
            self.started = time.monotonic()
        try:
            said = finish(self.meter.complete(request, self.started + SECONDS - time.monotonic())).message
        except semobj.ModelError as error:
            raise OutOfTime(str(error)) from None
        self.said.append(said.text + "".join(call.arguments for call in said.calls))
        return said


def smolagents_answer(question, variables, line):
    import smolagents
    from smolagents.models import get_clean_message_list, tool_role_conversions

    class Bridge(smolagents.Model):
        def generate(self, messages, stop_sequences=None, **_):
            turns = get_clean_message_list(messages, tool_role_conversions, flatten_messages_as_text=True)
            history = [Message(smolagents.MessageRole(turn["role"]).value, turn["content"]) for turn in turns]
            said = line.say(history, stop=tuple(stop_sequences or ()))
            return smolagents.ChatMessage(role="assistant", content=said.text)

    agent = smolagents.CodeAgent(
        tools=[],
        model=Bridge(),
        additional_authorized_imports=["*"],
        max_print_outputs_length=SHOWN,
        verbosity_level=smolagents.LogLevel.OFF,
        # Its time limit runs code on another thread, which a SQLite connection refuses.
        executor_kwargs={"timeout_seconds": None},
    )
    agent.state.update(variables)
    shown = "\n".join(f"{name} = {repr(value)[:SHOWN]}" for name, value in variables.items())
    value = agent.run(
        f"Answer this about the Python object `obj`: {question}\n"
        "Give final_answer the bare value or object, not a sentence, or 'UNKNOWN' if there is no such data.\n"
        f"These variables are already defined in your code:\n{shown}"
    )
    is_unknown = isinstance(value, str) and value == "UNKNOWN"
    return scoring.DECLINED if is_unknown or value is None else value


POLICIES = """\
You are an exploratory programming agent, and help the user to explore the Python object `obj`.
Say what you plan, make experiments, check their results, and go on until you are sure. Browse code whose \
behaviour is unclear, and test code before you suggest it.
Be brief. Answer with an object, not with words, by calling evalAndReturn; prefer simple values. \
If the object has no such data, say so and call nothing."""
PAPER_TOOLS = {
    "eval": ("expression", "Evaluate Python over obj, and see the result or error."),
    "evalAndReturn": ("expression", "Evaluate Python over obj, and give the result to the user."),
    "browse": ("name", "Show a package, a class with its methods, or the source of a method."),
    "browseSenders": ("name", "Show code that calls a method."),
}


def paper_answer(question, variables, line):
    """The design of "Talking to Objects": policies, a repr and the variable list; no sketch, no checks."""
    bench = Workbench(variables, config.current(), "", 0)
    specs = tuple(
        ToolSpec(name, doc, {"type": "object", "properties": {key: {"type": "string"}}, "required": [key]})
        for name, (key, doc) in PAPER_TOOLS.items()
    )

    def evaluate(code):
        bindings = "".join(f"{name} = obj[{name!r}]\n" for name in reversed(variables))
        return semobj.evaluate(variables, bindings + code)

    history = [Message("system", POLICIES), Message("user", "Have a first look at obj.")]
    for code in ("obj", "list(getattr(obj, '__dict__', ()))"):
        call = ToolCall(f"boot{len(history)}", "eval", json.dumps({"expression": code}))
        shown = repr(evaluate(code))[:SHOWN]
        history += [Message("assistant", calls=(call,)), Message("tool", shown, call_id=call.id)]
    history += [Message("assistant", "Ready."), Message("user", question)]
    while (said := line.say(history, tools=specs)).calls:
        history.append(said)
        for call in said.calls:
            try:
                argument = json.loads(call.arguments)[PAPER_TOOLS[call.name][0]]
                if call.name == "evalAndReturn":
                    return evaluate(argument)
                if call.name == "eval":
                    result = repr(evaluate(argument))
                else:
                    result = (bench.browse if call.name == "browse" else bench.usages)(argument)
            except (semobj.SemobjError, KeyError, TypeError, ValueError) as error:
                result = f"{type(error).__name__}: {error}"
            history.append(Message("tool", result[:SHOWN], call_id=call.id))
    # A small model often forgets to return what it found. Its last experiment counts, in its favour.
    for call in reversed([call for turn in history[8:] for call in turn.calls]):
        with contextlib.suppress(semobj.SemobjError, KeyError, TypeError, ValueError):
            return evaluate(json.loads(call.arguments)["expression"])
    return scoring.DECLINED


def run_peer(answer, case, model):
    subject, line = case.build(), Line(model)
    question = questions.question_of(case, subject)
    try:
        value = answer(question.text, {"obj": subject, **question.arguments}, line)
    except OutOfTime as error:
        value, verdict = error, "declined"
    else:
        verdict = questions.verdict_on(case, subject, value)
    seconds, usage = time.monotonic() - line.started, line.meter.usage
    figures = {"seconds": seconds, "requests": usage.requests, "tokens": usage.tokens}
    return {"id": case.id, "verdict": verdict, **figures, "value": repr(value)[:200], "said": line.said}


CONTENDERS = {
    "semobj": questions.run_case,
    "smolagents": lambda case, model: run_peer(smolagents_answer, case, model),
    "paper": lambda case, model: run_peer(paper_answer, case, model),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sample", type=int, default=12, metavar="N", help="the size of the seeded sample")
    parser.add_argument("--only", nargs="+", metavar="ID", help="run just these cases of the sample")
    parser.add_argument("--contenders", nargs="+", choices=CONTENDERS, default=list(CONTENDERS))
    parser.add_argument("--resume", action="store_true", help="keep the rows of the last run, and go on")
    arguments = parser.parse_args()
    sample = questions.select(scoring.load(questions.SETS["questions"]), None, arguments.sample)
    cases = questions.select(sample, arguments.only, None)
    model = questions.configured_model(cache=False)
    for name in arguments.contenders:
        rows = questions.run_all(
            cases,
            lambda case, name=name: CONTENDERS[name](case, model),
            questions.RUNS / f"peer-{name}-{Path(model.name).name}.jsonl",
            resume=arguments.resume,
            report=questions.print_row,
        )
        questions.print_totals(name, rows)


if __name__ == "__main__":
    main()
