"""Where the hub keeps each exam's files."""

from pathlib import Path
from uuid import UUID

from dentpi.files import sync_folder, write_durably


class FolderStorage:
    def __init__(self, root: Path) -> None:
        self._root = root
        root.mkdir(mode=0o700, exist_ok=True)
        sync_folder(root.parent)

    def get(self, exam_id: UUID, name: str) -> bytes | None:
        try:
            return (self._root / str(exam_id) / name).read_bytes()
        except FileNotFoundError:
            return None

    def put(self, exam_id: UUID, name: str, content: bytes) -> None:
        """Whole and durable when this returns."""
        folder = self._root / str(exam_id)
        folder.mkdir(exist_ok=True)
        sync_folder(self._root)
        write_durably(folder / name, content)
