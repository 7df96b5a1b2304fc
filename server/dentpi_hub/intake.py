"""Take in an exam exactly once: its manifest claims the id, its files follow, and then it is listed."""

from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from uuid import UUID

from pydantic import ValidationError
from sqlalchemy import Engine, Insert, insert, select
from sqlalchemy.exc import IntegrityError

from dentpi.errors import DentpiError, InputError
from dentpi.findings.exam import FORMAT_VERSION, MANIFEST, Exam, FormatVersion, Receipt
from dentpi.records.exam_folder import sha256
from dentpi.sync.protocol import Standing
from dentpi_hub.storage import FolderStorage
from dentpi_hub.tables import exams, uploads

# Well above a real exam: a mouth photo is about 1 MB, and a reading with its record under 0.1 MB.
MAX_FILE_BYTES = 32_000_000
MAX_EXAM_BYTES = 500_000_000


class ConflictError(DentpiError):
    pass


class TooLargeError(DentpiError):
    pass


class GarbledError(DentpiError):
    pass


class NotOfferedError(DentpiError):
    pass


class Intake:
    def __init__(self, database: Engine, storage: FolderStorage) -> None:
        self._database, self._storage = database, storage

    def offer(self, station: int, exam_id: UUID, manifest: bytes) -> Standing:
        """Files are hashed as they lie in storage, so offering an exam again also repairs it."""
        exam, digest = _parse(manifest), sha256(manifest)
        if exam.id != exam_id:
            raise InputError("The manifest is of another exam: send it to its own id")
        self._insert_once(insert(uploads).values(exam_id=exam_id, sha256=digest, station=station))
        with self._database.begin() as connection:
            if connection.scalar(select(uploads.c.sha256).where(uploads.c.exam_id == exam_id)) != digest:
                raise ConflictError(
                    "The hub holds a different exam with this id: keep both copies, and tell the hub's keeper"
                )
        if self._storage.get(exam_id, MANIFEST) != manifest:
            self._storage.put(exam_id, MANIFEST, manifest)
        missing = tuple(
            name for name, file in exam.files.items() if not file.matches(self._storage.get(exam_id, name))
        )
        if missing:
            return Standing(missing=missing, receipt=None)
        self._insert_once(insert(exams).values(**dict(exam.summary()), received=datetime.now(UTC)))
        with self._database.begin() as connection:  # no receipt unless the row is really there
            connection.execute(select(exams.c.arrival).where(exams.c.id == exam_id)).one()
        return Standing(missing=(), receipt=Receipt(exam_id=exam_id, sha256=digest))

    def put_file(self, exam_id: UUID, name: str, content: bytes) -> None:
        manifest = self._storage.get(exam_id, MANIFEST)
        file = _parse(manifest).files.get(name) if manifest else None
        if file is None:
            raise NotOfferedError("No manifest lists this file: send the exam's manifest first")
        if not file.matches(content):
            raise GarbledError(f"{name} changed on its way to the hub: send it again")
        self._storage.put(exam_id, name, content)

    def _insert_once(self, row: Insert) -> None:
        """The unique key decides between requests that race."""
        with suppress(IntegrityError), self._database.begin() as connection:
            connection.execute(row)


@lru_cache(maxsize=8)  # each of an exam's files is checked against the same manifest
def _parse(manifest: bytes) -> Exam:
    try:
        if FormatVersion.model_validate_json(manifest).format_version > FORMAT_VERSION:
            raise InputError("This exam's format is newer than the hub: upgrade dentpi on the hub")
        exam = Exam.model_validate_json(manifest)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "JSON"
        raise InputError(
            f"This is not an exam's manifest ({place}: {first['msg']}): send exam.json"
        ) from None
    if exam.sealed is None:
        raise InputError("This exam is not sealed: finish it first")
    sizes = [file.size for file in exam.files.values()]
    if max(sizes, default=0) > MAX_FILE_BYTES or sum(sizes) > MAX_EXAM_BYTES:
        raise TooLargeError(
            f"The hub takes at most {MAX_FILE_BYTES // 10**6} MB a file and {MAX_EXAM_BYTES // 10**6} MB "
            "an exam: copy this one from the station by hand"
        )
    return exam
