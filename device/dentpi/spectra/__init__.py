"""Read, normalise, smooth and classify reflectance spectra."""

from dentpi.spectra.judge import reanalyse
from dentpi.spectra.processing import normalise, smooth
from dentpi.spectra.rule_files import read_rules
from dentpi.spectra.rules import Rule, RuleSet
from dentpi.spectra.search import fit_rules

__all__ = ["Rule", "RuleSet", "fit_rules", "normalise", "read_rules", "reanalyse", "smooth"]
