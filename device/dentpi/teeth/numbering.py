"""Gives each outline its FDI number, or none where the network is not sure."""

import cv2
import numpy as np

from dentpi.inference.runtimes import Floats
from dentpi.teeth import network
from dentpi.teeth.mouth import Box, Pixels, Tooth

# These were chosen on photos from a source that the network had not seen.
SURE = 0.8  # the least probability for a number
_TEMPER = 0.7  # neighbours' votes are not independent, so each counts for less
_UNSEEN_TOOTH = 0.04  # the odds that a tooth is missing between two that touch
_STRAY = 0.03  # the odds that an outline is no tooth of this row


def number_teeth(labels: Pixels, coarse_labels: Pixels, places: Floats) -> tuple[Pixels, tuple[Tooth, ...]]:
    """`coarse_labels` are `labels` on the grid of `places`, the network's logits."""
    count = int(labels.max()) + 1
    chances, covered = _votes(coarse_labels, places, count)
    boxes = {label: _box(labels, label) for label in range(1, count)}
    for part, whole in _fragments(chances, boxes).items():
        labels = np.where(labels == part, np.uint8(whole), labels)
        boxes[whole] = _box(labels, whole)
        del boxes[part]

    fdi_of: dict[int, int] = {}
    upper, lower, back = np.split(chances, [len(network.UPPER_ROW), network.COVERED - 1], axis=1)
    for row, own, other in ((network.UPPER_ROW, upper, lower), (network.LOWER_ROW, lower, upper)):
        members = [label for label in boxes if own[label].sum() > max(0.15, other[label].sum())]
        members.sort(key=lambda label: boxes[label][0] + boxes[label][2])
        votes = np.hstack([back, own, back])[members]
        for label, chance in zip(members, _in_order(votes, [boxes[m] for m in members]), strict=True):
            if chance[1:-1].max() >= SURE:
                fdi_of[label] = row[int(chance[1:-1].argmax())]

    middle = np.mean([box[1] + box[3] for box in boxes.values()])
    teeth = [
        Tooth(
            label=label,
            fdi=fdi_of.get(label),
            box=box,
            upper=fdi_of[label] in network.UPPER_ROW if label in fdi_of else bool(box[1] + box[3] < middle),
            gum_covered=bool(covered[label] > 0),
        )
        for label, box in boxes.items()
    ]
    return labels, tuple(sorted(teeth, key=lambda tooth: (not tooth.upper, tooth.box[0] + tooth.box[2])))


def _votes(labels: Pixels, places: Floats, count: int) -> tuple[Floats, Floats]:
    """Per label: the mean probability of each place, and the mean logit of a covered gum."""
    inside = labels > 0
    logits = places[inside]
    odds = np.exp(logits[:, : network.COVERED] - logits[:, : network.COVERED].max(1, keepdims=True))
    members = (labels[inside] == np.arange(count)[:, None]).astype(np.float32)
    members /= np.maximum(members.sum(1, keepdims=True), 1)
    return members @ (odds / odds.sum(1, keepdims=True)), members @ logits[:, network.COVERED]


def _box(labels: Pixels, label: int) -> Box:
    left, top, width, height = cv2.boundingRect(np.equal(labels, label).view(np.uint8))
    return left, top, left + width, top + height


def _fragments(chances: Floats, boxes: dict[int, Box]) -> dict[int, int]:
    """Parts of a front tooth that a wire, stain or crack cut off, each with the tooth it belongs to."""

    def area(label: int) -> int:
        left, top, right, bottom = boxes[label]
        return (right - left) * (bottom - top)

    wholes: dict[int, int] = {}
    fragments = {}
    for label in sorted(boxes, key=area, reverse=True):
        place = int(chances[label].argmax())
        if network.PLACES[place] == network.BACK_TOOTH:
            continue
        whole = wholes.setdefault(place, label)
        a, b = boxes[label], boxes[whole]
        shared_width = min(a[2], b[2]) - max(a[0], b[0])
        touching = max(a[1], b[1]) - min(a[3], b[3]) < 0.2 * shared_width
        if whole != label and touching and shared_width > 0.6 * min(a[2] - a[0], b[2] - b[0]):
            fragments[label] = whole
    return fragments


def _in_order(votes: Floats, boxes: list[Box]) -> list[Floats]:
    """Each outline's chance of each slot, given that slots rise from left to right (forward-backward).

    The first and last slot hold any number of back teeth. Skipping a slot is likely only across a gap.
    """
    slots = votes.shape[1]
    skipped = np.arange(slots) - np.arange(slots)[:, None] - 1
    stay = np.eye(slots) * _STRAY
    width = np.median([box[2] - box[0] for box in boxes] or [1])
    steps = []
    for index, vote in enumerate(votes):
        gap = index == 0 or boxes[index][0] - boxes[index - 1][2] > 0.4 * width
        moves = np.triu((1.0 if gap else _UNSEEN_TOOTH) ** np.maximum(skipped, 0), 1)
        moves[0, 0] = moves[-1, -1] = 1
        steps.append(moves * vote**_TEMPER)
    before, after = [np.eye(slots)[0]], [np.ones(slots)]
    for step, mirrored in zip(steps, reversed(steps), strict=True):
        before.append(before[-1] @ (step + stay))
        after.insert(0, (mirrored + stay) @ after[0])
    total = before[-1].sum()
    return [before[index] @ step * after[index + 1] / total for index, step in enumerate(steps)]
