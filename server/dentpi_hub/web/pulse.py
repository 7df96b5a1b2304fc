"""Whether the web server can still take on work, for a watchdog."""

import asyncio
import time
from concurrent.futures import Future

from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Receive, Scope, Send

DEADLINE_S = 5.0


class Pulse:
    """An empty job goes the way of a request: through the event loop to a worker thread.

    A database that is down does not count, since a restart would not help.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._loop: asyncio.AbstractEventLoop | None = None
        self._job: Future[None] | None = None
        self._due_s = 0.0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._loop = asyncio.get_running_loop()
        await self._app(scope, receive, send)

    def stuck_s(self) -> float:
        if self._loop and (self._job is None or self._job.done()):
            self._job = asyncio.run_coroutine_threadsafe(run_in_threadpool(lambda: None), self._loop)
            self._due_s = time.monotonic() + DEADLINE_S
        return max(0.0, time.monotonic() - self._due_s) if self._job else 0.0
