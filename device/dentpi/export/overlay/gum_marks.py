"""A gum's grade, as a line along its margin. Colour, symbol and the count of symbols each tell it."""

from functools import partial

import cv2
import numpy as np

from dentpi.export.overlay.caption import SAMPLE_WIDTH, Key
from dentpi.export.overlay.shapes import INK, Colour, Fill, Points, Shape, Stroke, cased
from dentpi.export.overlay.tracing import along, dashes
from dentpi.findings.photo import GRADE_NAMES, Grade, GumFinding
from dentpi.teeth.mouth import Mask

# Okabe and Ito's colours, which stay apart in every common kind of colour blindness.
GRADE_COLOURS: dict[Grade, Colour] = {
    "healthy": (86, 180, 233),
    "mild": (240, 228, 66),
    "severe": (213, 94, 0),
}
NO_GRADE_COLOUR: Colour = (190, 190, 190)

_CORNERS_AND_COUNT: dict[Grade, tuple[int, int]] = {"healthy": (16, 1), "mild": (3, 2), "severe": (4, 3)}
_WORDS = {"healthy": "healthy gum", "mild": "mildly inflamed", "severe": "more inflamed"}
_SYMBOL_RADIUS = 8.0


def margin(tooth: Mask, upper: bool) -> Points:
    """The arch of a tooth's outline that faces the gum, from left to right."""
    left, top, width, height = cv2.boundingRect(tooth.view(np.uint8))
    crown = tooth[top : top + height, left : left + width][:: 1 if upper else -1]
    depth = np.where(crown.any(axis=0), crown.argmax(axis=0), height)
    # The outermost columns would run down the sides, into the neighbours' lines.
    columns = np.arange(width // 12, width - width // 12)
    columns = columns[depth[columns] <= depth[columns].min() + 0.35 * height]
    rows = top + depth[columns] if upper else top + height - depth[columns]
    arch = np.stack([left + columns + 0.5, rows], axis=1)
    return along(cv2.blur(arch, (1, 3), borderType=cv2.BORDER_REPLICATE).astype(float), np.linspace(0, 1, 17))


def grade_marks(path: Points, gum: GumFinding, inwards: int = 0) -> list[Shape]:
    """`inwards` is the y direction of the tooth: symbols sit on that side, and leave the gum in view."""
    radius = float(np.clip(np.ptp(path[:, 0]) / 7, 4, _SYMBOL_RADIUS))
    inside = path + np.array([0, inwards * radius])
    if gum.grade is None:
        centre = along(inside, np.array([0.5]))
        cross = [centre + 0.6 * radius * np.array([[-1, -tilt], [1, tilt]]) for tilt in (1, -1)]
        return cased(cross, NO_GRADE_COLOUR, 3)
    colour = GRADE_COLOURS[gum.grade]
    corners, count = _CORNERS_AND_COUNT[gum.grade]
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    symbol = radius * np.stack([np.sin(angles), -np.cos(angles)], axis=1)
    symbols = [symbol + centre for centre in along(inside, (np.arange(count) + 0.5) / count)]
    return [
        *cased(dashes(path, 6, 9) if gum.uncertain else [path], colour, 3),
        *(Fill([ring], INK if gum.uncertain else colour) for ring in symbols),
        Stroke(symbols, colour if gum.uncertain else INK, 2, closed=True),
    ]


def gum_keys(any_uncertain: bool) -> list[Key]:
    entries = {f"{_WORDS[grade]} ({name})": GumFinding(grade=grade) for grade, name in GRADE_NAMES.items()}
    entries["gum not judged"] = GumFinding()
    if any_uncertain:
        entries["dashed and hollow: grade uncertain"] = GumFinding(grade="mild", uncertain=True)
    return [Key(label, partial(_sample, gum)) for label, gum in entries.items()]


def _sample(gum: GumFinding, left: float, middle: float) -> list[Shape]:
    return grade_marks(np.array([[left, middle], [left + SAMPLE_WIDTH, middle]]), gum)
