"""The networks of one light, and how their answer becomes spots."""

import cv2
import numpy as np
from numpy.typing import NDArray

from dentpi.findings.photo import Light
from dentpi.inference.bundle import Bundle
from dentpi.inference.runtimes import Floats, load_model
from dentpi.teeth.mouth import Mask, Pixels

MIN_CORE_PX = 16  # of a tile; half a per cent of the tooth's box
_MOST_GAIN = 0.35  # over sound enamel; what is brighter still may as well be shine


class Network:
    def __init__(self, bundle: Bundle, light: Light, threads: int) -> None:
        parameters = bundle.manifest.parameters[light]
        self._first, *self._others = (
            load_model(bundle, name, threads=threads) for name in parameters["networks"]
        )
        self._sure_logit = float(parameters["sure_logit"])
        self._logit_per_gain = float(parameters["logit_per_gain"])

    def logits(self, tile: Pixels) -> tuple[Floats, Floats]:
        """Of a lesion, and of hidden enamel. Most teeth are plainly sound, and get no second opinion."""
        batch = tile[None].astype(np.float32)
        answer = self._first(batch)[0][0]
        if self._others and np.count_nonzero((answer[0] > 0) & (tile[..., 3] > 127)) >= MIN_CORE_PX:
            mirrored = batch[:, :, ::-1].copy()
            answer = np.mean([answer, *(other(mirrored)[0][0, ..., ::-1] for other in self._others)], axis=0)
        return answer[0], answer[1]

    def candidates(self, lesion: Floats, clear: Mask) -> Mask:
        """The likely regions that enough contrast would make into spots."""
        return _with_core(lesion, clear & (lesion > self._sure_logit - self._logit_per_gain * _MOST_GAIN))

    def spots(self, lesion: Floats, clear: Mask, relative: Floats) -> Mask:
        """Real opacities are less like the training's than implants are, so plain whiteness counts too."""
        count, regions = _likely_regions(lesion)
        areas = np.maximum(np.bincount(regions[clear], minlength=count), 1)
        green, blue = (np.bincount(regions[clear], plane[clear] - 1, count) / areas for plane in relative[1:])
        gain = np.maximum(green, blue).clip(max=_MOST_GAIN)[regions]
        return _with_core(lesion, clear & (lesion + self._logit_per_gain * gain > self._sure_logit))


def _likely_regions(lesion: Floats) -> tuple[int, NDArray[np.int32]]:
    count, regions = cv2.connectedComponents(np.greater(lesion, 0).view(np.uint8))
    return count, np.asarray(regions, np.int32)


def _with_core(lesion: Floats, sure: Mask) -> Mask:
    """The likely regions that hold enough sure pixels: a hint alone marks nothing, and edges stay true."""
    if not sure.any():
        return sure
    count, regions = _likely_regions(lesion)
    return np.asarray((np.bincount(regions[sure], minlength=count) >= MIN_CORE_PX)[regions])
