import json
import time

import numpy as np

from semobj.config import Settings
from semobj.models import choice
from semobj.models.protocol import Message, Request, ToolSpec

KEY = "sk-test-0123456789abcdef"
EVALUATE = ToolSpec("evaluate", "Run code.", {"type": "object", "properties": {"code": {"type": "string"}}})


def hosted(server, api="chat", **settings):
    return choice.choose_model(
        Settings(**{"base_url": server.url, "model": "scripted", "api": api, "api_key": KEY, **settings})
    )


def question(text="Hello", **wishes):
    return Request(messages=(Message("user", text),), **wishes)


def run(model, request=None, seconds=30):
    """Return the deltas and the reply."""
    generator, deltas = model.complete(request or question(), seconds), []
    while True:
        try:
            deltas.append(next(generator))
        except StopIteration as end:
            return deltas, end.value


def reply_to(model, request=None, seconds=30):
    return run(model, request, seconds)[1]


def shown(deltas, reasoning=False):
    return "".join(delta.text for delta in deltas if delta.reasoning == reasoning)


def calls_of(calls):
    return [(call.name, json.loads(call.arguments)) for call in calls]


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def write_tiny_model(folder, architecture="smollm3"):
    """Write random weights as a publisher would, and return them. Each byte is a token."""
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    letters = [chr(byte) for byte in printable] + [chr(256 + n) for n in range(256 - len(printable))]
    vocabulary = {text: number for number, text in enumerate([*letters, "ĠĠ"])}
    added = [("<|im_start|>", True), ("<|im_end|>", True), ("<think>", False), ("</think>", False)]
    size, width = len(vocabulary) + len(added), 64
    random = np.random.default_rng(0)
    weights = {"model.embed_tokens": random.normal(0, 0.2, (size, width)), "model.norm": np.ones(width)}
    weights["model.embed_tokens"][:64] = weights["model.embed_tokens"][90:] = 0  # It prefers to write a to z.
    for name, shape in {
        "self_attn.q_proj": (width, width),
        "self_attn.k_proj": (32, width),
        "self_attn.v_proj": (32, width),
        "self_attn.o_proj": (width, width),
        "mlp.gate_proj": (96, width),
        "mlp.up_proj": (96, width),
        "mlp.down_proj": (width, 96),
        "input_layernorm": (width,),
        "post_attention_layernorm": (width,),
    }.items():
        weights[f"model.layers.0.{name}"] = random.normal(0, 0.5, shape)
    weights["model.norm"] *= 4

    folder.mkdir(parents=True)
    names = list(weights)
    for number, shard in enumerate([names[:4], names[4:]], 1):
        header, data = {"__metadata__": {"format": "pt"}}, b""
        for name in shard:
            bits = (weights[name].astype(np.float32).view(np.uint32) >> 16).astype("<u2").tobytes()
            offsets = [len(data), len(data) + len(bits)]
            header[f"{name}.weight"] = {
                "dtype": "BF16",
                "shape": weights[name].shape,
                "data_offsets": offsets,
            }
            data += bits
        encoded = json.dumps(header).encode()
        file = folder / f"model-0000{number}-of-00002.safetensors"
        file.write_bytes(len(encoded).to_bytes(8, "little") + encoded + data)
    documents = {
        "config": {
            "model_type": architecture,
            "num_hidden_layers": 1,
            "max_position_embeddings": 8192,
            "hidden_size": width,
            "intermediate_size": 96,
            "num_attention_heads": 2,
            "num_key_value_heads": 1,
            "rope_theta": 10000.0,
            "rms_norm_eps": 1e-6,
            "vocab_size": size,
            "bos_token_id": len(vocabulary),
            "eos_token_id": len(vocabulary) + 1,
        },
        "tokenizer": {
            "model": {"vocab": vocabulary, "merges": [["Ġ", "Ġ"]]},
            "added_tokens": [
                {"id": len(vocabulary) + n, "content": text, "special": special}
                for n, (text, special) in enumerate(added)
            ],
        },
        "tokenizer_config": {
            "chat_template": "{% for m in messages %}[{{ m.role }}]{{ m.content }}<|im_end|>{% endfor %}[go]"
        },
    }
    for name, document in documents.items():
        (folder / f"{name}.json").write_text(json.dumps(document))
    return weights
