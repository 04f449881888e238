"""The quirks of servers that speak Chat Completions."""

import json

import pytest

from semobj.errors import ModelError
from semobj.models.protocol import Message, Request, ToolCall
from tests.loopback import Loopback, Raw, chunk, refuse, say, stream
from tests.models.helpers import EVALUATE, calls_of, hosted, question, reply_to, run, shown

A, B = '{"code": "a"}', '{"code": "b"}'


def piece(arguments, name="evaluate", **fields):
    return {**fields, "function": {"name": name, "arguments": arguments}}


@pytest.mark.parametrize(
    "pieces",
    [
        [piece(A[:4], id="1"), piece(A[4:], None), piece(B, id="2")],
        [piece({"code": "a"}, index=0, id="1"), piece({"code": "b"}, index=0, id="2")],
        [piece(A, index=0), piece(B, index=0)],
        [piece(A, index=0, id="same"), piece(B, index=0, id="same")],
        [
            piece("", index=0, id="1"),
            piece("", index=1, id="2"),
            piece(A, None, index=0),
            piece(B, None, index=1),
        ],
        [piece(A[:4], index=0, id="1"), piece(A[4:], index=0, id="1"), piece(B, index=1, id="2")],
    ],
    ids=["no index", "Ollama", "no ids", "one id", "interleaved", "name repeated"],
)
def test_two_calls_however_they_are_sliced(pieces):
    # Gemini ends with "stop" even after calls, and some servers send no usage.
    with Loopback([stream(*(chunk(tool_calls=[one]) for one in pieces), chunk("stop"))]) as server:
        calls = reply_to(hosted(server), question(tools=(EVALUATE,))).message.calls
    assert calls_of(calls) == [("evaluate", {"code": "a"}), ("evaluate", {"code": "b"})]
    assert len({call.id for call in calls if call.id}) == 2


def test_plain_json_in_reply_to_a_stream_request():
    choice = {"message": {"content": "Hi", "tool_calls": [piece(A, id="1")]}, "finish_reason": "tool_calls"}
    usage = {"prompt_tokens": 9, "completion_tokens": 2, "prompt_tokens_details": {"cached_tokens": 4}}
    with Loopback([Raw(json.dumps({"choices": [choice], "usage": usage}))]) as server:
        deltas, reply = run(hosted(server))
    assert (shown(deltas), reply.message.calls) == ("Hi", (ToolCall("1", "evaluate", A),))
    assert (reply.usage.input_tokens, reply.usage.cached_tokens, reply.usage.output_tokens) == (9, 4, 2)


def test_reasoning_logprobs_and_a_token_limit():
    last = chunk("length", content="Hi")
    last["choices"][0]["logprobs"] = {"content": [{"token": "Hi", "logprob": -0.5}]}
    with Loopback([stream(chunk(reasoning_content="Hm"), chunk(reasoning="m."), last)]) as server:
        deltas, reply = run(hosted(server), question(logprobs=True))
    assert (shown(deltas, reasoning=True), reply.message.text) == ("Hmm.", "Hi")
    assert (reply.logprobs, reply.cut_short) == ((("Hi", -0.5),), True)


def test_a_filtered_reply_is_no_answer():
    with (
        Loopback([stream(chunk("content_filter"))]) as server,
        pytest.raises(ModelError, match="content_filter"),
    ):
        reply_to(hosted(server))


def test_max_tokens_gives_way_to_its_successor():
    refusal = refuse(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    with Loopback([refusal, refusal, say("Hi")]) as server:
        reply_to(hosted(server), question(max_tokens=50))
    limits = [{name: body[name] for name in body if name.startswith("max_")} for body in server.requests]
    assert limits == [{"max_tokens": 50}, {"max_completion_tokens": 50}, {}]


def test_history_that_every_server_accepts():
    messages = (
        Message("system", "Be brief."),
        Message("assistant", calls=(ToolCall("1", "evaluate", "{oops"),)),
        Message("tool", "Not JSON.", call_id="1"),
        Message("system", "Last step."),
    )
    with Loopback([say("Hi")]) as server:
        reply_to(hosted(server), Request(messages=messages, tools=(EVALUATE,)))
    function = {"name": "evaluate", "arguments": '{"malformed": "{oops"}'}
    assert server.requests[0]["messages"] == [
        {"role": "system", "content": "Be brief."},
        {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": function}]},
        {"role": "tool", "tool_call_id": "1", "content": "Not JSON."},
        {"role": "user", "content": "Last step."},
    ]
    assert server.requests[0]["tools"][0]["function"]["parameters"] == EVALUATE.parameters
    assert not {"tool_choice", "response_format"} & set(server.requests[0])


def test_geminis_thought_signatures():
    def signatures(body):
        calls = [call for message in body["messages"] for call in message.get("tool_calls", ())]
        return [call.get("extra_content", {}).get("google", {}).get("thought_signature") for call in calls]

    def gemini(body):
        if not all(signatures(body)):
            return Raw('[{"error": {"message": "Function call is missing a thought_signature."}}]', 400)
        signed = piece(B, id="2", extra_content={"google": {"thought_signature": "real"}})
        return stream(chunk("stop", tool_calls=[signed]))

    history = (Message("assistant", calls=(ToolCall("1", "evaluate", A),)), Message("tool", "3", call_id="1"))
    with Loopback(gemini) as server:
        message = reply_to(hosted(server), Request(messages=history)).message
        reply_to(hosted(server), Request(messages=(*history, message, Message("tool", "4", call_id="2"))))
    assert len(server.requests) == 3
    assert signatures(server.requests[2]) == ["skip_thought_signature_validator", "real"]
