"""A small record in a file. What it holds can be learnt from the hub again, so damage only resets it."""

import threading
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import ValidationError

from dentpi.files import write_durably
from dentpi.findings.base import Record

State = TypeVar("State", bound=Record)


class StateFile(Generic[State]):
    def __init__(self, path: Path, kind: type[State]) -> None:
        self._path, self._lock = path, threading.Lock()
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            self.now = kind.model_validate_json(path.read_bytes())
        except (FileNotFoundError, ValidationError):
            self.now = kind()

    def change(self, **values: object) -> None:
        with self._lock:
            changed = self.now.model_copy(update=values)
            if changed != self.now:
                write_durably(self._path, changed.model_dump_json().encode())
                self.now = changed
