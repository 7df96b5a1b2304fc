"""Pictures for tests: drawn mouths, and the real photos that no shipped model was trained on."""

import csv
from functools import cache

import numpy as np

from dentpi import shipped
from dentpi.sim.mouth import render_mouth
from dentpi.teeth.reading import read_photo

INCISORS = {11, 12, 21, 22, 31, 32, 41, 42}


@cache
def drawn(seed=0):
    return read_photo(render_mouth(seed)).pixels(longest=900)


def unseen(data, keep):
    with (shipped.MODELS / "teeth" / "labels.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == "test" and keep(row)]
    return [
        data / row["source"] / ("" if row["source"] == "fluorescence" else "photos") / f"{row['name']}.jpg"
        for row in rows
    ]


def ordinary(data):
    return unseen(data, lambda row: "ordinary" in row["flags"])


def grades(finding):
    return {tooth.fdi: tooth.gum.grade for tooth in finding.teeth if tooth.gum.grade}


def scores(finding):
    return {tooth.fdi: tooth.gum.p_inflamed for tooth in finding.teeth if tooth.gum.grade}


def boxes(finding):
    return {tooth.fdi: np.array(tooth.box) for tooth in finding.teeth if tooth.fdi}


def codes(finding):
    return [problem.code for problem in finding.problems]
