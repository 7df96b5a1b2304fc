"""Shrinks and enlarges pictures, quickly even when they are turned views."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from dentpi.teeth.mouth import Pixels


def resized(rgb: Pixels, size: tuple[int, int], *, precise: bool = False) -> Pixels:
    """Resample without aliasing. A fourth plane is padding, and is dropped.

    `precise` shrinks in double precision. That is slower, but arm64 then rounds each pixel as x86 does.
    """
    while rgb.shape[1] >= 2 * size[0] and rgb.shape[0] >= 2 * size[1]:
        # OpenCV halves many times faster than it shrinks by any other factor.
        even = rgb[: rgb.shape[0] // 2 * 2, : rgb.shape[1] // 2 * 2]
        rgb = _as_stored(partial(cv2.resize, dsize=None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), even)
    rgb = _compact(rgb)
    if (rgb.shape[1], rgb.shape[0]) == size:
        return rgb
    shrinks = size[0] < rgb.shape[1]
    if shrinks and precise:
        return np.rint(cv2.resize(rgb.astype(float), size, interpolation=cv2.INTER_AREA)).astype(np.uint8)
    return np.asarray(cv2.resize(rgb, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC))


def _as_stored(change: Callable[[Pixels], cv2.typing.MatLike], view: Pixels) -> Pixels:
    """Changes a turned view in the order of its memory: otherwise OpenCV would first copy it, slowly."""
    rows, columns = (-1 if stride < 0 else 1 for stride in view.strides[:2])
    axes = (0, 1) if abs(view.strides[0]) < abs(view.strides[1]) else (0, 0)
    changed = np.asarray(change(view[::rows, ::columns].swapaxes(*axes)), np.uint8)
    return changed.swapaxes(*axes)[::rows, ::columns]


def _compact(view: Pixels) -> Pixels:
    if view.shape[2:] != (4,):
        return np.ascontiguousarray(view)
    # Whole pixels are moved many times faster than their bytes.
    pixels = np.ascontiguousarray(view.view(np.uint32)).view(np.uint8)
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB))
