"""Labelled spectra on one grid."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from dentpi.errors import InputError
from dentpi.findings.base import Evidence
from dentpi.spectra.processing import Floats, between
from dentpi.spectra.rules import Flags, RuleSet


@dataclass(frozen=True)
class Samples:
    wavelength_nm: Floats
    spectra: Floats  # smoothed reflectance, one spot to a row, without gaps
    labels: NDArray[np.str_]
    teeth: NDArray[np.str_]  # equal for spots of one tooth
    names: NDArray[np.str_]
    baselines: Floats  # the patient's baseline index, or NaN
    rig: str
    instrument: str | None
    evidence: Evidence

    @property
    def carious(self) -> Flags:
        return np.asarray(self.labels == "carious")

    def count_teeth(self, chosen: Flags) -> int:
        return len(np.unique(self.teeth[chosen]))

    def take(self, chosen: Flags | list[int]) -> Self:
        rows = {
            name: getattr(self, name)[chosen] for name in ("spectra", "labels", "teeth", "names", "baselines")
        }
        return replace(self, **rows)

    def judged_by(self, rules: RuleSet) -> NDArray[np.str_]:
        return rules.verdicts(self.wavelength_nm, self.spectra, self.baselines)


def usable_columns(wavelength_nm: Floats, spectra: Floats) -> NDArray[np.intp]:
    """The wavelengths of the paper's band at which every spectrum has a value."""
    known = np.flatnonzero(np.isfinite(spectra).all(axis=0))
    known = known[between(wavelength_nm[known])]
    if len(known) < 2:
        raise InputError("The spectra share no values within 420-1000 nm: measure that range")
    return known
