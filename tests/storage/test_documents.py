import pytest

from semobj import StorageError
from semobj.storage.documents import Format

NOTE = Format("note", 2)


def text_of(fields):
    return fields["text"]


def test_a_document_opens_after_an_editor_has_saved_it(tmp_path):
    file = NOTE.save(tmp_path / "new" / "a.json", {"text": "Zoë \udc80"})
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert NOTE.load(file, text_of) == "Zoë \udc80"
    assert list(file.parent.iterdir()) == [file]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ('{"format": "semobj note", "vers', "damaged"),
        ('{"format": "semobj note", "version": 2}', "damaged .*text"),
        ('{"format": "semobj note", "version": 3}', "newer"),
        ("[]", "not a saved note"),
    ],
)
def test_a_file_that_cannot_be_opened_is_named_and_left(tmp_path, content, said):
    file = tmp_path / "a.json"
    file.write_text(content)
    with pytest.raises(StorageError, match=f"a.json .*{said}"):
        NOTE.load(file, text_of)
    assert file.read_text() == content


def test_a_failed_save_leaves_no_draft(tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(StorageError, match="Cannot write"):
        NOTE.save(tmp_path / "folder", {})
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]
