"""The dentpi command, as a user runs it."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
from typer.testing import CliRunner

from dentpi.cli.main import app


def command(*arguments):
    return [sys.executable, "-m", "dentpi", *map(str, arguments)]


def dentpi(*arguments, **options):
    return subprocess.run(command(*arguments), capture_output=True, text=True, timeout=120, **options)


def printed(*arguments, typed=None):
    """What a command that must succeed prints, without the second that a new process takes."""
    result = CliRunner().invoke(app, list(map(str, arguments)), typed, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@contextmanager
def started(*arguments, under=()):
    """A server, with the `url` of its first line."""
    with subprocess.Popen([*under, *command(*arguments)], stdout=subprocess.PIPE, text=True) as process:
        try:
            process.url = address_in(process.stdout.readline())
            yield process
        finally:
            process.terminate()


@contextmanager
def client(url, token):
    headers = {"Authorization": f"Bearer {token}"}
    with httpx.Client(base_url=f"{url}/api", headers=headers, timeout=60, verify=False) as api:
        yield api


@contextmanager
def station(folder, *options, under=()):
    with (
        started("run", "--simulate", "--data-dir", folder, "--port", 0, *options, under=under) as process,
        client(process.url, (folder / "operator.token").read_text()) as api,
    ):
        yield process, api


def address_in(line):
    return re.search(r"https?://\S+", line)[0]


def eventually(condition, deadline_s=60):
    give_up = time.monotonic() + deadline_s
    while not (result := condition()):
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.02)
    return result
