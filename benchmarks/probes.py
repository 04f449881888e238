"""What watching expressions adds to a run, with probes and with snoop.

python -m benchmarks.probes

A probe's figure is the whole call: finding the source, the sandbox, and bringing the hits back. snoop runs in
this process, writes to memory, and is told to watch the same expressions.
"""

import io
import time
from dataclasses import dataclass

import snoop

import semobj

REPEATS = 3


@dataclass
class Line:
    name: str
    qty: int
    unit: float


def total(cart):
    qty = unit = result = 0
    for qty, unit in cart:
        result += qty * unit
    return result


def window_sums(numbers):
    window, best = [], 0
    for number in numbers:
        window = [*window[-7:], number]
        best = max(best, sum(window))
    return best


def dearest(lines):
    line = best = lines[0]
    for line in lines:
        if line.qty * line.unit > best.qty * best.unit:
            best = line
    return best.name


def workloads(size):
    yield "numbers", total, [(n % 7, n % 11) for n in range(size)], ["qty * unit", "result"]
    yield "lists", window_sums, list(range(size)), ["window", "sum(window)"]
    yield (
        "objects",
        dearest,
        [Line(f"item {n}", n % 7, n / 3) for n in range(size)],
        ["line", "line.qty * line.unit"],
    )


def best_time(work):
    times = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
    return min(times), result


def compare(function, argument, expressions):
    plain, expected = best_time(lambda: function(argument))
    watched = snoop.Config(out=io.StringIO(), color=False).snoop(watch=expressions)(function)
    snooped, result = best_time(lambda: watched(argument))
    names = {"function": function, "argument": argument}
    probed, run = best_time(lambda: semobj.probe("function(argument)", {function: expressions}, names))
    assert run.value == result == expected and min(run.counts.values()) >= len(argument)
    return probed - plain, snooped - plain


def main():
    semobj.configure(timeout=120)
    print(f"{'values':<8} {'rounds':>7} {'probes':>8} {'snoop':>8} {'ratio':>6}")
    for size in (100, 1000, 10_000):
        for name, *workload in workloads(size):
            probed, snooped = compare(*workload)
            print(
                f"{name:<8} {size:>7,} {probed:>7.3f}s {snooped:>7.3f}s {probed / snooped:>6.2f}", flush=True
            )


if __name__ == "__main__":
    main()
