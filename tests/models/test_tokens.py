import base64
import hashlib

import pytest
import tiktoken.load
import tiktoken.registry

from semobj.models import tokens


@pytest.fixture
def table(monkeypatch, tmp_path):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(tiktoken.load, "read_file", lambda url: pytest.fail("tried to download"))
    monkeypatch.setattr(tiktoken.registry, "ENCODINGS", {})
    return tmp_path / hashlib.sha1(tokens._TABLE_URL.encode()).hexdigest()


@pytest.mark.parametrize("damaged", [False, True])
def test_an_estimate_when_the_table_is_not_at_hand(table, damaged):
    if damaged:
        table.write_text("half a table")
    assert 9 <= tokens.count_tokens("The quick brown fox jumps over the lazy dog.") <= 11
    assert tokens.count_tokens("") == 0


def test_tiktoken_when_it_is(table, monkeypatch):
    table.write_bytes(b"".join(base64.b64encode(bytes([byte])) + b" %d\n" % byte for byte in range(256)))
    monkeypatch.setattr(tokens, "_TABLE_SHA256", hashlib.sha256(table.read_bytes()).hexdigest())
    monkeypatch.setattr(tiktoken.load, "check_hash", lambda data, expected: True)
    text = "A token per byte, <|endoftext|> too."
    assert tokens.count_tokens(text) == len(text)
