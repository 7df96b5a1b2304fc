"""Time as the devices see it. A simulated bench brings its own."""

import time
import uuid
from functools import cached_property
from pathlib import Path


class Clock:
    def now(self) -> float:
        """Seconds that never jump; comparable only under one `boot_id`."""
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    @cached_property
    def boot_id(self) -> str:
        linux = Path("/proc/sys/kernel/random/boot_id")
        return linux.read_text().strip() if linux.exists() else str(uuid.uuid4())
