import runpy
from pathlib import Path

import cv2
import numpy as np
import pytest

from dentpi.errors import InputError
from dentpi.lesions import dice, register_outlines
from lesions.drawn_teeth import CANINE, INCISOR, SPOT, drawn

STUDY = runpy.run_path(str(Path(__file__).parents[2] / "scripts/evaluate_registration.py"))


def test_real_outlines_meet_the_targets(data):
    random = np.random.default_rng(1)
    rows, flagged = [], []
    for teeth in STUDY["front_teeth"](data):
        fixed, truth, width = STUDY["warped"](teeth[0], random)
        found = register_outlines(teeth[0], fixed)
        rows.append(STUDY["accuracy"](teeth[0], fixed, truth, width, found.warp.sources()))
        bad = [
            register_outlines(other, fixed) for other in (teeth[-1], STUDY["lip_covered"](teeth[0], random))
        ]
        flagged.append([each.fit.problem is not None for each in (found, *bad)])
        assert not any(each.fit.folded for each in bad)
    overlap, error, folds = np.array(rows).T
    assert overlap.min() >= 0.99
    assert error.mean() <= 0.02
    assert not folds.any()
    same, wrong, covered = np.mean(flagged, axis=0)
    assert same <= 0.02
    assert min(wrong, covered) >= 0.9


@pytest.mark.parametrize(
    ("scale", "degrees", "size"), [(1, 0, 200), (0.6, -12, 120), (2, 30, 400), (8, 8, 1500)]
)
def test_a_marking_follows_its_tooth_at_any_scale(scale, degrees, size):
    found = register_outlines(drawn(INCISOR, scale, degrees, size), drawn(INCISOR))
    assert found.fit.problem is None
    assert found.fit.outline_dice >= 0.99
    assert dice(found.apply(drawn(SPOT, scale, degrees, size)), drawn(SPOT)) > 0.97


def test_masks_stay_masks_and_images_keep_their_type():
    moving = drawn(INCISOR, 2, 10, 400)
    found = register_outlines(moving, drawn(INCISOR))
    for value in (np.True_, np.uint8(1), np.uint8(255), np.int64(7)):
        moved = found.apply(moving * value)
        assert moved.dtype == value.dtype
        assert np.unique(moved).tolist() == [0, value]
    image = found.apply(moving[..., None] * np.array([200, 100, 50], np.uint8))
    assert image.shape == (200, 200, 3)
    assert image[100, 100].tolist() == [200, 100, 50]
    with pytest.raises(InputError, match="one size"):
        found.apply(np.zeros((9, 9)))


@pytest.mark.parametrize("moving", [drawn(CANINE), drawn(INCISOR) & (np.indices((200, 200))[0] > 85)])
def test_a_wrong_or_covered_tooth_is_flagged_although_its_outline_overlaps(moving):
    fit = register_outlines(moving, drawn(INCISOR)).fit
    assert fit.outline_dice > 0.97
    assert fit.problem.code == "poor-fit"


def test_shapes_that_are_no_teeth_are_flagged_and_not_folded():
    horseshoe = cv2.ellipse(np.zeros((200, 200), np.uint8), (100, 100), (60, 60), 0, 0, 270, 1, 15)
    for odd in (horseshoe, np.ones((50, 50)), np.ones((3, 400))):
        for pair in ((odd, drawn(INCISOR)), (drawn(INCISOR), odd)):
            fit = register_outlines(*pair).fit
            assert fit.problem
            assert not fit.folded


@pytest.mark.parametrize(
    ("moving", "cause"), [(np.zeros((50, 50)), "under 100"), (np.tile(drawn(INCISOR), 2), "several")]
)
def test_a_mask_of_no_tooth_or_two_is_refused(moving, cause):
    with pytest.raises(InputError, match=cause):
        register_outlines(moving, drawn(INCISOR))
