"""Open the hub's database, migrated to this version."""

import sqlite3
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from pydantic import AfterValidator
from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.exc import DatabaseError

from dentpi.errors import DentpiError

# SQLite keeps no time zone; everything stored is UTC.
StoredTime = Annotated[
    datetime, AfterValidator(lambda time: time if time.tzinfo else time.replace(tzinfo=UTC))
]


def open_database(path: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": 30, "isolation_level": None},
        hide_parameters=True,  # or an error would put a patient's code in the log
    )
    event.listen(engine, "connect", _configure)
    event.listen(engine, "begin", _begin)
    config = Config()
    config.set_main_option("script_location", "dentpi_hub:migrations")
    try:
        with engine.begin() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
    except DatabaseError as error:
        raise DentpiError(
            f"Cannot use {path} ({error.orig}): check its permissions, or restore it from a backup"
        ) from None
    except CommandError:
        raise DentpiError(f"{path} was written by a newer dentpi: upgrade dentpi") from None
    return engine


def _configure(connection: sqlite3.Connection, _: object) -> None:
    # Not WAL: in the SQLite that Debian ships, a write racing a checkpoint can lose a commit.
    connection.execute("PRAGMA journal_mode = TRUNCATE")
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA foreign_keys = ON")


def _begin(connection: Connection) -> None:
    # Taking the write lock first makes a transaction wait for another, instead of failing halfway.
    connection.exec_driver_sql("BEGIN IMMEDIATE")
