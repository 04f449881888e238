import builtins
import subprocess
import sys
from types import ModuleType

import pytest

from semobj.config import Settings
from semobj.errors import ModelError, UsageError
from semobj.models import chat, responses
from semobj.models.choice import choose_model
from tests.loopback import Loopback, say
from tests.models.helpers import KEY, hosted, reply_to


@pytest.fixture
def found(monkeypatch):
    """A server that only the OPENAI_* variables name."""
    with Loopback(lambda body: say("Hi")) as server:
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server


def in_a_kernel(monkeypatch, *answers):
    remaining = list(answers)

    def ask(prompt):
        if isinstance(answer := remaining.pop(0), Exception):
            raise answer
        return answer

    monkeypatch.setitem(sys.modules, "ipykernel", ModuleType("ipykernel"))
    monkeypatch.setattr(builtins, "input", ask)
    return remaining


def test_the_order_of_choice(monkeypatch, tmp_path):
    assert choose_model(Settings()).embedded
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    default = choose_model(Settings())
    assert (default.name, default.endpoint.host, default.dialect) == (
        "gpt-6-luna",
        "api.openai.com",
        responses,
    )
    assert choose_model(Settings(timeout=3)) is default
    assert choose_model(Settings(api="chat")).dialect is chat
    assert choose_model(Settings(base_url="http://localhost:8080/v1", model="served.gguf")).dialect is chat
    assert choose_model(Settings(model="local", base_url="http://localhost:8080/v1")).embedded
    (tmp_path / "mine-Q8_0.gguf").touch()
    mine = choose_model(Settings(model=str(tmp_path / "mine-Q8_0.gguf")))
    assert (mine.embedded, mine.name) == (True, "mine-Q8_0")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"base_url": "http://localhost:11434/v1"}, "base_url is set, but model is not"),
        ({"model": "gpt-6-luna"}, "needs a key or a server"),
        ({"model": "missing.gguf"}, "no model file missing.gguf"),
        ({"model": "m", "base_url": "http://localhost:port"}, "must look like"),
        ({"api_key": "sk-a\nb"}, "unusual character"),
    ],
)
def test_settings_that_name_no_model(settings, message):
    with pytest.raises(UsageError, match=message):
        choose_model(Settings(**settings))


def test_openai_variables_go_only_to_their_own_server(found, monkeypatch):
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Key: {KEY}\nauthorization: Bearer {KEY}")
    with Loopback([say("Hi")]) as other:
        reply_to(hosted(other, api_key=None))
    reply_to(hosted(found, api_key=None))
    assert KEY not in str(other.headers[0])
    assert found.headers[0]["Authorization"] == f"Bearer {KEY}"
    assert found.headers[0]["OpenAI-Organization"] == KEY


def test_a_script_is_told_once_and_not_asked(found, capsys):
    reply_to(choose_model(Settings()))
    reply_to(choose_model(Settings()))
    (notice,) = capsys.readouterr().err.splitlines()
    assert "gpt-6-luna at 127.0.0.1" in notice
    assert KEY not in notice


@pytest.mark.parametrize("answer", ["y", NotImplementedError()])
def test_an_interactive_user_is_asked_once(found, monkeypatch, answer):
    remaining = in_a_kernel(monkeypatch, answer)
    reply_to(choose_model(Settings()))
    reply_to(choose_model(Settings()))
    assert (remaining, len(found.requests)) == ([], 2)


@pytest.mark.parametrize("answer", ["n", ""])
def test_no_sends_nothing_until_the_user_names_a_model(found, monkeypatch, answer):
    in_a_kernel(monkeypatch, answer)
    for _ in range(2):
        with pytest.raises(ModelError, match=r'Nothing was sent.*model="local"'):
            reply_to(choose_model(Settings()))
    assert not found.requests
    assert reply_to(choose_model(Settings(model="gpt-6-luna"))).message.text == "Hi"


def test_choosing_imports_nothing_heavy():
    program = (
        "import sys; from semobj.config import Settings; from semobj.models.choice import choose_model;"
        "choose_model(Settings()); choose_model(Settings(api_key='k'));"
        "print({'openai', 'genai_prices', 'tiktoken', 'xllamacpp', 'huggingface_hub'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
