import subprocess
import sys

import numpy as np
import pytest

from dentpi.errors import InputError
from dentpi.lesions import dice, inclusion
from dentpi.lesions.agreement import band, compare


def grown(a, b, rho):
    return a | {q for q in b if any(np.hypot(p[0] - q[0], p[1] - q[1]) <= rho / 2 for p in a)}


@pytest.mark.parametrize("rho", [0, 1, 2, 3, 4, 7.5])
def test_equals_the_formulas_worked_on_sets(rho):
    first, second = np.random.default_rng(0).random((2, 14, 17)) < 0.15
    a, b = ({tuple(pixel) for pixel in np.argwhere(mask)} for mask in (first, second))
    wide_a, wide_b = grown(a, b, rho), grown(b, a, rho)
    assert dice(first, second, rho) == 2 * len(wide_a & wide_b) / (len(wide_a) + len(wide_b))
    assert inclusion(first, second, rho) == len(a & wide_b) / len(a)
    assert inclusion(second, first, rho) == len(b & wide_a) / len(b)


def test_the_default_tolerance_reaches_a_neighbour_but_not_a_diagonal():
    assert dice([[1, 0], [0, 0]], [[0, 1], [0, 0]]) == 1
    assert dice([[1, 0], [0, 0]], [[0, 0], [0, 1]]) == 0


def test_empty_markings_follow_the_paper():
    empty, some = np.zeros((4, 4)), np.eye(4)
    found = compare(empty, some, tooth=np.ones((4, 4)))
    assert (found.dice, found.inclusion_a_in_b, found.inclusion_b_in_a) == (0, 1, 0)
    assert (found.size_a, found.size_b, found.both_empty) == (0, 0.25, False)
    assert dice(empty, empty) == 1
    assert compare(empty, empty).both_empty


def test_a_limit_belongs_to_the_band_below_it():
    assert [band(x) for x in (2 / 5, 0.401, 3 / 5, 4 / 5, 0.801)] == [
        "poor",
        "moderate",
        "moderate",
        "good",
        "excellent",
    ]


@pytest.mark.parametrize("rho", [-1, 101, float("nan")])
def test_an_impossible_tolerance_is_refused(rho):
    with pytest.raises(InputError, match="diameter"):
        dice(np.eye(3), np.eye(3), rho)


def test_importing_the_package_loads_no_library():
    code = "import sys, dentpi.lesions; sys.exit(bool({'numpy', 'cv2', 'pydantic'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
