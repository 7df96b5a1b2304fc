import json
from dataclasses import replace
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from dentpi.cli.visits import app
from dentpi.errors import InputError
from dentpi.export.lesion_views import summary
from dentpi.lesions.change import spot_changes
from dentpi.lesions.fusion import AlignedTooth, pair_teeth
from dentpi.photo import PhotoAnalyser
from dentpi.photo.visits import compare, fuse


@pytest.fixture(scope="module")
def analyse():
    return PhotoAnalyser().analyse


def reshot(mouth):
    """From a little further away, and tilted."""
    rows, columns = mouth.labels.shape
    turn = cv2.getRotationMatrix2D((columns / 2 + 30, rows / 2), 3, 0.9)
    return cv2.warpAffine(mouth.rgb, turn, (columns, rows), borderMode=cv2.BORDER_REPLICATE)


def changes(comparison):
    return {t.fdi: [spot.change for spot in t.changes] for t in comparison.finding.teeth if t.changes}


def test_two_visits_show_what_is_new_grown_and_gone(scene, analyse):
    earlier = analyse(reshot(scene.white(scene.patch(11, 0.15) + scene.patch(21) + scene.patch(12))))
    later = analyse(scene.white(scene.patch(11, 0.27) + scene.patch(21) + scene.patch(22)).rgb)
    forward = compare(earlier, later)
    assert changes(forward) == {11: ["grown"], 12: ["gone"], 22: ["new"]}
    assert changes(compare(later, earlier)) == {11: ["shrunk"], 12: ["new"], 22: ["gone"]}
    assert np.sum(list(forward.map.parts.values()), axis=0).max() == 1
    [steady] = [tooth for tooth in forward.finding.teeth if tooth.fdi == 21]
    assert steady.changes == ()
    assert steady.earlier_fraction == pytest.approx(steady.later_fraction, rel=0.2)
    assert steady.later_fraction > 0.05


def test_a_lesion_under_glare_is_not_called_gone(scene, analyse):
    glaring = scene.white(scene.patch(11)).rgb
    glaring[scene.patch(11, 0.25) > 0.5] = 255
    comparison = compare(analyse(scene.white(scene.patch(11)).rgb), analyse(glaring))
    assert comparison.finding.usable
    assert changes(comparison) == {}


@pytest.mark.parametrize(
    ("earlier", "suspected", "later", "expected"),
    [(0, 0, 1, []), (0, 0, 3, ["new"]), (0, 10, 10, []), (20, 20, 24, []), (20, 20, 26, ["grown"])],
)
def test_a_change_within_the_noise_is_none(earlier, suspected, later, expected):
    def rows(count):
        return np.indices((100, 100))[0] < count

    tooth = AlignedTooth(
        np.s_[:, :], 10_000, rows(100), rows(earlier), rows(suspected), rows(later), rows(later)
    )
    assert [spot.change for spot, _ in spot_changes(tooth)] == expected


def test_both_lights_are_fused_tooth_by_tooth(scene, analyse):
    photo = analyse(reshot(scene.white(scene.patch(11) + scene.patch(21))))
    fluorescence = analyse(scene.fluorescence(scene.patch(11) + scene.patch(12)).rgb, light="fluorescence")
    teeth = {tooth.fdi: tooth for tooth in fuse(photo, fluorescence).finding.teeth}
    assert teeth[11].both_fraction > 2 * (
        teeth[11].photo_only_fraction + teeth[11].fluorescence_only_fraction
    )
    assert teeth[21].photo_only_fraction > 0.05
    assert teeth[12].fluorescence_only_fraction > 0.05
    assert teeth[21].both_fraction == teeth[12].both_fraction == teeth[22].both_fraction == 0
    assert teeth[12].fluorescence.loss.delta_f_percent < -10


