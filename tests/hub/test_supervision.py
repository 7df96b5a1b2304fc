import asyncio
import socket
import threading

import httpx
from fastapi import Response

from dentpi.webcore.serving import WebSettings, serving
from dentpi_hub.web import pulse
from end_to_end.processes import eventually, started


def test_the_hub_says_when_it_is_ready_alive_and_stopping(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # a socket's path must be short
    monkeypatch.setenv("NOTIFY_SOCKET", "notify")
    monkeypatch.setenv("WATCHDOG_USEC", "400000")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as supervisor:
        supervisor.bind("notify")
        supervisor.settimeout(60)
        with started("hub", "serve", "--port", 0, "--data-dir", tmp_path / "hub") as hub:
            assert supervisor.recv(4096).decode() == f"READY=1\nSTATUS=Hub at {hub.url}"
            assert [supervisor.recv(4096), supervisor.recv(4096)] == [b"WATCHDOG=1"] * 2
            hub.terminate()
            assert set(iter(lambda: supervisor.recv(4096), b"STOPPING=1")) <= {b"WATCHDOG=1"}
            assert hub.wait() == 0


def test_a_server_that_hangs_has_no_pulse(monkeypatch):
    monkeypatch.setattr(pulse, "DEADLINE_S", 0.05)
    freed = threading.Event()

    async def hanging(scope, receive, send):
        await Response()(scope, receive, send)
        asyncio.get_running_loop().call_soon(freed.wait, 60)

    app = pulse.Pulse(hanging)
    with serving(app, WebSettings(port=0)) as url:
        httpx.get(url, trust_env=False, verify=False)
        eventually(lambda: app.stuck_s() > 0.1)
        freed.set()
        eventually(lambda: not app.stuck_s())
