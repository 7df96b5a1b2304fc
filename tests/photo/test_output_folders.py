import json

import pytest

from dentpi.errors import InputError
from dentpi.files import distinct_stems, output_folder


def test_an_existing_folder_keeps_its_permissions_and_other_files(tmp_path):
    tmp_path.chmod(0o700)
    (tmp_path / "notes").write_text("mine")
    with output_folder(tmp_path) as folder:
        (folder / "new").write_text("result")
    assert tmp_path.stat().st_mode & 0o777 == 0o700
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"notes": "mine", "new": "result"}


def test_an_input_is_never_replaced(tmp_path):
    (tmp_path / "teeth.png").write_text("photo")
    with (
        pytest.raises(InputError, match="would be lost"),
        output_folder(tmp_path, [tmp_path / "teeth.png"]) as folder,
    ):
        for name in ("overlay.png", "teeth.png"):
            (folder / name).write_text("result")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"teeth.png": "photo"}


def test_another_files_result_is_not_replaced_but_ones_own_is(tmp_path):
    ann, bob = tmp_path / "ann" / "front.jpg", tmp_path / "bob" / "front.jpg"
    (tmp_path / "front").mkdir()
    (tmp_path / "front" / "result.json").write_text(json.dumps({"file": str(ann)}))
    assert [distinct_stems([photo], tmp_path) for photo in (ann, bob)] == [["front"], ["front-2"]]
    assert distinct_stems([ann, bob, tmp_path / "front-2.png"]) == ["front", "front-3", "front-2"]
