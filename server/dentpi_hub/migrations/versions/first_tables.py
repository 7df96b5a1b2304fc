"""Stations, uploads and exams."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "stations",
        sa.Column("id", sa.Integer),
        sa.Column("name", sa.String(64), nullable=False),
        sa.Column("token_sha256", sa.String(64)),
        sa.Column("last_seen", sa.DateTime(timezone=True)),
        sa.PrimaryKeyConstraint("id", name="pk_stations"),
        sa.UniqueConstraint("name", name="uq_stations_name"),
        sa.UniqueConstraint("token_sha256", name="uq_stations_token_sha256"),
    )
    op.create_table(
        "uploads",
        sa.Column("exam_id", sa.Uuid),
        sa.Column("sha256", sa.String(64), nullable=False),
        sa.Column(
            "station", sa.Integer, sa.ForeignKey("stations.id", name="fk_uploads_station"), nullable=False
        ),
        sa.PrimaryKeyConstraint("exam_id", name="pk_uploads"),
    )
    op.create_table(
        "exams",
        sa.Column("arrival", sa.Integer),
        sa.Column("id", sa.Uuid, sa.ForeignKey("uploads.exam_id", name="fk_exams_id"), nullable=False),
        sa.Column("received", sa.DateTime(timezone=True), nullable=False),
        sa.Column("station_id", sa.Uuid, nullable=False),
        sa.Column("sequence", sa.BigInteger, nullable=False),
        sa.Column("site", sa.String(64), nullable=False),
        sa.Column("patient", sa.String(64), nullable=False),
        sa.Column("opened", sa.DateTime(timezone=True), nullable=False),
        sa.Column("clock_trusted", sa.Boolean, nullable=False),
        sa.Column("simulated", sa.Boolean, nullable=False),
        sa.Column("photos", sa.Integer, nullable=False),
        sa.Column("readings", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("arrival", name="pk_exams"),
        sa.UniqueConstraint("id", name="uq_exams_id"),
    )
    op.create_index("ix_exams_patient", "exams", ["patient"])
