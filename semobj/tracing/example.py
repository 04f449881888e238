"""An example: a little code with the names that it needs, which runs in the sandbox as often as asked."""

import ast
import builtins
import dataclasses
import functools
import inspect
import linecache
import os
import sys
import textwrap
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from semobj.config import Settings
from semobj.errors import EvaluationError, SecretUsed, UsageError
from semobj.objects.preview import clip, preview
from semobj.objects.secrets import redact
from semobj.sandbox.isolation import run_isolated
from semobj.sandbox.limits import timed_out
from semobj.sandbox.masks import ADVICE, MaskedSecret, ledger
from semobj.sandbox.program import PROGRAM_FILE, run_program
from semobj.tracing.deadline import OutOfTime, stopped_after

_SECONDS_TO_REPORT = 20
_AWAITED = "<awaited>"
_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_MACHINERY = tuple(os.path.join(_PACKAGE, part, "") for part in ("tracing", "sandbox", "objects"))


def is_machinery(file: str) -> bool:
    """Tell whether a file is part of what runs and watches an example."""
    return file.startswith(_MACHINERY)


class Frame(NamedTuple):
    """One level of a call stack. `function` is a qualified name."""

    function: str
    file: str
    line: int


@dataclass(frozen=True)
class Outcome:
    """How a run ended, as text."""

    value: str = ""
    error: str = ""
    """The exception's type and message, or why the run was stopped."""
    stack: tuple[Frame, ...] = ()
    """Where it raised or was stopped, outermost first."""
    timed_out: bool = False
    printed: str = ""

    def __str__(self) -> str:
        if self.timed_out:
            return "was stopped at the time limit"
        return f"raised {self.error}" if self.error else f"returned {self.value}"


@dataclass(frozen=True)
class Ending:
    """How a run ended, with the real value or exception. It stays in the sandbox."""

    value: Any
    error: BaseException | None
    outcome: Outcome


@dataclass(frozen=True)
class Example:
    """Make one with `of`."""

    code: str
    variables: Mapping[str, object] = field(repr=False)

    @classmethod
    def of(cls, example: object, namespace: Mapping[str, object]) -> Example:
        """Take Python as text, over the names of `namespace`, or a function that needs no arguments."""
        if callable(example):
            name = getattr(example, "__name__", "")
            name = name if name.isidentifier() else "example"
            while namespace.get(name, example) is not example:  # `Run.again` looks the name up there.
                name += "_"
            return cls(f"{name}()", {name: example})
        if not isinstance(example, str) or not example.strip():
            raise UsageError(
                'An example is Python as text, such as "total(cart)", or a function without arguments. '
                f"This is {preview(example, 60)}."
            )
        code = textwrap.dedent(example).strip()
        try:
            tree = ast.parse(code)
        except (SyntaxError, ValueError) as error:
            raise UsageError(f"The example {code!r:.80} is not Python: {error.args[0]}.") from None
        if not tree.body:
            raise UsageError("The example has only comments.")
        names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        # Only these are copied or searched for secrets. A notebook's other variables may be huge.
        return cls(code, {name: namespace[name] for name in sorted(names) if name in namespace})

    def run[T](self, job: Callable[[Runner], T], settings: Settings, *, masked: bool = True) -> T:
        """Call `job` in the sandbox, where it may change any code. It starts the example with its argument.

        Examples are isolated even under `isolation="none"`, since they run many times and instrumented.
        """
        typed = {file: entry for file, entry in list(linecache.cache.items()) if entry[1:2] == (None,)}
        bound = functools.partial(_in_child, job, self.code, settings.timeout, typed)
        patient = dataclasses.replace(settings, timeout=settings.timeout + _SECONDS_TO_REPORT)
        return run_isolated(bound, self.variables, patient.always_isolated(), masked=masked)

    def outcome(self, settings: Settings) -> Outcome:
        """Run it with nothing watching."""
        return self.run(_outcome, settings)


class Runner:
    """The example inside the sandbox."""

    def __init__(self, code: str, variables: dict[str, Any], seconds: float) -> None:
        self.tree = ast.parse(code, PROGRAM_FILE)
        match self.tree.body[-1]:
            case ast.Expr(ast.Await(value)) as last:
                last.value = value
        self.variables = variables
        self.seconds = seconds

    def __call__(self, finished: Callable[[], object] = lambda: None) -> Ending:
        """Run `tree`. `finished` is called before the result is looked at, which can run more code."""
        match self.tree.body[-1]:
            case ast.Expr(value) as last:
                last.value = ast.copy_location(ast.Call(ast.Name(_AWAITED, ast.Load()), [value], []), value)
        vars(builtins)[_AWAITED] = _awaited
        try:
            try:
                with stopped_after(self.seconds):
                    ran = run_program(ast.fix_missing_locations(self.tree), self.variables)
            finally:
                finished()
        except OutOfTime as stop:
            late = timed_out(self.seconds)
            return Ending(None, late, Outcome(error=str(late), stack=stack_of(stop), timed_out=True))
        except BaseException as failure:
            is_wrapper = type(failure) is EvaluationError and not str(failure).startswith("Refused")
            error = (failure.__cause__ if is_wrapper else None) or failure
            if ledger.used or MaskedSecret.__name__ in str(error):
                raise SecretUsed(ADVICE) from None
            stack = stack_of(failure.__cause__ or failure)
            return Ending(None, error, Outcome(error=error_text(error), stack=stack))
        if ledger.used:
            raise SecretUsed(ADVICE)
        return Ending(ran.value, None, Outcome(preview(ran.value, 300), printed=redact(ran.printed)))


def names_in_force(namespace: Mapping[str, object] | None) -> Mapping[str, object]:
    """Return a public function's `namespace` argument, which defaults to the variables of its caller."""
    if namespace is None:
        frame = sys._getframe(2)
        return frame.f_globals if frame.f_locals is frame.f_globals else {**frame.f_globals, **frame.f_locals}
    if not isinstance(namespace, Mapping):
        raise UsageError(f"namespace must be a dict such as globals(), not a {type(namespace).__name__}.")
    return namespace


def error_text(error: BaseException) -> str:
    """Give an exception's type and message."""
    return clip(redact(f"{type(error).__name__}: {error}".removesuffix(": ")), 300)


def stack_of(error: BaseException) -> tuple[Frame, ...]:
    """Return the frames that an exception passed, without those that only watch."""
    return tuple(
        Frame(frame.f_code.co_qualname, frame.f_code.co_filename, line or frame.f_code.co_firstlineno)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not is_machinery(frame.f_code.co_filename)
    )


def _outcome(run: Runner) -> Outcome:
    return run().outcome


def _awaited(value: object) -> object:
    if not inspect.iscoroutine(value):
        return value
    import asyncio

    return asyncio.run(value)


def _in_child[T](
    job: Callable[[Runner], T], code: str, seconds: float, typed: dict[str, Any], variables: dict[str, Any]
) -> T:
    # The source of a notebook cell exists only in this cache, which a spawned worker starts without.
    linecache.cache.update(typed)
    linecache.cache[PROGRAM_FILE] = (len(code), None, f"{code}\n".splitlines(keepends=True), PROGRAM_FILE)
    return job(Runner(code, variables, seconds))
