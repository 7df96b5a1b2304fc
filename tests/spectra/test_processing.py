import numpy as np
import pytest
from scipy.signal import savgol_filter

from dentpi.errors import InputError
from dentpi.spectra import normalise, smooth
from dentpi.spectra.processing import smooth_like_paper


@pytest.mark.parametrize(("length", "window", "order"), [(2305, 61, 6), (61, 61, 6), (40, 5, 2), (9, 1, 0)])
def test_smoothing_equals_scipys_ends_included(length, window, order):
    values = np.random.default_rng(0).normal(size=(3, length))
    assert smooth(values, window, order) == pytest.approx(savgol_filter(values, window, order), abs=1e-6)


def test_smoothing_keeps_any_polynomial_of_its_order_in_any_shape_or_layout():
    random = np.random.default_rng(0)
    for _ in range(100):
        window = 2 * random.integers(2, 50) + 1
        order, length = random.integers(0, min(window, 8)), window + random.integers(0, 3000)
        values = np.polynomial.polynomial.polyval(
            np.linspace(-1, 1, length), random.normal(size=(order + 1, 2, 3))
        )
        for view in (values, values[0, 0], values[::-1, :, ::-1], np.asfortranarray(values)):
            assert np.abs(smooth(view, window, order) - view).max() < 1e-9


def test_a_missing_value_spoils_only_its_own_windows():
    values = np.ones((20, 500))
    values[3, 200] = np.nan
    assert np.argwhere(np.isnan(smooth(values))).tolist() == [[3, index] for index in range(170, 231)]


@pytest.mark.parametrize(("length", "window", "order"), [(100, 60, 6), (100, 5, 6), (30, 61, 6)])
def test_an_impossible_window_is_refused(length, window, order):
    with pytest.raises(InputError):
        smooth(np.ones(length), window, order)


@pytest.mark.parametrize(("points", "window"), [(2305, 61), (1230, 33)])
def test_the_window_keeps_its_width_in_nanometres(points, window):
    values = np.random.default_rng(0).normal(size=points)
    assert smooth_like_paper(np.linspace(420, 1000, points), values) == pytest.approx(smooth(values, window))


def test_an_unlit_wavelength_has_no_value_and_does_not_spoil_its_neighbours():
    random, wavelength_nm = np.random.default_rng(0), np.linspace(200, 1000, 3000)
    lamp = 8000 * np.exp(-(((wavelength_nm - 800) / 160) ** 2))
    sample, dark, white = (600 + share * lamp + random.normal(0, 8, 3000) for share in (0.3, 0, 1))
    result = smooth_like_paper(wavelength_nm, normalise(sample, dark, white))
    assert np.isnan(result[lamp < 10]).all()
    assert result[lamp > 300] == pytest.approx(0.3, abs=0.03)
