"""What both APIs share, against a loopback server."""

import _thread
import itertools
import json
import time
import traceback

import pytest

from semobj.errors import ModelError
from semobj.models.dialect import Received
from semobj.models.endpoint import OPENAI_URL, Endpoint
from semobj.models.pricing import cost_of
from tests.loopback import Loopback, Raw, call, chunk, refuse, say, stream
from tests.models.helpers import EVALUATE, KEY, calls_of, hosted, question, reply_to, run, shown

both = pytest.mark.parametrize("api", ["chat", "responses"])
NOW = {"Retry-After": "0"}


def first_word(api):
    return chunk(content="Hi") if api == "chat" else {"type": "response.output_text.delta", "delta": "Hi"}


def endless(server, *opening, filler=": ping\n\n"):
    def pieces():
        yield from stream(*opening).body
        while not server.closing.wait(0.02):
            yield filler

    return Raw(pieces(), content_type="text/event-stream")


@both
def test_text_and_calls_stream_in(api):
    with Loopback(
        [say("Let me look.") + call("evaluate", code="a b") + call("evaluate", code="c")]
    ) as server:
        deltas, reply = run(hosted(server, api), question(tools=(EVALUATE,)))
    assert [delta.text for delta in deltas] == ["Let", " me", " look."]
    assert calls_of(reply.message.calls) == [("evaluate", {"code": "a b"}), ("evaluate", {"code": "c"})]
    assert reply.usage.input_tokens == len(json.dumps(server.requests[0])) // 4
    assert (reply.usage.requests, reply.usage.cost, reply.cut_short) == (1, 0, False)
    assert server.headers[0]["Authorization"] == f"Bearer {KEY}"


@both
def test_nothing_unset_goes_on_the_wire(api):
    with Loopback([say("Hi")]) as server:
        reply = reply_to(hosted(server, api), question(prefill="So"))
    expected = {"messages", "stream_options"} if api == "chat" else {"input", "store", "include"}
    assert set(server.requests[0]) == {"model", "stream", *expected}
    assert reply.message.text == "Hi"


@both
def test_calls_and_reasoning_written_as_text(api):
    text = '<think>Hmm.</think> <tool_call>{"name": "evaluate", "arguments": {"code": "x"}}</tool_call>'
    with Loopback([say(text)]) as server:
        deltas, reply = run(hosted(server, api), question(tools=(EVALUATE,)))
    assert (shown(deltas, reasoning=True), shown(deltas), reply.message.text) == ("Hmm.", "", "")
    assert calls_of(reply.message.calls) == [("evaluate", {"code": "x"})]


@both
def test_a_lone_surrogate(api):
    with Loopback([say("Hi")]) as server:
        reply_to(hosted(server, api), question("file\udc80"))
    assert server.requests[0]["messages" if api == "chat" else "input"][0]["content"] == r"file\udc80"


@pytest.mark.parametrize(
    ("api", "wish"),
    [("chat", name) for name in ("temperature", "seed", "stop", "logprobs", "stream_options", "stream")]
    + [("responses", name) for name in ("temperature", "max_output_tokens", "include")],
)
def test_a_refused_wish_is_dropped_and_remembered(api, wish):
    def picky(body):
        return refuse(400, f"Unsupported parameter: '{wish}'.") if wish in body else say("Hi")

    request = question(temperature=0.5, seed=1, stop=("x",), logprobs=True, max_tokens=99)
    with Loopback(picky) as server:
        reply_to(hosted(server, api), request)
        reply_to(hosted(server, api), request)
    first, second, third = server.requests
    assert second == third
    assert set(first) - set(second) == ({wish, "stream_options"} if wish == "stream" else {wish})


@both
@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (refuse(401, f"Incorrect API key provided: {KEY}, sk-test-***cdef"), "refused the API key.*API_KEY"),
        (refuse(429, "No.", code="insufficient_quota"), "quota is used up"),
        (refuse(429, "Slow down.", {"Retry-After": "3600"}), "limits your rate"),
        (refuse(404, "model not found"), "does not serve scripted"),
        (refuse(400, "Maximum context length is 8192; lower max_tokens."), "prompt too long"),
        (refuse(400, "No tools, at any temperature."), "refused the request.*No tools"),
        (Raw('[{"error": {"code": 400, "message": "Bad schema"}}]', 400), r"HTTP 400: Bad schema\)"),
        (Raw("<html>Log in</html>", content_type="text/html"), "HTML page"),
        (Raw("<html>" + "Forbidden " * 99, 403, "text/html"), "HTTP 403: a web page"),
        (Raw("", 307, headers={"Location": "/elsewhere"}), "base_url"),
        (Raw("It works!", content_type="text/plain"), "not in the expected format"),
        (stream("{not json"), "not in the expected format"),
        (stream("3"), "not in the expected format"),
        (stream({"error": {"message": f"Overloaded, {KEY}"}}), "broke off.*Overloaded"),
    ],
)
def test_a_failure_is_one_request_and_a_short_message_without_the_key(api, reply, message):
    with Loopback([reply]) as server, pytest.raises(ModelError, match=message) as raised:
        reply_to(hosted(server, api), question(max_tokens=99))
    assert len(server.requests) == 1
    assert len(str(raised.value)) < 300
    assert "sk-test" not in "".join(traceback.format_exception(raised.value))


