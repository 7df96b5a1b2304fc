"""The one typeface of overlays, so that a line of text is as wide in every format."""

from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

from PIL import ImageFont

# Found without importing reportlab, which only a PDF needs.
FONT_FILE = str(Path(getattr(find_spec("reportlab"), "origin", "")).parent / "fonts" / "Vera.ttf")
FONT_FAMILIES = "Bitstream Vera Sans, DejaVu Sans, Verdana, sans-serif"


@lru_cache(maxsize=64)
def font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(FONT_FILE, size, layout_engine=ImageFont.Layout.BASIC)


@lru_cache(maxsize=4096)
def text_width(text: str, size: int) -> float:
    return font(size).getlength(text)


def wrapped(text: str, size: int, width: float) -> list[str]:
    lines: list[str] = []
    used = width
    for word in text.split():
        needed = text_width(f" {word}", size)
        if used + needed > width:
            lines.append(word)
            used = needed
        else:
            lines[-1] += f" {word}"
            used += needed
    return lines
