"""The near-infrared rise over a patient's own sound enamel, which needs no fitted threshold."""

from collections.abc import Sequence

import numpy as np

from dentpi.findings.probe import Rise
from dentpi.spectra.processing import Floats, band_mean

BASELINE_SPOTS = 3
NEAR_INFRARED_NM = (860.0, 940.0)  # short of water's band near 970 nm
FAR_RED_NM = (680.0, 720.0)  # past most of what stain and blood absorb


def infrared_index(wavelength_nm: Floats, spectra: Floats) -> Floats:
    """A ratio, so pressure and angle cancel. Sound enamel scatters less as wavelength grows; a lesion not."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return band_mean(wavelength_nm, spectra, NEAR_INFRARED_NM) / band_mean(
            wavelength_nm, spectra, FAR_RED_NM
        )


def baseline_level(indices: Sequence[float]) -> float:
    return float(np.mean(indices)) if len(indices) >= BASELINE_SPOTS else np.nan


def rise_over(indices: Sequence[float], index: float) -> Rise | None:
    level = baseline_level(indices)
    measured = index / level - 1
    if not np.isfinite(measured):
        return None
    spread = (max(indices) - min(indices)) / level
    return Rise(measured=measured, spread=spread, shown=measured if measured > spread else None)