def test_a_loss_under_the_glare_of_the_photo_is_still_told(scene, analyse):
    glaring = scene.white().rgb
    glaring[scene.patch(11, 0.26) > 0.5] = 255
    fused = fuse(analyse(glaring), analyse(scene.fluorescence(scene.patch(11)).rgb, light="fluorescence"))
    assert any(line.startswith("Tooth 11:") for line in summary(fused.finding))


def test_a_close_up_without_numbers_is_paired_by_arrangement(scene):
    shown = [scene.mouth.teeth[scene.index(fdi)] for fdi in (12, 11, 21, 22)]
    close = tuple(replace(tooth, fdi=None, box=tuple(3 * at - 100 for at in tooth.box)) for tooth in shown)
    assert pair_teeth(scene.mouth, replace(scene.mouth, teeth=close)) == dict(zip(close, shown, strict=True))
    assert pair_teeth(scene.mouth, replace(scene.mouth, teeth=close[1:2])) == {}


def test_two_people_are_not_compared(data, analyse):
    first, second = (
        analyse(data / "calculus/photos" / name) for name in ("IMG_0432-b13e.jpg", "IMG_1386-d958.jpg")
    )
    finding = compare(first, second).finding
    assert not finding.usable
    assert [problem.code for problem in finding.problems] == ["nothing_aligned"]
    assert all(tooth.changes is None for tooth in finding.teeth)


def test_visits_need_one_light_and_one_model(scene, analyse):
    photo = analyse(scene.white().rgb)
    basis = {**photo.finding.basis, "lesions": photo.finding.basis["teeth"]}
    for change, message in (
        ({"basis": basis}, "different models"),
        ({"light": "fluorescence"}, "different lights"),
    ):
        with pytest.raises(InputError, match=message):
            compare(photo, replace(photo, finding=photo.finding.model_copy(update=change)))
    with pytest.raises(InputError, match="then a fluorescence image"):
        fuse(photo, photo)


@pytest.fixture
def run(scene, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    images = {
        "sound": scene.white().rgb,
        "spot": scene.white(scene.patch(11)).rgb,
        "glow": scene.fluorescence(scene.patch(11)).rgb,
        "wall": np.full((300, 400, 3), 128, np.uint8),
    }
    for name, rgb in images.items():
        Image.fromarray(rgb).save(f"{name}.jpg", quality=95)
    return lambda command: CliRunner().invoke(app, command, catch_exceptions=False).stdout


def test_commands_print_and_draw(run, tmp_path):
    assert "Tooth 11: new, from 0.0 % to" in run("compare sound.jpg spot.jpg")
    printed = json.loads(run("fuse spot.jpg glow.jpg --json --out out"))
    assert printed == json.loads((tmp_path / "out/result.json").read_text())
    assert [tooth["fdi"] for tooth in printed["teeth"] if tooth["both_fraction"]] == [11]
    with Image.open(tmp_path / "out/overlay.png") as overlay:
        assert max(overlay.size) <= 2000
    assert len(ElementTree.parse(tmp_path / "out/overlay.svg").find(".//*[@id='both']"))


@pytest.mark.parametrize(
    ("command", "code"),
    [("fuse spot.jpg sound.jpg", "not_fluorescence"), ("compare spot.jpg wall.jpg", "no_mouth")],
)
def test_an_unusable_image_is_a_result_that_names_it(run, tmp_path, command, code):
    printed = json.loads(run(f"{command} --json --out out"))
    assert not printed["usable"]
    assert [problem["code"] for problem in printed["problems"]] == [code]
    assert printed["problems"][0]["advice"].startswith(command.split()[-1])
    assert (tmp_path / "out/overlay.png").exists()


def test_bad_input_writes_nothing(run, tmp_path):
    for arguments, message in (("none.jpg", "Cannot read none.jpg"), ("glow.jpg --threshold 0", "threshold")):
        with pytest.raises(InputError, match=message):
            run(f"fuse spot.jpg {arguments} --out out")
    assert not (tmp_path / "out").exists()
