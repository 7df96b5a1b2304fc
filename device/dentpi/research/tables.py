"""Tables of text as people save or type them: any usual separator, a title above, blank rows, any case."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from dentpi.errors import InputError

LARGEST_BYTES = 50_000_000
HEADER_WITHIN_ROWS = 50
SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Row:
    place: str  # "labels.csv, line 7", for messages
    cells: dict[str, str]  # by column, stripped; "" where the cell or an optional column is absent

    def __getitem__(self, column: str) -> str:
        return self.cells[column]


def read_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    aliases: Mapping[str, str] | None = None,
) -> list[Row]:
    """The rows under the header that names every required column. `aliases`: other heading to column."""
    text = _read_text(path)
    columns = {_key(name): name for name in (*required, *optional)}
    columns |= {_key(alias): name for alias, name in (aliases or {}).items()}
    closest: set[str] = set()
    for separator in SEPARATORS:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            for _, heading in zip(range(HEADER_WITHIN_ROWS), reader, strict=False):
                names = [columns.get(_key(cell)) for cell in heading]
                if set(required) <= set(names):
                    lines = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
                    return _rows(path, heading, names, lines, optional)
                closest = max(closest, set(required) & set(names), key=len)
        except csv.Error as error:
            raise InputError(f"{path}, line {reader.line_num}: {error}: save it again as CSV") from None
    missing = ", ".join(name for name in required if name not in closest)
    raise InputError(f"{path} has no column {missing}: its header must name {', '.join(required)}")


def _rows(
    path: Path,
    heading: list[str],
    names: list[str | None],
    lines: list[tuple[int, list[str]]],
    optional: Sequence[str],
) -> list[Row]:
    for name in names:
        if name and names.count(name) > 1:
            raise InputError(f"{path} has two columns for {name}: remove or rename one")
    heading = [cell.strip() for cell in heading]
    rows = []
    for number, cells in lines:
        if not any(cells) or cells == heading or (cells[0].startswith("#") and not any(cells[1:])):
            continue
        place = f"{path}, line {number}"
        if any(cells[len(names) :]):
            raise InputError(
                f"{place} has more cells than the header: quote any cell that holds the separator"
            )
        cells += [""] * (len(names) - len(cells))
        found = {name: cell for name, cell in zip(names, cells, strict=False) if name}
        rows.append(Row(place, dict.fromkeys(optional, "") | found))
    if not rows:
        raise InputError(f"{path} has a header but no rows: add them below it")
    return rows


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > LARGEST_BYTES:
            raise InputError(f"{path} is over {LARGEST_BYTES // 10**6} MB: is it the right file?")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f'{path} is not UTF-8 text: save it as "CSV UTF-8"') from None
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}): check the path") from None


def _key(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading).casefold()
