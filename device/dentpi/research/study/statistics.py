"""Whether the markings differ in size. A test that the data cannot support gives None."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dentpi.errors import MissingExtraError

try:
    from scipy.special import fdtrc, stdtr
except ImportError:
    raise MissingExtraError("study") from None

Floats = NDArray[np.float64]

_NO_SPREAD = 1e-12  # sizes are fractions, so anything less is rounding


@dataclass(frozen=True)
class Anova:
    f: float
    df_effect: int
    df_error: int
    p: float


def repeated_measures_anova(sizes: Floats) -> Anova | None:
    """One row a tooth, one column a method; sphericity is assumed, as in the paper."""
    teeth, methods = sizes.shape
    effects = sizes.mean(axis=0) - sizes.mean()
    errors = sizes - sizes.mean(axis=1, keepdims=True) - effects
    if np.abs(errors).max() < _NO_SPREAD:
        return None
    df_effect, df_error = methods - 1, (methods - 1) * (teeth - 1)
    f = (teeth * np.square(effects).sum() / df_effect) / (np.square(errors).sum() / df_error)
    return Anova(float(f), df_effect, df_error, float(fdtrc(df_effect, df_error, f)))


def bonferroni_p(differences: Floats, comparisons: int) -> float | None:
    """A two-sided paired t-test, corrected for the number of comparisons."""
    if np.ptp(differences) < _NO_SPREAD:
        return None
    t = differences.mean() / differences.std(ddof=1) * len(differences) ** 0.5
    return min(1.0, 2 * comparisons * float(stdtr(len(differences) - 1, -abs(t))))
