"""The export commands, whole process, on a hub with a few exams and with ten times as many."""

import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.hub_exams import SHORT, filled_hub
from benchmarks.timing import Row, command, median_seconds

FEW = 10


def export(kind: str, hub: Path) -> None:
    command("export", kind, "--data-dir", hub, "--out", out := hub.with_name("out"), "--simulated")()
    shutil.rmtree(out)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        hubs = [filled_hub(Path(scratch, str(count)), count) for count in (FEW, 10 * FEW)]
        for kind in ("survey", "fhir", "dicom"):
            few, many = median_seconds(*(partial(export, kind, hub) for hub in hubs), rounds=3, warm_up=False)
            yield Row(f"`export {kind}`, {FEW} exams of {SHORT}", "command", few)
            note = f"{many / few:.1f}x the time for 10x the exams"
            yield Row(f"`export {kind}`, {10 * FEW} exams", "command", many, note=note)
