"""The paper's median rule set, with its matching by judgement made a procedure."""

from collections.abc import Sequence
from statistics import median

from dentpi.spectra.processing import Floats
from dentpi.spectra.rules import Rule, RuleSet


def median_rules(fold_rules: Sequence[RuleSet], grid_nm: Floats) -> RuleSet:
    """Each rule is the median of like rules, at most one from each fold: same side, nearest wavelength."""
    unused = [list(rules.caries) for rules in fold_rules]
    composed = []
    for _ in range(int(median(len(rules) for rules in unused))):
        matches = [_like(rule, unused) for rules in unused for rule in rules]
        if not matches:
            break
        # Found in most folds, then closest together.
        best = min(matches, key=lambda match: (-len(match), _spread_nm(list(match.values()))))
        for fold, rule in best.items():
            unused[fold].remove(rule)
        composed.append(
            Rule(
                wavelength_nm=grid_nm[abs(grid_nm - median(map(_nm, best.values()))).argmin()],
                side=next(iter(best.values())).side,
                threshold=median(rule.threshold for rule in best.values()),
            )
        )
    return RuleSet(caries=tuple(composed))


def _like(seed: Rule, unused: list[list[Rule]]) -> dict[int, Rule]:
    same_side = [[rule for rule in rules if rule.side == seed.side] for rules in unused]
    return {
        fold: min(rules, key=lambda rule: abs(_nm(rule) - _nm(seed)))
        for fold, rules in enumerate(same_side)
        if rules
    }


def _spread_nm(rules: list[Rule]) -> float:
    centre = median(_nm(rule) for rule in rules)
    return sum(abs(_nm(rule) - centre) for rule in rules)


def _nm(rule: Rule) -> float:
    assert rule.wavelength_nm is not None  # the paper's search uses plain reflectance only
    return rule.wavelength_nm
