"""The time, with what is needed to judge it later: a Pi with no battery clock may boot in 1970."""

import time
from datetime import UTC, datetime
from pathlib import Path

from dentpi.findings.exam import Moment

_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
_SYNCHRONISED = Path("/run/systemd/timesync/synchronized")  # timesyncd touches it on each real sync


def now() -> Moment:
    return Moment(
        utc=datetime.now(UTC),
        clock_trusted=_SYNCHRONISED.exists(),
        boot_id=_BOOT_ID.read_text().strip() if _BOOT_ID.exists() else None,
        monotonic_s=round(time.monotonic(), 3),
    )
