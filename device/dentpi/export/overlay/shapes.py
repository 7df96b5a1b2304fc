"""What an overlay is made of. The origin is the top left corner of the top left pixel."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dentpi.teeth.mouth import Pixels

Colour = tuple[int, int, int]
Points = NDArray[np.float64]  # one x, y pair a row

WHITE: Colour = (255, 255, 255)
INK: Colour = (24, 26, 30)


@dataclass(frozen=True)
class Picture:
    """RGB or RGBA pixels, stretched over a rectangle."""

    pixels: Pixels
    left: int
    top: int
    width: int
    height: int

    def place(self, points: Points) -> Points:
        """From the frame of `pixels` to the overlay's."""
        rows, columns = self.pixels.shape[:2]
        return np.asarray(points * (self.width / columns, self.height / rows) + (self.left, self.top))


@dataclass(frozen=True)
class Fill:
    """An area; a ring inside another is a hole."""

    rings: Sequence[Points]
    colour: Colour
    opacity: float = 1.0


@dataclass(frozen=True)
class Stroke:
    """Lines with round ends and corners."""

    paths: Sequence[Points]
    colour: Colour
    width: float
    closed: bool = False


@dataclass(frozen=True)
class Text:
    text: str
    left: float
    baseline: float
    size: int
    colour: Colour = WHITE


Shape = Picture | Fill | Stroke | Text


@dataclass(frozen=True)
class Overlay:
    title: str
    width: int
    height: int
    layers: dict[str, list[Shape]]  # by name, from the bottom up
    background: Colour = INK


def rectangle(left: float, top: float, width: float, height: float) -> Points:
    right, bottom = left + width, top + height
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], float)


def cased(paths: Sequence[Points], colour: Colour, width: float, closed: bool = False) -> list[Shape]:
    """A line with dark edges, which shows on teeth, gums and shadow alike."""
    return [Stroke(paths, INK, width + 2, closed), Stroke(paths, colour, width, closed)]
