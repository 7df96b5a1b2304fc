"""Erasing people, and backing up and restoring the hub."""

from pathlib import Path
from typing import Annotated
from uuid import UUID

import typer

from dentpi.cli.failures import fail_on
from dentpi.cli.hub.shared import DataDir, Yes, opened, say_if_withheld

app = typer.Typer()


@app.command()
def erase(
    site: str,
    patient: str,
    data_dir: DataDir,
    not_here_yet: Annotated[
        bool, typer.Option("--not-here-yet", help="Even if no exam has arrived.")
    ] = False,
    yes: Yes = False,
) -> None:
    """Erase one person for good, here and on every station."""
    from dentpi_hub.audit import COMMAND_LINE

    with opened(data_dir) as hub:
        if not yes:
            typer.confirm(f"Erase every exam of {patient} at {site}? No backup can undo it", abort=True)
        count = hub.erasures.erase(site, patient, COMMAND_LINE, even_if_unknown=not_here_yet)
    print(f"Exams erased: {count}. Stations follow when they report; now back up.")


@app.command()
def undated(
    data_dir: DataDir,
    admit: Annotated[UUID | None, typer.Option(help="Take this exam as a new visit.")] = None,
    erase: Annotated[UUID | None, typer.Option(help="Erase this exam for good.")] = None,
) -> None:
    """List the exams under an erased code that have no trusted date, or decide on one."""
    from dentpi_hub.audit import COMMAND_LINE

    with opened(data_dir) as hub:
        if admit:
            hub.erasures.decide(admit, COMMAND_LINE, admit=True)
        if erase:
            hub.erasures.decide(erase, COMMAND_LINE, admit=False)
        for each in hub.erasures.undated():
            print(
                f"{each.exam_id}  {each.station or '-'}, exam {each.sequence}  "
                f"begun {each.opened:%Y-%m-%d %H:%M}?  code erased {each.erased:%Y-%m-%d %H:%M} UTC"
            )


@app.command()
def backup(folder: Path, data_dir: DataDir) -> None:
    """Back the hub up while it runs. An earlier backup in the folder is brought up to date."""
    from dentpi_hub.backup import back_up

    with opened(data_dir) as hub:
        copied = back_up(hub, folder)
    print(f"Exams in {folder}: {copied.exams}")
    fail_on(copied.problems)


@app.command()
def restore(folder: Path, data_dir: DataDir) -> None:
    """Restore a backup into a hub with no database. Stations then resend what it lacks."""
    from dentpi_hub import backup

    copied = backup.restore(folder, data_dir)
    print(f"Exams at the hub: {copied.exams}. Revoke again any token that was revoked after the backup.")
    with opened(data_dir) as hub:
        say_if_withheld(hub)
    fail_on(copied.problems)


@app.command()
def release(data_dir: DataDir, yes: Yes = False) -> None:
    """After a restore, show the exams without waiting for every station's erasures."""
    from dentpi_hub import withholding
    from dentpi_hub.audit import COMMAND_LINE

    with opened(data_dir) as hub:
        if not yes and withholding.reason(hub.database):
            typer.confirm("Have you repeated every erasure made since the backup?", abort=True)
        withholding.release(hub.database, COMMAND_LINE)
    print("The exams are released.")
