"""The exams that the hub holds."""

from collections.abc import Iterator
from uuid import UUID

from sqlalchemy import Engine, select

from dentpi.findings.exam import MANIFEST, Exam, ExamSummary, StoredFile
from dentpi.records.exam_folder import DamageError, sha256
from dentpi.records.store import UnknownExamError
from dentpi_hub.database import StoredTime
from dentpi_hub.storage import FolderStorage
from dentpi_hub.tables import exams, stations, uploads

_LISTED = select(exams, uploads.c.sha256, stations.c.name.label("station")).select_from(
    exams.join(uploads).join(stations)
)
_DAMAGED = "is damaged at the hub: restore it from a backup, or delete its receipt on the station and restart"


class ListedExam(ExamSummary):
    opened: StoredTime
    arrival: int
    received: StoredTime
    station: str
    sha256: str


class Archive:
    def __init__(self, database: Engine, storage: FolderStorage) -> None:
        self._database, self._storage = database, storage

    def newest(self, count: int, before: int | None = None, patient: str = "") -> list[ListedExam]:
        query = _LISTED.order_by(exams.c.arrival.desc()).limit(count)
        if before is not None:
            query = query.where(exams.c.arrival < before)
        if patient:
            query = query.where(exams.c.patient == patient)
        with self._database.begin() as connection:
            return [ListedExam(**row) for row in connection.execute(query).mappings()]

    def __iter__(self) -> Iterator[ListedExam]:
        """Oldest first, a page at a time, so that a slow reader holds no lock."""
        arrival = 0
        while True:
            query = _LISTED.where(exams.c.arrival > arrival).order_by(exams.c.arrival).limit(1000)
            with self._database.begin() as connection:
                rows = connection.execute(query).mappings().all()
            if not rows:
                return
            yield from (ListedExam(**row) for row in rows)
            arrival = rows[-1]["arrival"]

    def exam(self, exam_id: UUID) -> tuple[ListedExam, Exam]:
        with self._database.begin() as connection:
            row = connection.execute(_LISTED.where(exams.c.id == exam_id)).mappings().first()
        if row is None:
            raise UnknownExamError(exam_id)
        manifest = self._storage.get(exam_id, MANIFEST)
        if manifest is None or sha256(manifest) != row["sha256"]:
            raise DamageError(f"This exam {_DAMAGED}")
        return ListedExam(**row), Exam.model_validate_json(manifest)

    def file(self, exam_id: UUID, file: StoredFile) -> bytes:
        content = self._storage.get(exam_id, file.name)
        if content is None or not file.matches(content):
            raise DamageError(f"{file.name} {_DAMAGED}")
        return content
