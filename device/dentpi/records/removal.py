"""Taking an exam out of a station's store for good."""

import shutil
from uuid import UUID

from dentpi.files import sync_folder
from dentpi.records.store import ExamStore


def remove_exam(store: ExamStore, exam_id: UUID) -> None:
    """One rename removes it; the store clears away at its next start what a power cut leaves."""
    with store._moving:
        folder, gone = store._folder(exam_id), store._layout.open / f".{exam_id}.partial"
        folder.rename(gone)
        del store._index[exam_id]
    sync_folder(folder.parent)
    store._layout.receipt(exam_id).unlink(missing_ok=True)
    shutil.rmtree(gone)
