"""What semobj costs around the model, which here is a loopback server that answers at once. Linux only.

uv run python benchmarks/overhead.py [sizes] [sketch] [recipe] [prompt] [startup] [store] [--real] [--cpu]
"""

import argparse
import contextlib
import dataclasses
import functools
import io
import itertools
import json
import multiprocessing
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from unittest import mock

import psutil

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))

import semobj  # noqa: E402
from benchmarks.cases.subjects import shop  # noqa: E402
from semobj.models.tokens import count_tokens  # noqa: E402
from semobj.objects.sketch import sketch  # noqa: E402
from semobj.recipes import store  # noqa: E402
from semobj.sandbox.program import run_program  # noqa: E402
from tests.loopback import Loopback, call, say  # noqa: E402

STATES = ("open", "packed", "sent")
HEAVY = ("openai", "IPython", "jedi", "xllamacpp")
FAVOURITE = """\
from collections import Counter
sold = Counter()
for order in obj.orders:
    for item in order.items:
        sold[item.product] += item.quantity
max(sold, key=sold.get)"""
LATER = """
import statistics, timeit, semobj
from benchmarks.cases.subjects import shop
first, *rest = timeit.repeat(semobj.semantic(shop()).mostOftenBoughtArticle, number=1, repeat=50)
print(f"{1000 * first:.0f} ms with the imports, and then {1000 * statistics.median(rest):.1f} ms")
"""


@dataclasses.dataclass(eq=False)
class Parcel:
    number: int
    state: str
    grams: float
    after: Parcel | None = dataclasses.field(repr=False)


@dataclasses.dataclass
class Depot:
    parcels: list


