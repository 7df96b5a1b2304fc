"""What sound enamel would look like under a lesion: a thin plate fitted to the enamel around it."""

import cv2
import numpy as np
from numpy.typing import NDArray

from dentpi.inference.runtimes import Floats
from dentpi.lesions.detection.tiles import TILE_PX
from dentpi.teeth.colour import to_linear
from dentpi.teeth.mouth import Mask, Pixels

_KNOTS = 12  # each way
_STIFFNESS = 0.3
_TENSION = 0.03  # levels the plate off where no enamel holds it, as under a lesion at the tooth's edge
_EDGE_REACH_PX = np.array([2, 8])[:, None, None]  # a tooth darkens towards its outline, where it turns away
_EDGE_STIFFNESS = 0.3
_LEAST_LIGHT = 1e-3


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


def relative_light(tile: Pixels, sound: Mask) -> Floats:
    """A tile's linear light over that of sound enamel, as planes of red, green and blue.

    In logarithms, sound enamel is a smooth plate plus a shadow that follows the tooth's outline.
    """
    seen = np.log(np.maximum(to_linear(tile[..., :3]), _LEAST_LIGHT)).transpose(2, 0, 1)
    inside_px = cv2.distanceTransform((tile[..., 3] > 127).view(np.uint8), cv2.DIST_L2, 5)
    planes = np.concatenate([seen, np.exp(-inside_px / _EDGE_REACH_PX)])
    # Least squares in two steps: what the plate leaves of the shadows explains what it leaves of the light.
    left, shadows_left = np.split(planes - _plates(planes, sound), [3])
    shadows = planes[3:, sound]
    normal = shadows @ shadows_left[:, sound].T + _EDGE_STIFFNESS * np.eye(len(shadows))
    depths = np.linalg.solve(normal, shadows @ left[:, sound].T)
    return np.asarray(np.exp(left - np.tensordot(depths.T, shadows_left, 1)), np.float32)


def _plates(planes: NDArray[np.float64], sound: Mask) -> NDArray[np.float64]:
    weights = (_PRODUCTS.T @ sound @ _PRODUCTS).reshape((_KNOTS,) * 4).swapaxes(1, 2).reshape(_ENERGY.shape)
    moments = (_SPLINES.T @ (planes * sound) @ _SPLINES).reshape(len(planes), -1)
    heights = np.linalg.solve(weights + _ENERGY, moments.T).T.reshape(-1, _KNOTS, _KNOTS)
    return np.asarray(_SPLINES @ heights @ _SPLINES.T)
