"""A share with its interval."""

from math import sqrt

from dentpi.findings.base import Record


class Estimate(Record):
    value: float
    low: float
    high: float


def wilson(share: float, count: int, z: float) -> Estimate:
    centre = share + z**2 / (2 * count)
    reach = z * sqrt(share * (1 - share) / count + z**2 / (4 * count**2))
    scale = 1 + z**2 / count
    return Estimate(value=share, low=max(0, (centre - reach) / scale), high=min(1, (centre + reach) / scale))
