"""The competing ways to fit a rule set."""

from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np

from dentpi.spectra.processing import Floats, value_at
from dentpi.spectra.rules import NEAR_INFRARED_FROM_NM, STAIN_MATTERS_BELOW_NM, Feature, Rule, RuleSet
from dentpi.spectra.samples import Samples
from dentpi.spectra.search import MAX_RULES, OPTIONS, option_indices, search

STAIN_NM = (420.0, 815.0)  # the paper's: stain is low at both
FEWEST_STAINED_TEETH = 3
STAIN_THRESHOLDS = 64  # tried at each wavelength


@dataclass(frozen=True)
class Method:
    name: str
    features: Literal["reflectance", "gain-independent", "all"]
    infrared_limit: bool = False  # one upper limit in the near infrared, and nothing else
    balanced: bool = True
    options: int | None = OPTIONS
    max_rules: int = MAX_RULES

    def fit(self, samples: Samples) -> RuleSet:
        wavelength_nm, others = self._candidates(samples)
        columns = samples.wavelength_nm.searchsorted(wavelength_nm)
        measured = [
            other.measure(samples.wavelength_nm, samples.spectra, samples.baselines) for other in others
        ]

        def feature_at(row: int) -> Feature:
            return (
                Feature(wavelength_nm=wavelength_nm[row])
                if row < len(columns)
                else others[row - len(columns)]
            )

        rules = search(
            np.vstack([samples.spectra.T[columns], *measured]),
            feature_at,
            samples.carious,
            1 if self.infrared_limit else self.max_rules,
            balanced=self.balanced,
            upper_only=self.infrared_limit,
        )
        return RuleSet(caries=rules)

    def applies_to(self, samples: Samples) -> bool:
        return any(len(candidates) for candidates in self._candidates(samples))

    def _candidates(self, samples: Samples) -> tuple[Floats, list[Feature]]:
        """Wavelengths for plain reflectance, and the other features."""
        grid = samples.wavelength_nm
        plain = grid[option_indices(grid, self.options)]
        if self.infrared_limit:
            plain = plain[plain >= NEAR_INFRARED_FROM_NM]
        others = [] if self.features == "reflectance" else self._gain_independent(samples)
        return plain[:0] if self.features == "gain-independent" else plain, others

    def _gain_independent(self, samples: Samples) -> list[Feature]:
        columns = option_indices(samples.wavelength_nm, min(self.options or OPTIONS, OPTIONS))
        lit = samples.wavelength_nm[columns[(samples.spectra[:, columns] > 0).all(axis=0)]]
        features = [
            Feature(wavelength_nm=longer, over_nm=shorter)
            for shorter, longer in combinations(lit, 2)
            if not self.infrared_limit
            or (longer >= NEAR_INFRARED_FROM_NM and shorter >= STAIN_MATTERS_BELOW_NM)
        ]
        rise = Feature(rise=True)
        if np.isfinite(rise.measure(samples.wavelength_nm, samples.spectra, samples.baselines)).all():
            features.append(rise)
        return features


def contenders(options: int | None = OPTIONS, max_rules: int = MAX_RULES) -> tuple[Method, ...]:
    """Simplest first, as the first of equals wins."""
    return (
        Method("one near-infrared limit", "reflectance", infrared_limit=True, options=options),
        Method("one gain-independent limit", "gain-independent", infrared_limit=True, options=options),
        Method("search on reflectance", "reflectance", options=options, max_rules=max_rules),
        Method("search with gain-independent features", "all", options=options, max_rules=max_rules),
    )


def fit_stain(samples: Samples) -> tuple[Rule, ...]:
    """The pair of limits that best tells spots labelled stained from the rest, by balanced accuracy."""
    stained = samples.labels == "stained"
    values = [value_at(samples.wavelength_nm, samples.spectra, nm) for nm in STAIN_NM]
    if samples.count_teeth(stained) < FEWEST_STAINED_TEETH or stained.all() or not np.isfinite(values).all():
        return ()
    cuts = [_spread_midpoints(value) for value in values]
    blue, infrared = (value[:, None] < cut for value, cut in zip(values, cuts, strict=True))
    worth = np.where(stained, (~stained).sum(), -stained.sum()).astype(float)
    score = (blue.T * worth) @ infrared
    if score.max() <= 0:
        return ()
    best = np.unravel_index(score.argmax(), score.shape)
    return tuple(
        Rule(wavelength_nm=nm, side="below", threshold=cut[index])
        for nm, cut, index in zip(STAIN_NM, cuts, best, strict=True)
    )


def _spread_midpoints(values: Floats) -> Floats:
    ordered = np.sort(values)
    midpoints = (ordered[:-1] + ordered[1:]) / 2
    return midpoints[
        np.linspace(0, len(midpoints) - 1, min(STAIN_THRESHOLDS, len(midpoints))).round().astype(int)
    ]
