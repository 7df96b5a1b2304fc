"""The competing ways to fit a rule set."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal

import numpy as np

from dentpi.spectra.processing import Floats, value_at
from dentpi.spectra.rules import (
    NEAR_INFRARED_FROM_NM,
    RATIO_BAND_NM,
    STAIN_MATTERS_BELOW_NM,
    Feature,
    Rule,
    RuleSet,
    ratio_band,
)
from dentpi.spectra.samples import Samples
from dentpi.spectra.search import MAX_RULES, OPTIONS, option_indices, search

Candidates = tuple[Floats, list[dict[str, Any]]]  # a row of values, and the fields of a Feature, for each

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
        values, features = self._candidates(samples)
        rules = search(
            values,
            features,
            samples.carious,
            1 if self.infrared_limit else self.max_rules,
            balanced=self.balanced,
            upper_only=self.infrared_limit,
        )
        return RuleSet(caries=rules)

    def applies_to(self, samples: Samples) -> bool:
        return bool(self._candidates(samples)[1])

    def _candidates(self, samples: Samples) -> Candidates:
        kinds = {
            "reflectance": [self._reflectances],
            "gain-independent": [self._ratios, _rise],
            "all": [self._reflectances, self._ratios, _rise],
        }
        found = [kind(samples) for kind in kinds[self.features]]
        return np.vstack([values for values, _ in found]), [f for _, features in found for f in features]

    def _reflectances(self, samples: Samples) -> Candidates:
        columns = option_indices(samples.wavelength_nm, self.options)
        if self.infrared_limit:
            columns = columns[samples.wavelength_nm[columns] >= NEAR_INFRARED_FROM_NM]
        return samples.spectra.T[columns], [
            {"wavelength_nm": nm} for nm in samples.wavelength_nm[columns].tolist()
        ]

    def _ratios(self, samples: Samples) -> Candidates:
        """Of bands that tile the range, each over every shorter one but its neighbour."""
        grid = samples.wavelength_nm
        centres = np.arange(round(grid[0]) + RATIO_BAND_NM / 2, grid[-1], RATIO_BAND_NM)
        bands = {nm: ratio_band(grid, samples.spectra, nm) for nm in centres.tolist()}
        pairs = [
            (longer, shorter)
            for shorter, longer in combinations([nm for nm, band in bands.items() if (band > 0).all()], 2)
            if longer - shorter > RATIO_BAND_NM
            and (
                not self.infrared_limit
                or (longer >= NEAR_INFRARED_FROM_NM and shorter >= STAIN_MATTERS_BELOW_NM)
            )
        ]
        values = np.reshape(
            [bands[longer] / bands[shorter] for longer, shorter in pairs], (-1, len(samples.labels))
        )
        return values, [{"wavelength_nm": longer, "over_nm": shorter} for longer, shorter in pairs]


def _rise(samples: Samples) -> Candidates:
    values = Feature(rise=True).measure(samples.wavelength_nm, samples.spectra, samples.baselines)[None]
    return (values, [{"rise": True}]) if np.isfinite(values).all() else (values[:0], [])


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
    chosen = np.linspace(0, len(midpoints) - 1, min(STAIN_THRESHOLDS, len(midpoints)))
    return np.asarray(midpoints[chosen.round().astype(int)])
