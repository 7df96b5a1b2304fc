"""The bench's time, which can skip its waits."""

import time
import uuid

from dentpi.hardware.clock import Clock


class BenchClock(Clock):
    """With `real_time` off, time passes only by sleeping, so a seeded run repeats exactly."""

    def __init__(self, real_time: bool) -> None:
        self.boot_id = str(uuid.uuid4())
        self.skipping = not real_time
        self._real_time = real_time
        self._offset_s = -time.monotonic() if real_time else 0.0

    def now(self) -> float:
        return self._offset_s + (time.monotonic() if self._real_time else 0.0)

    def sleep(self, seconds: float) -> None:
        if self.skipping:
            self._offset_s += seconds
        else:
            time.sleep(seconds)
