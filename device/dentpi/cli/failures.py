"""Failures as people see them: one line, and an exit status."""

import logging
import sys
from collections.abc import Sequence

import typer

from dentpi.errors import DentpiError


def exit_status_after_reporting(error: DentpiError | OSError) -> int:
    if isinstance(error, DentpiError):
        print(f"dentpi: {error}", file=sys.stderr)
        return error.exit_status
    place = f"{error.filename}: " if error.filename else ""
    advice = "check the path, its permissions and the free space"
    print(f"dentpi: {place}{error.strerror or error}: {advice}", file=sys.stderr)
    return 1


def fail_on(problems: Sequence[str]) -> None:
    for problem in problems:
        print(f"dentpi: {problem}", file=sys.stderr)
    if problems:
        raise typer.Exit(1)


def start_logging() -> None:
    logging.basicConfig(format="dentpi: %(message)s", level=logging.WARNING)
