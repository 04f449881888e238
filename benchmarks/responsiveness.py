"""Measure how long after Enter something appears, against a model that never replies.

    python benchmarks/responsiveness.py [--runs N]

Each run starts new processes, so a first question pays for its imports. The first row of each group is a
plain `print`, which shows what the terminal or the kernel itself takes on this machine just now.
"""

import argparse
import os
import socket
import statistics
import sys
import tempfile
import time
from collections import defaultdict

import pexpect
from jupyter_client.manager import run_kernel

PROMPT = "\x1b[?2004h"  # prompt_toolkit switches on bracketed paste
FIRST_SIGN = "starting..."
SETUP = "rows = [{'size': n} for n in range(1000)]"


def timed(terminal, prompt, line, sign=FIRST_SIGN):
    terminal.expect_exact(prompt)
    terminal.send(line)
    time.sleep(0.3)  # typing is over before the clock starts
    started = time.perf_counter()
    terminal.send("\r")
    terminal.expect_exact(sign)
    return time.perf_counter() - started


def interrupt(terminal):
    terminal.expect_exact("asking ")
    terminal.sendintr()
    terminal.expect_exact("Interrupted.")


def spawn(*arguments):
    terminal = pexpect.spawn(sys.executable, list(arguments), encoding="utf-8", timeout=120)
    terminal.delaybeforesend = None
    return terminal


def in_ipython():
    with spawn("-m", "IPython", "--no-banner", "-i", "-c", SETUP) as terminal:
        yield "IPython: print", timed(terminal, PROMPT, "print(700 + 77)", "777")
        yield "IPython: %load_ext semobj", timed(terminal, PROMPT, "%load_ext semobj", PROMPT)
        yield "IPython: first question", timed(terminal, "In [", "%ask rows how many?")
        interrupt(terminal)
        yield "IPython: later question", timed(terminal, PROMPT, "%ask rows how many?")
        interrupt(terminal)
    with spawn("-m", "IPython", "--no-banner", "--ext=semobj", "-i", "-c", SETUP) as terminal:
        yield "IPython: opening conversation mode", timed(terminal, PROMPT, "%ask rows")
        yield "IPython: first question in it", timed(terminal, PROMPT, "how many?")


def in_pdb():
    with spawn("-c", f"import semobj; semobj.extend_pdb(); {SETUP}; breakpoint()\npass") as terminal:
        yield "pdb: print", timed(terminal, "(Pdb) ", "print(700 + 77)", "777")
        yield "pdb: first question", timed(terminal, "(Pdb) ", "ask how many rows?")


def in_kernel():
    def first_output(cell):
        started = time.perf_counter()
        request = kernel.execute(cell)
        while True:
            message = kernel.get_iopub_msg(timeout=120)
            if message["parent_header"].get("msg_id") == request and message["msg_type"] == "display_data":
                return time.perf_counter() - started

    with run_kernel() as kernel:
        kernel.execute_interactive(f"%load_ext semobj\n{SETUP}")
        yield "Jupyter: print", first_output("display(777)")
        yield "Jupyter: first question", first_output("%ask rows how many?")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=7)
    runs, times = parser.parse_args().runs, defaultdict(list)
    with socket.create_server(("127.0.0.1", 0)) as silent, tempfile.TemporaryDirectory() as home:
        os.environ.update(
            SEMOBJ_BASE_URL=f"http://127.0.0.1:{silent.getsockname()[1]}/v1",
            SEMOBJ_MODEL="silent",
            SEMOBJ_HOME=home,
            IPYTHONDIR=home,
            TERM="xterm",
            PROMPT_TOOLKIT_NO_CPR="1",
        )
        for _ in range(runs):
            for name, seconds in (*in_ipython(), *in_pdb(), *in_kernel()):
                times[name].append(seconds * 1000)
    print(f"{'':36}{'median':>10}{'slowest':>10}{'to print':>10}")
    for name, taken in times.items():
        median, plain = statistics.median(taken), statistics.median(times[f"{name.split(':')[0]}: print"])
        print(f"{name:36}{median:7.0f} ms{max(taken):7.0f} ms{median / plain:9.1f}x")


if __name__ == "__main__":
    main()
