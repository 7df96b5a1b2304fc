"""Whether a photo, and each tooth in it, shows enough to grade gums.

Limits lie at the edge of the training photos that could be graded by eye; docs/photos.md has the table.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from dentpi.findings.base import Problem
from dentpi.teeth.mouth import Mouth
from dentpi.teeth.necks import NECK_ROW, SIDE_PX, Neck

NO_MOUTH = Problem(code="no_mouth", advice="No teeth were found: show the front teeth and fill the frame.")
NOT_FRONTAL = Problem(
    code="not_frontal", advice="The front teeth are not seen from the front: face the camera squarely."
)
NOT_UPRIGHT = Problem(
    code="not_upright", advice="The mouth is on its side or upside down: turn the photo upright."
)
CHILD = Problem(
    code="child",
    advice="A child's teeth get no numbers or grades: ask a dentist, or state that they are permanent.",
)
NO_COLOUR = Problem(
    code="no_colour",
    advice="The photo has too little colour to show redness: use a colour photo with no filter.",
)
BLUR = Problem(code="blur", advice="The photo is blurred: hold still and focus on the teeth.")
TOO_DARK = Problem(code="too_dark", advice="It is too dark: add light or use the flash.")
TOO_BRIGHT = Problem(
    code="too_bright", advice="It is overexposed: use less light or hold the flash further away."
)
TOO_FAR = Problem(
    code="too_far", advice="The teeth are too small in the photo: come closer, or use the full-size file."
)
GLARE = Problem(code="glare", advice="Glare hides the gum: dry it, or tilt the light.")
GUM_HIDDEN = Problem(
    code="gum_hidden", advice="A lip, a finger or the photo's edge hides some gum: lift the lip away."
)
UNNUMBERED = Problem(
    code="unnumbered",
    advice="Only teeth known to be incisors or canines are graded: have a dentist look at this one.",
)

_LEAST_TOOTH_PX = 18
_LEAST_SHARPNESS = 1.35
_LEAST_REDDER_GUM = 0.08  # log of red over green, gum less enamel
_DARKEST_ENAMEL, _DARKEST_GUM = 75, 45  # of 255
_CLIPPED, _WHITE, _WASHED_OUT = 253, 235, 205
_MOST_CLIPPED_GUM, _MOST_WHITE_ENAMEL, _MOST_GLARE = 0.9, 0.75, 0.3
_LEAST_GUM = 0.2  # of the strip just past the neck
_PAST_THE_NECK = np.s_[NECK_ROW - 6 : NECK_ROW - 1, SIDE_PX // 2 - 12 : SIDE_PX // 2 + 12]


@dataclass(frozen=True)
class Quality:
    gradable: list[Neck]
    whole: tuple[Problem, ...]  # any of these stops all grading
    local: dict[int, Problem]  # by a tooth's label


def judge_quality(mouth: Mouth, necks: list[Neck]) -> Quality:
    whole = _picture_problems(necks) if necks else []
    if mouth.view == "turned":
        whole.insert(0, NOT_UPRIGHT)
    elif mouth.view != "front" or sum((neck.tooth.fdi or 0) % 10 < 3 for neck in necks) < 2:
        whole.insert(0, NOT_FRONTAL)
    local = {neck.tooth.label: problem for neck in necks if (problem := _gum_problem(neck))}
    gradable = [] if whole else [neck for neck in necks if neck.tooth.label not in local]
    return Quality(gradable, tuple(whole), local)


def _picture_problems(necks: list[Neck]) -> list[Problem]:
    enamel = np.concatenate([neck.rgb[::2, ::2][neck.enamel[::2, ::2] > 0.5] for neck in necks])
    if necks[0].tooth_px < _LEAST_TOOTH_PX or not len(enamel):
        return [TOO_FAR]
    tooth_colour = np.median(enamel, axis=0) + 1
    if tooth_colour.max() < _DARKEST_ENAMEL:
        return [TOO_DARK]
    if (enamel[:, 1] >= _CLIPPED).mean() > _MOST_WHITE_ENAMEL:
        return [TOO_BRIGHT]
    around = np.concatenate([neck.rgb[::2, ::2][neck.enamel[::2, ::2] < 0.1] for neck in necks]) + 1.0
    redder = np.log(around[:, 0] / around[:, 1] * tooth_colour[1] / tooth_colour[0])
    # A tint such as sepia has colour, but the same one everywhere: the colours lie along one line.
    colourless = (
        not len(redder)
        or np.median(redder) < _LEAST_REDDER_GUM
        or _off_one_line(np.vstack([enamel, around])) < 1.5
    )
    return [NO_COLOUR] * bool(colourless) + [BLUR] * (_sharpness(necks) < _LEAST_SHARPNESS)


def _off_one_line(colours: NDArray[np.floating]) -> float:
    return float(np.sqrt(abs(np.linalg.eigvalsh(np.cov(colours.T))[1])))


def _sharpness(necks: list[Neck]) -> float:
    """How much edge energy at the teeth's outlines a little blur removes, in the worse direction."""
    green = np.vstack([neck.rgb[..., 1] for neck in necks]).astype(np.float32)
    near = np.asarray(cv2.GaussianBlur(np.vstack([neck.enamel for neck in necks]), (0, 0), 3), np.float32)
    outline = (near * (1 - near)).reshape(-1, SIDE_PX, SIDE_PX)
    outline[:, :5] = outline[:, -5:] = 0  # the seams between the stacked crops

    def energy(image: cv2.typing.MatLike, across: int) -> float:
        return float(outline.ravel() @ cv2.Sobel(image, cv2.CV_32F, across, 1 - across).ravel() ** 2) + 1

    soft = cv2.GaussianBlur(green, (0, 0), 2)
    return min(energy(green, across) / energy(soft, across) for across in (0, 1))


def _gum_problem(neck: Neck) -> Problem | None:
    if neck.tooth.gum_covered or neck.gum[_PAST_THE_NECK].mean() < _LEAST_GUM:
        return GUM_HIDDEN
    gum = neck.rgb[neck.gum > _LEAST_GUM / 2]
    if (gum[:, 1] > _WHITE).mean() > _MOST_GLARE:
        return GLARE
    if (gum[:, 0] >= _CLIPPED).mean() > _MOST_CLIPPED_GUM and gum[:, 1].mean() > _WASHED_OUT:
        return TOO_BRIGHT
    return TOO_DARK if gum[:, 0].mean() < _DARKEST_GUM else None
