import dataclasses
import json

import pytest

from semobj.errors import ModelError
from semobj.models.protocol import Message, Request, ToolCall
from tests.loopback import Loopback, Raw, refuse, say, stream
from tests.models.helpers import EVALUATE, hosted, question, reply_to, run, shown

REASONING = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "opaque"}
TEXT = {"type": "output_text", "text": "Looking.", "logprobs": [{"token": "Looking.", "logprob": -0.5}]}
MESSAGE = {"type": "message", "id": "msg_1", "role": "assistant", "phase": "commentary", "content": [TEXT]}
CALL = {"type": "function_call", "id": "fc_1", "call_id": "1", "name": "evaluate", "arguments": "{}"}


def ending(status, *output, **fields):
    return stream({"type": f"response.{status}", "response": {"status": status, "output": output, **fields}})


def test_nothing_is_stored_so_reasoning_and_phase_are_replayed():
    with Loopback([ending("completed", REASONING, MESSAGE, CALL), say("Hi"), say("Hi")]) as server:
        model = hosted(server, "responses")
        message = reply_to(model, question(tools=(EVALUATE,))).message
        reply_to(model, Request(messages=(message, Message("tool", "3", call_id="1"))))
        reply_to(model, Request(messages=(dataclasses.replace(message, calls=()),)))
    first, second, edited = server.requests
    assert first["store"] is second["store"] is first["tools"][0]["strict"] is False
    result = {"type": "function_call_output", "call_id": "1", "output": "3"}
    assert second["input"] == [REASONING, MESSAGE, CALL, result]
    assert edited["input"] == [{"role": "assistant", "content": "Looking."}]


def test_a_call_that_no_server_made_has_no_item_id():
    with Loopback([say("Hi")]) as server:
        message = Message("assistant", calls=(ToolCall("1", "evaluate", "{}"),))
        reply_to(hosted(server, "responses"), Request(messages=(message,)))
    assert server.requests[0]["input"] == [{name: CALL[name] for name in CALL if name != "id"}]


def test_plain_json_in_reply_to_a_stream_request():
    usage = {"input_tokens": 9, "input_tokens_details": {"cached_tokens": 4}, "output_tokens": 2}
    document = {"status": "completed", "error": None, "output": [MESSAGE], "usage": usage}
    with Loopback([Raw(json.dumps(document))]) as server:
        deltas, reply = run(hosted(server, "responses"), question(logprobs=True))
    assert (shown(deltas), reply.logprobs) == ("Looking.", (("Looking.", -0.5),))
    assert (reply.usage.input_tokens, reply.usage.cached_tokens, reply.usage.output_tokens) == (9, 4, 2)


def test_refused_logprobs_do_not_cost_the_reasoning():
    with Loopback([refuse(400, "logprobs are not supported.", param="include"), say("Hi")]) as server:
        reply_to(hosted(server, "responses"), question(logprobs=True))
    assert server.requests[1]["include"] == ["reasoning.encrypted_content"]


def test_a_limit_reached_while_reasoning():
    with Loopback([ending("incomplete", REASONING)]) as server:
        reply = reply_to(hosted(server, "responses"))
    assert (reply.cut_short, reply.message) == (True, Message("assistant"))


def test_a_failed_response():
    failed = ending("failed", error={"message": "Overloaded"})
    with Loopback([failed]) as server, pytest.raises(ModelError, match="Overloaded"):
        reply_to(hosted(server, "responses"))
