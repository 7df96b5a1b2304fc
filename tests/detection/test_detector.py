from dataclasses import replace

import cv2
import numpy as np
import pytest

from dentpi.errors import InputError
from dentpi.lesions import dice
from dentpi.lesions.detection import light_problem, stray_light_problem
from dentpi.teeth.finder import ToothFinder
from dentpi.teeth.mouth import Tooth
from dentpi.teeth.network import UPPER_ROW
from dentpi.teeth.reading import read_photo


@pytest.mark.parametrize("light", ["white", "fluorescence"])
def test_only_the_tooth_with_a_lesion_is_marked(scene, detector, light):
    patch = scene.patch(11)
    lesions, findings = detector.detect(getattr(scene, light)(patch), light)
    assert dice(lesions.marked & scene.mouth.mask(scene.mouth.teeth[scene.index(11)]), patch > 0.5) > 0.85
    assert not (lesions.marked & ~lesions.judged).any()
    numbered = {fdi: findings[scene.index(fdi)] for fdi in UPPER_ROW}
    assert [fdi for fdi, found in numbered.items() if found.area_fraction != 0] == [11]
    assert numbered[11].judged_fraction > 0.8
    assert (numbered[11].loss is None) == (light == "white")
    assert detector.basis.evidence == "simulated"


def test_delta_f_of_interior_patches_has_a_median_error_within_one_and_a_half_points(scene, detector):
    patches = {fdi: scene.patch(fdi, height=0.55) for fdi in UPPER_ROW}
    _, findings = detector.detect(scene.fluorescence(sum(patches.values())), "fluorescence")
    errors = [
        findings[scene.index(fdi)].loss.delta_f_percent + 20 * patch[0.2 * patch >= 0.05].mean()
        for fdi, patch in patches.items()
    ]
    assert np.median(np.abs(errors)) <= 1.5


def test_fluorescence_measures_match_the_implant(scene, detector):
    patch = scene.patch(11)
    mouth = scene.fluorescence(patch, loss=(0.12, 0.2, 0.2))
    mouth = replace(mouth, photo_box=(0, 0, 2 * mouth.rgb.shape[1], 2 * mouth.rgb.shape[0]))
    found = detector.detect(mouth, "fluorescence", mm_per_px=0.05)[1][scene.index(11)]
    inside = patch[0.2 * patch >= 0.05]
    assert found.loss.delta_f_max_percent == pytest.approx(-20, abs=3)
    redness = np.mean((1 - 0.12 * inside) / (1 - 0.2 * inside))
    assert found.loss.delta_r_percent == pytest.approx(100 * (redness - 1), abs=1.5)
    assert found.area_px == pytest.approx(4 * len(inside), rel=0.1)
    assert found.area_mm2 == pytest.approx(found.area_px / 400, abs=0.001)
    assert found.loss.delta_q_percent_px == pytest.approx(
        found.loss.delta_f_percent * found.area_px, rel=1e-3
    )


def test_a_higher_threshold_marks_less_and_deeper(scene, detector):
    mouth = scene.fluorescence(scene.patch(11))
    low, high, above = (detector.detect(mouth, "fluorescence", at)[1][scene.index(11)] for at in (5, 15, 40))
    assert low.area_fraction > high.area_fraction > above.area_fraction == 0
    assert high.loss.delta_f_percent < low.loss.delta_f_percent
    assert low.area_mm2 is None


@pytest.mark.parametrize(
    "setting", [{"threshold_percent": 0}, {"threshold_percent": np.nan}, {"mm_per_px": -1}]
)
def test_a_senseless_setting_is_refused(scene, detector, setting):
    with pytest.raises(InputError, match="give one between"):
        detector.detect(scene.mouth, "fluorescence", **setting)


def test_glare_is_not_judged_and_not_marked(scene, detector):
    mouth, small, whole = scene.white(), scene.patch(11, 0.15) > 0.5, scene.patch(21, 0.6, 0.5) > 0.5
    mouth.rgb[small | (whole & mouth.mask(mouth.teeth[scene.index(21)]))] = 255
    lesions, findings = detector.detect(mouth, "white")
    assert lesions.judged[small].mean() < 0.02
    assert not lesions.marked[scene.patch(11, 0.22) > 0.5].any()  # nor its halo
    assert findings[scene.index(11)].judged_fraction > 0.8
    assert findings[scene.index(21)].area_fraction is None
    assert findings[scene.index(21)].problem.code == "enamel_hidden"


def test_teeth_that_cannot_be_seen_well_are_not_called_sound(scene, detector):
    dark = replace(scene.mouth, rgb=scene.mouth.rgb // 6)
    assert detector.detect(dark, "white")[1][scene.index(11)].problem.code == "tooth_too_dark"
    labels = np.zeros_like(scene.mouth.labels)
    labels[:60, :100], labels[:60, 100:130], labels[-1, -1] = 1, 2, 3
    rows, columns = labels.shape
    teeth = [(11, (0, 0, 100, 60)), (None, (100, 0, 130, 60)), (21, (columns - 1, rows - 1, columns, rows))]
    teeth = tuple(Tooth(label, fdi, box, True) for label, (fdi, box) in enumerate(teeth, 1))
    _, findings = detector.detect(replace(scene.mouth, labels=labels, teeth=teeth), "white")
    assert [found.problem.code for found in findings[1:]] == ["tooth_edge_on", "tooth_too_small"]
    assert detector.detect(replace(scene.mouth, teeth=()), "white")[1] == ()


def test_the_wrong_light_is_refused(scene):
    assert light_problem(scene.white(), "white") is None
    assert light_problem(scene.fluorescence(), "fluorescence") is None
    assert light_problem(scene.white(), "fluorescence").code == "not_fluorescence"
    assert light_problem(scene.fluorescence(), "white").code == "not_white_light"


def test_a_frame_without_the_violet_light_reveals_room_light(scene):
    lit = scene.fluorescence()
    assert stray_light_problem(lit, np.full_like(lit.rgb, 12)) is None
    assert stray_light_problem(lit, scene.white().rgb // 2).code == "not_fluorescence"


def test_real_images_are_told_apart_and_sound_teeth_left_unmarked(data, detector):
    images = {"fluorescence/qlf_240.jpg": "fluorescence", "calculus/photos/IMG_0438-fec1.jpg": "white"}
    for name, light in images.items():
        mouth = ToothFinder().find(read_photo(data / name))
        assert (light_problem(mouth, "fluorescence") is None) == (light == "fluorescence")
        teeth = zip(mouth.teeth, detector.detect(mouth, light)[1], strict=True)
        areas = [found.area_fraction for tooth, found in teeth if tooth.fdi or light == "fluorescence"]
        assert areas.count(0) >= 4
        assert not any(areas)


def test_a_real_opacity_is_marked(data, detector):
    """A chalky cusp, in a mouth that no network trained on."""
    mouth = ToothFinder().find(read_photo(data / "calculus/photos/IMG_0738-8241.jpg"))
    lesions, findings = detector.detect(mouth, "white")
    [spotted] = [found for found in findings if found.area_fraction]
    assert 0.08 < spotted.area_fraction < 0.4
    assert spotted.contrast_percent > 10
    assert cv2.connectedComponents(lesions.marked.view(np.uint8))[0] == 2
