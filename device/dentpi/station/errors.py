"""Why the station refuses a command."""

from dentpi.errors import DentpiError, InputError


class WrongStateError(DentpiError):
    """The exam is finished or full, or a device is busy."""


class UnknownCaptureError(DentpiError):
    pass


class ReusedKeyError(InputError):
    def __init__(self) -> None:
        super().__init__("This Idempotency-Key was used for a different request: send a new key")
