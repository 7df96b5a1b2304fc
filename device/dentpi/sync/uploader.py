"""Sends sealed exams to the hub in the background, until each has a receipt."""

import logging
import random
import threading
import time
from collections import Counter
from functools import partial
from uuid import UUID

from dentpi.errors import DentpiError
from dentpi.findings.base import Record
from dentpi.records.exam_folder import DamageError
from dentpi.records.store import ExamStore
from dentpi.sync.client import HubClient, RefusedError
from dentpi.sync.settings import HubSettings

log = logging.getLogger(__name__)

FIRST_WAIT_S = 0.25
REFUSED_WAIT_S = 600.0  # a refusal lasts until someone acts, such as by upgrading the hub


class SyncStatus(Record):
    url: str
    problem: str | None
    refused: dict[UUID, str]


class Uploader:
    def __init__(self, store: ExamStore, settings: HubSettings) -> None:
        self._store, self._client = store, HubClient(settings)
        self._longest_wait_s = settings.longest_wait_s
        self._problem: str | None = None
        self._failures: Counter[UUID] = Counter()
        self._refused: dict[UUID, tuple[str, float]] = {}  # why, and when on the monotonic clock
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="sync", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._stopping = True
        self._store.sealed_one.set()
        if self._thread.is_alive():
            self._thread.join(timeout=2)  # an upload that is cut short resumes at the next start
        self._client.close()

    def status(self) -> SyncStatus:
        refused = {exam_id: reason for exam_id, (reason, _) in dict(self._refused).items()}
        return SyncStatus(url=self._client.url, problem=self._problem, refused=refused)

    def drain(self) -> bool:
        """Send what is due, until the link fails. Exams that failed before go last, so block no other."""
        for entry in sorted(self._store.entries("pending"), key=lambda entry: self._failures[entry.id]):
            if self._stopping:
                break
            if entry.id in self._refused and time.monotonic() < self._refused[entry.id][1] + REFUSED_WAIT_S:
                continue
            try:
                self._send(entry.id)
            except Exception as error:  # whatever went wrong, this thread must live to try again
                self._failures[entry.id] += 1
                problem = str(error) if isinstance(error, DentpiError | OSError) else type(error).__name__
                if problem != self._problem and not self._stopping:
                    log.warning("Exams wait on this station. %s", problem)
                self._problem = problem
                return False
        self._problem = None
        return True

    def _send(self, exam_id: UUID) -> None:
        try:
            exam, manifest = self._store.manifest(exam_id)
            self._store.keep_receipt(self._client.deliver(exam, manifest, partial(self._store.file, exam_id)))
            self._refused.pop(exam_id, None)
        except DamageError as error:
            self._store.set_aside(exam_id, str(error))
        except RefusedError as error:
            self._refused[exam_id] = (str(error), time.monotonic())
            log.warning("The hub refused exam %s, which stays on this station. %s", exam_id, error)
        self._failures.pop(exam_id, None)

    def _run(self) -> None:
        wait_s = FIRST_WAIT_S
        while not self._stopping:
            self._store.sealed_one.clear()
            if self.drain():
                wait_s, pause_s = FIRST_WAIT_S, self._longest_wait_s
            else:
                pause_s = wait_s * random.uniform(0.5, 1)  # so that stations do not all return at once
                wait_s = min(2 * wait_s, self._longest_wait_s)
            if not self._stopping:
                self._store.sealed_one.wait(pause_s)
