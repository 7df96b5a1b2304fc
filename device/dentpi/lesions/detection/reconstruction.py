"""What sound enamel would look like under a lesion: a thin plate fitted to the enamel around it."""

import numpy as np
from numpy.typing import NDArray

from dentpi.inference.runtimes import Floats
from dentpi.lesions.detection.tiles import TILE_PX
from dentpi.teeth.mouth import Mask, Pixels

_KNOTS = 12  # each way
_STIFFNESS = 0.3
_TENSION = 0.03  # levels the plate off where no enamel holds it, as under a lesion at the tooth's edge

_LEVELS = np.arange(256) / 255
_LINEAR = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)
_LOG_LINEAR = np.log(np.maximum(_LINEAR, _LINEAR[1]))


def _cubic_splines() -> NDArray[np.float64]:
    apart = np.abs(np.linspace(1, _KNOTS - 2, TILE_PX)[:, None] - np.arange(_KNOTS))
    return np.asarray((np.maximum(2 - apart, 0) ** 3 - 4 * np.maximum(1 - apart, 0) ** 3) / 6)


def _bending_energy() -> NDArray[np.float64]:
    level = np.eye(_KNOTS)
    slope, curve = (steps.T @ steps for steps in (np.diff(level, order, axis=0) for order in (1, 2)))
    bending = np.kron(curve, level) + 2 * np.kron(slope, slope) + np.kron(level, curve)
    return np.asarray(_STIFFNESS * bending + _TENSION * (np.kron(slope, level) + np.kron(level, slope)))


_SPLINES = _cubic_splines()
_PRODUCTS = (_SPLINES[:, :, None] * _SPLINES[:, None]).reshape(TILE_PX, -1)
_ENERGY = _bending_energy()


def relative_light(rgb: Pixels, sound: Mask) -> Floats:
    """A tile's linear light over that of sound enamel, as planes of red, green and blue."""
    seen = _LOG_LINEAR[rgb.transpose(2, 0, 1)]
    weights = (_PRODUCTS.T @ sound @ _PRODUCTS).reshape((_KNOTS,) * 4).swapaxes(1, 2).reshape(_ENERGY.shape)
    moments = (_SPLINES.T @ (seen * sound) @ _SPLINES).reshape(3, -1)
    heights = np.linalg.solve(weights + _ENERGY, moments.T).T.reshape(3, _KNOTS, _KNOTS)
    return np.asarray(np.exp(seen - _SPLINES @ heights @ _SPLINES.T), np.float32)
