import pytest

from semobj.models import choice


@pytest.fixture(autouse=True)
def forget_hosted_models():
    """A port can come round again, and would bring back what an earlier test's model had learnt."""
    choice._hosted.cache_clear()
