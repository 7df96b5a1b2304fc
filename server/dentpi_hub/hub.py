"""A hub's parts, opened on its data folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from dentpi.errors import InputError
from dentpi.records.lock import make_private_folder
from dentpi_hub.archive import Archive
from dentpi_hub.database import open_database
from dentpi_hub.intake import Intake
from dentpi_hub.stations import Stations
from dentpi_hub.storage import FolderStorage


@dataclass(frozen=True)
class Hub:
    token_file: Path
    stations: Stations
    intake: Intake
    archive: Archive


@contextmanager
def open_hub(data_dir: Path, *, create: bool = True) -> Iterator[Hub]:
    """Several processes may have one folder open: the database orders their changes."""
    if not (create or (data_dir / "hub.sqlite").exists()):
        raise InputError(f'There is no hub in {data_dir}: give the --data-dir of "dentpi hub serve"')
    make_private_folder(data_dir)
    database, storage = open_database(data_dir / "hub.sqlite"), FolderStorage(data_dir / "files")
    try:
        yield Hub(
            data_dir / "admin.token",
            Stations(database),
            Intake(database, storage),
            Archive(database, storage),
        )
    finally:
        database.dispose()
