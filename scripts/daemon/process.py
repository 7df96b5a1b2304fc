"""Starts a station as systemd does, and talks to it through HTTP."""

import os
import select
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Self

import httpx
import psutil

READY_WITHIN_S = 600  # the unit's TimeoutStartSec


class StartError(Exception):
    pass


class Daemon:
    """`program` takes the options of `dentpi run`. Leaving the `with` block kills it."""

    def __init__(
        self,
        data_dir: Path,
        *options: object,
        program: tuple[str, ...] = ("-m", "dentpi", "run"),
        log: IO[bytes] | None = None,
    ) -> None:
        self._data_dir, self._log = data_dir, log
        options = ("--simulate", "--port", 0, "--data-dir", data_dir, *options)
        self._command = [sys.executable, *program, *map(str, options)]

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            address = stack.enter_context(tempfile.TemporaryDirectory()) + "/notify"
            notices = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
            notices.bind(address)
            start_s = time.perf_counter()
            self.process = psutil.Popen(
                self._command,
                env=os.environ | {"NOTIFY_SOCKET": address},
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=self._log,
            )
            stack.enter_context(self.process)
            stack.callback(lambda: self.is_running and self.process.kill())
            while not select.select([notices], [], [], 1)[0]:
                if not self.is_running or time.perf_counter() - start_s > READY_WITHIN_S:
                    raise StartError("The station never said that it was ready")
            if not (notice := notices.recv(4096).decode()).startswith("READY=1"):
                raise StartError(notice)
            self.start_s, self.start_cpu_s = time.perf_counter() - start_s, self.cpu_s()
            self.url = notice.split()[-1]
            headers = {"Authorization": f"Bearer {(self._data_dir / 'operator.token').read_text()}"}
            self.api = stack.enter_context(
                httpx.Client(base_url=f"{self.url}/api", headers=headers, timeout=120, trust_env=False)
            )
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def is_running(self) -> bool:
        return self.process.poll() is None

    def stop(self) -> int:
        self.process.terminate()
        return self.process.wait(45)  # the unit's TimeoutStopSec

    def cpu_s(self) -> float:
        return sum(self.process.cpu_times()[:2])

    def peak_mb(self) -> float:
        """The most resident memory that it has had."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
