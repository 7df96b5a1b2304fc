"""A survey's list of the people to be examined."""

from pathlib import Path

from dentpi.errors import InputError
from dentpi.research.tables import read_table


def read_roster(path: Path, groups: list[str]) -> list[dict[str, str]]:
    aliases = dict.fromkeys(("patient", "patient code", "person"), "code")
    rows = read_table(path, ("code", *groups), ("site",), aliases)
    has_sites = any(row["site"] for row in rows)
    for row in rows:
        if not row["code"] or (has_sites and not row["site"]):
            raise InputError(f"{row.place} lacks its {'site' if row['code'] else 'code'}: fill it in")
    return [row.cells for row in rows]
