"""Sealed exams to export or analyse again, wherever they are kept."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from dentpi.findings.exam import Exam, StoredFile
from dentpi.records.exam_folder import read_file, read_manifest
from dentpi.records.layout import Layout


@dataclass(frozen=True)
class HeldExam:
    exam: Exam  # with the site and code of the person that it belongs to now
    read: Callable[[StoredFile], bytes]


def station_exams(data_dir: Path) -> Iterator[HeldExam]:
    layout = Layout(data_dir)
    for entry in layout.listing()[0]:
        if entry.state != "open":
            folder = layout.sealed / str(entry.id)
            yield HeldExam(read_manifest(folder)[0], partial(read_file, folder))
