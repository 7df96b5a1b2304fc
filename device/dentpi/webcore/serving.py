"""Serve an app from a background thread: on loopback, or anywhere else over TLS."""

import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import uvicorn
from pydantic import Field, model_validator
from starlette.types import ASGIApp

from dentpi.errors import DentpiError, InputError
from dentpi.findings.base import Settings
from dentpi.loopback import is_loopback


class WebSettings(Settings):
    host: str = "127.0.0.1"
    port: int = Field(default=8470, ge=0, le=65535)  # 0 takes any free port
    tls_certificate: Path | None = None
    tls_key: Path | None = None
    proxy_name: str | None = None  # the public host name of a TLS proxy on this machine

    @model_validator(mode="after")
    def _is_private(self) -> Self:
        if (self.tls_certificate is None) != (self.tls_key is None):
            raise ValueError("give both a TLS certificate and its key")
        if not self.tls_certificate and not is_loopback(self.host):
            raise ValueError(f"serving on {self.host} needs TLS, so give a certificate and its key")
        return self


def listen(settings: WebSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        cause = (error.strerror or "failed").partition(" (")[0]
        raise DentpiError(
            f"Cannot listen on {settings.host} port {settings.port} ({cause}): choose another --port"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or every answer waits 40 ms for an ACK
    return listener


@contextmanager
def serving(app: ASGIApp, settings: WebSettings) -> Iterator[str]:
    """Yields the address once it answers."""
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=5,
        ssl_certfile=settings.tls_certificate,
        ssl_keyfile=settings.tls_key,
    )
    try:
        config.load()
    except OSError:
        raise InputError(
            f"Cannot use {settings.tls_certificate} with {settings.tls_key}: give a certificate and its key"
        ) from None
    server = uvicorn.Server(config)
    with listen(settings) as listener:
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        url = f"{'https' if config.is_ssl else 'http'}://{host}:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],), name="web", daemon=True)
        thread.start()
        try:
            while not server.started:
                if not thread.is_alive():
                    raise DentpiError("The web server did not start: see the lines above")
                time.sleep(0.005)
            yield url
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def stop_signals() -> Iterator[Callable[[Callable[[], None]], None]]:
    """Hold back Ctrl-C, SIGTERM and a closed terminal, so that devices shut down in order.

    Yields `wait(check)`, which calls `check` now and then until one of them has come.
    """
    received: list[int] = []

    def wait(check: Callable[[], None]) -> None:
        while not received:
            check()
            time.sleep(0.1)

    under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    numbers = [signal.SIGINT, signal.SIGTERM] + ([] if under_nohup else [signal.SIGHUP])
    before = {number: signal.signal(number, lambda number, _: received.append(number)) for number in numbers}
    try:
        yield wait
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
