"""A limit on each caller's rate, kept by each worker for itself."""

import math
import threading
import time
from collections import OrderedDict
from collections.abc import Hashable

from fastapi import HTTPException

BURST_S = 10.0
MOST_CALLERS = 10_000


class RateLimit:
    def __init__(self, per_s: float) -> None:
        self._step_s = 1 / per_s
        self._paid_until_s: OrderedDict[Hashable, float] = OrderedDict()
        self._lock = threading.Lock()

    def spend(self, caller: Hashable) -> None:
        with self._lock:
            now_s = time.monotonic()
            until_s = max(self._paid_until_s.get(caller, now_s), now_s)
            if (wait_s := until_s - now_s - BURST_S) > 0:
                raise HTTPException(
                    429, "Too many requests: wait a moment", {"Retry-After": str(math.ceil(wait_s))}
                )
            self._paid_until_s[caller] = until_s + self._step_s
            self._paid_until_s.move_to_end(caller)
            if len(self._paid_until_s) > MOST_CALLERS:
                self._paid_until_s.popitem(last=False)
