"""Drawn teeth, for tests that need no outside data."""

import cv2
import numpy as np

INCISOR = [(-30, -45), (-10, -62), (12, -62), (33, -42), (45, 10), (43, 55), (-40, 58), (-46, 15)]
CANINE = [(-18, -50), (0, -70), (22, -45), (42, 22), (5, 66), (-40, 28)]
SPOT = [(-25, -25), (5, -32), (12, -8), (-18, 0)]


def drawn(corners, scale=1.0, degrees=0.0, size=200):
    """A rounded polygon in the middle of a square image."""
    turn = cv2.getRotationMatrix2D((0, 0), degrees, scale)[:, :2]
    points = np.array(corners) @ turn.T + (size - 1) / 2
    canvas = np.zeros((size, size), np.uint8)
    cv2.fillPoly(canvas, [np.rint(points * 16).astype(np.int32)], 255, shift=4)
    return cv2.blur(canvas, (int(4 * scale) * 2 + 1,) * 2) > 127
