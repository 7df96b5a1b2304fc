"""What a station and its hub say to each other."""

from dentpi.findings.base import Record
from dentpi.findings.exam import Receipt


class Standing(Record):
    """The hub's answer to a manifest: the files that it lacks or, once it has them all, the receipt."""

    missing: tuple[str, ...]
    receipt: Receipt | None


class Refusal(Record):
    detail: str
