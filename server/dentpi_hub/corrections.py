"""Voiding an exam, moving it to the right person, and taking it off the worklist. Its files never change."""

from datetime import UTC, datetime
from uuid import UUID

from pydantic import Json
from sqlalchemy import Engine, insert, select, update

from dentpi.errors import InputError
from dentpi.findings.base import Record
from dentpi.findings.correction import Correction
from dentpi.records.store import UnknownExamError
from dentpi_hub import audit
from dentpi_hub.erasures import Erasures
from dentpi_hub.tables import corrections, erasures, exams, uploads
from dentpi_hub.triage import rank_again


class MadeCorrection(Record):
    actor: str
    time: datetime
    record: Json[Correction]


class Corrections:
    def __init__(self, database: Engine, erasures: Erasures) -> None:
        self._database, self._erasures = database, erasures

    def make(self, exam_id: UUID, correction: Correction, actor: str) -> None:
        this_exam = exams.c.id == exam_id
        with self._database.begin() as connection:
            was = connection.execute(
                select(exams.c.site, exams.c.patient).where(this_exam).with_for_update()
            ).first()
            if was is None:
                raise UnknownExamError(exam_id)
            if correction.site and correction.patient:
                person = self._erasures.person(correction.site, correction.patient)
                if connection.scalar(select(erasures.c.id).where(erasures.c.person == person).limit(1)):
                    raise InputError("That person was erased: check the code, or give them a new one")
                connection.execute(update(uploads).where(uploads.c.exam_id == exam_id).values(person=person))
                connection.execute(
                    update(exams).where(this_exam).values(site=correction.site, patient=correction.patient)
                )
                rank_again(connection, correction.site, correction.patient)
            else:
                voided = correction.action == "void"
                connection.execute(update(exams).where(this_exam).values(voided=voided, waiting=not voided))
            rank_again(connection, was.site, was.patient)
            row = {
                "exam_id": exam_id,
                "actor": actor,
                "time": datetime.now(UTC),
                "record": correction.model_dump_json(),
            }
            connection.execute(insert(corrections), row)
            audit.record(connection, actor, correction.action, exam_id)

    def of(self, exam_id: UUID) -> list[MadeCorrection]:
        query = select(corrections).where(corrections.c.exam_id == exam_id).order_by(corrections.c.number)
        with self._database.begin() as connection:
            return [MadeCorrection(**row) for row in connection.execute(query).mappings()]

    def set_waiting(self, exam_id: UUID, waiting: bool, actor: str) -> None:
        change = update(exams).where(exams.c.id == exam_id, ~exams.c.voided).values(waiting=waiting)
        with self._database.begin() as connection:
            if not connection.execute(change).rowcount:
                raise InputError("This exam is void or gone: load its page again")
            audit.record(connection, actor, "put on worklist" if waiting else "mark as seen", exam_id)
