"""What printed pages share. Text is drawn as text, never read as markup."""

import io

from reportlab.lib.pagesizes import A4
from reportlab.lib.utils import simpleSplit
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from dentpi.export.overlay.font import FONT_FILE

WIDTH, HEIGHT = A4
MARGIN = 42.0
INK, MUTED, LINE, ACCENT, BAD = "#17282c", "#53666b", "#c5d1d2", "#0b6b6e", "#b3261e"
PLAIN, BOLD = "dentpi-page", "dentpi-page-bold"

_FACE = TTFont(PLAIN, FONT_FILE)
pdfmetrics.registerFont(_FACE)
pdfmetrics.registerFont(TTFont(BOLD, FONT_FILE.replace("Vera.ttf", "VeraBd.ttf")))


class Page:
    """A4, written from the top down: `y` is where the next line goes."""

    def __init__(self, title: str) -> None:
        self._file = io.BytesIO()
        self.canvas = Canvas(self._file, pagesize=A4, invariant=True)
        self.canvas.setTitle(title)
        self.y = HEIGHT - MARGIN

    def put(
        self,
        x: float,
        y: float,
        text: str,
        size: float = 9,
        colour: str = INK,
        font: str = PLAIN,
        *,
        centred: bool = False,
    ) -> None:
        self.canvas.setFillColor(colour)
        self.canvas.setFont(font, size)
        (self.canvas.drawCentredString if centred else self.canvas.drawString)(x, y, _printable(text))

    def write(
        self, text: str, size: float = 9, colour: str = INK, font: str = PLAIN, left: float = MARGIN
    ) -> None:
        for line in wrapped(text, size, WIDTH - MARGIN - left, font):
            self.y -= 1.35 * size
            self.put(left, self.y, line, size, colour, font)

    def heading(self, text: str, left: float = MARGIN) -> None:
        self.y -= 8
        self.write(text, 10.5, ACCENT, BOLD, left)
        self.y -= 2

    def pdf(self) -> bytes:
        self.canvas.save()
        return self._file.getvalue()


def wrapped(text: str, size: float, width: float, font: str = PLAIN) -> list[str]:
    most = int(width / size)  # no letter is much wider than its size
    words = [word[at : at + most] for word in _printable(text).split() for at in range(0, len(word), most)]
    return list(simpleSplit(" ".join(words), font, size, width))


def _printable(text: str) -> str:
    """The typeface has Western letters only. Others are spelt out, so that no two codes print alike."""
    known = _FACE.face.charToGlyph
    return "".join(c if ord(c) in known or c.isspace() else f"[U+{ord(c):04X}]" for c in text)
