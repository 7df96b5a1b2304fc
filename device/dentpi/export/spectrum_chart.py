"""A plain x-y chart, drawn with Pillow."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from dentpi.spectra.processing import Floats

WIDTH, HEIGHT = 1000, 600
OVERSAMPLING = 2  # Pillow's lines have no smoothing of their own
INK, GRID = "#1f2933", "#e4e7eb"
Span = tuple[float, float]


class Chart:
    def __init__(self, title: str, subtitle: str, x_span: Span, y_span: Span, left: int = 70) -> None:
        self._image = Image.new("RGB", (WIDTH * OVERSAMPLING, HEIGHT * OVERSAMPLING), "white")
        self._draw = ImageDraw.Draw(self._image)
        self._x_span, self._y_span = x_span, y_span
        self._left, self._top, self._right, self._bottom = left, 100, WIDTH - 30, HEIGHT - 55
        self._text(20, 24, title, 20, "lm")
        self._text(20, 50, subtitle, 14, "lm")

    def x_axis(self, label: str) -> None:
        for x in _ticks(self._x_span):
            self.line([x, x], self._y_span, GRID, 1)
            self._text(self._x(x), self._bottom + 14, f"{x:g}", 13, "mm")
        self._text((self._left + self._right) / 2, HEIGHT - 18, label, 14, "mm")

    def y_axis(self, label: str) -> None:
        for y in _ticks(self._y_span):
            self.row(y, f"{y:g}")
        self._text(20, self._top - 20, label, 14, "lm")

    def row(self, y: float, label: str) -> None:
        self.line(self._x_span, [y, y], GRID, 1)
        self._text(self._left - 8, self._y(y), label, 13, "rm")

    def legend(self, colours: dict[str, str]) -> None:
        right = float(self._right)
        for name, colour in reversed(colours.items()):
            self._text(right, self._top - 20, name, 14, "rm", colour)
            right -= self._draw.textlength(name, _font(14)) / OVERSAMPLING + 24

    def line(
        self, x: Sequence[float] | Floats, y: Sequence[float] | Floats, colour: str, width: float
    ) -> None:
        """Broken wherever `y` has no value."""
        points = np.column_stack([self._x(np.asarray(x)), self._y(np.asarray(y))]) * OVERSAMPLING
        edges = np.flatnonzero(np.diff(np.isfinite(points).all(axis=1), prepend=False, append=False))
        for start, stop in edges.reshape(-1, 2):
            self._draw.line(points[start:stop].ravel().tolist(), colour, round(width * OVERSAMPLING))

    def dot(self, x: float, y: float, colour: str) -> None:
        self._draw.circle(
            (float(self._x(x)) * OVERSAMPLING, float(self._y(y)) * OVERSAMPLING), 5 * OVERSAMPLING, colour
        )

    def note(self, index: int, text: str, colour: str) -> None:
        self._text(self._right - 8, self._bottom - 14 - 19 * index, text, 14, "rm", colour)

    def image(self) -> Image.Image:
        return self._image.reduce(OVERSAMPLING)

    def _x(self, x: float | Floats) -> Floats:
        return np.asarray(np.interp(x, self._x_span, (self._left, self._right)))

    def _y(self, y: float | Floats) -> Floats:
        return np.asarray(np.interp(y, self._y_span, (self._bottom, self._top)))

    def _text(
        self, x: float | Floats, y: float | Floats, text: str, size: int, anchor: str, colour: str = INK
    ) -> None:
        place = float(x) * OVERSAMPLING, float(y) * OVERSAMPLING
        self._draw.text(place, " ".join(text.split()), colour, _font(size), anchor)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size * OVERSAMPLING)


def _ticks(span: Span) -> list[float]:
    low, high = span
    power = 10 ** math.floor(math.log10((high - low) / 8))
    step = next(power * factor for factor in (1, 2, 5, 10) if (high - low) / (power * factor) <= 10)
    return [
        round(step * index, 10) for index in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)
    ]
