"""How well two markings, or two outlines, agree."""

from typing import Literal

from dentpi.findings.base import Problem, Record

Band = Literal["poor", "moderate", "good", "excellent"]


class Agreement(Record):
    """Two markings, a and b, of one image."""

    format_version: Literal[1] = 1
    rho_px: float
    area_a_px: int
    area_b_px: int
    size_a: float | None  # as a fraction of the tooth, where its outline is known
    size_b: float | None
    dice: float
    inclusion_a_in_b: float
    inclusion_b_in_a: float
    band: Band
    both_empty: bool  # Dice is then 1 by convention, and is left out of means


class OutlineFit(Record):
    """How well one tooth outline was brought onto another. With a `problem`, the fit is not to be used."""

    format_version: Literal[1] = 1
    outline_dice: float
    affine_residual: float  # RMS gap that the best affine map leaves, as a fraction of the tooth's size
    strain: float  # RMS stretch inside the tooth, beyond the affine map
    aspect_change: float  # the affine map's largest scale over its smallest
    rotation_degrees: float
    folded: bool
    tooth_width_px: int  # in the fixed image, where ρ is measured
    problem: Problem | None
