"""Resample an image through a fitted map."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from dentpi.errors import InputError
from dentpi.lesions.outline import Floats

Window = tuple[int, int, int, int]  # left, top, width, height

_MOST_LABELS = 34  # every tooth, the background and the unnumbered


@dataclass(frozen=True)
class Warp:
    """Says, for each pixel of the fixed image, where it lies in the moving image."""

    affine: Floats  # 2 x 3, from fixed pixels to moving pixels
    bend_px: NDArray[np.float32]  # added to that; on a coarse grid, and zero outside it
    to_grid: Floats  # 2 x 3, from fixed pixels to that grid
    moving_shape: tuple[int, ...]
    fixed_shape: tuple[int, ...]

    def sources(self, window: Window | None = None) -> NDArray[np.float32]:
        """The moving image's x, y for each fixed pixel, or for those in a window."""
        left, top, width, height = window or (0, 0, self.fixed_shape[1], self.fixed_shape[0])
        to_grid = self.to_grid @ np.array([[1, 0, left], [0, 1, top], [0, 0, 1]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        sources = np.asarray(cv2.warpAffine(self.bend_px, to_grid, (width, height), flags=flags), np.float32)
        x, y = np.arange(left, left + width), np.arange(top, top + height)[:, None]
        for axis, (per_x, per_y, offset) in enumerate(self.affine):
            sources[..., axis] += (per_x * x).astype(np.float32) + (per_y * y + offset).astype(np.float32)
        return sources

    def apply(self, mask_or_image: ArrayLike, window: Window | None = None) -> NDArray[Any]:
        """Keeps the type. A plane that holds only zero and one other value is a mask, and stays one."""
        values = np.asarray(mask_or_image)
        if values.shape[:2] != self.moving_shape:
            raise InputError(
                f"An image of shape {values.shape} cannot follow a tooth mask of shape {self.moving_shape}:"
                " give both at one size"
            )
        marked = values.max()
        if values.ndim == 2 and (values.dtype == bool or ((values == 0) | (values == marked)).all()):
            return np.asarray((self._resample((values != 0) * np.uint8(255), window) > 127) * marked)
        if values.ndim == 2 and values.dtype.kind in "iu" and len(np.unique(values)) <= _MOST_LABELS:
            x, y = cv2.split(self.sources(window))  # a blend of two labels would be a third
            return cv2.remap(values.astype(np.float32), x, y, cv2.INTER_NEAREST).astype(values.dtype)
        if values.dtype == np.uint8:
            return self._resample(values, window)
        result = self._resample(values.astype(np.float32), window)
        return (result if values.dtype.kind == "f" else result.round()).astype(values.dtype)

    def _resample(self, values: NDArray[Any], window: Window | None) -> NDArray[Any]:
        sources = self.sources(window)
        shrink = int(abs(np.linalg.det(self.affine[:, :2])) ** 0.5)
        if shrink > 1:  # or fine detail would alias
            values = cv2.resize(values, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
            sources = (sources + np.float32(0.5)) / np.float32(shrink) - np.float32(0.5)
        x, y = cv2.split(sources)
        return np.asarray(cv2.remap(values, x, y, cv2.INTER_LINEAR))
