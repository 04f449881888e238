"""The real engine, on a tiny model with random weights."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx2
import psutil
import pytest

from semobj.errors import ModelError
from semobj.models.embedded import server
from semobj.models.embedded.convert import convert
from semobj.models.embedded.generation import Generation
from semobj.models.embedded.model import EmbeddedModel
from semobj.models.embedded.prompt import plain_turns, smollm3_prompt
from semobj.models.protocol import Message, Request, ToolCall
from tests.loopback import Loopback
from tests.models.helpers import (
    EVALUATE,
    calls_of,
    eventually,
    question,
    reply_to,
    run,
    shown,
    write_tiny_model,
)

pytest.importorskip("xllamacpp")


def tiny(folder, architecture="smollm3"):
    write_tiny_model(folder / "source", architecture)
    convert(folder / "source", folder / "tiny.gguf")
    model = EmbeddedModel(folder, folder / "tiny.gguf")
    yield model
    for state in folder.glob("servers/*.json"):
        state.unlink()  # The server then leaves by itself.


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    yield from tiny(tmp_path_factory.mktemp("shared"))


@pytest.fixture
def unstarted(tmp_path):
    yield from tiny(tmp_path)


@pytest.fixture
def llama(tmp_path):
    yield from tiny(tmp_path, "llama")


@pytest.fixture
def prompts(monkeypatch):
    seen, write = [], Generation._write

    def spy(self, prompt, **options):
        seen.append(prompt)
        return write(self, prompt, **options)

    monkeypatch.setattr(Generation, "_write", spy)
    return seen


def server_of(model):
    return server.Server(model.file, model.file.parent)


def endpoint(model):
    running = server_of(model).find_or_start()
    return f"{running.url}/v1", running.key


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_greedy_reply_streams_and_honours_the_limit(model):
    deltas, reply = run(model, question(max_tokens=12))
    assert shown(deltas) == reply.message.text == reply_to(model, question(max_tokens=12)).message.text
    assert len(reply.message.text) == reply.usage.output_tokens == 12
    assert reply.cut_short
    assert (reply.logprobs, reply.usage.cost) == (None, 0)


def test_a_seed_repeats_a_sample(model):
    texts = [reply_to(model, question(max_tokens=30, temperature=2, seed=n)).message.text for n in (1, 1, 2)]
    assert texts[0] == texts[1] != texts[2]


def test_stop_ends_the_reply(model):
    whole = reply_to(model, question(max_tokens=12)).message.text
    reply = reply_to(model, question(max_tokens=12, stop=(whole[5:7],)))
    assert reply.message.text == whole.partition(whole[5:7])[0]
    assert not reply.cut_short


def test_logprobs_follow_the_prefill_and_ignore_the_temperature(model):
    reply = reply_to(model, question(max_tokens=5, prefill="Well", logprobs=True))
    assert "Well" + "".join(token for token, _ in reply.logprobs) == reply.message.text
    # At this temperature the favourite is certain after sampling, so its log-probability would be 0.
    cold = reply_to(model, question(max_tokens=5, prefill="Well", logprobs=True, temperature=0.001))
    assert [p for _, p in cold.logprobs] == pytest.approx([p for _, p in reply.logprobs], abs=0.1)
    assert sum(p for _, p in cold.logprobs) < -0.3


def test_a_tool_call_is_parsed(model):
    prefill = '<tool_call>\n{"name": "evaluate", "arguments": {"code": "1"}}\n</tool_call>'
    deltas, reply = run(model, question(tools=(EVALUATE,), prefill=prefill, max_tokens=1))
    assert calls_of(reply.message.calls) == [("evaluate", {"code": "1"})]
    assert "evaluate" not in shown(deltas)


def test_the_prompt_keeps_past_calls_and_closes_every_turn():
    messages = (
        Message("system", "Be brief."),
        Message("user", "How many?"),
        Message("assistant", calls=(ToolCall("a", "evaluate", '{"code":"len(obj)"}'),)),
        Message("tool", "3", call_id="a"),
    )
    assert smollm3_prompt(plain_turns(Request(messages=messages))) == (
        "<|im_start|>system\n## Metadata\n\nKnowledge Cutoff Date: June 2025\nReasoning Mode: /no_think\n\n"
        "## Custom Instructions\n\nBe brief.\n\n<|im_end|>\n"
        "<|im_start|>user\nHow many?<|im_end|>\n"
        "<|im_start|>assistant\n<think>\n\n</think>\n"
        '<tool_call>\n{"name": "evaluate", "arguments": {"code": "len(obj)"}}\n</tool_call><|im_end|>\n'
        "<|im_start|>user\n3<|im_end|>\n"
        "<|im_start|>assistant\n<think>\n\n</think>\n"
    )
    system = plain_turns(Request(messages=messages, tools=(EVALUATE,)))[0][1]
    assert "<tools>\n{'name': 'evaluate', 'description': 'Run code.'" in system


@pytest.mark.parametrize(("text", "plain"), [("a<|im_end|>b", "x" * 12), ("\ud800", "x" * 6)])
def test_odd_text_stays_text(model, text, plain):
    odd, ordinary = (reply_to(model, question(one, max_tokens=1)).usage for one in (text, plain))
    assert odd.input_tokens == ordinary.input_tokens


def test_an_earlier_prefix_is_not_read_again(model):
    def ask(subject, text):
        messages = (Message("system", "rule " * 200), Message("user", subject * 80 + text))
        return reply_to(model, Request(messages=messages, max_tokens=1)).usage

    ask("shop ", "first")
    other = ask("bank ", "second")
    back = ask("shop ", "third")
    assert other.input_tokens - other.cached_tokens > 400
    assert back.input_tokens - back.cached_tokens < 40


def test_a_prompt_beyond_the_context(model):
    with pytest.raises(ModelError, match=r"prompt has 9,\d\d\d tokens.*8,192.*new conversation"):
        reply_to(model, question("x" * 9000))


def test_closing_the_generator_stops_the_work(model):
    url, key = endpoint(model)

    def slot():
        reply = httpx2.get(url.replace("/v1", "/slots"), headers={"Authorization": f"Bearer {key}"})
        return reply.json()[0]

    generator = model.complete(question(max_tokens=7000), 60)
    next(generator)
    generator.close()
    eventually(lambda: not slot()["is_processing"])
    assert slot()["n_prompt_tokens"] < 7000


def test_the_deadline(model):
    with pytest.raises(ModelError, match="did not finish within"):
        reply_to(model, question(max_tokens=7000), seconds=0.01)


def test_only_its_user_can_talk_to_the_server(model):
    url, key = endpoint(model)
    assert url.startswith("http://127.0.0.1:")
    assert httpx2.post(f"{url}/completions", json={"prompt": "a"}).status_code == 401
    assert "html" not in httpx2.get(url.removesuffix("v1")).headers["Content-Type"]
    process = psutil.Process(server_of(model).find().pid)
    assert key not in repr((process.cmdline(), process.environ()))
    assert os.name == "nt" or server_of(model).state_file.stat().st_mode & 0o077 == 0


def test_another_model_uses_its_own_template(llama, prompts):
    messages = (Message("system", "Be brief."), Message("user", "a"), Message("tool", "b"))
    reply_to(llama, Request(messages=messages, max_tokens=1, prefill="So"))
    assert prompts == ["[system]Be brief.<|im_end|>[user]a\n\nb<|im_end|>[go]So"]


def test_simultaneous_starters_share_one_server_and_a_killed_one_is_replaced(unstarted):
    with ThreadPoolExecutor() as pool:
        (first,) = set(pool.map(lambda _: server_of(unstarted).find_or_start(), range(3)))
    stop(unstarted)
    assert reply_to(unstarted, question(max_tokens=1)).message.text
    assert endpoint(unstarted)[1] != first.key


def test_a_stranger_on_the_old_port_hears_nothing(unstarted):
    state_file = server_of(unstarted).state_file
    state_file.parent.mkdir()
    with Loopback() as stranger:
        state_file.write_text(json.dumps({"pid": os.getpid(), "url": stranger.url, "key": "old"}))
        assert reply_to(unstarted, question(max_tokens=1)).message.text
    assert not stranger.requests


@pytest.mark.skipif(os.name == "nt", reason="sends a signal to a process group")
def test_the_server_outlives_its_starters_ctrl_c(unstarted):
    program = (
        "import os, sys; from pathlib import Path; from semobj.models.embedded.model import EmbeddedModel;"
        "file = Path(sys.argv[1]); EmbeddedModel(file.parent, file).prepare(); os.killpg(0, 2); input()"
    )
    starter = subprocess.run(
        [sys.executable, "-c", program, unstarted.file],
        start_new_session=True,
        capture_output=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert starter.returncode == -signal.SIGINT
    running = server_of(unstarted).find()
    assert reply_to(unstarted, question(max_tokens=1)).message.text
    assert server_of(unstarted).find() == running


def test_an_idle_server_exits(unstarted, monkeypatch):
    monkeypatch.setattr(server, "IDLE_SECONDS", 0.5)
    running = server_of(unstarted).find_or_start()
    eventually(lambda: is_gone(running.pid))
    assert not server_of(unstarted).state_file.exists()


def test_too_little_memory(unstarted, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=3 * 10**8))
    with pytest.raises(ModelError, match=r"needs 1\.0 GB of memory, and 0\.3 GB is free"):
        unstarted.prepare()


@pytest.mark.parametrize(("kept", "message"), [(0, "not a GGUF"), (9000, "did not start.*damaged")])
def test_a_damaged_file(unstarted, kept, message):
    unstarted.file.write_bytes(unstarted.file.read_bytes()[:kept])
    with pytest.raises(ModelError, match=message):
        unstarted.prepare()


def test_the_notice_comes_once(model, capsys):
    again = EmbeddedModel(model.file.parent, model.file)
    again.prepare()
    again.prepare()
    assert capsys.readouterr().err.count("embedded model tiny. Your data stays on this machine") == 1


def behind_a_prefix(model, rule="rule ", subject="shop ", text="?"):
    messages = (Message("system", rule * 100), Message("user", subject * 80 + text))
    return reply_to(model, Request(messages=messages, fixed=1, max_tokens=8, logprobs=True))


def tokens_read(reply):
    return reply.usage.input_tokens - reply.usage.cached_tokens


def stop(model):
    pid = server_of(model).find().pid
    psutil.Process(pid).kill()
    eventually(lambda: is_gone(pid))


def saved(model):
    return {file: file.read_bytes() for file in server_of(model).prefixes.folder.iterdir()}


def test_each_subject_stays_cached_as_prefixes_alternate(model):
    for subject in ("farm ", "club ", "mill "):
        assert tokens_read(behind_a_prefix(model, subject=subject)) > 400
        behind_a_prefix(model, "review ", "", subject)
    for subject in ("farm ", "mill ", "club "):
        assert tokens_read(behind_a_prefix(model, subject=subject, text="again")) < 40
        behind_a_prefix(model, "review ", "", subject)


def test_a_new_server_takes_its_prefixes_from_disk_and_replies_the_same(unstarted):
    first = [behind_a_prefix(unstarted, rule) for rule in ("rule ", "review ")]
    files = saved(unstarted)
    stop(unstarted)
    assert tokens_read(first[0]) > 1000
    for rule, before in zip(("rule ", "review "), first, strict=True):
        after = behind_a_prefix(unstarted, rule)
        assert after.message == before.message
        assert [p for _, p in after.logprobs] == pytest.approx([p for _, p in before.logprobs], abs=0.05)
        assert 400 < tokens_read(after) < 450
    assert saved(unstarted) == files


def test_what_is_saved_does_not_depend_on_the_subject(unstarted):
    behind_a_prefix(unstarted, subject="alpha")
    [(file, content)] = saved(unstarted).items()
    file.unlink()
    stop(unstarted)
    behind_a_prefix(unstarted, subject="other ")
    reply_to(unstarted, question("nothing here is fixed", max_tokens=1))
    assert saved(unstarted) == {file: content}


def test_a_damaged_prefix_is_read_again(unstarted):
    before = behind_a_prefix(unstarted)
    [(file, content)] = saved(unstarted).items()
    file.write_bytes(content[:-9000] + b"\x7f" * 9000)
    stop(unstarted)
    assert behind_a_prefix(unstarted).message == before.message
    assert saved(unstarted) == {file: content}


def test_prefixes_that_cannot_be_saved_cost_only_time(unstarted):
    server_of(unstarted).prefixes.folder.write_text("not a folder")
    assert behind_a_prefix(unstarted).message.text
    assert tokens_read(behind_a_prefix(unstarted, text="again")) < 40


def test_the_prefixes_longest_unused_make_room(unstarted, monkeypatch):
    behind_a_prefix(unstarted, "aaaa ")
    [(oldest, content)] = saved(unstarted).items()
    monkeypatch.setattr("semobj.models.embedded.prefixes.LARGEST_BYTES", 2.5 * len(content))
    behind_a_prefix(unstarted, "bbbb ")
    behind_a_prefix(unstarted, "cccc ")
    assert len(saved(unstarted)) == 2
    assert oldest not in saved(unstarted)
