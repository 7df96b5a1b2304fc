"""How well scores and grades agree with the labels."""

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

Truth = NDArray[np.bool_]
Scores = NDArray[np.float64]

_RESAMPLES = 1000


def auc(truth: Truth, scores: Scores) -> float | None:
    return float(roc_auc_score(truth, scores)) if truth.any() and not truth.all() else None


def auc_interval(truth: Truth, scores: Scores, person: NDArray[np.str_]) -> tuple[float, float] | None:
    """95 %, by resampling people: one mouth's teeth are not independent."""
    if auc(truth, scores) is None:
        return None
    people, index = np.unique(person, return_inverse=True)
    levels, level = np.unique(scores, return_inverse=True)
    even = np.full(len(people), 1 / len(people))
    values = []
    for counts in np.random.default_rng(0).multinomial(len(people), even, _RESAMPLES):
        # Counting by score level is far faster than roc_auc_score with weights.
        yes, no = (np.bincount(level, counts[index] * side, len(levels)) for side in (truth, ~truth))
        if yes.any() and no.any():
            values.append(yes @ (no.cumsum() - no / 2) / (yes.sum() * no.sum()))
    low, high = np.quantile(values, [0.025, 0.975])
    return float(low), float(high)


def best_threshold(truth: Truth, chances: Scores) -> float:
    """By the mean F1 of both classes. One class's F1 alone is best when the other is never called."""
    options = np.arange(2, 99) / 100
    called = chances >= options[:, None]
    wrong = (called != truth).sum(1)
    merit = sum(
        2 * right / np.maximum(2 * right + wrong, 1)
        for right in ((called & truth).sum(1), (~called & ~truth).sum(1))
    )
    best = options[merit == np.max(merit)]
    return float(best[len(best) // 2])


def weighted_kappa(confusion: NDArray[np.int_]) -> float | None:
    """Cohen's, with quadratic weights."""
    steps = np.subtract.outer(*[np.arange(len(confusion))] * 2) ** 2
    by_chance = (steps * np.outer(confusion.sum(1), confusion.sum(0))).sum() / max(confusion.sum(), 1)
    return float(1 - (steps * confusion).sum() / by_chance) if by_chance else None
