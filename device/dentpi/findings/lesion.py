"""White spots on one tooth."""

from dentpi.findings.base import Problem, Record


class LesionFinding(Record):
    """With no `area_fraction`, `problem` says why."""

    area_fraction: float | None = None
    judged_fraction: float = 0.0
    problem: Problem | None = None
