import sys

import pytest

FORK = pytest.param("fork", marks=pytest.mark.skipif(sys.platform != "linux", reason="fork needs Linux"))


@pytest.fixture(params=[FORK, "copy"])
def isolated(request):
    """Each mode that protects."""
    return request.param


@pytest.fixture(params=[FORK, "copy", "none"])
def mode(request):
    """Each mode."""
    return request.param
