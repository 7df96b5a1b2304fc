"""sRGB to light and back."""

import cv2
import numpy as np

from dentpi.inference.runtimes import Floats
from dentpi.teeth.mouth import Pixels

_LEVELS = np.linspace(0, 1, 256)
_LINEAR = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4).astype(np.float32)


def to_linear(rgb: Pixels) -> Floats:
    return np.asarray(cv2.LUT(rgb, _LINEAR), np.float32)


def to_srgb(light: Floats) -> Pixels:
    light = np.clip(light, 0, 1)
    encoded = np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.asarray(encoded * 255 + 0.5, np.uint8)
