"""A station's exams. Files are the truth; the index is rebuilt from them at every start."""

import logging
import shutil
import threading
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Literal
from uuid import UUID, uuid4

from pydantic import Field, ValidationError

from dentpi.errors import DentpiError
from dentpi.files import sync_folder, write_durably
from dentpi.findings.base import Record, Settings
from dentpi.findings.exam import Exam, Moment, Receipt, StoredFile
from dentpi.records import exam_folder
from dentpi.records.exam_folder import DamageError
from dentpi.records.layout import Damage, Entry, Layout, State

log = logging.getLogger(__name__)


class StoreSettings(Settings):
    min_free_mb: int = Field(default=300, ge=0)  # kept so that open exams can always be finished


class UnknownExamError(DentpiError):
    def __init__(self, exam_id: object) -> None:
        super().__init__(f"There is no exam {exam_id} here: check the id, or begin a new exam")


class DiskFullError(DentpiError):
    pass


class _Identity(Record):
    format_version: Literal[1] = 1
    station_id: UUID
    last_sequence: int = 0


class ExamStore:
    """For the holder of the data folder's lock. One thread changes exams; any thread may read."""

    def __init__(self, data_dir: Path, settings: StoreSettings | None = None) -> None:
        self._layout, self._settings = Layout(data_dir), settings or StoreSettings()
        self._index: dict[UUID, Entry] = {}
        self._moving = threading.RLock()  # held while a folder and its index entry disagree
        self.sealed_one = threading.Event()
        for folder in (
            self._layout.open.parent,
            self._layout.open,
            self._layout.sealed,
            self._layout.damaged,
        ):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            sync_folder(folder.parent)
        self.damage: list[Damage] = self._layout.set_aside()
        for unborn in self._layout.open.glob(".*.partial"):
            shutil.rmtree(unborn)
        for folder in self._layout.exam_folders():
            self._check_in(folder)
        self._identity = self._read_identity()

    @property
    def station_id(self) -> UUID:
        return self._identity.station_id

    @property
    def next_sequence(self) -> int:
        return self._identity.last_sequence + 1

    def entries(self, state: State | None = None) -> list[Entry]:
        """Oldest first, by sequence: the clock may have run backwards."""
        chosen = [entry for entry in list(self._index.values()) if state in (None, entry.state)]
        return sorted(chosen, key=lambda entry: entry.sequence)

    def counts(self) -> Counter[State]:
        return Counter(entry.state for entry in list(self._index.values()))

    def entry(self, exam_id: UUID) -> Entry:
        try:
            return self._index[exam_id]
        except KeyError:
            raise UnknownExamError(exam_id) from None

    def exam(self, exam_id: UUID) -> Exam:
        with self._moving:
            folder = self._folder(exam_id)
            if self.entry(exam_id).state == "open":
                return exam_folder.read_draft(folder)
        return exam_folder.read_manifest(folder)[0]

    def manifest(self, exam_id: UUID) -> tuple[Exam, bytes]:
        return exam_folder.read_manifest(self._folder(exam_id))

    def file(self, exam_id: UUID, file: StoredFile) -> bytes:
        with self._moving:
            return exam_folder.read_file(self._folder(exam_id), file)

    def free_mb(self) -> int:
        return shutil.disk_usage(self._layout.data_dir).free // 10**6

    def require_room(self) -> None:
        if (free_mb := self.free_mb()) < self._settings.min_free_mb:
            raise DiskFullError(
                f"Only {free_mb} MB are free, and a new exam needs {self._settings.min_free_mb}: "
                f"make room on the disk that holds {self._layout.data_dir}"
            )

    def begin(self, exam: Exam) -> None:
        self.require_room()
        self._write_identity(self._identity.model_copy(update={"last_sequence": exam.sequence}))
        unborn = self._layout.open / f".{exam.id}.partial"
        unborn.mkdir()
        exam_folder.write_draft(unborn, exam)
        self._move(unborn, self._layout.open, Entry.of(exam, "open"))

    def update(self, exam: Exam, new_files: Mapping[str, bytes]) -> None:
        """Change an open exam. Its files go first, so that rewriting the draft is the commit."""
        folder = self._layout.open / str(exam.id)
        for name, content in new_files.items():
            write_durably(folder / name, content)
        exam_folder.write_draft(folder, exam)
        self._replace_entry(Entry.of(exam, "open"))

    def seal(self, exam_id: UUID, moment: Moment, *, incomplete: bool = False) -> Entry:
        """One rename seals an exam; sealing it again changes nothing."""
        if self.entry(exam_id).state == "open":
            folder = self._folder(exam_id)
            exam = self.exam(exam_id).model_copy(update={"sealed": moment, "incomplete": incomplete})
            exam_folder.remove_strays(folder, exam)
            digest = exam_folder.write_manifest(folder, exam)
            self._move(folder, self._layout.sealed, Entry.of(exam, "pending", digest))
            (self._folder(exam_id) / exam_folder.DRAFT).unlink()
        else:
            sync_folder(self._layout.sealed)  # an earlier try may have failed just after its rename
        self.sealed_one.set()
        return self.entry(exam_id)

    def keep_receipt(self, receipt: Receipt) -> None:
        entry = self.entry(receipt.exam_id)
        write_durably(self._layout.receipt(entry.id), receipt.model_dump_json(indent=1).encode())
        self._replace_entry(entry.model_copy(update={"state": "sent"}))

    def remove(self, exam_id: UUID) -> None:
        """One rename removes an exam; if the rest is cut short, the next start finishes it."""
        doomed = self._layout.open / f".{exam_id}.partial"
        with self._moving:
            folder = self._folder(exam_id)
            folder.rename(doomed)
            del self._index[exam_id]
        sync_folder(folder.parent)
        self._layout.receipt(exam_id).unlink(missing_ok=True)
        shutil.rmtree(doomed)
        sync_folder(self._layout.open)

    def set_aside(self, exam_id: UUID, reason: str) -> None:
        with self._moving:
            self._set_aside(self._folder(exam_id), reason)
            del self._index[exam_id]

    def _replace_entry(self, entry: Entry) -> None:
        with self._moving:
            self.entry(entry.id)  # raises if another thread has removed it meanwhile
            self._index[entry.id] = entry

    def _folder(self, exam_id: UUID) -> Path:
        parent = self._layout.open if self.entry(exam_id).state == "open" else self._layout.sealed
        return parent / str(exam_id)

    def _move(self, folder: Path, parent: Path, entry: Entry) -> None:
        with self._moving:
            folder.rename(parent / str(entry.id))
            self._index[entry.id] = entry
        for changed in dict.fromkeys((parent, folder.parent)):
            sync_folder(changed)

    def _check_in(self, folder: Path) -> None:
        """Index an exam. Each one of which this is the only copy is checked to the last byte."""
        try:
            entry = self._layout.entry(folder)
            if entry.state == "open":
                if (self._layout.sealed / folder.name).exists():
                    raise DamageError("it is an earlier, open copy of a sealed exam")
                exam = exam_folder.read_draft(folder)
            elif entry.state == "pending":
                exam = exam_folder.read_manifest(folder)[0]
                (folder / exam_folder.DRAFT).unlink(missing_ok=True)
            if entry.state != "sent":
                for file in exam.files.values():
                    exam_folder.read_file(folder, file)
        except DamageError as error:
            self._set_aside(folder, str(error))
        else:
            self._index[entry.id] = entry

    def _set_aside(self, folder: Path, reason: str) -> None:
        target = self._layout.damaged / folder.name
        if target.exists():
            target = target.with_name(f"{folder.name}-{uuid4().hex[:8]}")
        write_durably(self._layout.reason(target.name), f"{reason}\n".encode())
        folder.rename(target)
        sync_folder(target.parent)
        self.damage.append(Damage(id=target.name, reason=reason))
        log.warning("An exam is damaged (%s) and was set aside in %s: check the disk", reason, target)

    def _read_identity(self) -> _Identity:
        newest = max(self._index.values(), key=lambda entry: entry.sequence, default=None)
        try:
            known = _Identity.model_validate_json((self._layout.data_dir / "station.json").read_bytes())
        except (FileNotFoundError, ValidationError):
            known = _Identity(station_id=newest.station_id if newest else uuid4())
        last_sequence = max(known.last_sequence, newest.sequence if newest else 0)
        return known.model_copy(update={"last_sequence": last_sequence})

    def _write_identity(self, identity: _Identity) -> None:
        write_durably(self._layout.data_dir / "station.json", identity.model_dump_json(indent=1).encode())
        self._identity = identity
