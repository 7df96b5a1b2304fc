"""From masks to lines."""

import cv2
import numpy as np

from dentpi.export.overlay.shapes import Picture, Points
from dentpi.teeth.mouth import Mask


def regions(mask: Mask, tolerance_px: float = 0.4) -> list[list[Points]]:
    """Each connected part as its outer ring and then its holes, along the pixels' outer edges."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    if not width:
        return []
    # OpenCV traces pixel centres, which shrinks a part; those of a doubled mask round to its corners.
    doubled = mask[top : top + height, left : left + width].view(np.uint8).repeat(2, 0).repeat(2, 1)
    contours, links = cv2.findContours(doubled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    parts: dict[int, list[Points]] = {}
    for index, (contour, parent) in enumerate(zip(contours, links[0, :, 3].tolist(), strict=True)):
        ring = _simplified((contour[:, 0] + 1) // 2 + np.array([left, top], float), tolerance_px)
        if parent < 0:
            parts.setdefault(index, []).insert(0, ring)
        else:
            parts.setdefault(parent, []).append(ring)
    return list(parts.values())


def outlines(mask: Mask, picture: Picture) -> list[Points]:
    """The rings of a mask that lies in a picture's frame, placed on the overlay."""
    return [picture.place(ring) for part in regions(mask) for ring in part]


def hatching(mask: Mask, picture: Picture, spacing: float, slope: int) -> list[Points]:
    """Lines across a mask, rising (1), level (0) or falling (-1), `spacing` apart on the overlay."""
    step = max(3, round(spacing * mask.shape[0] / picture.height))
    rows, columns = mask.shape
    stripes = np.arange(rows)[:, None] % step == -slope * np.arange(columns) % step
    runs, _ = cv2.findContours((mask & stripes).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return [picture.place(run[:, 0] + 0.5) for run in runs if len(run) > 1]


def along(path: Points, fractions: Points) -> Points:
    """The points at these fractions of a path's length."""
    distance = _distance(path)
    return np.stack([np.interp(fractions * distance[-1], distance, axis) for axis in path.T], axis=-1)


def dashes(path: Points, dash: float, gap: float) -> list[Points]:
    length = max(_distance(path)[-1], dash)
    count = max(1, round((length + gap) / (dash + gap)))
    starts = np.linspace(0, length - dash, count)
    return list(along(path, (starts[:, None] + np.array([0, dash])) / length))


def _distance(path: Points) -> Points:
    return np.concatenate([[0], np.cumsum(np.hypot(*np.diff(path, axis=0).T))])


def _simplified(ring: Points, tolerance_px: float) -> Points:
    """Without the pixels' staircase. A speck keeps its corners, or nothing would be left of it."""
    if len(ring) > 40:
        ring = cv2.blur(np.concatenate([ring[-3:], ring, ring[:3]]), (1, 7))[3:-3].astype(float)
    else:
        tolerance_px = 0.1
    simple = cv2.approxPolyDP(ring.astype(np.float32), tolerance_px, closed=True)[:, 0].astype(float)
    return simple if len(simple) > 2 else ring
