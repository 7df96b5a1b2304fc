"""Columns of numbers in text, with any usual separator and either decimal mark."""

import csv
import re
from collections.abc import Sequence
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
WAVELENGTH_HEADING = r"wave|lambda|λ|\bnm\b"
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
    body = "\n".join(lines[start:])
    try:
        values = _read_tidy(body, separator)
        used = list(range(values.shape[1]))
    except ValueError:
        values, used = _read_untidy(name, lines[start:], separator, first_line_number + start)
    values[~np.isfinite(values)] = np.nan
    if above and _is_spoilt_row(above, separator, used):
        raise InputError(f"{name}: the first row, {above[-1][:40]!r}, is not all numbers: mend or remove it")
    return NumberTable(above, _headings(above, separator, used), values.T, "%" in re.sub("#.*", "", body))


def _is_spoilt_row(above: list[str], separator: str, used: list[int]) -> bool:
    """Whether the line before the numbers is one of them, rather than a heading or a setting."""
    numbers = [bool(NUMBER.fullmatch(cell)) for cell in _headings(above[-1:], separator, used)]
    under_headings = re.search(WAVELENGTH_HEADING, "".join(above[-2:-1]), re.I)
    return any(numbers if under_headings else numbers[:1])


def _read_tidy(body: str, separator: str) -> Floats:
    """Rows as software writes them, which numpy reads several times faster."""
    if separator != "," and "." not in body:
        body = body.replace(",", ".")
    return np.loadtxt(body.split("\n"), delimiter=separator.strip(" ") or None, comments=None, ndmin=2)


def _read_untidy(
    name: str, lines: Sequence[str], separator: str, first_number: int
) -> tuple[Floats, list[int]]:
    """The numbers, and the columns that they stand in."""
    rows = {
        number: cells
        for number, cells in enumerate(_split(lines, separator), first_number)
        if any(cells) and not cells[0].startswith("#")
    }
    width = len(rows[first_number])
    used = sorted(
        {i for cells in rows.values() for i, cell in enumerate(cells[:width]) if NUMBER.fullmatch(cell)}
    )
    values = []
    for number, cells in rows.items():
        place = f"{name}, line {number}"
        if any(cells[width:]) or len(cells) <= used[-1]:
            raise InputError(f"{place} does not have the columns of the first row: mend or remove it")
        values.append([_number(cells[index], place) for index in used])
    if {",", "."} <= {mark for cells in rows.values() for index in used for mark in cells[index]}:
        raise InputError(
            f"{name} has both commas and points in its numbers: save it without thousands separators"
        )
    return np.array(values), used


def _number(cell: str, place: str) -> float:
    if cell.lower() in NO_VALUE:
        return np.nan
    if not NUMBER.fullmatch(cell):
        raise InputError(f"{place}: {cell[:30]!r} is not a plain number: mend or remove the line")
    return float(cell.translate(TO_PYTHON))


def _find_start(name: str, lines: Sequence[str]) -> tuple[int, str]:
    for index, line in enumerate(lines[:HEADER_WITHIN_LINES]):
        for separator in SEPARATORS:
            cells = _split([line], separator)[0]
            filled = [cell for cell in cells if cell]
            numeric = all(NUMBER.fullmatch(cell) or cell.lower() in NO_VALUE for cell in filled)
            with_notes = separator != " " and sum(bool(NUMBER.fullmatch(cell)) for cell in filled) >= 2
            if len(filled) >= 2 and (numeric or with_notes) and NUMBER.fullmatch(filled[0]):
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


def _headings(above: list[str], separator: str, used: list[int]) -> list[str]:
    """The words over each column, from up to two lines, as units often stand under names."""
    lines = [cells for cells in _split(above[-2:], separator) if len(cells) > used[-1]]
    if separator == " ":  # a heading with a space in it cannot be placed
        lines = [cells for cells in lines if len(cells) == len(used)]
    return [" ".join(cells[index] for cells in lines) for index in used] if lines else []
