"""What every finding shares."""

from pydantic import BaseModel, ConfigDict

from dentpi.findings.choices import Evidence as Evidence


class Record(BaseModel):
    """A small frozen result."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class Settings(BaseModel):
    """A section of the configuration; an unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Basis(Record):
    """The model or rule set that a finding rests on."""

    name: str
    sha256: str
    evidence: Evidence


class Problem(Record):
    """Why something cannot be judged, and what to do about it."""

    code: str
    advice: str
