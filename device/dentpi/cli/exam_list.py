"""The table of exams, at a station and at a hub."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dentpi.findings.exam import ExamSummary


def print_exams(exams: Iterable["ExamSummary"], column: str, *, as_json: bool) -> None:
    if not as_json:
        print(f"{'id':36}  {'begun (UTC)':17}  {column:10}  photos  readings  patient")
    for exam in exams:
        line = (
            f"{exam.id}  {exam.opened:%Y-%m-%d %H:%M}{' ' if exam.clock_trusted else '?'}  "
            f"{getattr(exam, column) or '-':10}  {exam.photos:6}  {exam.readings:8}  {exam.patient}"
            f"{'  (simulated)' * exam.simulated}{'  (void)' * getattr(exam, 'voided', False)}"
        )
        print(exam.model_dump_json() if as_json else line)
