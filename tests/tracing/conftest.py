import itertools
import linecache
import sys

import pytest

from semobj import config

FORK = pytest.param("fork", marks=pytest.mark.skipif(sys.platform != "linux", reason="fork needs Linux"))
_cells = itertools.count(1)


@pytest.fixture(params=[FORK, "copy"])
def isolated(request):
    """Each mode that protects."""
    config.configure(isolation=request.param)


@pytest.fixture
def cell():
    """Call this with code to run it as IPython runs a cell, and get the namespace."""
    files = []

    def run(source):
        files.append(file := f"<cell {next(_cells)}>")
        linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
        namespace = {"__name__": "__main__"}
        exec(compile(source, file, "exec"), namespace)
        return namespace

    yield run
    for file in files:
        linecache.cache.pop(file, None)
