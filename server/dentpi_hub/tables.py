"""The hub's tables. A change here needs a migration in migrations/versions."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    ForeignKey,
    Integer,
    MetaData,
    String,
    Table,
    Uuid,
)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
    }
)

stations = Table(
    "stations",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", String(64), nullable=False, unique=True),
    Column("token_sha256", String(64), unique=True),  # null once revoked
    Column("last_seen", DateTime(timezone=True)),
)

# An id is claimed here by its first manifest, before any file arrives.
uploads = Table(
    "uploads",
    metadata,
    Column("exam_id", Uuid, primary_key=True),
    Column("sha256", String(64), nullable=False),
    Column("station", ForeignKey("stations.id"), nullable=False),
)

# An exam is listed here only once all its files are stored and verified.
exams = Table(
    "exams",
    metadata,
    Column("arrival", Integer, primary_key=True),  # the order of lists: no clock is relied on
    Column("id", ForeignKey("uploads.exam_id"), nullable=False, unique=True),
    Column("received", DateTime(timezone=True), nullable=False),
    Column("station_id", Uuid, nullable=False),
    Column("sequence", BigInteger, nullable=False),
    Column("site", String(64), nullable=False),
    Column("patient", String(64), nullable=False, index=True),
    Column("opened", DateTime(timezone=True), nullable=False),
    Column("clock_trusted", Boolean, nullable=False),
    Column("simulated", Boolean, nullable=False),
    Column("photos", Integer, nullable=False),
    Column("readings", Integer, nullable=False),
)
