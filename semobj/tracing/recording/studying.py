"""Making a recording. Of a long run, only the last visits to each busy place are kept."""

import ast
import functools
import gc
from collections import defaultdict
from collections.abc import Callable, Sequence

from semobj.config import Settings
from semobj.sandbox.policy import PROGRAM_FILE
from semobj.tracing.example import Example, Runner
from semobj.tracing.recording.events import Recording
from semobj.tracing.recording.noting import Noting
from semobj.tracing.recording.recorder import Recorder
from semobj.tracing.recording.sites import Site
from semobj.tracing.rewriting import Holder, publish
from semobj.tracing.sources import Patch, SourceFile, install
from semobj.tracing.trace import Function, Trace

_EVENTS_WANTED = 30_000
_LINES_OF_A_SHORT_RUN = 3000
_MOST_FUNCTIONS = 400


def study[T](
    example: Example,
    ran: Trace,
    functions: Sequence[Function],
    job: Callable[[Recording], T],
    settings: Settings,
) -> T:
    """Record the example and these functions, and call `job` with the recording, all in the sandbox."""
    functions = list(dict.fromkeys(functions))[:_MOST_FUNCTIONS]
    recorded = set(functions)
    is_short = (
        sum(count for (one, _), count in ran.lines.items() if one in recorded or one.file == PROGRAM_FILE)
        < _LINES_OF_A_SHORT_RUN
    )
    skips = [] if is_short else example.run(functools.partial(_visits_to_skip, functions), settings)
    return example.run(functools.partial(_recorded, functions, skips, job), settings)


def _visits_to_skip(functions: Sequence[Function], run: Runner) -> list[int]:
    sites = _instrument(functions, run, Recording(run.variables))
    visits = [0] * len(sites)

    def count(number: int, value: object = None, *_: object) -> object:
        visits[number] += 1
        return value

    for name in ("read", "bound", "caught"):
        publish(name, count)
    publish("holder", lambda number, held: Holder(lambda *_: count(number), held))
    run()
    kept = _EVENTS_WANTED
    while kept > 20 and sum(min(count, kept) for count in visits) > _EVENTS_WANTED:
        kept = kept * 3 // 4
    # An inner expression starts sooner than the one around it, so that no operand is missing.
    return [
        max(count - kept - 2 * len(list(site.ancestors())), 0)
        for count, site in zip(visits, sites, strict=True)
    ]


def _recorded[T](
    functions: Sequence[Function], skips: list[int], job: Callable[[Recording], T], run: Runner
) -> T:
    recording = Recording(run.variables)
    recording.is_whole = not any(skips)
    recorder = Recorder(recording, _instrument(functions, run, recording), skips)
    recording.ending = run(recorder.stop)
    if recording.ending.error:
        recording.failure = recorder.failure(recording.ending.error)
    elif results := [one for part in recording.roots[-1].children[-1].parts for one in part.events]:
        # The sandbox finishes a coroutine or a generator, whose results no recorded expression receives.
        finished = [one for one in recording.log if one.order > results[-1].order and one.site.is_result]
        recording.result = (finished or results)[-1]
    gc.freeze()  # The events all stay, and each collection would visit them again.
    return job(recording)


def _instrument(functions: Sequence[Function], run: Runner, recording: Recording) -> list[Site]:
    """Put the calls into the functions and the example, and return the sites by their numbers."""
    numbered: list[Site] = []
    files: defaultdict[tuple[str, str], set[int]] = defaultdict(set)
    for function in functions:
        files[function.file, function.module].add(function.line)
    install([_patch(SourceFile(*file), lines, numbered, recording) for file, lines in files.items()])
    recording.roots.append(example := Site(run.tree, None, PROGRAM_FILE, ""))
    (noting := Noting(numbered, None)).add(example)
    [run.tree] = noting.rewrite(run.tree)
    return numbered


def _patch(source: SourceFile, lines: set[int], numbered: list[Site], recording: Recording) -> Patch:
    noting = Noting(numbered, lines)
    for statement in source.tree.body:
        match statement:
            case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
                recording.constants[source.file, name] = Site(statement, None, source.file, source.module)

    def rewrite(statement: ast.stmt) -> list[ast.stmt]:
        recording.roots.append(root := Site(statement, None, source.file, source.module))
        noting.add(root)
        return noting.rewrite(statement)

    return source.patch(lines, rewrite)
