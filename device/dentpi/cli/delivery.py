"""Handing exams to a clinic, as files or to its server. Commands import this only when they run."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from dentpi.cli.exam_source import Source
from dentpi.cli.failures import fail_on
from dentpi.errors import InputError
from dentpi.export.clinic import Server, clinic_server
from dentpi.export.damage import of_exam
from dentpi.export.sheets import new_folder
from dentpi.records.exam_folder import DamageError
from dentpi.records.source import HeldExam
from dentpi_hub import clinic_copies


def deliver_all(
    source: Source,
    deliver: Callable[[HeldExam, Path | None, Server | None], int],
    what: str,
    out: Path | None,
    url: str | None,
    token_file: Path | None,
    ca_file: Path | None,
) -> None:
    """A bad exam stops no other. A server that fails stops all: sending again is safe."""
    if not (out or url):
        raise InputError("Say where to: give --out, --to, or both")
    count, problems, hub = 0, [], source.hub
    with ExitStack() as stack:
        server = stack.enter_context(clinic_server(url, token_file, ca_file)) if url else None
        folder = stack.enter_context(new_folder(out)) if out else None
        for line in clinic_copies.outdated(hub, url) if hub and url else ():
            print(f"Remove from the server, if it is still there: {line}", file=sys.stderr)
        for held in source.exams:
            if hub and url:
                clinic_copies.note_sending(hub, held.exam.id, url)
            try:
                count += deliver(held, folder, server)
            except DamageError as error:
                source.leave_out(of_exam(held, error))
            except InputError as error:
                problems.append(f"exam {held.exam.id}: {error}")
    print(f"{what} exported: {count}")
    fail_on(problems)
