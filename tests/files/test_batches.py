import os
import pty
import subprocess
import sys
import threading
from contextlib import suppress

import pytest

from dentpi.batches import MOST_THREADS, in_parallel

PROGRAM = """
import sys
from dentpi.batches import in_parallel
for job in in_parallel(abs, [-1, -2, -3], "Counting"):
    print(job.result())
print("rich" in sys.modules)
"""


def test_answers_keep_their_order_and_a_failure_stays_with_its_job(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    second_ran = threading.Event()

    def work(number):
        assert second_ran.wait(60) if number == 1 else second_ran.set() is None
        return 6 // number

    first, second, third = in_parallel(work, [1, 0, 3])
    assert (first.result(), third.result()) == (6, 2)
    with pytest.raises(ZeroDivisionError):
        second.result()


def test_few_jobs_run_ahead_of_the_reader():
    started = []
    for done, _ in enumerate(in_parallel(started.append, range(100)), 1):
        assert len(started) <= done + MOST_THREADS


def test_a_log_gets_no_progress():
    run = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert (run.stdout.split(), run.stderr) == (["1", "2", "3", "False"], "")


def test_a_terminal_gets_progress_while_a_pipe_gets_only_results():
    screen, terminal = pty.openpty()
    run = subprocess.Popen(
        [sys.executable, "-c", PROGRAM], stdout=subprocess.PIPE, stderr=terminal, env={"TERM": "xterm"}
    )
    os.close(terminal)
    shown = b""
    with os.fdopen(screen, "rb", 0) as reader, suppress(OSError):  # Linux's way to say that it has closed
        while part := reader.read(4096):
            shown += part
    assert run.communicate()[0].split() == [b"1", b"2", b"3", b"True"]
    assert b"Counting" in shown and b"3/3" in shown
