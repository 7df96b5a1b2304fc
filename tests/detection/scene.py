from dataclasses import replace

import cv2
import numpy as np

from dentpi.sim.mouth import render_mouth
from dentpi.teeth.colour import to_linear, to_srgb
from dentpi.teeth.finder import ToothFinder
from dentpi.teeth.reading import read_photo


class Scene:
    """A drawn mouth whose teeth were found once, to be lit and spotted at will."""

    def __init__(self, seed):
        self.mouth = ToothFinder().find(read_photo(render_mouth(seed)))

    def index(self, fdi):
        return [tooth.fdi for tooth in self.mouth.teeth].index(fdi)

    def patch(self, fdi, radius=0.2, height=0.4):
        """From 0 to 1; the radius is a share of the tooth's width."""
        left, top, right, bottom = self.mouth.teeth[self.index(fdi)].box
        y, x = np.indices(self.mouth.labels.shape)
        reach = np.hypot(x - (left + right) / 2, 1.2 * (y - top - height * (bottom - top)))
        return cv2.GaussianBlur((reach < radius * (right - left)).astype(np.float32), (0, 0), 1.5)

    def white(self, profile=0):
        light = 0.7 * to_linear(self.mouth.rgb) * (1 + np.multiply.outer(profile, [0.2, 0.25, 0.35]))
        return replace(self.mouth, rgb=to_srgb(light))

    def fluorescence(self, profile=0, loss=(0.2, 0.2, 0.2)):
        matt = cv2.GaussianBlur(
            cv2.morphologyEx(self.mouth.rgb, cv2.MORPH_OPEN, np.ones((13, 13))), (0, 0), 1.5
        )
        light = to_linear(matt) * [0.25, 0.7, 0.4] * (1 - np.multiply.outer(profile, loss))
        return replace(self.mouth, rgb=to_srgb(light))
