import argparse
import inspect
import logging
import random
import string
import tokenize

import pytest

from semobj.objects.secrets import HIDDEN, is_secret_name, name_cues, redact

WORD = "Zq7" + "vX9wKp2"
LONG = WORD * 4

SECRET_NAMES = """password _password __passwd DB_PASSWORD dbPassword PGPASSWORD password2 password_hash
hashed_password passphrase pwd smtp_pass token access_token accessToken GITHUB_TOKEN refresh_tokens api_key
apiKey APIKey apikey X-Api-Key api_keys OPENAI_API_KEY AWS_SECRET_ACCESS_KEY private_key_pem secret
client_secret SECRET_KEY _secret_value Authorization Proxy-Authorization auth cookies Set-Cookie credentials
pin cvv otp recovery_codes _Account__password"""
ORDINARY_NAMES = """key keys sort_key primary_key public_key cache_key token_count token_type tokens
max_tokens tokenizer eos_token next_token cost_per_token author authors authority auth_url
password_changed_at password_length has_password is_secret
secretary passenger passed first_pass bypass compass led_pin shipping PWD OLDPWD SSH_AUTH_SOCK
cookie_domain users_by_token zip_code"""


@pytest.mark.parametrize("name", SECRET_NAMES.split())
def test_secret_names(name):
    assert is_secret_name(name)
    assert any(name_cues(name))


def test_ordinary_names():
    assert [
        name for name in [*ORDINARY_NAMES.split(), "", "I forgot my password"] if is_secret_name(name)
    ] == []


@pytest.mark.parametrize(
    "form",
    [
        "postgres://ann:{}@db:5432/shop",
        "redis://:{}@cache",
        "https://shop.test/a?page=2&api_key={}&size=3",
        "Server=db;Uid=ann;Pwd={};Port=1",
        "DRIVER=x;UID=ann;PWD={};",
        "host=db user=ann password={} dbname=shop",
        "Authorization: {}\nAccept: */*",
        "curl -H 'X-Api-Key: {}' shop.test",
        "[('Authorization', '{}'), ('Accept', 'json')]",
        'password = "{}"  # temporary',
        "def connect(user, password: str = '{}', port=1):",
        "Account(name='ann', api_key=b'{}')",
        '{{"token": "{}", "n": 1}}',
        '"{{\\"token\\": \\"{}\\"}}"',
        "os.environ['DB_PASSWORD'] = '{}'",
        "if password == '{}':",
        "export DB_PASSWORD={}\nexport DB_USER=ann",
        "run --token={} -v",
        "db:\n  password: {}\n  port: 1",
        "İİİ password='{}'",
    ],
)
def test_only_the_secret_is_hidden(form):
    assert redact(form.format(WORD)) == form.format(HIDDEN)
    assert redact(form.format(HIDDEN)) == form.format(HIDDEN)


@pytest.mark.parametrize(
    "key",
    [
        "sk" + "-proj-" + LONG,
        "sk" + "_live_" + LONG,
        "gh" + "p_" + LONG,
        "github" + "_pat_" + LONG,
        "xox" + "b-" + LONG,
        "hf" + "_" + LONG,
        "AK" + "IA" + "Q7" * 8,
        "AI" + "za" + LONG,
        "ey" + f"J{WORD}.{LONG}.{LONG}",
        "$2b" + "$12$" + LONG,
        "-----BEGIN RSA PRIVATE" + f" KEY-----\n{LONG}\n{LONG}==\n-----END RSA PRIVATE" + " KEY-----",
        "-----BEGIN PRIVATE" + f" KEY-----\\n{LONG}",
    ],
    ids=lambda key: key[:5],
)
def test_a_well_known_format_needs_no_name(key):
    assert redact(f"we found '{key}' there") == f"we found '{HIDDEN}' there"


def test_a_whole_value_is_hidden():
    assert redact("Authorization: Basic YW5u") == f"Authorization: {HIDDEN}"
    assert redact("Cookie: a=b; c=d\nHost: x") == f"Cookie: {HIDDEN}\nHost: x"
    assert redact("password='it\\'s two words'") == f"password='{HIDDEN}'"
    assert redact("ftp://ann:p@ss@host/a") == f"ftp://ann:{HIDDEN}@host/a"
    assert redact(f"?token={LONG * 50}&a=1") == f"?token={HIDDEN}&a=1"


def test_secrets_of_the_environment(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", WORD)
    monkeypatch.setenv("SHOP_AUTH", "enabled")
    monkeypatch.setenv("SHOP_BUILD", "build-1234")
    assert redact(f"<{WORD}> enabled build-1234") == f"<{HIDDEN}> enabled build-1234"


@pytest.mark.parametrize(
    "text",
    [
        "password = input('Password: ')",
        "connect(user=user, password=password, token=self.token)",
        "def log_in(password: str, token: str | None = None): ...",
        "token = tokens[0]",
        "API_KEY = os.environ['API_KEY']",
        "headers = {'Authorization': f'Bearer {token}'}",
        "url = f'postgres://{user}:{password}@{host}'",
        "if token == 'lambda': pass",
        "password = ''",
        "sort_key='a1b2c3d4', token_count=123456",
        "http://localhost:8080/a?mail=ann@shop.test",
        "Reset your password: click the link.",
        "task-0123456789012345678901234 and sk-learn-compatible-estimators",
        "The Bearer of this letter",
    ],
)
def test_ordinary_text_is_unchanged(text):
    assert redact(text) == text


@pytest.mark.parametrize("module", [argparse, logging, tokenize])
def test_ordinary_code_is_unchanged(module):
    source = inspect.getsource(module)
    assert redact(source) == source


def test_a_secret_is_hidden_among_random_text():
    chance = random.Random(0)
    for _ in range(300):
        secret = "Zq7" + "".join(chance.choices(string.ascii_letters + string.digits + "!#%^_-+", k=8))
        before, after = ("".join(chance.choices(string.printable + "é€", k=40)) for _ in range(2))
        form = chance.choice(["api_key={!r}", "mysql://ann:{}@db", "'Password': {!r}", "DB_TOKEN={}"])
        assert secret not in redact(f"{before}\n{form.format(secret)}\n{after}")


@pytest.mark.parametrize(
    "unit", ["a", "key", "://a:", "TOKEN=(", "token=", "eyJ", "sk-", "token:'", "pw: a "]
)
def test_a_long_run_of_near_misses_ends(unit):
    """In quadratic time these would outlast the suite's time-out."""
    assert redact(f"{unit * (300_000 // len(unit))}(\n\0 password='{WORD}'").endswith(f"password='{HIDDEN}'")
