"""Lays one image's white spots on another image of the same mouth, tooth by tooth."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from dentpi.errors import InputError
from dentpi.findings.base import Problem
from dentpi.lesions.lesion_map import LesionMap
from dentpi.lesions.registration import register_outlines
from dentpi.teeth.mouth import Mask, Mouth, Tooth

MIN_JUDGED_IN_BOTH = 0.4  # of a tooth
MIN_FITTING_SHARE = 0.4  # of the paired teeth; a few of a stranger's fit by chance

UNPAIRED = Problem(
    code="tooth_unpaired", advice="This tooth was not recognised in the other image: frame both alike."
)
ANOTHER_MOUTH = Problem(
    code="another_mouth",
    advice="The teeth do not match: check that both images show the same mouth, from the same side.",
)
TOO_LITTLE_SHARED = Problem(
    code="too_little_shared",
    advice="Too little of this tooth could be judged in both images: dry it, and frame both alike.",
)

_MIN_OVERLAP = 0.6  # intersection over union of two teeth's boxes
_MIN_LEAD = 1.4  # of the best arrangement's score over its best rival's


@dataclass(frozen=True)
class AlignedTooth:
    """Masks are of `window`, the tooth's box in the fixed mouth. `moved` is from the other image."""

    window: tuple[slice, slice]
    tooth_px: int
    judged: Mask  # in both images
    moved_marked: Mask
    moved_suspected: Mask
    marked: Mask
    suspected: Mask

    def fraction(self, mask: Mask) -> float:
        return round(np.count_nonzero(mask & self.judged) / self.tooth_px, 4)


def pair_teeth(moving: Mouth, fixed: Mouth) -> dict[Tooth, Tooth]:
    """Each fixed tooth's partner: by number, or by the teeth's arrangement where an image has no numbers."""
    numbered = {tooth.fdi: tooth for tooth in moving.teeth if tooth.fdi}
    if numbered and any(tooth.fdi for tooth in fixed.teeth):
        return {tooth: numbered[tooth.fdi] for tooth in fixed.teeth if tooth.fdi in numbered}
    return {fixed.teeth[b]: moving.teeth[a] for a, b in _by_arrangement(_boxes(moving), _boxes(fixed))}


def align_teeth(
    moving: tuple[Mouth, LesionMap], fixed: tuple[Mouth, LesionMap]
) -> dict[Tooth, tuple[Tooth, AlignedTooth | Problem]]:
    """For each fixed tooth that has a partner: that partner, and the two laid together."""
    teeth = {
        tooth: (partner, _align_tooth((*moving, partner), (*fixed, tooth)))
        for tooth, partner in pair_teeth(moving[0], fixed[0]).items()
    }
    fitted = [tooth for tooth, (_, aligned) in teeth.items() if isinstance(aligned, AlignedTooth)]
    tried = [tooth for tooth, (_, aligned) in teeth.items() if aligned is not TOO_LITTLE_SHARED]
    if len(fitted) < MIN_FITTING_SHARE * len(tried):
        teeth |= {tooth: (teeth[tooth][0], ANOTHER_MOUTH) for tooth in fitted}
    return teeth


def _align_tooth(
    moving: tuple[Mouth, LesionMap, Tooth], fixed: tuple[Mouth, LesionMap, Tooth]
) -> AlignedTooth | Problem:
    _, moving_tooth, moving_masks = _cut_out(*moving)
    window, tooth, (judged, marked, suspected) = _cut_out(*fixed)
    if not (judged.any() and moving_masks[0].any()):
        return TOO_LITTLE_SHARED
    try:
        registration = register_outlines(moving_tooth, tooth)
    except InputError:
        return TOO_LITTLE_SHARED
    if registration.fit.problem:
        return registration.fit.problem
    moved = registration.apply(np.dstack(moving_masks) * np.uint8(255)) > 127
    judged = judged & moved[..., 0]
    tooth_px = int(np.count_nonzero(tooth))
    if np.count_nonzero(judged) < MIN_JUDGED_IN_BOTH * tooth_px:
        return TOO_LITTLE_SHARED
    return AlignedTooth(window, tooth_px, judged, moved[..., 1], moved[..., 2], marked, suspected)


def fused_parts(tooth: AlignedTooth) -> dict[str, Mask]:
    """For a photo moved onto a fluorescence image."""
    photo, fluorescence = tooth.moved_marked & tooth.judged, tooth.marked & tooth.judged
    return {
        "photo_only": photo & ~fluorescence,
        "fluorescence_only": fluorescence & ~photo,
        "both": photo & fluorescence,
    }


def _cut_out(mouth: Mouth, lesions: LesionMap, tooth: Tooth) -> tuple[tuple[slice, slice], Mask, list[Mask]]:
    left, top, right, bottom = tooth.box
    window = np.s_[max(top - 2, 0) : bottom + 2, max(left - 2, 0) : right + 2]
    own = mouth.labels[window] == tooth.label
    suspected = lesions.marked if lesions.suspected is None else lesions.suspected
    return window, own, [mask[window] & own for mask in (lesions.judged, lesions.marked, suspected)]


def _boxes(mouth: Mouth) -> NDArray[np.float64]:
    """By tooth, corner and axis."""
    return np.array([tooth.box for tooth in mouth.teeth], float).reshape(-1, 2, 2)


def _by_arrangement(moving: NDArray[np.float64], fixed: NDArray[np.float64]) -> set[tuple[int, int]]:
    """Lays each tooth on each other in turn. Neighbours look alike, so without a clear winner: no pairs."""
    scores: dict[frozenset[tuple[int, int]], float] = {}
    for seed in product(range(len(moving)), range(len(fixed))):
        pairs = np.array([seed]).T
        for _ in range(3):
            overlaps = _overlaps(_laid_on(moving, moving[pairs[0]], fixed[pairs[1]]), fixed)
            if not (pairs := np.array(np.nonzero(overlaps > _MIN_OVERLAP))).size:
                break
        else:
            found = frozenset(zip(pairs[0].tolist(), pairs[1].tolist(), strict=True))
            scores[found] = float(np.sum((overlaps[pairs[0], pairs[1]] - _MIN_OVERLAP) ** 2))
    if not scores:
        return set()
    best = max(scores, key=scores.__getitem__)
    rivals = [score for pairs, score in scores.items() if _conflict(best, pairs)]
    return set(best) if scores[best] > _MIN_LEAD * max(rivals, default=0) else set()


def _laid_on(
    boxes: NDArray[np.float64], some: NDArray[np.float64], partners: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Scaled and shifted as brings `some` nearest to their `partners`."""
    centre, target = some.mean(axis=(0, 1)), partners.mean(axis=(0, 1))
    scale = np.sum((some - centre) * (partners - target)) / np.sum((some - centre) ** 2)
    return np.asarray((boxes - centre) * scale + target)


def _overlaps(a: NDArray[np.float64], b: NDArray[np.float64]) -> NDArray[np.float64]:
    shared = (np.minimum(a[:, None, 1], b[:, 1]) - np.maximum(a[:, None, 0], b[:, 0])).clip(0).prod(axis=2)
    return np.asarray(shared / ((a[:, 1] - a[:, 0]).prod(1)[:, None] + (b[:, 1] - b[:, 0]).prod(1) - shared))


def _conflict(pairs: frozenset[tuple[int, int]], others: frozenset[tuple[int, int]]) -> bool:
    return any((a == c) != (b == d) for (a, b), (c, d) in product(pairs, others))
