"""Everything that a cascade may use about a tooth's gum, as one row of numbers.

Users' bundles depend on these values: a change needs a new `features_version` beside this one.
"""

import numpy as np
from numpy.typing import NDArray

from dentpi.gums import margin_features, paper_features
from dentpi.inference.runtimes import Floats, onnx_model
from dentpi.teeth.colour import to_linear, to_srgb
from dentpi.teeth.necks import Neck

EMBEDDING_SIZE = 24 + 48 + 576  # the last three stages of MobileNetV3-Small, each averaged over the crop

_OWN = (*margin_features.NAMES, *(f"embedding_{index}" for index in range(EMBEDDING_SIZE)))
NAMES = (*paper_features.NAMES, *_OWN, *(f"nearby_{name}" for name in _OWN))
PAPER = np.arange(len(paper_features.NAMES))
MARGIN = len(PAPER) + np.arange(len(margin_features.NAMES))
EMBEDDING = MARGIN[-1] + 1 + np.arange(EMBEDDING_SIZE)
NEARBY = len(_OWN)  # add this to a margin or embedding column for its mean over the mouth

_USUAL_ENAMEL = np.array([0.7, 0.62, 0.52], np.float32)  # linear light; crops are balanced to it


class FeatureMaker:
    def __init__(self, embedding: bytes, reference: NDArray[np.floating] | None, threads: int = 1) -> None:
        """With no `reference` histogram, the paper's features are not computed, and are zero."""
        self._embed = onnx_model(embedding, threads)
        self._reference = reference

    def __call__(self, necks: list[Neck]) -> Floats:
        """One row, in the order of NAMES, for each of one mouth's necks."""
        paper = np.zeros((len(necks), len(PAPER)))
        if self._reference is not None:
            paper[:] = [paper_features.crop_features(neck.rgb, self._reference) for neck in necks]
        white = margin_features.enamel_white(necks)
        margins = [margin_features.margin_features(neck, white) for neck in necks]
        balanced = np.stack([to_srgb(to_linear(neck.rgb) * (_USUAL_ENAMEL / white)) for neck in necks])
        [embedded] = self._embed(np.concatenate([balanced, balanced[:, :, ::-1]]).astype(np.float32))
        own = np.hstack([margins, embedded.reshape(2, len(necks), -1).mean(0)])

        upper = np.array([neck.tooth.upper for neck in necks])
        same_arch = upper[:, None] == upper
        nearby = (same_arch / same_arch.sum(1, keepdims=True) + 1 / len(necks)) / 2
        return np.hstack([paper, own, nearby @ own]).astype(np.float32)
