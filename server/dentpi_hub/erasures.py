"""Erasing a person. The signed notice is kept in storage, in the database and on every station, so a restore
cannot undo it; it is written before anything is deleted, so an upload that races it deletes itself."""

from collections.abc import Sequence
from datetime import UTC, datetime
from uuid import UUID, uuid4

from sqlalchemy import Engine, delete, insert, select, update

from dentpi.errors import DentpiError, InputError
from dentpi.findings.exam import Exam
from dentpi.sync.keys import HubKey
from dentpi.sync.protocol import Erasure
from dentpi_hub import audit
from dentpi_hub.database import batches, insert_once
from dentpi_hub.names import checked
from dentpi_hub.storage import Storage
from dentpi_hub.tables import erased_exams, erasures, exams, uploads

FOLDER = "erasures"


class ErasedError(DentpiError):
    def __init__(self) -> None:
        super().__init__("This person was erased at the hub: give them a new code if they come again")


class Erasures:
    def __init__(self, database: Engine, storage: Storage, key: HubKey) -> None:
        self._database, self._storage, self._key = database, storage, key

    def person(self, site: str, patient: str) -> str:
        return self._key.fingerprint("person", site, patient)

    def erase(self, site: str, patient: str, actor: str, *, even_if_unknown: bool = False) -> int:
        """Returns the number of exams that the hub held."""
        person = self.person(checked(site, "A site"), checked(patient, "A patient code"))
        moved_away = select(uploads.c.exam_id).where(
            uploads.c.sealed_person == person, uploads.c.person != person
        )
        with self._database.begin() as connection:
            spared = tuple(connection.scalars(moved_away))
        held = self._claimed_for(person)
        if not (held or even_if_unknown):
            raise InputError(
                "The hub has no exam of this site and code: check both, or add --not-here-yet "
                "if the exams are still on a station"
            )
        erasure = Erasure(id=uuid4(), person=person, erased=datetime.now(UTC), exams=held, spared=spared)
        self.apply(self._key.sign(erasure), actor)
        return len(held)

    def apply(self, signed: str, actor: str) -> None:
        """Can be repeated."""
        erasure = self._key.verified(Erasure, signed)
        self._storage.put(FOLDER, str(erasure.id), signed.encode())
        row = insert(erasures).values(id=erasure.id, person=erasure.person, signed=signed, done=False)
        insert_once(self._database, row)
        # A restored hub may hold, from after the erasure, a visit that the person agreed to.
        later = (
            select(exams.c.id)
            .select_from(exams.join(uploads))
            .where(uploads.c.person == erasure.person, exams.c.clock_trusted, exams.c.opened > erasure.erased)
        )
        with self._database.begin() as connection:
            kept = {*erasure.spared, *connection.scalars(later)}
        doomed = {*erasure.exams, *(set(self._claimed_for(erasure.person)) - kept)}
        for exam_id in doomed:
            self._destroy(exam_id)
        with self._database.begin() as connection:
            connection.execute(update(erasures).where(erasures.c.id == erasure.id).values(done=True))
            audit.record(
                connection, actor, "erase person", detail=f"{len(doomed)} exams; notice {erasure.id}"
            )

    def finish_all(self) -> None:
        """Those that were interrupted, or that only the storage remembers."""
        with self._database.begin() as connection:
            done = {str(id_) for id_ in connection.scalars(select(erasures.c.id).where(erasures.c.done))}
        for name in set(self._storage.names(FOLDER)) - done:
            self.apply((self._storage.get(FOLDER, name) or b"").decode(errors="replace"), "hub")

    def refuse_if_erased(self, exam: Exam) -> None:
        """Only a trusted clock can show that an exam was begun after its person's erasure."""
        with self._database.begin() as connection:
            is_erased = connection.scalar(select(erased_exams.c.id).where(erased_exams.c.id == exam.id))
            claimed = connection.scalar(select(uploads.c.person).where(uploads.c.exam_id == exam.id))
            person = claimed or self.person(exam.site, exam.patient)
            notices = connection.scalars(select(erasures.c.signed).where(erasures.c.person == person)).all()
        if is_erased or any(
            exam.id not in erasure.spared
            and not (exam.opened.clock_trusted and exam.opened.utc > erasure.erased)
            for erasure in (self._key.verified(Erasure, signed) for signed in notices)
        ):
            self._destroy(exam.id)
            raise ErasedError

    def erased_among(self, exam_ids: Sequence[UUID]) -> set[UUID]:
        with self._database.begin() as connection:
            return {
                exam_id
                for batch in batches(exam_ids)
                for exam_id in connection.scalars(
                    select(erased_exams.c.id).where(erased_exams.c.id.in_(batch))
                )
            }

    def compare(self, known: Sequence[UUID]) -> tuple[tuple[str, ...], tuple[UUID, ...]]:
        """The notices that a station lacks, and the ids of those that only it has."""
        with self._database.begin() as connection:
            here = set(connection.scalars(select(erasures.c.id)))
            lacking = tuple(
                signed
                for batch in batches(list(here.difference(known)))
                for signed in connection.scalars(select(erasures.c.signed).where(erasures.c.id.in_(batch)))
            )
        return lacking, tuple(set(known) - here)

    def _claimed_for(self, person: str) -> tuple[UUID, ...]:
        with self._database.begin() as connection:
            return tuple(connection.scalars(select(uploads.c.exam_id).where(uploads.c.person == person)))

    def _destroy(self, exam_id: UUID) -> None:
        insert_once(self._database, insert(erased_exams).values(id=exam_id))
        self._storage.remove(exam_id)  # first: the row is how an interrupted erasure finds the files
        with self._database.begin() as connection:
            connection.execute(delete(uploads).where(uploads.c.exam_id == exam_id))
