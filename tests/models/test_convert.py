import gguf
import numpy as np
import pytest

from semobj.models.embedded.convert import convert
from tests.models.helpers import write_tiny_model


def test_weights_survive_in_llama_cpps_layout(tmp_path):
    weights = write_tiny_model(tmp_path / "source")
    convert(tmp_path / "source", tmp_path / "tiny.gguf")
    tensors = {tensor.name: tensor for tensor in gguf.GGUFReader(tmp_path / "tiny.gguf").tensors}
    neighbours = [head + half + row for head in (0, 32) for row in range(16) for half in (0, 16)]
    expected = {
        "token_embd": ("Q8_0", weights["model.embed_tokens"]),
        "blk.0.attn_q": ("Q4_0", weights["model.layers.0.self_attn.q_proj"][neighbours]),
        "blk.0.attn_k": ("Q8_0", weights["model.layers.0.self_attn.k_proj"][neighbours[:32]]),
        "blk.0.attn_v": ("Q8_0", weights["model.layers.0.self_attn.v_proj"]),
        "blk.0.ffn_down": ("Q4_0", weights["model.layers.0.mlp.down_proj"]),
        "blk.0.ffn_norm": ("F32", weights["model.layers.0.post_attention_layernorm"]),
    }
    assert len(tensors) == len(weights)
    for name, (kind, values) in expected.items():
        tensor = tensors[f"{name}.weight"]
        assert tensor.tensor_type.name == kind
        restored = gguf.dequantize(tensor.data, tensor.tensor_type)
        np.testing.assert_allclose(restored, values, atol=0.25 if kind == "Q4_0" else 0.02)


def test_an_interrupted_conversion_leaves_no_file(tmp_path):
    def interrupt(share):
        if share > 0.5:
            raise KeyboardInterrupt

    write_tiny_model(tmp_path / "source")
    with pytest.raises(KeyboardInterrupt):
        convert(tmp_path / "source", tmp_path / "tiny.gguf", interrupt)
    assert [path.name for path in tmp_path.iterdir()] == ["source"]
