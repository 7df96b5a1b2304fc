"""Sealed exams to export or analyse again, wherever they are kept."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from dentpi.errors import InputError
from dentpi.findings.exam import Exam, ExamSummary, StoredFile
from dentpi.findings.outcome import is_sealed_void
from dentpi.records.exam_folder import read_file, read_manifest
from dentpi.records.layout import Layout

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class HeldExam:
    exam: Exam  # with the site and code of the person that it belongs to now
    read: Callable[[StoredFile], bytes]


@dataclass(frozen=True)
class Selection:
    site: str | None = None
    patient: str | None = None
    simulated: bool = False  # as well

    def takes(self, exam: ExamSummary) -> bool:
        is_named = self.site in (None, exam.site) and self.patient in (None, exam.patient)
        return is_named and (self.simulated or not exam.simulated)


def station_exams(data_dir: Path, selection: Selection) -> Iterator[HeldExam]:
    layout = Layout(data_dir)
    if not layout.sealed.is_dir():
        raise InputError(f"There is no hub or station in {data_dir}: check --data-dir")
    entries, damaged = layout.listing()
    for damage in damaged:
        log.warning("Exam %s is damaged (%s), and is left out", damage.id, damage.reason)
    for entry in entries:
        if entry.state != "open" and selection.takes(entry):
            folder = layout.sealed / str(entry.id)
            if not is_sealed_void(exam := read_manifest(folder)[0]):
                yield HeldExam(exam, partial(read_file, folder))
