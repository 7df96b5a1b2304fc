"""The sealed exams' lines of the index, saved so that a start need not read every exam. Only a cache."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import ValidationError
from pydantic_core import to_json

from dentpi.files import sha256
from dentpi.findings.base import Record
from dentpi.records.exam_folder import write_below_its_hash
from dentpi.records.layout import Entry


class _Saved(Record):
    format_version: Literal[1] = 1
    entries: list[Entry]


def load(file: Path) -> list[Entry]:
    try:
        expected, _, body = file.read_bytes().partition(b"\n")
        return _Saved.model_validate_json(body).entries if sha256(body).encode() == expected else []
    except (OSError, ValidationError):
        return []


def save(file: Path, entries: Iterable[Entry]) -> None:
    # As plain fields, because an entry's own JSON leaves its request key out.
    body = to_json({"format_version": 1, "entries": [vars(entry) for entry in entries]})
    write_below_its_hash(file, body)
