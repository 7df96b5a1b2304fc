"""What a person should do next to be photographed, from one look at a preview frame."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

Hint = Literal["show_teeth", "closer", "centre", "lift_lip", "hold_still"]

# Shares of the frame's width or height.
_LEAST_WIDTH = 0.3
_MOST_OFF_CENTRE = 0.2
_MOST_MOVEMENT = 0.03  # between two frames
_LEAST_GUM = 0.2  # of the teeth's area; nearly all gradable training photos show more


@dataclass(frozen=True)
class Glance:
    teeth: tuple[float, float, float, float]  # left, top, right, bottom, as shares of the frame
    frontal: bool
    gum_share: float  # gum's area over the teeth's


def hint_for(glance: Glance | None) -> Hint:
    if glance is None:
        return "show_teeth"
    left, top, right, bottom = glance.teeth
    if right - left < _LEAST_WIDTH:
        return "closer"
    if not glance.frontal or max(abs(left + right - 1), abs(top + bottom - 1)) / 2 > _MOST_OFF_CENTRE:
        return "centre"
    return "lift_lip" if glance.gum_share < _LEAST_GUM else "hold_still"


def is_steady(before: Glance | None, now: Glance | None) -> bool:
    return before is not None and now is not None and np.allclose(before.teeth, now.teeth, 0, _MOST_MOVEMENT)
