import pytest

from hub.exams import add_exam, flip_a_bit, photo
from hub.running import running_hub, sync


@pytest.mark.parametrize("kind", ["survey", "fhir", "training"])
def test_a_damaged_manifest_is_named_and_the_rest_are_exported(run, store, tmp_path, kind):
    damaged, sound = (add_exam(store, code, photo({11: "mild"})) for code in ("A1", "A2"))
    with running_hub(tmp_path) as hub:
        sync(store, hub.settings)
        for exam_id in (damaged, sound):
            hub.grading.give(hub.archive.exam(exam_id)[1], "ana", {11: 2})
    flip_a_bit(hub.folder / "files" / str(damaged) / "exam.json")
    result = run("export", kind, "--data-dir", hub.folder, "--out", out := tmp_path / "out")
    assert (result.exit_code, f"Exam {damaged} is damaged" in result.output) == (1, True)
    written = b"".join(bytes(path) + path.read_bytes() for path in out.rglob("*") if path.is_file())
    assert (str(sound).encode() in written, str(damaged).encode() in written) == (True, False)
