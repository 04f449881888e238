import pytest

from semobj import ModelError
from semobj.models import embedding
from tests.loopback import Loopback

pytestmark = pytest.mark.skipif(not embedding.is_supported(), reason="onnxruntime has no wheel here")


def test_nothing_is_downloaded_unasked():
    assert embedding.embed(["a"]) is None
    assert not embedding.folder().exists()


def test_a_failed_download_is_said_once_and_leaves_ranking_to_words(monkeypatch, capsys):
    with Loopback() as hub:  # It serves no files.
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        assert [embedding.embed(["a"], download=True) for _ in range(2)] == [None, None]
        assert capsys.readouterr().err.count("ranked by its words") == 1
        with pytest.raises(ModelError):
            embedding.fetch()


def test_damaged_files_are_named(capsys):
    (embedding.folder() / "onnx").mkdir(parents=True)
    for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
        (embedding.folder() / name).write_text("{")
    assert embedding.embed(["a"]) is None
    assert str(embedding.folder()) in capsys.readouterr().err
