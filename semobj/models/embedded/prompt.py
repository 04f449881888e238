"""Write a conversation out as SmolLM3 was trained to read it.

The model's own template is not used, because it prints today's date (which spoils the prompt cache), drops
past tool calls, and leaves the system turn open when there are no tools.
"""

import json

from semobj.models.protocol import Message, Request, ToolSpec
from semobj.models.text import arguments_object

_DEFAULT_INSTRUCTIONS = "You are a helpful AI assistant named SmolLM, trained by Hugging Face."
_EMPTY_THOUGHT = "<think>\n\n</think>\n"
_TOOLS = """\
### Tools

You may call one or more functions to assist with the user query.
You are provided with function signatures within <tools></tools> XML tags:

<tools>
{signatures}
</tools>

For each function call, return a json object with function name and arguments \
within <tool_call></tool_call> XML tags:
<tool_call>
{{"name": <function-name>, "arguments": <args-json-object>}}
</tool_call>"""

Turn = tuple[str, str]
"""A role and its text."""


def plain_turns(request: Request) -> list[Turn]:
    """Return the conversation in the three roles that every template knows, with tools as text."""
    messages = list(request.messages)
    system = [messages.pop(0).text.rstrip()] if messages and messages[0].role == "system" else []
    if request.tools:
        system.append(_TOOLS.format(signatures="\n".join(map(_signature, request.tools))))
    turns = [("system", "\n\n".join(system))] if system else []
    for message in messages:
        turns.append(
            ("assistant", _with_calls(message)) if message.role == "assistant" else ("user", message.text)
        )
    return turns


def smollm3_prompt(turns: list[Turn]) -> str:
    """Return the prompt up to where the model's reply begins."""
    instructions = next((text for role, text in turns if role == "system"), _DEFAULT_INSTRUCTIONS)
    opening = f"<|im_start|>assistant\n{_EMPTY_THOUGHT}"
    parts = [
        "<|im_start|>system\n## Metadata\n\nKnowledge Cutoff Date: June 2025\n"
        "Reasoning Mode: /no_think\n\n"
        f"## Custom Instructions\n\n{instructions}\n\n<|im_end|>\n"
    ]
    for role, text in turns:
        if role == "user":
            parts.append(f"<|im_start|>user\n{text}<|im_end|>\n")
        elif role == "assistant":
            parts.append(opening + text.lstrip("\n") + "<|im_end|>\n")
    return "".join(parts) + opening


def _signature(tool: ToolSpec) -> str:
    # The template prints each tool as a Python dict, not as JSON.
    return str({"name": tool.name, "description": tool.description, "parameters": dict(tool.parameters)})


def _with_calls(message: Message) -> str:
    calls = (
        json.dumps({"name": call.name, "arguments": arguments_object(call)}, ensure_ascii=False)
        for call in message.calls
    )
    return "\n".join(filter(None, [message.text, *(f"<tool_call>\n{call}\n</tool_call>" for call in calls)]))