@both
@pytest.mark.parametrize("headers", [{}, {"Content-Length": "9999"}])
def test_a_cut_stream(api, headers):
    cut = Raw(stream(first_word(api)).body, content_type="text/event-stream", headers=headers)
    with Loopback([cut]) as server, pytest.raises(ModelError, match="broke off"):
        reply_to(hosted(server, api))


def test_passing_trouble_is_retried_twice():
    with Loopback([refuse(429, "Slow down.", NOW), refuse(503, "Busy.", NOW), say("Hi")]) as server:
        assert reply_to(hosted(server)).message.text == "Hi"
    with (
        Loopback(itertools.repeat(refuse(503, "Busy.", NOW))) as server,
        pytest.raises(ModelError, match="Busy"),
    ):
        reply_to(hosted(server))
    assert len(server.requests) == 3


def test_an_unreachable_server():
    with Loopback() as server:
        pass
    with pytest.raises(ModelError, match=r"Cannot reach 127\.0\.0\.1:\d+ .*is running"):
        reply_to(hosted(server))


def test_a_hanging_server_meets_the_deadline():
    def hang(body):
        server.closing.wait()
        return say("Late")

    with Loopback([hang]) as server, pytest.raises(ModelError, match=r"within 0\.3 s"):
        reply_to(hosted(server), seconds=0.3)


@pytest.mark.parametrize("filler", [": ping\n\n", "d", stream(chunk(content="on")).body[0]])
def test_a_trickling_server_meets_the_deadline(filler):
    with Loopback(lambda body: endless(server, filler=filler)) as server:
        with pytest.raises(ModelError, match=r"within 0\.3 s"):
            reply_to(hosted(server), seconds=0.3)
        assert not server.requests or server.hung_up.wait(10)


@both
def test_closing_the_generator_hangs_up(api):
    with Loopback(lambda body: endless(server, first_word(api))) as server:
        generator = hosted(server, api).complete(question(), 60)
        next(generator)
        generator.close()
        assert server.hung_up.wait(10)


def test_ctrl_c_hangs_up_before_any_reply():
    def interrupt(body):
        _thread.interrupt_main()
        time.sleep(0.3)
        return endless(server)

    with Loopback(interrupt) as server:
        with pytest.raises(KeyboardInterrupt):
            reply_to(hosted(server))
        assert server.hung_up.wait(10)


@pytest.mark.parametrize(
    ("text", "tokens_read", "is_cut"),
    [
        ("many plain words " * 2000, 3500, True),
        ("internationalisation " * 3000, 4096, True),
        ("many plain words " * 2000, 6010, False),
        ("internationalisation " * 3000, 3010, False),
        ("many plain words " * 2000, 0, False),
    ],
    ids=range(5),
)
def test_ollamas_silent_cut(text, tokens_read, is_cut):
    reply = stream(chunk("stop", content="Hi"), {"choices": [], "usage": {"prompt_tokens": tokens_read}})
    with Loopback([reply]) as server:
        if is_cut:
            with pytest.raises(ModelError, match=r"cut the prompt.*OLLAMA_CONTEXT_LENGTH"):
                reply_to(hosted(server), question(text))
        else:
            assert reply_to(hosted(server), question(text)).message.text == "Hi"


def test_cost():
    usage = Received(input_tokens=100_000, cached_tokens=50_000, output_tokens=10_000)
    assert cost_of(usage, Endpoint(OPENAI_URL, "gpt-6-luna")) == pytest.approx(0.005 + 0.0005 + 0.005)
    assert cost_of(usage, Endpoint("http://localhost:11434/v1", "gpt-oss-20b")) == 0
    assert cost_of(usage, Endpoint("https://models.example/v1", "gpt-oss-20b")) is None
    assert cost_of(usage, Endpoint(OPENAI_URL, "unheard-of")) is None
    assert cost_of(Received(), Endpoint(OPENAI_URL, "gpt-6-luna")) is None
