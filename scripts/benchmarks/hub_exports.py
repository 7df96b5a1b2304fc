"""The export commands, whole process, on a hub with a few exams and with ten times as many."""

import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.hub_exams import Size, add_exams
from benchmarks.timing import Row, command, median_seconds
from dentpi.records.store import ExamStore
from dentpi.sync.parcels import pack_exam, unpack
from dentpi_hub.hub import open_hub

SIZE, FEW = Size(1, 4), 10


def fill(folder: Path, count: int) -> Path:
    store = ExamStore(folder / "station")
    with open_hub(folder / "hub") as hub:
        for exam_id in add_exams(store, SIZE, count):
            hub.intake.take(None, {exam_id: unpack(pack_exam(store, exam_id))})
    return folder / "hub"


def export(kind: str, hub: Path) -> None:
    command("export", kind, "--data-dir", hub, "--out", out := hub.with_name("out"), "--simulated")()
    shutil.rmtree(out)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        hubs = [fill(Path(scratch, str(count)), count) for count in (FEW, 10 * FEW)]
        for kind in ("survey", "fhir", "dicom"):
            few, many = median_seconds(*(partial(export, kind, hub) for hub in hubs), rounds=3, warm_up=False)
            yield Row(f"`export {kind}`, {FEW} exams of {SIZE}", "command", few)
            note = f"{many / few:.1f}x the time for 10x the exams"
            yield Row(f"`export {kind}`, {10 * FEW} exams", "command", many, note=note)
