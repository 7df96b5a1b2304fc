from itertools import pairwise

import numpy as np
import pytest

from dentpi.errors import InputError
from dentpi.research.rules.median import median_rules
from dentpi.spectra import Rule, RuleSet, fit_rules


def literal_search(wavelengths, spectra, carious, options, max_rules, weights):
    """The paper's Pseudocodes 1 to 5, loop for loop."""

    def classify(rules, sample):
        return any(sample[i] > limit if side == "above" else sample[i] < limit for i, side, limit in rules)

    def accuracy(rules):
        return sum(
            weights[label]
            for sample, label in zip(spectra, carious, strict=True)
            if classify(rules, sample) == label
        )

    def find_new_rule(rules):
        best, best_accuracy = None, -1
        for option in range(options):
            wanted = wavelengths[0] + option * (wavelengths[-1] - wavelengths[0]) / (options - 1)
            index = min(range(len(wavelengths)), key=lambda i: abs(wavelengths[i] - wanted))
            for low, high in pairwise(sorted(sample[index] for sample in spectra)):
                for side in ("above", "below"):
                    rule = (index, side, (low + high) / 2)
                    if accuracy([*rules, rule]) > best_accuracy:
                        best, best_accuracy = rule, accuracy([*rules, rule])
        return best

    rules, current = [], -1
    for _ in range(max_rules):
        rule = find_new_rule(rules)
        if accuracy([*rules, rule]) <= current:
            break
        rules.append(rule)
        current = accuracy(rules)
    return [(wavelengths[index], side, limit) for index, side, limit in rules], rules and [
        classify(rules, sample) for sample in spectra
    ]


@pytest.mark.parametrize("seed", range(40))
def test_the_search_equals_the_pseudocode_on_random_data(seed, monkeypatch):
    monkeypatch.setattr("dentpi.spectra.search.BLOCK_VALUES", 60)
    random = np.random.default_rng(seed)
    count, options, balanced = random.integers(4, 26), int(random.integers(2, 8)), seed % 4 > 1
    wavelengths = np.sort(random.uniform(420, 1000, 40))
    spectra = random.random((count, 40)).round(1 if seed % 2 else 12)  # rounding makes ties
    carious = random.permutation(count) < random.integers(1, count)
    weights = {True: (~carious).sum(), False: carious.sum()} if balanced else {True: 1, False: 1}
    rules, flagged = literal_search(
        wavelengths.tolist(), spectra.tolist(), carious.tolist(), options, 5, weights
    )
    fitted = fit_rules(wavelengths, spectra, carious, options, balanced=balanced)
    assert [(rule.wavelength_nm, rule.side, rule.threshold) for rule in fitted.caries] == rules
    assert fitted.predict(wavelengths, spectra).tolist() == flagged


def test_options_are_spread_over_the_wavelengths_that_have_values():
    spectra = [[np.nan, 0.2, 0.5, 0.5], [0.1, 0.6, 0.5, 0.5]]
    assert fit_rules([400, 500, 600, 700], spectra, [False, True], options=2).caries == (above(500, 0.4),)


def test_prediction_follows_wavelengths_and_refuses_a_range_without_the_rules():
    rules = fit_rules([500, 900], [[0.3, 0.2], [0.3, 0.6]], [False, True])
    grid = np.arange(400, 1001)
    assert rules.predict(grid, [np.where(grid == 900, 0.5, 0), np.where(grid == 900, 0.3, 1)]).tolist() == [
        True,
        False,
    ]
    with pytest.raises(InputError, match="900 nm"):
        rules.predict(grid[:300], np.ones((1, 300)))


@pytest.mark.parametrize("labels", [["sound", "carious"], [True], [0, 2]])
def test_labels_that_are_not_one_flag_for_each_spectrum_are_refused(labels):
    with pytest.raises(InputError, match="label"):
        fit_rules([500, 900], [[0.3, 0.2], [0.3, 0.6]], labels)


def above(nm, threshold):
    return Rule(wavelength_nm=nm, side="above", threshold=threshold)


def below(nm, threshold):
    return Rule(wavelength_nm=nm, side="below", threshold=threshold)


def test_stain_explains_a_dark_blue_but_never_hides_a_raised_infrared():
    rules = RuleSet(caries=(below(420, 0.1), above(900, 0.4)), stain=(below(420, 0.1), below(815, 0.3)))
    spectra = [[0.2, 0.2, 0.2], [0.05, 0.2, 0.2], [0.05, 0.2, 0.5], [0.05, 0.35, 0.2]]
    assert rules.verdicts([420, 815, 900], spectra).tolist() == ["sound", "stained", "caries", "caries"]


def test_median_rules_match_by_side_and_wavelength_in_any_order():
    folds = [
        (above(800, 1), below(420, 5)),
        (below(420, 6), above(840, 2), above(500, 9)),
        (above(820, 3), below(460, 7), below(700, 9)),
        (below(420, 8), above(860, 4)),
    ]
    medians = median_rules([RuleSet(caries=rules) for rules in folds], np.arange(420.0, 1001))
    assert set(medians.caries) == {above(830, 2.5), below(420, 6.5)}
