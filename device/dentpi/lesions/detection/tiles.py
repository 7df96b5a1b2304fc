"""Each tooth as the network takes it: stretched to one size, with its gum at the top."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from dentpi.teeth.mouth import Mask, Mouth, Pixels, Tooth

TILE_PX = 64
TOOTH_PX = 56  # of which the tooth's box fills this much


@dataclass(frozen=True)
class Tile:
    pixels: Pixels  # sRGB, and a fourth plane that is 255 on the tooth
    window: tuple[slice, slice]  # the tooth's box in the mouth
    tooth: Mask  # in `window`
    margin: tuple[int, int]  # columns and rows that `pixels` shows on each side of `window`
    upper: bool

    def in_window(self, plane: NDArray[Any]) -> NDArray[Any]:
        """A plane in the frame of `pixels`, pixel for pixel with `window`."""
        (height, width), (x, y) = self.tooth.shape, self.margin
        spread = cv2.resize(plane if self.upper else plane[::-1], (width + 2 * x, height + 2 * y))
        return spread[y : y + height, x : x + width]

    def mask_in_window(self, mask: Mask) -> Mask:
        return np.asarray((self.in_window(mask * np.uint8(255)) > 127) & self.tooth)


def cut_tile(mouth: Mouth, tooth: Tooth, tile_px: int = TILE_PX, tooth_px: int = TOOTH_PX) -> Tile:
    left, top, right, bottom = tooth.box
    x, y = (round(side * (tile_px / tooth_px - 1) / 2) for side in (right - left, bottom - top))
    rows, columns = mouth.labels.shape
    seen = np.s_[max(top - y, 0) : bottom + y, max(left - x, 0) : right + x]
    pixels = cv2.cvtColor(mouth.rgb[seen], cv2.COLOR_RGB2RGBA)
    pixels[..., 3] = (mouth.labels[seen] == tooth.label) * np.uint8(255)
    beyond = (max(y - top, 0), max(bottom + y - rows, 0), max(x - left, 0), max(right + x - columns, 0))
    pixels = cv2.copyMakeBorder(pixels, *beyond, cv2.BORDER_CONSTANT)
    # Halving a picture of twice the size is as smooth as INTER_AREA alone, and several times faster.
    # The exact kind rounds alike on arm64 and x86; one level can change a faint spot by a third.
    doubled = cv2.resize(pixels, (2 * tile_px, 2 * tile_px), interpolation=cv2.INTER_LINEAR_EXACT)
    pixels = cv2.resize(doubled, (tile_px, tile_px), interpolation=cv2.INTER_AREA)
    window = np.s_[top:bottom, left:right]
    upright = np.asarray(pixels if tooth.upper else pixels[::-1], np.uint8)
    return Tile(upright, window, mouth.labels[window] == tooth.label, (x, y), tooth.upper)
