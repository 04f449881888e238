"""Turn a publisher's safetensors into a quantised GGUF file, with numpy alone."""

import json
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Quantisation
from numpy.typing import NDArray

# The architectures of the SmolLM family, each with llama.cpp's name for the way it splits text.
_PRE_TOKENIZERS = {"smollm3": "smaug-bpe", "llama": "smollm"}
# These tensors are small next to the rest, and suffer most from four bits.
_PRECISE = ("token_embd", "attn_k", "attn_v")
_ROWS_AT_ONCE = 2048


@dataclass(frozen=True)
class _Tensor:
    """Where a bfloat16 tensor lies in a safetensors file."""

    file: Path
    offset: int
    shape: tuple[int, ...]

    def chunks(self, rows: int) -> Iterator[NDArray[np.float32]]:
        width = math.prod(self.shape[1:])
        with self.file.open("rb") as stream:
            stream.seek(self.offset)
            for start in range(0, self.shape[0], rows):
                count = min(rows, self.shape[0] - start)
                bits = np.frombuffer(stream.read(2 * count * width), "<u2")
                # bfloat16 is the upper half of a float32.
                yield (bits.astype(np.uint32) << 16).view(np.float32).reshape(count, *self.shape[1:])


def convert(source: Path, target: Path, progress: Callable[[float], object] = lambda share: None) -> None:
    """Write the model in the folder `source` to `target`, which appears only once it is whole."""
    config = _load(source / "config.json")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    tensors = {
        names[name.removesuffix(".weight")]: tensor
        for file in sorted(source.glob("*.safetensors"))
        for name, tensor in _list_tensors(file)
    }
    partial = target.with_suffix(".converting")
    writer = gguf.GGUFWriter(partial, config["model_type"])
    _describe_network(writer, config)
    _describe_tokenizer(writer, source, config)
    for name, tensor in tensors.items():
        kind = _quantisation(name, tensor)
        size = math.prod(gguf.quant_shape_to_byte_shape(tensor.shape, kind))
        writer.add_tensor_info(f"{name}.weight", tensor.shape, np.dtype(np.float32), size, kind)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for done, (name, tensor) in enumerate(tensors.items(), 1):
            writer.write_tensor_data(_quantise(name, tensor, config))
            progress(done / len(tensors))
        writer.close()
        partial.replace(target)
    finally:
        writer.close()
        partial.unlink(missing_ok=True)


def _load(file: Path) -> Any:
    return json.loads(file.read_bytes())


def _list_tensors(file: Path) -> Iterator[tuple[str, _Tensor]]:
    with file.open("rb") as stream:
        header_size = int.from_bytes(stream.read(8), "little")
        header = json.loads(stream.read(header_size))
    header.pop("__metadata__", None)
    for name, entry in header.items():
        if entry["dtype"] != "BF16":
            raise ValueError(f"{name} is {entry['dtype']}, and only BF16 weights can be converted")
        yield name, _Tensor(file, 8 + header_size + entry["data_offsets"][0], tuple(entry["shape"]))


def _quantisation(name: str, tensor: _Tensor) -> Quantisation:
    if len(tensor.shape) == 1:
        return Quantisation.F32
    return Quantisation.Q8_0 if name.endswith(_PRECISE) else Quantisation.Q4_0


def _quantise(name: str, tensor: _Tensor, config: Any) -> NDArray[Any]:
    if name.endswith(("attn_q", "attn_k")):
        # The publisher rotates the two halves of a head against each other, llama.cpp rotates neighbours.
        heads = tensor.chunks(config["hidden_size"] // config["num_attention_heads"])
        chunks = (head.reshape(2, -1, head.shape[1]).swapaxes(0, 1).reshape(head.shape) for head in heads)
        return np.concatenate([gguf.quantize(chunk, _quantisation(name, tensor)) for chunk in chunks])
    return np.concatenate(
        [gguf.quantize(chunk, _quantisation(name, tensor)) for chunk in tensor.chunks(_ROWS_AT_ONCE)]
    )


def _describe_network(writer: gguf.GGUFWriter, config: Any) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])


def _describe_tokenizer(writer: gguf.GGUFWriter, source: Path, config: Any) -> None:
    tokenizer = _load(source / "tokenizer.json")
    tokens = {number: (text, gguf.TokenType.NORMAL) for text, number in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = added["content"], kind
    texts, kinds = zip(*(tokens[number] for number in range(config["vocab_size"])), strict=True)
    merges = [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_PRE_TOKENIZERS[config["model_type"]])
    writer.add_token_list(texts)
    writer.add_token_types(kinds)
    writer.add_token_merges(merges)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    if template := _load(source / "tokenizer_config.json").get("chat_template"):
        writer.add_chat_template(template)