def graph(size):
    parcels = []
    for n in range(size):
        parcels.append(Parcel(n, STATES[n % 3], n / 2, parcels[n // 2] if n else None))
    return Depot(parcels)


def nested_json(size):
    rows = [{"number": n, "state": STATES[n % 3], "box": {"grams": n / 2}} for n in range(size // 2)]
    return json.loads(json.dumps({"parcels": rows}))


def frame(size):
    import pandas

    return pandas.DataFrame({"number": range(size), "state": (STATES * size)[:size]}).assign(grams=0.5)


# For each kind: its maker, and code that counts, that picks a live object, and that changes one record.
KINDS = {
    "graph": (
        graph,
        "sum(parcel.state == 'open' for parcel in obj.parcels)",
        "max(obj.parcels, key=lambda parcel: parcel.grams)",
        "for parcel in obj.parcels:\n    if parcel.number == 30:\n        parcel.state = 'sent'",
    ),
    "JSON": (
        nested_json,
        "sum(parcel['state'] == 'open' for parcel in obj['parcels'])",
        "max(obj['parcels'], key=lambda parcel: parcel['box']['grams'])",
        "for parcel in obj['parcels']:\n    if parcel['number'] == 30:\n        parcel['state'] = 'sent'",
    ),
    "DataFrame": (
        frame,
        "int((obj['state'] == 'open').sum())",
        None,
        "obj.loc[obj['number'] == 30, 'state'] = 'sent'",
    ),
}


@contextlib.contextmanager
def fresh_home():
    with tempfile.TemporaryDirectory() as home, mock.patch.dict(os.environ, SEMOBJ_HOME=home):
        yield


@contextlib.contextmanager
def instant_model(reply, **settings):
    with Loopback(reply) as server, fresh_home(), contextlib.redirect_stderr(io.StringIO()):
        semobj.configure(base_url=server.url, model="instant", timeout=120, **settings)
        yield server
        semobj.configure(base_url=None, model=None, timeout=None, **dict.fromkeys(settings))


def processor_seconds():
    """Count this process and its children. They take turns, so on an idle machine this is the wall time."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def milliseconds(action, clock, seconds=0.3):
    """Return the median of as many runs as fit into the time, and at least of one."""
    times, end = [], time.perf_counter() + seconds
    while not times or time.perf_counter() < end:
        start = clock()
        action()
        times.append(1000 * (clock() - start))
    return statistics.median(times)


def peak_megabytes(action):
    """Return how far the memory of this process and its children rises. Pages that they share count once."""
    process, done = psutil.Process(), threading.Event()

    def total():
        rollups = (Path(f"/proc/{one.pid}/smaps_rollup") for one in (process, *process.children()))
        with contextlib.suppress(OSError, IndexError):  # A child has just ended.
            return sum(int(file.read_text().split("\nPss:")[1].split()[0]) for file in rollups) / 1000
        return 0

    def watch():
        while not done.wait(0.01):
            totals.append(total())

    totals = [total()]
    (watcher := threading.Thread(target=watch)).start()
    action()
    done.set()
    watcher.join()
    return max(totals) - totals[0]


def measure(kind, size, with_memory, clock):
    """Return each way's milliseconds and peak. This runs in a process of its own."""
    from IPython.core.interactiveshell import InteractiveShell

    make, count, pick, change = KINDS[kind]
    shell = InteractiveShell.instance()
    shell.run_line_magic("load_ext", "semobj")

    def first_send(subject):
        semobj.recipes.forget_all()
        return semobj.semantic(subject).numberOfOpenParcels()

    def magic(subject):
        shell.user_ns["subject"] = subject
        with contextlib.redirect_stdout(io.StringIO()):
            return shell.run_line_magic("ask", "--new subject how many parcels are open?")

    def reply(request):
        return call("change", code=change) if "Command:" in str(request) else call("answer", code=count)

    counting = {
        "directly": lambda subject: run_program(count, {"obj": subject}).value,
        "evaluate": lambda subject: semobj.evaluate(subject, count),
        "ask": lambda subject: semobj.ask(subject, "how many parcels are open?").value,
        "%ask": magic,
        "semantic": first_send,
        "recipe": lambda subject: semobj.semantic(subject).numberOfOpenParcels(),
    }
    ways = counting | {"tell": lambda subject: semobj.tell(subject, "send parcel 30")}
    ways |= {"evaluate, live": lambda subject: semobj.evaluate(subject, pick)} if pick else {}
    with instant_model(reply):
        small = make(99)  # This also pays for the imports.
        assert len({way(small) for way in counting.values()}) == 1
        assert "sent" in ways["tell"](small).diff
        subject = make(size)
        actions = {name: functools.partial(way, subject) for name, way in ways.items()}
        peaks = {name: peak_megabytes(action) for name, action in actions.items() if with_memory}
        return {name: (milliseconds(action, clock), peaks.get(name)) for name, action in actions.items()}


def print_sizes(options):
    names = ["directly", "evaluate", "evaluate, live", "recipe", "ask", "%ask", "semantic", "tell"]
    print("Median ms (times the direct run), and at the largest size the rise of memory in MB.\n")
    print(f"| Subject | Size | {' | '.join(names)} |\n{'|---' * (len(names) + 2)}|")
    for kind, size in itertools.product(options.kinds, options.sizes):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            row = pool.apply(measure, (kind, size, size == max(options.sizes), options.clock))
        direct, peak = row["directly"]
        times = (f"{row[n][0]:,.1f} ({row[n][0] / direct:,.1f})" if n in row else "" for n in names)
        print(f"| {kind} | {size:,} | {' | '.join(times)} |", flush=True)
        if peak is not None:
            print(f"| | MB | {' | '.join(f'{row[n][1]:.0f}' if n in row else '' for n in names)} |")


def print_sketch(options):
    print("| Subject | Size | Sketch ms | Times the smallest | Prompt tokens |\n|---|---|---|---|---|")
    for kind in options.kinds:
        make, count, _, _ = KINDS[kind]
        times = []
        for size in options.sizes:
            subject, question = make(size), "how many parcels are open?"
            times.append(milliseconds(functools.partial(sketch, {"obj": subject}, question), options.clock))
            with instant_model([call("answer", code=count)]) as server:
                semobj.ask(subject, question)
            ratio, tokens = times[-1] / times[0], tokens_of(server.requests[0])
            print(f"| {kind} | {size:,} | {times[-1]:.0f} | {ratio:.1f} | {tokens:,} |", flush=True)


def tokens_of(request):
    return count_tokens(json.dumps(request.get("tools", ""))) + sum(
        count_tokens(f"{one.get('content') or ''}{one.get('tool_calls', '')}") for one in request["messages"]
    )


def print_recipe(options):
    """With --real, the first send goes to the configured model."""
    subject = shop()
    with fresh_home() if options.real else instant_model([call("answer", code=FAVOURITE)]):
        send = semobj.semantic(subject).mostOftenBoughtArticle
        first = milliseconds(send, time.perf_counter, 0)
        [recipe] = semobj.recipes.known()
        semobj.recipes.pin(path=(file := Path(os.environ["SEMOBJ_HOME"], "pinned.toml")))
        with mock.patch("semobj.conversation.choose_model", side_effect=AssertionError("a model was asked")):
            favourite, again = send(), milliseconds(send, options.clock, 3)
            semobj.configure(pinned=file, recipes="pinned")
            pinned = milliseconds(send, options.clock, 1)
            semobj.configure(pinned=None, recipes=None)
            later = subprocess.check_output(
                [sys.executable, "-c", LATER],
                env=os.environ | {"SEMOBJ_PINNED": str(file)},
                cwd=ROOT,
                text=True,
            )
            direct = milliseconds(
                functools.partial(run_program, recipe.code, {"obj": subject}), options.clock
            )
            rival = next(one for one in subject.products.values() if one is not favourite)
            for item in (item for order in subject.orders for item in order.items):
                item.product = rival if item.product is favourite else item.product
            assert send() is rival
    print(f"{recipe.code}\n\nFirst send {first:,.0f} ms; again {again:.1f} ms; pinned {pinned:.1f} ms.")
    print(f"That is {first / again:,.0f} times faster, and {again / direct:.1f} times the code alone.")
    print(f"In a later process: {later.strip()}.")
    print("After a change of the data it gave the new value.")


def print_prompt(_):
    for profile, reply in (
        ("capable", call("answer", code="len(obj.orders)")),
        ("small", say("len(obj.orders)")),
    ):
        with instant_model(lambda _, reply=reply: reply, profile=profile) as server:
            with contextlib.suppress(semobj.CannotAnswer):
                semobj.ask(shop(), "how many orders are there?")
            print(f"The first request on shop, {profile}: {tokens_of(server.requests[0]):,} tokens")


def print_startup(_):
    timed = "import sys, time\n{}\nstart = time.perf_counter()\n{}\nprint(time.perf_counter() - start, {})"
    loaded = f"[name for name in {HEAVY} if name in sys.modules]"
    shell = "from IPython import InteractiveShell\nshell = InteractiveShell.instance()"
    programs = {
        "import IPython": timed.format("", "import IPython", loaded),
        "import semobj": timed.format("", "import semobj", loaded),
        "%load_ext semobj": timed.format(shell, "shell.run_line_magic('load_ext', 'semobj')", loaded),
    }
    times = {}
    for name, program in programs.items():
        runs = [subprocess.check_output([sys.executable, "-c", program], text=True) for _ in range(7)]
        times[name] = 1000 * statistics.median(float(run.split()[0]) for run in runs)
        ratio, heavy = times[name] / times["import IPython"], runs[0].partition(" ")[2].strip()
        print(f"{name}: {times[name]:.0f} ms, {ratio:.2f} of importing IPython; loaded afterwards: {heavy}")


def write_for_ever(log):
    """Add recipes, and note each one after it was written."""
    with open(log, "a", buffering=1) as noted:
        for number in itertools.count():
            name = f"message_{os.getpid()}_{number}"
            store.add(semobj.recipes.Recipe(message=name, subject="list", code="len(obj)  # " + "x" * 5000))
            print(name, file=noted)


def kill_writers(home, kills):
    """Kill one of eight writers at random, again and again, and open the store each time."""
    chance, log, whole = random.Random(1), Path(f"{home}.log"), 0

    # Writers that never pause can keep a reader waiting for long.
    unlimited = mock.patch.multiple(store, MOST_RECIPES=10**9, _WAIT_SECONDS=60)

    def start():
        (writer := multiprocessing.get_context("fork").Process(target=write_for_ever, args=[log])).start()
        return writer

    with mock.patch.dict(os.environ, SEMOBJ_HOME=str(home)), unlimited:
        writers = [start() for _ in range(8)]
        try:
            for _ in range(kills):
                time.sleep(chance.uniform(0, 0.05))
                (victim := writers.pop(chance.randrange(8))).kill()
                victim.join()
                writers.append(start())
                # A writer may have been killed in the middle of a line.
                written = set(log.read_text().split("\n")[:-1]) if log.exists() else set()
                whole += written <= {recipe.message for recipe in store.everything()}
        finally:
            for writer in writers:
                writer.kill()
                writer.join()
        kept = {recipe.message for recipe in store.everything()}
    lost, aside = set(log.read_text().split("\n")[:-1]) - kept, list(home.glob("*.damaged-*"))
    return {
        "kills": kills,
        "opened whole": whole,
        "recipes": len(kept),
        "lost": len(lost),
        "set aside": len(aside),
    }


def print_store(_):
    with tempfile.TemporaryDirectory() as folder:
        print(kill_writers(Path(folder, "home"), kills=100))


if __name__ == "__main__":
    parts = {
        name.removeprefix("print_"): part for name, part in dict(vars()).items() if name.startswith("print_")
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--sizes", nargs="+", type=int, default=[10**3, 10**4, 10**5, 10**6])
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--real", action="store_true", help=print_recipe.__doc__)
    parser.add_argument(
        "--cpu",
        dest="clock",
        action="store_const",
        const=processor_seconds,
        default=time.perf_counter,
        help="time sizes, sketches and replays by the processor, for a busy machine",
    )
    chosen = parser.parse_args()
    if unknown := set(chosen.parts) - set(parts):
        parser.error(f"unknown part {unknown.pop()!r}")
    print(f"Python {sys.version.split()[0]}, {os.cpu_count()} cores")
    for name in chosen.parts or parts:
        print()
        parts[name](chosen)
