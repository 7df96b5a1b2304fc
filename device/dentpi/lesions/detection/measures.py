"""The size and depth of what was found on one tooth."""

from dataclasses import dataclass

import numpy as np

from dentpi.findings.lesion import FluorescenceLoss, LesionFinding
from dentpi.findings.photo import Light
from dentpi.inference.runtimes import Floats

_LUMINANCE = np.array([0.2126, 0.7152, 0.0722], np.float32)  # of linear sRGB


@dataclass(frozen=True)
class Gauge:
    """How one image is measured."""

    light: Light
    threshold_percent: float
    photo_px_per_px: float  # the area in the photo of one pixel of the mouth
    mm_per_photo_px: float | None

    def contrast_percent(self, relative: Floats) -> Floats:
        """From planes of light over sound enamel's: green in fluorescence, luminance in white light."""
        plane = relative[1] if self.light == "fluorescence" else np.tensordot(_LUMINANCE, relative, 1)
        return np.asarray(100 * (plane - 1), np.float32)

    def finding(
        self, tooth_px: int, judged_px: int, contrasts: Floats, red_over_green: Floats
    ) -> LesionFinding:
        """`contrasts` and `red_over_green` hold a value for each marked pixel."""
        area_px = len(contrasts) * self.photo_px_per_px
        area_mm2 = None if self.mm_per_photo_px is None else area_px * self.mm_per_photo_px**2
        mean = round(float(contrasts.mean()), 2) if len(contrasts) else None
        loss = None
        if self.light == "fluorescence" and mean is not None:
            loss = FluorescenceLoss(
                threshold_percent=self.threshold_percent,
                delta_f_percent=mean,
                delta_f_max_percent=round(float(contrasts.min()), 2),
                delta_q_percent_px=round(mean * area_px, 1),
                delta_q_percent_mm2=None if area_mm2 is None else round(mean * area_mm2, 2),
                delta_r_percent=round(100 * (float(red_over_green.mean()) - 1), 2),
            )
        return LesionFinding(
            area_fraction=round(len(contrasts) / tooth_px, 4),
            judged_fraction=round(judged_px / tooth_px, 4),
            area_px=round(area_px, 1),
            area_mm2=None if area_mm2 is None else round(area_mm2, 3),
            contrast_percent=mean if self.light == "white" and mean and mean > 0 else None,
            loss=loss,
        )
