"""A station's exams. Files are the truth, and the index is checked against them after every start."""

import logging
import random
import shutil
import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal
from uuid import UUID, uuid4

from pydantic import Field, ValidationError

from dentpi.errors import DentpiError
from dentpi.files import sync_folder, write_durably
from dentpi.findings.base import Record, Settings
from dentpi.findings.exam import Exam, Moment, Receipt, StoredFile
from dentpi.records import exam_folder, index
from dentpi.records.exam_folder import DamageError
from dentpi.records.layout import Damage, Entry, Layout, State

log = logging.getLogger(__name__)

CHECKED_AT_START = 20  # of the exams in the saved index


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

    def __init__(
        self, data_dir: Path, settings: StoreSettings | None = None, *, trust_index: bool = False
    ) -> None:
        """With `trust_index`, most exams that `save_index` listed are left for `check_next`."""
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
        for half_an_index in self._layout.index.parent.glob(".*.partial"):
            half_an_index.unlink()
        self._saved = index.load(self._layout.index) if trust_index else []  # as the file has them
        believed = self._layout.still_there(self._saved)
        self._saving = threading.Lock()
        # The last go first: unsent ones, and by chance, so that short runs also reach them all.
        self._unchecked = sorted(believed, key=lambda entry: (entry.state == "pending", random.random()))
        self._index |= {entry.id: entry for entry in believed}
        for folder in self._layout.exam_folders(but={str(entry.id) for entry in believed}):
            self._check_in(folder)
        for _ in range(CHECKED_AT_START):
            self.check_next()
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
        with self._leaving(exam_id) as folder:
            folder.rename(doomed)
        sync_folder(folder.parent)
        self._layout.receipt(exam_id).unlink(missing_ok=True)
        shutil.rmtree(doomed)
        sync_folder(self._layout.open)

    def set_aside(self, exam_id: UUID, reason: str) -> None:
        with self._leaving(exam_id) as folder:
            self._set_aside(folder, reason)

    def check_next(self) -> None:
        """Hold one more line of the saved index against its exam."""
        if not self._unchecked:
            return
        believed = self._unchecked.pop()
        with suppress(UnknownExamError):  # removed meanwhile
            try:
                found = self._checked(self._folder(believed.id))
            except DamageError as error:
                self.set_aside(believed.id, str(error))
                return
            with self._moving:
                if self.entry(believed.id) is believed and found != believed:
                    self._index[believed.id] = found

    def save_index(self) -> None:
        with self._saving, suppress(OSError):  # without it, the next start only takes longer
            sealed = [entry for entry in self.entries() if entry.state != "open"]
            if sealed != self._saved:
                index.save(self._layout.index, sealed)
                self._saved = sealed

    @contextmanager
    def _leaving(self, exam_id: UUID) -> Iterator[Path]:
        with self._saving, self._moving:
            folder = self._folder(exam_id)
            self._discard_index()
            yield folder
            del self._index[exam_id]

    def _discard_index(self) -> None:
        """It holds patient codes, so it goes before any exam does."""
        self._saved = []
        with suppress(FileNotFoundError):
            self._layout.index.unlink()
            sync_folder(self._layout.index.parent)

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
        try:
            entry = self._checked(folder)
        except DamageError as error:
            self._discard_index()
            self._set_aside(folder, str(error))
        else:
            self._index[entry.id] = entry

    def _checked(self, folder: Path) -> Entry:
        """An exam of which this is the only copy is checked to the last byte."""
        exam, entry = self._layout.read(folder)
        if entry.state == "open" and (self._layout.sealed / folder.name).exists():
            raise DamageError("it is an earlier, open copy of a sealed exam")
        if entry.state == "pending":
            (folder / exam_folder.DRAFT).unlink(missing_ok=True)
        if entry.state != "sent":
            for file in exam.files.values():
                exam_folder.read_file(folder, file)
        return entry

    def _set_aside(self, folder: Path, reason: str) -> None:
        target = self._layout.damaged / folder.name
        if target.exists():
            target = target.with_name(f"{folder.name}-{uuid4().hex[:8]}")
        with suppress(OSError):  # a full disk must not stop a start; the log has the reason too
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
