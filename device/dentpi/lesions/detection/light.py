"""Whether an image was taken in the light that it is said to be."""

import cv2
import numpy as np
from numpy.typing import NDArray

from dentpi.findings.base import Problem
from dentpi.findings.photo import Light
from dentpi.teeth.mouth import Mouth

NOT_FLUORESCENCE = Problem(
    code="not-fluorescence",
    advice="This was taken in room or white light: darken the room, and use the violet light and its filter.",
)
NOT_WHITE_LIGHT = Problem(
    code="not-white-light",
    advice="This looks like a fluorescence image: analyse it as one, or take a photo in white light.",
)

# A logistic regression on `light_cues`: scripts/lesion_net/fit_light.py prints these.
_WEIGHTS = np.array([-11.27, -14.53, -2.15, -6.29, 2.31])
_BIAS = -13.19
_SURELY_FLUORESCENCE = 4.0  # log odds; an ordinary photo is refused only on strong evidence
_LOOK_PX = 256


def light_problem(mouth: Mouth, light: Light) -> Problem | None:
    if not mouth.labels.any():
        return None
    log_odds = light_cues(mouth) @ _WEIGHTS + _BIAS
    if light == "fluorescence":
        return NOT_FLUORESCENCE if log_odds < 0 else None
    return NOT_WHITE_LIGHT if log_odds > _SURELY_FLUORESCENCE else None


def light_cues(mouth: Mouth) -> NDArray[np.float64]:
    """Glowing teeth are green and matt, and outshine the gums; lit ones are yellow and wet things glint."""
    scale = _LOOK_PX / max(mouth.labels.shape)
    size = (max(1, round(mouth.labels.shape[1] * scale)), max(1, round(mouth.labels.shape[0] * scale)))
    rgb = cv2.resize(mouth.rgb, size)
    teeth = cv2.resize(np.minimum(mouth.labels, 1), size, interpolation=cv2.INTER_NEAREST)
    near = (cv2.dilate(teeth, np.ones((17, 17))) > cv2.dilate(teeth, np.ones((5, 5)))).view(np.uint8)
    red, green, blue = np.add(cv2.mean(rgb, teeth)[:3], 5)
    gum_red = cv2.mean(rgb, near)[0] + 5
    glints = cv2.morphologyEx(rgb[..., 1], cv2.MORPH_TOPHAT, np.ones((5, 5)))
    brightest = [
        np.quantile(glints[where > 0], 0.995) if where.any() else 0
        for where in (cv2.erode(teeth, np.ones((5, 5))), near)
    ]
    return np.log(
        [red / green, max(blue / green, 0.7), gum_red / green, *(np.divide(brightest, green) + 0.03)]
    )
