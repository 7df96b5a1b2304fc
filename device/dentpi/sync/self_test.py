"""A gum model's answers to fixed, made-up pictures. A station must get what the hub got."""

from pathlib import Path

import numpy as np

from dentpi.gums.cascade import GumCascade
from dentpi.teeth.mouth import Tooth
from dentpi.teeth.necks import NECK_ROW, SIDE_PX, TOOTH_PX, Neck
from dentpi.teeth.network import LOWER_ROW, UPPER_ROW

TOLERANCE = 0.02  # in probability: processors round differently


def gum_answers(folder: Path) -> tuple[float, ...]:
    necks = [_neck(index, fdi) for index, fdi in enumerate(UPPER_ROW + LOWER_ROW)]
    findings = GumCascade(folder).grade(necks)
    return tuple(p for found in findings for p in (found.p_inflamed, found.p_severe) if p is not None)


def agree(answers: tuple[float, ...], expected: tuple[float, ...]) -> bool:
    return len(answers) == len(expected) and bool(np.allclose(answers, expected, rtol=0, atol=TOLERANCE))


def _neck(index: int, fdi: int) -> Neck:
    """Each tooth's gum is redder than the last one's."""
    rows, columns = np.mgrid[:SIDE_PX, :SIDE_PX]
    enamel = rows > NECK_ROW + (columns - SIDE_PX // 2) ** 2 // 60
    grain = (rows * 7 + columns * 13) % 11
    rgb = np.where(enamel[..., None], (230, 220, 200), (215, 150 - 7 * index, 145 - 6 * index))
    tooth = Tooth(label=index + 1, box=(0, 0, SIDE_PX, SIDE_PX), upper=fdi in UPPER_ROW, fdi=fdi)
    pixels = (rgb + grain[..., None]).astype(np.uint8)
    return Neck(tooth, pixels, enamel.astype(np.float32), (~enamel).astype(np.float32), TOOTH_PX)
