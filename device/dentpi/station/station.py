"""A running station: the commands that every way of operating it shares."""

from dataclasses import dataclass
from uuid import UUID

from dentpi.errors import DentpiError
from dentpi.findings.base import Record
from dentpi.findings.exam import Capture, Exam, ProbeCapture, Surface
from dentpi.findings.photo import Dentition
from dentpi.findings.probe import Label, ProbeFinding, ProbeStatus
from dentpi.records.layout import Damage, Entry
from dentpi.records.store import DiskFullError, ExamStore
from dentpi.station.config import Config
from dentpi.station.errors import ReusedKeyError, UnknownCaptureError
from dentpi.station.exams import Exams
from dentpi.station.photos import CameraStatus, Photos
from dentpi.station.readings import Readings
from dentpi.sync.uploader import SyncStatus, Uploader

STUCK_LIMIT_S = 30.0  # past a call's own deadline


class Status(Record):
    ready: bool  # an exam can begin, and the camera or the probe can capture
    pending: int  # sealed exams with no receipt yet
    open: int
    sent: int
    simulated: bool
    mode: str
    site: str
    free_mb: int
    disk_problem: str | None
    damaged: tuple[Damage, ...]
    hub: SyncStatus | None
    camera: CameraStatus
    probe: ProbeStatus


@dataclass(frozen=True)
class Station:
    """A `key` is the hash of an idempotency key: with it, a command can be repeated, even after a restart."""

    config: Config
    simulated: bool
    store: ExamStore
    exams: Exams
    photos: Photos
    readings: Readings
    uploader: Uploader | None

    def status(self) -> Status:
        camera, probe, counts = self.photos.status(), self.readings.probe.status(), self.store.counts()
        disk_problem = None
        try:
            self.store.require_room()
        except DiskFullError as error:
            disk_problem = str(error)
        return Status(
            ready=disk_problem is None and (camera.ready or probe.ready),
            pending=counts["pending"],
            open=counts["open"],
            sent=counts["sent"],
            simulated=self.simulated,
            mode=self.config.mode,
            site=self.config.site,
            free_mb=self.store.free_mb(),
            disk_problem=disk_problem,
            damaged=tuple(self.store.damage),
            hub=self.uploader.status() if self.uploader else None,
            camera=camera,
            probe=probe,
        )

    def check_threads(self) -> None:
        if max(self.photos.stuck_s, self.readings.probe.stuck_s) > STUCK_LIMIT_S:
            raise DentpiError("A device's driver is stuck: start the station again; open exams are kept")

    def begin(self, patient: str, dentition: Dentition | None = None, key: str | None = None) -> Exam:
        newest = self.store.next_sequence
        exam = self.exams.begin(patient, dentition, key)
        if exam.sequence >= newest:  # a late repeat says nothing about who is in the chair
            self.readings.expect(exam.id)
        return exam

    def resume(self, exam_id: UUID) -> Exam:
        exam = self.exams.open_exam(exam_id)
        self.readings.expect(exam.id)
        return exam

    def photograph(self, exam_id: UUID, key: str | None = None) -> Capture:
        return self.exams.capture(exam_id, self.photos.take, key)

    def probe(
        self, exam_id: UUID, tooth: int, surface: Surface, key: str | None = None, *, baseline: bool = False
    ) -> Capture:
        capture = self.exams.capture(
            exam_id, lambda exam: self.readings.take(exam, tooth, surface, baseline=baseline), key
        )
        if capture.kind != "probe" or (capture.tooth, capture.surface) != (tooth, surface):
            raise ReusedKeyError
        return capture

    def label(self, exam_id: UUID, capture_id: UUID, label: Label | None) -> None:
        def teach(exam: Exam) -> None:
            reading, raw = self._reading(exam, capture_id)
            self.readings.probe.label(raw, label, patient=exam.patient, tooth=reading.tooth)

        self.exams.label(exam_id, capture_id, label, teach)

    def reanalyse(self, exam_id: UUID, capture_id: UUID) -> ProbeFinding:
        """What the rules in use now make of a stored reading. The exam does not change."""
        return self.readings.probe.reanalyse(self._reading(self.store.exam(exam_id), capture_id)[1])

    def finish(self, exam_id: UUID) -> Entry:
        entry = self.exams.finish(exam_id)
        self.readings.release(exam_id)
        return entry

    def _reading(self, exam: Exam, capture_id: UUID) -> tuple[ProbeCapture, bytes]:
        for capture in exam.captures:
            if capture.id == capture_id and capture.kind == "probe":
                return capture, self.store.file(exam.id, capture.files["raw"])
        raise UnknownCaptureError("This exam has no such probe reading: take the id from the exam's record")
