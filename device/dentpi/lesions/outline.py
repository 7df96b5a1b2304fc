"""A tooth's outline as evenly spaced points, in a frame where the tooth has unit area."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from dentpi.errors import InputError
from dentpi.teeth.mouth import Mask

Floats = NDArray[np.float64]

MIN_AREA_PX = 100
_MAX_STRAY_FRACTION = 0.1  # specks beside the tooth are ignored; a second tooth is not


@dataclass(frozen=True)
class Outline:
    centre_px: Floats
    size_px: float  # the root of the area
    width_px: int
    spread: Floats  # the root of the covariance of the points inside
    ring: Floats  # closed, in the unit frame

    def points(self, count: int) -> Floats:
        distance = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(self.ring, axis=0).T))])
        even = np.linspace(0, distance[-1], count, endpoint=False)
        return np.stack([np.interp(even, distance, axis) for axis in self.ring.T], axis=1)


def trace(tooth: Mask, name: str) -> Outline:
    """Only the outer edge counts, so a mask with holes gives the same outline."""
    contours, _ = cv2.findContours(tooth.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    areas = [cv2.contourArea(contour) for contour in contours]
    if max(areas, default=0) < MIN_AREA_PX:
        raise InputError(f"{name} marks under {MIN_AREA_PX} pixels in one piece: fill in the whole tooth")
    if sum(areas) - max(areas) > _MAX_STRAY_FRACTION * max(areas):
        raise InputError(f"{name} marks several separate areas: give one tooth a mask")
    contour = contours[int(np.argmax(areas))]
    edge = contour[:, 0].astype(float)
    edge = (np.roll(edge, 1, axis=0) + 2 * edge + np.roll(edge, -1, axis=0)) / 4
    # OpenCV traces the centres of the outermost pixels; the true edge lies up to half a pixel further out.
    outwards = normals(edge, reach=2)
    edge += 0.5 * outwards * np.abs(outwards).max(axis=1, keepdims=True)
    moments = cv2.moments(edge.astype(np.float32))
    area = moments["m00"]
    centre = np.array([moments["m10"], moments["m01"]]) / area
    covariance = np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]]) / area**2
    variances, axes = np.linalg.eigh(covariance)
    ring = (np.vstack([edge, edge[:1]]) - centre) / area**0.5
    return Outline(centre, area**0.5, cv2.boundingRect(contour)[2], axes * variances**0.5 @ axes.T, ring)


def normals(points: Floats, reach: int = 1) -> Floats:
    """Outward unit normals of a ring that runs anticlockwise on the screen, as OpenCV's outer rings do."""
    index = np.arange(len(points))
    tangent = points[(index + reach) % len(points)] - points[index - reach]
    return np.asarray(tangent[:, ::-1] * (-1, 1) / np.maximum(np.hypot(*tangent.T), 1e-12)[:, None])
