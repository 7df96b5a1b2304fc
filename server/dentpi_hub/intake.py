"""Take in an exam exactly once: its manifest claims the id, its files follow, and then it is listed."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from uuid import UUID

from pydantic import ValidationError
from sqlalchemy import Engine, insert, select
from sqlalchemy.exc import IntegrityError

from dentpi.errors import DentpiError, InputError
from dentpi.findings.exam import FORMAT_VERSION, MANIFEST, Exam, FormatVersion, Receipt
from dentpi.findings.outcome import Outcome, is_sealed_void
from dentpi.records.exam_folder import sha256
from dentpi.sync.keys import HubKey
from dentpi.sync.parcels import MAX_EXAM_BYTES
from dentpi.sync.protocol import Standing
from dentpi_hub import moves
from dentpi_hub.database import insert_once
from dentpi_hub.erasures import Erasures
from dentpi_hub.grading import teeth_to_grade
from dentpi_hub.storage import Storage
from dentpi_hub.tables import exams, uploads
from dentpi_hub.triage import rank_again, rank_of

MAX_FILE_BYTES = 32_000_000  # a mouth photo is about 1 MB


class ConflictError(DentpiError):
    pass


class TooLargeError(DentpiError):
    pass


class GarbledError(DentpiError):
    pass


class NotOfferedError(DentpiError):
    pass


class Intake:
    def __init__(self, database: Engine, storage: Storage, key: HubKey, erasures: Erasures) -> None:
        self._database, self._storage, self._key, self._erasures = database, storage, key, erasures

    def offer(self, station: int | None, exam_id: UUID, manifest: bytes) -> Standing:
        """Files are hashed as they lie in storage, so offering an exam again also repairs it."""
        exam, digest = _parse(manifest), sha256(manifest)
        if exam.id != exam_id:
            raise InputError("The manifest is of another exam: send it to its own id")
        moved = moves.stored(
            self._storage, exam_id
        )  # only a restore leaves these for an exam that is new here
        self._claim(station, exam, digest, moved[-1] if moved else exam)
        self._erasures.refuse_if_erased(exam)
        if self._storage.get(exam_id, MANIFEST) != manifest:
            self._storage.put(exam_id, MANIFEST, manifest)
        missing = tuple(
            name for name, file in exam.files.items() if not file.matches(self._storage.get(exam_id, name))
        )
        if not missing:
            self._list(exam, moved)
        self._erasures.refuse_if_erased(exam)  # again, in case an erasure passed by meanwhile
        if missing:
            return Standing(missing=missing, receipt=None)
        with self._database.begin() as connection:  # no receipt unless the row is really there
            connection.execute(select(exams.c.arrival).where(exams.c.id == exam_id)).one()
        return Standing(missing=(), receipt=Receipt(exam_id=exam_id, sha256=digest))

    def put_file(self, exam_id: UUID, name: str, content: bytes) -> None:
        manifest = self._storage.get(exam_id, MANIFEST)
        if manifest is None or name not in (exam := _parse(manifest)).files:
            raise NotOfferedError("No manifest lists this file: send the exam's manifest first")
        if not exam.files[name].matches(content):
            raise GarbledError(f"{name} changed on its way to the hub: send it again")
        self._storage.put(exam_id, name, content)
        self._erasures.refuse_if_erased(exam)

    def take_whole(self, station: int, exam_id: UUID, files: Mapping[str, bytes]) -> Receipt:
        manifest = files.get(MANIFEST, b"")
        for name in self.offer(station, exam_id, manifest).missing:
            self.put_file(exam_id, name, files.get(name, b""))
        if (receipt := self.offer(station, exam_id, manifest).receipt) is None:
            raise GarbledError("The hub's storage did not keep this exam's files: check it, and try again")
        return receipt

    def _claim(self, station: int | None, exam: Exam, digest: str, owner: Exam | moves.Move) -> None:
        person = moves.person_of(self._key, owner.site, owner.patient)
        row = {"exam_id": exam.id, "sha256": digest, "station": station, "person": person}
        if insert_once(self._database, insert(uploads).values(row)):
            return
        with self._database.begin() as connection:
            if connection.scalar(select(uploads.c.sha256).where(uploads.c.exam_id == exam.id)) != digest:
                raise ConflictError(
                    "The hub holds a different exam with this id: keep both copies, and tell the hub's keeper"
                )

    def _list(self, exam: Exam, moved: Sequence[moves.Move]) -> None:
        outcome, is_void = Outcome.of(exam), is_sealed_void(exam)
        row = dict(exam.summary()) | {
            "received": datetime.now(UTC),
            "outcome": outcome.model_dump_json(exclude_defaults=True),
            "voided": is_void,
            "waiting": not is_void,
            "rank": rank_of(outcome),
            "graders": 0 if teeth_to_grade(exam) else None,
        }
        with suppress(IntegrityError), self._database.begin() as connection:
            connection.execute(insert(exams), row)
            rank_again(connection, exam.site, exam.patient)
            moves.make_again(connection, self._key, exam.id, moved)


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
