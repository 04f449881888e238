import pytest

from semobj.changes.rehearsal import rehearse
from semobj.config import Settings


def _teller(isolation):
    def tell(obj, code, **arguments):
        return rehearse(code, {"obj": obj, **arguments}, Settings(isolation=isolation, timeout=60))

    return tell


@pytest.fixture
def tell():
    """Rehearse under the system's own isolation."""
    return _teller(None)


@pytest.fixture(params=[None, "copy"], ids=["default", "copy"])
def tell_both(request):
    """Rehearse once under the system's own isolation and once on a copy, which takes a new process."""
    return _teller(request.param)
