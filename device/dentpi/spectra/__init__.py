"""Read, normalise, smooth and classify reflectance spectra."""

from dentpi.spectra.judge import reanalyse
from dentpi.spectra.processing import normalise, smooth
from dentpi.spectra.reading import read_spectrum
from dentpi.spectra.rule_files import read_rules
from dentpi.spectra.rules import Rule, RuleSet
from dentpi.spectra.search import fit_rules
from dentpi.spectra.spectrum import Spectrum

__all__ = [
    "Rule",
    "RuleSet",
    "Spectrum",
    "fit_rules",
    "normalise",
    "read_rules",
    "read_spectrum",
    "reanalyse",
    "smooth",
]
