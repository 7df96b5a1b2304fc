"""What a station and its hub say to each other, over HTTP or on a stick."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from pydantic import Field

from dentpi.findings.base import Basis, Record
from dentpi.findings.exam import Code, Receipt, Sha256
from dentpi.findings.probe import ProbeStatus

ModelKind = Literal["gums", "rules"]
Count = Annotated[int, Field(ge=0, lt=2**53)]
MAX_HELD = 100_000


class Standing(Record):
    """The hub's answer to a manifest: the files that it lacks or, once it has them all, the receipt."""

    missing: tuple[str, ...]
    receipt: Receipt | None
    takes_batches: bool = False  # a hub of release 0.1.0 does not


class Standings(Record):
    """The answer to a batch: one for each manifest in it."""

    exams: tuple[Standing, ...]


class Refusal(Record):
    detail: str


class Health(Record):
    """What only the station knows of itself."""

    site: Code
    mode: str
    simulated: bool
    probe: ProbeStatus | None = None
    camera_problem: str | None = None
    gum_model: Basis | None = None


class Erasure(Record):
    """Names nobody. Stations keep it, signed, so that they can remind a hub that was restored."""

    format_version: Literal[1] = 1
    id: UUID
    person: Sha256  # keyed with the hub's secret
    erased: datetime
    exams: tuple[UUID, ...]
    spared: dict[UUID, Sha256]  # exams that were moved off this person, and whose they are now


class Report(Record):
    format_version: Literal[1] = 1
    station_id: UUID
    software: str
    cloned: bool  # a copy of another station's card, still on that one's token
    health: Health
    pending: Count
    refused: tuple[UUID, ...] = Field(max_length=MAX_HELD)
    ages_s: dict[UUID, float] = Field(default_factory=dict)  # of refused exams begun since the boot
    damaged: Count
    free_mb: Count
    model_problems: dict[Sha256, str]
    erasures: tuple[UUID, ...]  # those that it knows of
    reminders: tuple[str, ...] = ()  # signed erasures that the hub has forgotten
    held: tuple[UUID, ...] = Field(default=(), max_length=MAX_HELD)  # exams that it has a receipt for
    keep_days: float = Field(ge=0, le=36_500)
    epoch: UUID | None = None  # of the last reply: it shows that a stick was written after a restore


class Offer(Record):
    """A published model, as a ZIP file with the hash `package`."""

    kind: ModelKind
    basis: Basis
    package: Sha256
    self_test: tuple[float, ...]  # what it gave at the hub
    rig: str | None = None  # rules are for one rig

    def suits(self, health: Health) -> bool:
        if self.basis.evidence == "simulated":
            return health.simulated
        return self.rig is None or (health.probe is not None and health.probe.rig == self.rig)


class Reply(Record):
    """Always signed by the hub."""

    format_version: Literal[1] = 1
    station_id: UUID
    epoch: UUID  # changes when the hub is restored
    erasures: tuple[str, ...]  # signed; those that the station does not know of
    forgotten: tuple[UUID, ...]  # erasures that the hub does not know of
    lacking: tuple[UUID, ...]
    expired: tuple[UUID, ...]  # held for `keep_days`, by the hub's clock: a station's may be anything
    offers: tuple[Offer, ...]  # oldest first
    receipts: tuple[Receipt, ...] = ()  # on a stick
    erased: tuple[UUID, ...] = ()
    refused: dict[UUID, str] = Field(default_factory=dict)
