"""Tables of text as people save or type them: any usual separator, a title above, blank rows, any case."""

import csv
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from dentpi.errors import InputError
from dentpi.files import read_limited, split_lines

MOST_BYTES = 50_000_000
MOST_LINES = 250_000  # twelve teeth of 20,000 people
LONGEST_LINE = 100_000
HEADER_WITHIN_ROWS = 50
SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Row:
    place: str  # "labels.csv, line 7", for messages
    cells: dict[str, str]  # by column, stripped; "" where the cell or an optional column is absent

    def __getitem__(self, column: str) -> str:
        return self.cells[column]

    def whole_number(self, column: str) -> int | None:
        """Spreadsheets turn 7 into 07, 7.0, 7,0 or 7E+00. None if the cell holds anything else."""
        cell = unicodedata.normalize("NFKC", self[column]).replace(",", ".")
        is_whole = re.fullmatch(r"\d{1,9}(\.\d*)?(E\+?0?\d)?", cell, re.I) and float(cell).is_integer()
        return int(float(cell)) if is_whole else None


def read_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    aliases: Mapping[str, str] | None = None,
) -> list[Row]:
    """The rows under the header that names every required column. `aliases`: other heading to column."""
    lines = split_lines(read_limited(path, MOST_BYTES), str(path), most=MOST_LINES, longest=LONGEST_LINE)
    columns = {_key(name): name for name in (*required, *optional)}
    columns |= {_key(alias): name for alias, name in (aliases or {}).items()}
    closest: set[str] = set()
    for separator in SEPARATORS:
        records = _records(lines, separator)
        for _, heading in islice(records, HEADER_WITHIN_ROWS):
            names = [columns.get(_key(cell)) for cell in heading or ()]
            if heading and set(required) <= set(names):
                return _rows(path, heading, names, records, optional)
            closest = max(closest, set(required) & set(names), key=len)
    missing = ", ".join(name for name in required if name not in closest)
    raise InputError(f"{path} has no column {missing}: its header must name {', '.join(required)}")


def _records(lines: list[str], separator: str) -> Iterator[tuple[int, list[str] | None]]:
    """The cells of each row, with the line where it starts. None stands for a stray quote."""
    # A line end within quotes becomes a space. The added line comes back as a row unless a quote is open.
    reader = csv.reader((line + " " for line in (*lines, "")), delimiter=separator, skipinitialspace=True)
    start = 1
    with suppress(csv.Error):
        for cells in reader:
            whole_rows = sum(
                line.count(separator) >= len(cells) - 1 > 0 for line in lines[start - 1 : reader.line_num]
            )
            if reader.line_num > len(lines) or whole_rows > 1:  # two ditto marks would make two rows one
                break
            yield start, [cell.strip() for cell in cells]
            start = reader.line_num + 1
    if start <= len(lines):
        yield start, None


def _rows(
    path: Path,
    heading: list[str],
    names: list[str | None],
    records: Iterator[tuple[int, list[str] | None]],
    optional: Sequence[str],
) -> list[Row]:
    places = {name: index for index, name in enumerate(names) if name}
    for name, index in places.items():
        if names.index(name) != index:
            raise InputError(f"{path} has two columns for {name}: remove or rename one")
    rows = []
    for number, cells in records:
        place = f"{path}, line {number}"
        if cells is None:
            raise InputError(f"{place} opens a quote that takes in the rows below: remove or close it")
        if not any(cells) or cells == heading or (cells[0].startswith("#") and not any(cells[1:])):
            continue
        if any(cells[len(names) :]):
            raise InputError(
                f"{place} has more cells than the header: quote any cell that holds the separator"
            )
        found = {name: cells[index] if index < len(cells) else "" for name, index in places.items()}
        rows.append(Row(place, dict.fromkeys(optional, "") | found))
    if not rows:
        raise InputError(f"{path} has a header but no rows: add them below it")
    return rows


def _key(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading).casefold()
