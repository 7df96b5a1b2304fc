"""The dentpi command, as a user runs it."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager


def command(*arguments):
    return [sys.executable, "-m", "dentpi", *map(str, arguments)]


def dentpi(*arguments, **options):
    return subprocess.run(command(*arguments), capture_output=True, text=True, timeout=120, **options)


@contextmanager
def started(*arguments):
    """A server, with the `url` of its first line."""
    with subprocess.Popen(command(*arguments), stdout=subprocess.PIPE, text=True) as process:
        try:
            process.url = address_in(process.stdout.readline())
            yield process
        finally:
            process.terminate()


def address_in(line):
    return re.search(r"https?://\S+", line)[0]


def eventually(condition, deadline_s=60):
    give_up = time.monotonic() + deadline_s
    while not (result := condition()):
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.02)
    return result
