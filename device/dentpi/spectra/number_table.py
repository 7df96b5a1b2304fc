"""Columns of numbers in text, with any usual separator and either decimal mark."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from dentpi.errors import InputError
from dentpi.spectra.processing import Floats

SEPARATORS = (";", "\t", "|", " ", ",")  # the comma last, as it may be the decimal mark
HEADER_WITHIN_LINES = 200
NUMBER = re.compile(r"[-+−]?(\d+([.,]\d+|\.)?|[.,]\d+)([eE][-+]?\d+)?\s?%?")
NO_VALUE = {
    "",
    "nan",
    "na",
    "n/a",
    "#n/a",
    "null",
    "\ufffd",
    "∞",
    "-∞",
    "inf",
    "-inf",
    "infinity",
    "-infinity",
}
TO_PYTHON = str.maketrans(",−", ".-", "%")


@dataclass(frozen=True)
class NumberTable:
    above: list[str]  # the lines before the numbers
    headings: list[str]  # one for each column, or none
    columns: Floats
    percent_signs: bool


def read_numbers(name: str, lines: Sequence[str], first_line_number: int = 1) -> NumberTable:
    start, separator = _find_start(name, lines)
    above = [line for line in lines[:start] if any(_split([line], separator)[0])]
    rows = [
        (number, cells)
        for number, cells in enumerate(_split(lines[start:], separator), first_line_number + start)
        if any(cells) and not cells[0].startswith("#")
    ]
    used = sorted({index for _, cells in rows for index, cell in enumerate(cells) if cell})
    width = len(rows[0][1])
    texts = []
    for number, cells in rows:
        if any(cells[width:]) or len(cells) <= min(used[-1], width - 1):
            raise InputError(
                f"{name}, line {number} does not have the columns of the first row: mend or remove it"
            )
        texts.append([cells[index] for index in used if index < width])
    joined = "\n".join(cell for row in texts for cell in row)
    if "," in joined and "." in joined:
        raise InputError(
            f"{name} has both commas and points in its numbers: save it without thousands separators"
        )
    try:
        values = np.array(joined.translate(TO_PYTHON).split("\n"), dtype=float)
    except ValueError:
        values = np.fromiter(_with_gaps(name, [number for number, _ in rows], texts), float)
    values[~np.isfinite(values)] = np.nan
    headings = _headings(above, separator, used)
    return NumberTable(above, headings, values.reshape(len(rows), -1).T, "%" in joined)


def _find_start(name: str, lines: Sequence[str]) -> tuple[int, str]:
    for index, line in enumerate(lines[:HEADER_WITHIN_LINES]):
        for separator in SEPARATORS:
            cells = _split([line], separator)[0]
            filled = [cell for cell in cells if cell]
            numeric = all(NUMBER.fullmatch(cell) or cell.lower() in NO_VALUE for cell in filled)
            if len(filled) >= 2 and numeric and NUMBER.fullmatch(filled[0]):
                return index, separator
    raise InputError(f"{name} holds no table of numbers: it needs two columns, wavelength in nm and value")


def _split(lines: Sequence[str], separator: str) -> list[list[str]]:
    if separator == " ":
        return [line.split() for line in lines]
    if any('"' in line for line in lines):
        return [[cell.strip() for cell in _quoted(line, separator)] for line in lines]
    return [[cell.strip() for cell in line.split(separator)] for line in lines]


def _quoted(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return [line]


def _with_gaps(name: str, numbers: list[int], texts: list[list[str]]) -> Iterator[float]:
    for number, row in zip(numbers, texts, strict=True):
        for cell in row:
            if cell.lower() in NO_VALUE:
                yield np.nan
            elif NUMBER.fullmatch(cell):
                yield float(cell.translate(TO_PYTHON))
            else:
                raise InputError(
                    f"{name}, line {number}: {cell[:30]!r} is not a number: mend or remove the line"
                )


def _headings(above: list[str], separator: str, used: list[int]) -> list[str]:
    """The words over each column, from up to two lines, as units often stand under names."""
    lines = [
        cells
        for cells in _split(above[-2:], separator)
        if len(cells) > used[-1] and not any(cells[used[-1] + 1 :])
    ]
    return [" ".join(cells[index] for cells in lines) for index in used] if lines else []
