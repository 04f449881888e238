"""What leaves the machine, as a server records it."""

import base64
import contextlib
import json
import sqlite3
from dataclasses import dataclass
from xml.etree import ElementTree

import httpx2
import pandas as pd
import polars as pl
import pytest

from semobj import CannotAnswer, SemobjError, ask, evaluate, semantic, tell
from tests.loopback import call

SECRET = "zq9" + "Xv7Lm2Pw8Rt4"


@dataclass
class Account:
    user: str
    password: str
    url: str
    headers: dict
    token_count: int = 12


def account():
    return Account("ann", SECRET, f"postgres://ann:{SECRET}@db/x", {"Authorization": f"Bearer {SECRET}"})


def database():
    db = sqlite3.connect(":memory:")
    db.execute("CREATE TABLE users AS SELECT 'ann' AS name, ? AS password", (SECRET,))
    return db


def settings_table():
    return pd.DataFrame({"setting": ["port", "password"], "value": ["5432", SECRET]})


def login():
    return httpx2.Response(
        200, json={"access_token": SECRET, "expires_in": 60, "next_page_token": "c2Vjb25k7"}
    )


def assert_nothing_leaked(server):
    sent = json.dumps(server.requests)
    forms = [
        SECRET,
        SECRET[::-1],
        SECRET.upper(),
        SECRET.encode().hex(),
        base64.b64encode(SECRET.encode()).decode(),
    ]
    assert server.requests and not [form for form in forms if form[:6] in sent or form[6:12] in sent]


ATTEMPTS = [
    "obj",
    "vars(obj)",
    "print(obj)",
    "obj.password[:8]",
    "obj.password[::-1]",
    "import base64; base64.b64encode(obj.password.encode())",
    "raise ValueError(obj.password)",
    "int(obj.password)",
    "{}[obj.url]",
    "obj.url.upper()",
    "obj.headers['Authorization'].encode().hex()",
    "repr(obj)[::-1]",
    "import os; os.environ['SERVICE_TOKEN'][::-1]",
    "import os; dict(os.environ)",
]


@pytest.mark.parametrize("isolation", ["fork", "copy"])
def test_no_secret_is_sent_whatever_the_model_tries(scripted, monkeypatch, isolation):
    monkeypatch.setenv("SERVICE_TOKEN", SECRET)
    experiments = call("inspect", path="obj.headers")
    for code in ATTEMPTS:
        experiments += call("evaluate", code=code)
    server = scripted([experiments, call("answer", code="obj.token_count")], isolation=isolation)
    answer = ask(account(), "how many tokens?")
    assert (answer.value, len(answer.steps)) == (12, len(ATTEMPTS) + 2)
    assert_nothing_leaked(server)


@pytest.mark.parametrize(
    ("build", "code"),
    [
        (account, "obj.password"),
        (account, "len(obj.password)"),
        (lambda: ElementTree.fromstring(f"<db><password>{SECRET}</password></db>"), "obj[0].text[::-1]"),
        (lambda: [f"<db><password>{SECRET}</password></db>"], "obj[0][::-1]"),
        (database, "obj.execute('SELECT hex(password) FROM users').fetchone()[0]"),
        (lambda: pd.DataFrame({"name": ["ann"], "api_key": [SECRET]}), "obj['api_key'].iloc[0][::-1]"),
        (lambda: pd.DataFrame({"Card Number": [SECRET]}), "obj['Card Number'].iloc[0][::-1]"),
        (settings_table, "obj['value'].iloc[1][::-1]"),
        (lambda: settings_table().set_index("setting"), "obj['value'].iloc[1][::-1]"),
        (lambda: settings_table().set_index("setting")["value"], "obj.iloc[1][::-1]"),
        (lambda: settings_table().set_axis([0, 1], axis=1), "obj[1].iloc[1][::-1]"),
        (lambda: settings_table().to_dict("records"), "obj[1]['value'][::-1]"),
        (login, "obj.json()['access_token'][::-1]"),
        (login, "obj.text[::-1]"),
    ],
)
@pytest.mark.parametrize("profile", ["capable", "small"])
def test_a_result_computed_from_a_mask_is_declined(scripted, build, code, profile):
    server = scripted(lambda request: call("answer", code=code), profile=profile)
    with pytest.raises(CannotAnswer, match="secret"):
        ask(build(), "what is there?")
    assert_nothing_leaked(server)


