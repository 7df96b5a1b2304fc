"""Where the hub keeps files: a folder for each exam, one for models and one for erasures."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import Protocol
from uuid import UUID

from dentpi.files import sync_folder, write_durably

Folder = UUID | str


class Storage(Protocol):
    def get(self, folder: Folder, name: str) -> bytes | None: ...

    def put(self, folder: Folder, name: str, content: bytes) -> None:
        """Whole and durable when this returns."""

    def names(self, folder: Folder) -> list[str]: ...

    def folders(self) -> list[str]: ...

    def remove(self, folder: Folder) -> None: ...


class FolderStorage:
    def __init__(self, root: Path) -> None:
        self._root = root
        root.mkdir(mode=0o700, exist_ok=True)
        sync_folder(root.parent)

    def get(self, folder: Folder, name: str) -> bytes | None:
        try:
            return (self._root / str(folder) / name).read_bytes()
        except FileNotFoundError:
            return None

    def put(self, folder: Folder, name: str, content: bytes) -> None:
        path = self._root / str(folder)
        path.mkdir(exist_ok=True)
        sync_folder(self._root)
        write_durably(path / name, content)

    def names(self, folder: Folder) -> list[str]:
        return sorted(path.name for path in (self._root / str(folder)).glob("[!.]*"))

    def folders(self) -> list[str]:
        return self.names("")

    def remove(self, folder: Folder) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self._root / str(folder))
            sync_folder(self._root)
