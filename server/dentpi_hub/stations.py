"""The stations that may send exams. Only a hash of each token is kept."""

import secrets
from datetime import UTC, datetime, timedelta

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import Engine, insert, or_, select, update

from dentpi.errors import DentpiError, InputError
from dentpi.findings.base import Record
from dentpi.findings.exam import Code
from dentpi.records.exam_folder import sha256
from dentpi_hub.database import StoredTime
from dentpi_hub.tables import stations

_SEEN_WITHIN = timedelta(minutes=1)  # finer would cost a disk write for each request


class UnknownTokenError(DentpiError):
    pass


class Station(Record):
    name: str
    revoked: bool
    last_seen: StoredTime | None


class Stations:
    def __init__(self, database: Engine) -> None:
        self._database = database

    def add(self, name: str) -> str:
        """Returns the token. A revoked station gets a new one."""
        try:
            name = TypeAdapter(Code).validate_python(name)
        except ValidationError:
            raise InputError("A station's name is 1 to 64 printable characters: choose another") from None
        token = secrets.token_hex(32)  # too random to guess, so a fast hash protects it
        with self._database.begin() as connection:
            known = connection.execute(select(stations).where(stations.c.name == name)).first()
            if known and known.token_sha256:
                raise InputError(
                    f'There is already a station "{name}": choose another name, or revoke-station it first'
                )
            change = update(stations).where(stations.c.id == known.id) if known else insert(stations)
            connection.execute(change.values(name=name, token_sha256=sha256(token.encode())))
        return token

    def revoke(self, name: str) -> None:
        with self._database.begin() as connection:
            change = update(stations).where(stations.c.name == name).values(token_sha256=None)
            if not connection.execute(change).rowcount:
                raise InputError(f'There is no station "{name}": see "dentpi hub stations"')

    def identify(self, token: str) -> int:
        now = datetime.now(UTC)
        with self._database.begin() as connection:
            holder = select(stations.c.id).where(stations.c.token_sha256 == sha256(token.encode()))
            station: int | None = connection.scalar(holder)
            if station is None:
                raise UnknownTokenError(
                    'This station\'s token is unknown or revoked: get one with "dentpi hub add-station"'
                )
            stale = or_(
                stations.c.last_seen.is_(None), ~stations.c.last_seen.between(now - _SEEN_WITHIN, now)
            )
            connection.execute(update(stations).where(stations.c.id == station, stale).values(last_seen=now))
        return station

    def all(self) -> list[Station]:
        query = select(stations, stations.c.token_sha256.is_(None).label("revoked")).order_by(stations.c.name)
        with self._database.begin() as connection:
            return [Station(**row) for row in connection.execute(query).mappings()]
