"""From counts to smoothed reflectance. A wavelength without a value holds NaN."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dentpi.errors import InputError

Floats = NDArray[np.float64]

# Ruohonen, Palo and Alander 2013: 2,305 points over this band, Savitzky-Golay of window 61 and order 6.
BAND_NM = (420.0, 1000.0)
WINDOW, ORDER = 61, 6
WINDOW_NM = WINDOW * (BAND_NM[1] - BAND_NM[0]) / 2304

BANDED_FROM_ROWS, BLOCK_POINTS = 8, 64

LIT_ABOVE_NOISE = 5.0  # standard deviations
LIT_ABOVE_PEAK_SHARE = 0.001


def normalise(sample: ArrayLike, dark: ArrayLike, white: ArrayLike) -> Floats:
    """(S - D) / (W - D), and NaN where W - D is lost in noise."""
    signal: Floats = np.asarray(sample, float) - np.asarray(dark, float)
    return signal / lit_span(dark, white)


def lit_span(dark: ArrayLike, white: ArrayLike) -> Floats:
    span: Floats = np.asarray(white, float) - np.asarray(dark, float)
    known = span[np.isfinite(span)]
    floor = max(LIT_ABOVE_NOISE * _noise(known), LIT_ABOVE_PEAK_SHARE * known.max(initial=0.0))
    return np.where(span > floor, span, np.nan)


def _noise(span: Floats) -> float:
    """From the roughness of the dimmest quarter; a robust estimate, as pixels' noise is independent."""
    if len(span) < 100:
        return 0.0
    roughness = np.abs(np.diff(span, 2))[span[1:-1] <= np.quantile(span, 0.25)]
    return float(np.median(roughness)) / (0.6745 * 6**0.5)


def smooth(values: ArrayLike, window: int = WINDOW, order: int = ORDER) -> Floats:
    """Savitzky-Golay along the last axis. Each end takes its values from the polynomial of its window."""
    array = np.asarray(values, float)
    if window % 2 == 0 or not 0 <= order < window:
        raise InputError(f"Cannot smooth with window {window} and order {order}: use an odd window above it")
    if array.ndim == 0 or array.shape[-1] < window:
        raise InputError(f"Cannot smooth fewer than {window} points: use a shorter window")
    basis, half = _polynomials(window, order), window // 2
    rows = array.reshape(-1, array.shape[-1])
    result = np.empty(rows.shape)
    result[:, :half] = rows[:, :window] @ basis @ basis[:half].T
    result[:, rows.shape[1] - half :] = rows[:, -window:] @ basis @ basis[half + 1 :].T
    _correlate(rows, basis @ basis[half], result[:, half : rows.shape[1] - half])
    return result.reshape(array.shape)


@lru_cache(maxsize=16)
def _polynomials(window: int, order: int) -> Floats:
    """Orthonormal columns: projecting a window's values on them gives its least-squares polynomial."""
    return np.asarray(np.linalg.qr(np.polynomial.legendre.legvander(np.linspace(-1, 1, window), order))[0])


def _correlate(rows: Floats, weights: Floats, out: Floats) -> None:
    """Many rows go faster through a banded matrix, but its zeros would spread a NaN past the window."""
    if len(rows) < BANDED_FROM_ROWS or not np.isfinite(rows).all():
        for row, place in zip(rows, out, strict=True):
            place[:] = np.correlate(row, weights)
        return
    band = np.array([np.convolve(impulse, weights) for impulse in np.eye(BLOCK_POINTS)])
    for start in range(0, out.shape[1], BLOCK_POINTS):
        part = rows[:, start : start + band.shape[1]]
        points = part.shape[1] - len(weights) + 1
        np.matmul(part, band[:points, : part.shape[1]].T, out=out[:, start : start + points])


def smooth_like_paper(wavelength_nm: Floats, values: Floats) -> Floats:
    """Keeps the paper's window in nanometres. Each run of known values is smoothed by itself."""
    step_nm = (wavelength_nm[-1] - wavelength_nm[0]) / max(1, len(wavelength_nm) - 1)
    window = 2 * round((WINDOW_NM / step_nm - 1) / 2) + 1 if step_nm > 1e-6 else 1
    if window <= ORDER + 1:  # the polynomial would pass through every point
        return values
    result = np.full(len(values), np.nan)
    edges = np.flatnonzero(np.diff(np.isfinite(values), prepend=False, append=False))
    for start, stop in edges.reshape(-1, 2):
        if stop - start >= window:
            result[start:stop] = smooth(values[start:stop], window)
    return result


def between(wavelength_nm: Floats, band_nm: tuple[float, float] = BAND_NM) -> slice:
    low, high = band_nm
    return slice(int(wavelength_nm.searchsorted(low)), int(wavelength_nm.searchsorted(high, "right")))


def band_mean(wavelength_nm: Floats, spectra: Floats, band_nm: tuple[float, float]) -> Floats:
    """NaN unless the spectrum covers the band, to within 1 nm."""
    inside = spectra[..., between(wavelength_nm, band_nm)]
    if wavelength_nm[0] > band_nm[0] + 1 or wavelength_nm[-1] < band_nm[1] - 1 or not inside.shape[-1]:
        return np.full(spectra.shape[:-1], np.nan)
    return np.asarray(inside.mean(axis=-1))


def value_at(wavelength_nm: Floats, spectra: Floats, wanted_nm: float) -> Floats:
    """At the nearest measured wavelength; NaN if that is more than 1 nm, and a point's spacing, away."""
    index = int(np.abs(wavelength_nm - wanted_nm).argmin())
    steps = np.abs(np.diff(wavelength_nm[max(0, index - 1) : index + 2]))
    if abs(wavelength_nm[index] - wanted_nm) > max(1.0, steps.min() if steps.size else 0.0):
        return np.full(spectra.shape[:-1], np.nan)
    return spectra[..., index]
