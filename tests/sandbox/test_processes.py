"""The sandbox inside real programs: scripts, threads, pdb and a kernel."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from benchmarks.isolation import soak
from tests.sandbox.subjects import evaluate

ROOT = Path(__file__).parents[2]


@pytest.fixture
def script(tmp_path):
    with contextlib.ExitStack() as cleanup:

        def start(text, *options, **environment):
            (tmp_path / "script.py").write_text(f"from tests.sandbox.subjects import *\n{text}")
            process = subprocess.Popen(
                [sys.executable, "-u", *options, tmp_path / "script.py"],
                env=os.environ | {"PYTHONPATH": str(ROOT)} | environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            cleanup.enter_context(process)
            cleanup.callback(process.kill)
            return process

        yield start


def until(condition):
    deadline = time.monotonic() + 30
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def busy_child(process):
    """Wait for a child that has used more time than starting takes."""
    return until(lambda: [c for c in psutil.Process(process.pid).children() if c.cpu_times().user > 0.7])[0]


def test_ctrl_c_stops_an_evaluation_and_leaves_no_child(script, isolated):
    process = script(f"""
import psutil, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    evaluate(None, '10**10**10', {isolated!r}, timeout=1000)
except KeyboardInterrupt:
    print(psutil.Process().children(), evaluate(None, '1 + 1', {isolated!r}))
""")
    busy_child(process)
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=30)[0] == "[] 2\n"


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a call into C lasts until the deadline")
def test_the_child_dies_with_its_parent(script, isolated):
    process = script(f"evaluate(None, '10**10**10', {isolated!r}, timeout=100)")
    child = busy_child(process)
    process.kill()
    with contextlib.suppress(psutil.NoSuchProcess):
        until(lambda: child.status() == psutil.STATUS_ZOMBIE)


def test_a_script_runs_once_keeps_its_classes_and_hears_no_warning(script, isolated):
    text = f"""
import time
print('started')
threading.Thread(target=time.sleep, args=[100], daemon=True).start()
@dataclass
class Point:
    x: int
    @staticmethod
    @functools.cache
    def origin():
        return 0
point = Point(1)
same, new = evaluate(point, 'print(obj.origin()); obj, type(obj)(2)', {isolated!r}, masked=True)
print(same is point, new == Point(2))
"""
    assert script(text, "-W", "error").communicate()[0] == "started\nTrue True\n"


def test_a_spare_worker_waits_without_secrets_and_ends_with_the_program(script):
    process = script("evaluate(None, '1', 'copy')\nprint()\ninput()", SHOP_TOKEN="secret")
    process.stdout.readline()
    [spare] = until(psutil.Process(process.pid).children)
    until(lambda: "-c" in spare.cmdline())
    assert "SHOP_TOKEN" not in spare.environ()
    process.communicate("\n")
    with contextlib.suppress(psutil.NoSuchProcess):
        until(lambda: spare.status() == psutil.STATUS_ZOMBIE)


def test_a_breakpoint_does_not_stop_the_child(script, isolated):
    process = script(f"print('total', evaluate(Tally(), 'obj.total()', {isolated!r}))", "-m", "pdb")
    commands = "from tests.sandbox.subjects import *\nb Tally.total\nc\n"
    commands += f"from tests.sandbox.subjects import *\np evaluate(6, 'obj * 700', {isolated!r})\nq\n"
    output = process.communicate(commands)[0]
    assert "Breakpoint 1" in output
    assert "total 3" in output
    assert "4200" in output


def test_importing_needs_no_unix_module_and_no_data_library(script):
    process = script("""
import sys
import semobj.sandbox.copying
print(list(sys.modules.keys() & {'seccompy', 'landlockpy', 'semobj.sandbox.unsharing', 'numpy'}))
""")
    assert process.communicate()[0] == "[]\n"


def test_threads_evaluate_side_by_side(mode):
    lists = [[[n]] for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda one: evaluate(one, "obj[0]", mode), lists))
    assert all(result is one[0] for result, one in zip(results, lists, strict=True))


@pytest.mark.skipif(sys.platform != "linux", reason="counts what fork leaves behind")
def test_a_kernel_with_busy_threads_is_left_clean():
    assert soak(20) == {"right": 20, "children": 0, "new descriptors": 0}
