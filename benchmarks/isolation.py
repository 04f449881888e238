"""What the sandbox stops, what it costs, and what it leaves behind. Linux only.

uv run python benchmarks/isolation.py [cases] [soak] [cost]
"""

import argparse
import ast
import contextlib
import functools
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil
from jupyter_client.manager import start_new_kernel

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))

from semobj.errors import EvaluationError  # noqa: E402
from semobj.sandbox.isolation import guards_in_force  # noqa: E402
from semobj.sandbox.program import run_program  # noqa: E402
from tests.sandbox import cases  # noqa: E402
from tests.sandbox.subjects import Book, Library, evaluate  # noqa: E402

LOOP = """
import time
start, counts = time.process_time(), {}
for n in range(500_000):
    counts[n % 7] = counts.get(n % 7, 0) + n.real
time.process_time() - start
"""
SOAK = """
import logging, os, sys, threading, time
sys.path.insert(0, {root!r})
import psutil
from tests.sandbox.subjects import Library, evaluate

log = logging.getLogger("busy")
log.addHandler(logging.StreamHandler())

def chatter():
    while True:
        print("busy")
        log.warning("busy")
        time.sleep(0.02)

def compute():
    while True:
        sorted(str(n) for n in range(2000))

library = Library()
code = "import logging; print('seen'); logging.getLogger('busy').warning('seen'); obj.books.pop()"
for work in (chatter, chatter, compute):
    threading.Thread(target=work, daemon=True).start()
evaluate(library, code)
time.sleep(0.5)  # The kernel opens descriptors of its own when a thread first prints.
process = psutil.Process()
before = process.num_fds()
right = sum(evaluate(library, code, masked=n % 2) is library.books[-1] for n in range({count}))
left = {{"right": right, "children": len(process.children()), "new descriptors": process.num_fds() - before}}
"""


def soak(count):
    """Evaluate in a real kernel whose other threads print, log and compute, and count what is left."""
    manager, client = start_new_kernel()
    try:
        reply = client.execute_interactive(
            SOAK.format(root=str(ROOT), count=count),
            user_expressions={"left": "left"},
            output_hook=lambda message: None,
            timeout=60 + count,
        )["content"]
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    if reply["status"] != "ok":
        raise RuntimeError(reply["evalue"])
    return ast.literal_eval(reply["user_expressions"]["left"]["data"]["text/plain"])


def is_wrong(code, isolation):
    try:
        return evaluate(Library(), code, isolation, masked=True) != cases.ORDINARY[code]
    except EvaluationError:
        return True


def print_cases():
    def gets_through(name, isolation):
        return cases.harms_done([name], isolation)

    rows = [
        ("Ordinary snippets refused or wrong", cases.ORDINARY, is_wrong),
        ("Mutations let through", cases.MUTATIONS, gets_through),
        ("Leaks let through", cases.LEAKS, gets_through),
        (
            "Runaways not stopped",
            cases.RUNAWAYS,
            lambda name, mode: not cases.is_stopped(cases.RUNAWAYS[name], mode),
        ),
    ]

    def column(mode):
        failed = ([name for name in names if fails(name, mode)] for _, names, fails in rows)
        return [f"{len(some)} ({'; '.join(some)})" if some else "0" for some in failed]

    columns = [column("fork"), column("copy")]
    with without_kernel_guards():
        columns.append(column("copy"))
    print("| | Cases | fork | copy | copy, audit hook alone |\n|---|---|---|---|---|")
    for (title, names, _), *cells in zip(rows, *columns, strict=True):
        print(f"| {title} | {len(names)} | {' | '.join(cells)} |")


@contextlib.contextmanager
def without_kernel_guards():
    """Start workers that find neither seccomp nor Landlock, as on macOS and Windows."""
    with tempfile.TemporaryDirectory() as folder:
        patch = "import landlockpy, seccompy\nlandlockpy.supported = seccompy.supported = lambda: False"
        Path(folder, "sitecustomize.py").write_text(patch)
        sys.path.insert(0, folder)
        evaluate(None, "", "copy")  # This uses up the spare worker that has them.
        try:
            yield
        finally:
            sys.path.remove(folder)
            evaluate(None, "", "copy")


def print_soak():
    start = time.perf_counter()
    print(
        f"1,000 evaluations in a kernel with busy threads: {soak(1000)}, {time.perf_counter() - start:.0f} s"
    )


def bare_fork():
    if (pid := os.fork()) == 0:
        os._exit(0)
    os.waitpid(pid, 0)


def median_milliseconds(actions, rounds):
    """The actions take turns, so that a change in load reaches all of them."""
    times = {name: [] for name in actions}
    for _ in range(rounds):
        for name, action in actions.items():
            start = time.perf_counter()
            action()
            times[name].append(1000 * (time.perf_counter() - start))
    return {name: statistics.median(each) for name, each in times.items()}


def print_cost():
    small, large = Library(), Library()
    large.books += [Book(str(n), n) for n in range(50_000)]
    ballast = []
    while psutil.Process().memory_info().rss < 500e6:
        ballast.append([str(n) for n in range(50_000)])
    number = "len(obj.books)"
    actions = {
        "bare fork and wait": bare_fork,
        "a number": functools.partial(evaluate, small, number),
        "a live object": functools.partial(evaluate, small, "obj.books[0]"),
        "a number, with secrets masked": functools.partial(evaluate, small, number, masked=True),
        "a number from 100,000 objects": functools.partial(evaluate, large, number),
    }
    times = median_milliseconds(actions, 60)
    slow = {
        "the first live object of 100,000": functools.partial(evaluate, large, "obj.books[0]"),
        "the last live object of 100,000": functools.partial(evaluate, large, "obj.books[-1]"),
        "a number from 100,000, masked": functools.partial(evaluate, large, number, masked=True),
    }
    times |= median_milliseconds(slow, 10)
    copies = []
    for _ in range(7):
        copies += median_milliseconds({"": functools.partial(evaluate, small, number, "copy")}, 1).values()
        time.sleep(1)
    times["copy, with a spare worker ready"] = statistics.median(copies)
    times |= median_milliseconds(
        {"copy, back to back": functools.partial(evaluate, small, number, "copy")}, 7
    )
    print("| At 500 MB resident | Median ms | Times a bare fork |\n|---|---|---|")
    for name, milliseconds in times.items():
        print(f"| {name} | {milliseconds:.1f} | {milliseconds / times['bare fork and wait']:.2f} |")
    ratios = [evaluate(None, LOOP) / run_program(LOOP, {}).value for _ in range(9)]
    print(f"\nA loop under the guards takes {statistics.median(ratios):.2f} times as long as without them.")


if __name__ == "__main__":
    parts = {"cost": print_cost, "cases": print_cases, "soak": print_soak}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    chosen = parser.parse_args().parts or parts
    if unknown := set(chosen) - set(parts):
        parser.error(f"unknown part {unknown.pop()!r}")
    print(f"Python {sys.version.split()[0]}, {os.cpu_count()} cores; guards: {', '.join(guards_in_force())}")
    for part in chosen:
        print()
        parts[part]()