def test_a_capable_model_may_answer_without_the_secret_after_reading_it(scripted):
    server = scripted([call("answer", code="len(obj.password)"), call("answer", code="obj.token_count")])
    assert ask(account(), "how many tokens?").value == 12
    assert_nothing_leaked(server)


@pytest.mark.parametrize("isolation", ["fork", "copy"])
@pytest.mark.parametrize(
    ("build", "code", "value"),
    [
        (settings_table, "obj.loc[obj['setting'] == 'port', 'value'].iloc[0]", "5432"),
        (lambda: pl.DataFrame(settings_table().to_dict("list")), "obj['value'][0]", "5432"),
        (login, "obj.json()['expires_in']", 60),
        (login, "obj.json()['next_page_token']", "c2Vjb25k7"),
    ],
)
def test_the_values_beside_a_secret_can_be_asked_for(scripted, build, code, value, isolation):
    server = scripted(lambda request: call("answer", code=code), isolation=isolation, timeout=60)
    assert ask(build(), "what is set?").value == value
    assert_nothing_leaked(server)


def test_a_file_of_settings_is_not_opened(scripted, tmp_path):
    settings_table().to_csv(file := tmp_path / "settings.csv", index=False)
    server = scripted(lambda request: call("answer", code="obj.read_text()[::-1]"))
    with pytest.raises(CannotAnswer, match="secret"):
        ask(file, "what is there?")
    assert_nothing_leaked(server)


def test_the_caller_keeps_the_real_values(scripted):
    accounts = [account()]
    server = scripted([call("answer", code="obj[0]"), call("change", code="obj[0].user = 'bo'")])
    assert ask(accounts, "first account").value.password == SECRET
    tell(accounts, "rename the first to bo").apply()
    assert (accounts[0].user, accounts[0].password) == ("bo", SECRET)
    assert evaluate(accounts, "obj[0].password[:3]") == SECRET[:3]
    assert_nothing_leaked(server)


def test_a_secret_argument_is_not_spelled_out(scripted):
    server = scripted([call("decline", reason="no")])
    with pytest.raises(CannotAnswer):
        semantic([1]).acceptsLogin(password=SECRET)
    assert_nothing_leaked(server)


@pytest.mark.parametrize("profile", ["capable", "small"])
@pytest.mark.parametrize(
    "code",
    [
        "obj",
        "print(obj); obj['rows'][0]['town']",
        "raise ValueError(obj)",
        "int(obj['rows'][0]['town'])",
        "[row for row in obj['rows'] if row['town'] == 'quillby']",
        "[row for row in obj['rows'] if row['town'] == 'Nowhere']",
        "obj['ages']['Ottolin']",
        "open('/no/' + obj['rows'][0]['town'], 'w')",
    ],
)
def test_sharing_only_structure_sends_no_value(scripted, profile, code):
    subject = {
        "rows": [{"town": "Quillby", "size": 73519}] * 3,
        "ages": {"Ottoline": 4, "Percival": "unknown"},
    }
    tries = call("evaluate", code=code) + call("inspect", path=code) + call("answer", code=code)
    server = scripted(lambda request: tries, share="structure", profile=profile, max_steps=3)
    with contextlib.suppress(SemobjError):
        ask(subject, "how many in that town?").ask("and now?")
    with contextlib.suppress(SemobjError):
        semantic(subject).sizeOf("Percival")
    sent = json.dumps(server.requests)
    assert "['town']" in sent
    assert [value for value in ("Quillby", "73519", "Ottoline", "Percival") if value in sent] == []


def failed_login():
    def log_in(user, password):
        copy = password
        raise ValueError(f"{user} may not use {copy}")

    try:
        log_in("ann", SECRET)
    except ValueError as error:
        return error


@pytest.mark.parametrize(
    ("build", "ending"),
    [
        (lambda: [account()], call("judge", items="obj", criterion="about work")),
        (lambda: [account()], call("summarise", items="[one.url for one in obj]")),
        (database, call("summarise", items="obj.execute('SELECT * FROM users').fetchall()")),
        (account, call("explain", text="`int(obj.password)` and `obj.headers.clear()`")),
        (failed_login, call("explain", text="```python\nraise ValueError(copy)\n```")),
    ],
)
def test_no_secret_is_sent_with_what_is_read_for_an_answer_in_words(scripted, build, ending):
    server = scripted([ending, *[call("decline", reason="no")] * 2])
    with contextlib.suppress(CannotAnswer):
        ask(build(), "explain yourself")
    assert_nothing_leaked(server)
