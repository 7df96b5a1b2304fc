"""White spots on one tooth."""

from dentpi.findings.base import Problem, Record


class FluorescenceLoss(Record):
    """The measures of quantitative light-induced fluorescence, over a tooth's marked area."""

    threshold_percent: float
    delta_f_percent: float  # mean loss of green; negative
    delta_f_max_percent: float
    delta_q_percent_px: float  # ΔF times area
    delta_q_percent_mm2: float | None = None
    delta_r_percent: float  # mean rise of red over green


class LesionFinding(Record):
    """With no `area_fraction`, `problem` says why."""

    area_fraction: float | None = None  # of the whole tooth
    judged_fraction: float = 0.0
    area_px: float | None = None  # in the photo's own pixels
    area_mm2: float | None = None  # only with a known scale
    contrast_percent: float | None = None  # of an opacity in white light, over sound enamel
    loss: FluorescenceLoss | None = None  # where a fluorescence image shows any
    problem: Problem | None = None
