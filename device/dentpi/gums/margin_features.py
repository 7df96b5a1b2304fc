"""Features that use the finder's masks. Colours are log ratios, so exposure and white balance cancel."""

import cv2
import numpy as np
from numpy.typing import NDArray

from dentpi.inference.runtimes import Floats
from dentpi.teeth.colour import to_linear
from dentpi.teeth.necks import NECK_ROW, SIDE_PX, TOOTH_PX, Neck

# On log red, green and blue. Melanin's absorption rises evenly towards blue, so it leaves `blood` alone;
# haemoglobin absorbs green as much as blue.
_AXES = {"redness": (1, -1, 0), "blood": (1, -2, 1), "lightness": (1, 0, 0)}
_CONTRASTS = (
    "margin_over_attached",
    "papilla_over_attached",
    "margin_over_tooth",
    "papilla_over_tooth",
    "gum_spread",
)
NAMES = (
    *(f"{contrast}_{axis}" for contrast in _CONTRASTS for axis in _AXES),
    *("gloss", "margin_edge", "papilla_fill", "papilla_bulk", "dark_gaps"),
)
BASELINE = "margin_over_tooth_redness"

_PROJECTION = np.array(list(_AXES.values()), np.float32)
_FLOOR = 0.004  # of full scale: below it a pixel is mostly noise
_ROWS, _COLUMNS = np.mgrid[:SIDE_PX, :SIDE_PX].astype(np.float32)
_OWN = np.exp(-(((_COLUMNS - (SIDE_PX - 1) / 2) / (0.65 * TOOTH_PX)) ** 4))  # fades out at the neighbours
_BETWEEN_TEETH = np.clip((_ROWS - NECK_ROW) / 8, 0, 1) * _OWN


def enamel_white(necks: list[Neck]) -> Floats:
    """The colour of a mouth's cleaner enamel in linear light, which stands in for a white card."""
    light = np.concatenate([to_linear(neck.rgb)[::2, ::2][neck.enamel[::2, ::2] > 0.9] for neck in necks])
    if not len(light):
        return np.ones(3, np.float32)
    brighter = light[light[:, 1] >= np.median(light[:, 1])]
    return np.asarray(brighter.mean(0) + _FLOOR, np.float32)


def margin_features(neck: Neck, white: Floats) -> NDArray[np.float64]:
    """In the order of NAMES. Regions are soft weights, so a pixel more or less of outline changes little."""
    light = to_linear(neck.rgb) / white
    log_light = np.log(cv2.blur(light, (3, 3)) + 0.02)
    colour = cv2.transform(log_light, _PROJECTION)
    shine = np.clip(log_light[..., 1] - cv2.blur(log_light[..., 1], (7, 7)) - 0.05, 0, 0.3) / 0.3

    near_tooth = cv2.GaussianBlur(neck.enamel, (0, 0), 0.1 * TOOTH_PX)
    clear_of_tooth = np.clip(1 - 4 * cv2.blur(neck.enamel, (3, 3)), 0, 1)
    gum = neck.gum * clear_of_tooth * (1 - 0.9 * shine)
    margin = gum * near_tooth * _OWN
    papilla = gum * _BETWEEN_TEETH + 0.05 * margin
    attached = gum * np.clip(1 - 8 * near_tooth, 0, 1) + 0.02 * margin

    at_margin, at_papilla, at_attached = (_mean(colour, region) for region in (margin, papilla, attached))
    spread = np.sqrt(_mean((colour - _mean(colour, gum * _OWN)) ** 2, gum * _OWN))
    rim = neck.gum * near_tooth * _OWN
    slope = cv2.magnitude(*(cv2.Sobel(colour[..., 0], cv2.CV_32F, *order) for order in ((1, 0), (0, 1))))
    between = (1 - neck.enamel) * _BETWEEN_TEETH
    shape = [
        _mean(shine, neck.gum * clear_of_tooth * _OWN),
        _mean(slope, rim),
        _mean(neck.gum, between),
        _mean(neck.gum, _BETWEEN_TEETH),
        _mean(np.clip(at_attached[2] - colour[..., 2], 0, 1), between + rim),
    ]
    contrasts = [at_margin - at_attached, at_papilla - at_attached, at_margin, at_papilla, spread]
    return np.concatenate([*contrasts, *shape]).astype(np.float64)


def _mean(values: cv2.typing.MatLike, weights: Floats) -> Floats:
    return np.asarray(weights.ravel() @ values.reshape(weights.size, -1) / (weights.sum() + 1e-3), np.float32)
