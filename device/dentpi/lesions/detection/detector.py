"""From a mouth to its white spots."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from dentpi import shipped
from dentpi.errors import InputError
from dentpi.findings.base import Problem
from dentpi.findings.lesion import FluorescenceLoss, LesionFinding
from dentpi.findings.photo import Light
from dentpi.inference.bundle import Bundle
from dentpi.inference.runtimes import Floats, Model, load_model
from dentpi.lesions.detection.reconstruction import relative_light
from dentpi.lesions.detection.tiles import TOOTH_PX, Tile, cut_tile
from dentpi.lesions.lesion_map import LesionMap
from dentpi.teeth.mouth import Mask, Mouth

LOSS_THRESHOLD_PERCENT = 5.0  # the usual setting of QLF software
MIN_TOOTH_PX = 24
MIN_GREEN_LEVEL = 60  # of 255; below it, one level is over 3 % of the light
MIN_JUDGED_FRACTION = 0.5
MIN_SPOT_FRACTION = 0.005

TOO_SMALL = Problem(code="tooth-too-small", advice="Too little of this tooth shows: move closer and face it.")
TOO_DARK = Problem(code="tooth-too-dark", advice="This tooth is in shadow: light it from the front.")
HIDDEN = Problem(
    code="enamel-hidden",
    advice="Glare, plaque or an appliance hides this tooth: clean and dry it, and lower the exposure.",
)

_CLIPPED_LEVEL = 253
_MIN_SOUND_FRACTION = 0.1
_LUMINANCE = np.array([0.2126, 0.7152, 0.0722], np.float32)
_NEIGHBOURS = np.ones((3, 3), np.uint8)
_SURROUNDINGS = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


@dataclass(frozen=True)
class _Request:
    light: Light
    threshold_percent: float
    photo_px_per_px: float  # an area
    mm_per_px: float | None


class LesionDetector:
    def __init__(self, folder: Path | None = None, threads: int = 1) -> None:
        self._bundle = Bundle.open(folder or shipped.MODELS / "lesions", "lesions")
        self.basis = self._bundle.basis
        self._models: dict[Light, Model] = {
            "white": load_model(self._bundle, "white", threads=threads),
            "fluorescence": load_model(self._bundle, "fluorescence", threads=threads),
        }

    def detect(
        self,
        mouth: Mouth,
        light: Light,
        threshold_percent: float = LOSS_THRESHOLD_PERCENT,
        mm_per_px: float | None = None,
    ) -> tuple[LesionMap, tuple[LesionFinding, ...]]:
        """One finding for each of `mouth.teeth`. `mm_per_px` is the scale of the whole photo, if known."""
        if not 0 < threshold_percent < 100:
            raise InputError(f"The loss threshold is {threshold_percent:g} %: give one between 0 and 100")
        if mm_per_px is not None and not 0 < mm_per_px < 10:
            raise InputError(f"The scale is {mm_per_px:g} mm a pixel: give one between 0 and 10")
        left, top, right, bottom = mouth.photo_box
        photo_px_per_px = (right - left) * (bottom - top) / mouth.labels.size
        request = _Request(light, threshold_percent, photo_px_per_px, mm_per_px)
        shape = mouth.labels.shape
        lesions = LesionMap(np.zeros(shape, bool), np.zeros(shape, bool), np.zeros(shape, np.float32))
        findings = tuple(self._judge(cut_tile(mouth, tooth), request, lesions) for tooth in mouth.teeth)
        return lesions, findings

    def _judge(self, tile: Tile, request: _Request, lesions: LesionMap) -> LesionFinding:
        """Enters the tooth in `lesions` too."""
        if min(tile.tooth.shape) < MIN_TOOTH_PX or not tile.tooth.any():
            return LesionFinding(problem=TOO_SMALL)
        green, on_tooth = tile.pixels[..., 1], np.ascontiguousarray(tile.pixels[..., 3])
        if cv2.mean(green, on_tooth)[0] < MIN_GREEN_LEVEL:
            return LesionFinding(problem=TOO_DARK)
        [[[lesion, hidden]]] = self._models[request.light](tile.pixels[None].astype(np.float32))
        clear = (cv2.erode(on_tooth, _NEIGHBOURS) > 127) & (hidden < 0) & (green < _CLIPPED_LEVEL)
        judged = (tile.in_window(clear * np.uint8(255)) > 127) & tile.tooth
        tooth_px = np.count_nonzero(tile.tooth)
        judged_fraction = round(np.count_nonzero(judged) / tooth_px, 4)
        if judged_fraction < MIN_JUDGED_FRACTION:
            return LesionFinding(judged_fraction=judged_fraction, problem=HIDDEN)
        spots = self._spots(lesion, clear, request.light)
        sound = clear & (cv2.dilate(spots.view(np.uint8), _SURROUNDINGS) == 0)
        lesions.judged[tile.window] |= judged
        nothing = LesionFinding(
            area_fraction=0,
            judged_fraction=judged_fraction,
            area_px=0,
            area_mm2=None if request.mm_per_px is None else 0,
        )
        if not spots.any():
            return nothing
        if sound.sum() < _MIN_SOUND_FRACTION * TOOTH_PX**2:
            sound = clear & (lesion <= np.quantile(lesion[clear], _MIN_SOUND_FRACTION))
        relative = relative_light(tile.pixels[..., :3], sound)
        fluorescence = request.light == "fluorescence"
        contrast = tile.in_window(100 * (relative[1] if fluorescence else relative.T.dot(_LUMINANCE).T) - 100)
        marked = (tile.in_window(spots * np.uint8(255)) > 127) & judged
        if fluorescence:
            marked &= contrast <= -request.threshold_percent
        if np.count_nonzero(marked) < MIN_SPOT_FRACTION * tooth_px:
            return nothing
        lesions.marked[tile.window] |= marked
        lesions.contrast_percent[tile.window][judged] = contrast[judged]
        area_px = round(np.count_nonzero(marked) * request.photo_px_per_px, 1)
        area_mm2 = None if request.mm_per_px is None else round(area_px * request.mm_per_px**2, 3)
        mean = round(float(contrast[marked].mean()), 2)
        loss = None
        if fluorescence:
            loss = FluorescenceLoss(
                threshold_percent=request.threshold_percent,
                delta_f_percent=mean,
                delta_f_max_percent=round(float(contrast[marked].min()), 2),
                delta_q_percent_px=round(mean * area_px, 1),
                delta_q_percent_mm2=None if area_mm2 is None else round(mean * area_mm2, 2),
                delta_r_percent=round(
                    100 * float(tile.in_window(relative[0] / relative[1])[marked].mean() - 1), 2
                ),
            )
        return LesionFinding(
            area_fraction=round(np.count_nonzero(marked) / tooth_px, 4),
            judged_fraction=judged_fraction,
            area_px=area_px,
            area_mm2=area_mm2,
            contrast_percent=None if fluorescence else mean,
            loss=loss,
        )

    def _spots(self, lesion: Floats, clear: Mask, light: Light) -> Mask:
        """The likely regions that have a sure core: a hint alone marks nothing, and edges stay true."""
        sure = clear & (lesion > self._bundle.manifest.parameters["sure_logit"][light])
        if not sure.any():
            return np.asarray(sure)
        count, regions = cv2.connectedComponents((lesion > 0).view(np.uint8))
        kept = np.bincount(regions[sure], minlength=count) >= MIN_SPOT_FRACTION * TOOTH_PX**2
        return np.asarray(kept[regions])
