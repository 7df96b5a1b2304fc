"""dentpi hub: receive exams from stations."""

import logging
import sys
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from uuid import UUID

import typer

from dentpi.errors import InputError

if TYPE_CHECKING:
    from dentpi.findings.exam import ExamSummary
    from dentpi_hub.hub import Hub

app = typer.Typer(help="Run a hub, which receives exams from stations.", no_args_is_help=True)

DataDir = Annotated[Path, typer.Option(help="The hub's data folder.")]
AsJson = Annotated[bool, typer.Option("--json", help="One object a line.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask.")]


class Role(StrEnum):
    viewer = "viewer"
    dentist = "dentist"
    admin = "admin"


@app.command()
def serve(
    data_dir: DataDir,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8471,
    host: Annotated[str, typer.Option(help="Beyond loopback, TLS is required.")] = "127.0.0.1",
    tls_certificate: Annotated[Path | None, typer.Option(help="A PEM certificate chain.")] = None,
    tls_key: Annotated[Path | None, typer.Option(help="Its PEM key.")] = None,
    proxy_name: Annotated[str | None, typer.Option(help="The public name of a TLS proxy in front.")] = None,
) -> None:
    """Receive exams, and serve the pages that show them."""
    from pydantic import ValidationError

    from dentpi.cli.supervisor import Watchdog, notify
    from dentpi.webcore.serving import WebSettings, serving, stop_signals
    from dentpi_hub.hub import open_hub
    from dentpi_hub.web import hub_app
    from dentpi_hub.web.pulse import Pulse

    try:
        settings = WebSettings(
            host=host, port=port, tls_certificate=tls_certificate, tls_key=tls_key, proxy_name=proxy_name
        )
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise InputError(f"{cause} (--tls-certificate, --tls-key)") from None
    start_logging()
    with stop_signals() as wait, open_hub(data_dir) as hub:
        pulse = Pulse(hub_app(hub, settings))
        with serving(pulse, settings) as url:
            print(f"Hub at {url} ; sign in with the token in {hub.token_file}", flush=True)
            _say_if_withheld(hub)
            notify(f"READY=1\nSTATUS=Hub at {url}")
            wait(Watchdog(pulse.stuck_s).feed)
            notify("STOPPING=1")


@app.command()
def add_station(name: str, data_dir: DataDir) -> None:
    """Enrol a station and print its token, which cannot be shown again."""
    from dentpi_hub.hub import open_hub

    with open_hub(data_dir) as hub:
        print(hub.stations.add(name))


@app.command()
def revoke_station(name: str, data_dir: DataDir) -> None:
    """End a station's token at once. Its exams stay."""
    with _opened(data_dir) as hub:
        hub.stations.revoke(name)


@app.command()
def stations(data_dir: DataDir, as_json: AsJson = False) -> None:
    """List the enrolled stations."""
    with _opened(data_dir) as hub:
        for station in hub.stations.all():
            seen = f"last seen {station.last_seen:%Y-%m-%d %H:%M} UTC" if station.last_seen else "never seen"
            line = f"{station.name}  {'revoked' if station.revoked else 'enrolled'}  {seen}"
            line += "  its erasures are awaited" * station.awaited
            print(station.model_dump_json() if as_json else line)


@app.command()
def add_user(name: str, data_dir: DataDir, role: Annotated[Role, typer.Option()] = Role.dentist) -> None:
    """Let a person sign in, and print their token, which cannot be shown again."""
    with _opened(data_dir) as hub:
        print(hub.users.add(name, role.value))


@app.command()
def revoke_user(name: str, data_dir: DataDir) -> None:
    """End a person's token and sessions at once. Their grades stay."""
    with _opened(data_dir) as hub:
        hub.users.revoke(name)


@app.command()
def users(data_dir: DataDir, as_json: AsJson = False) -> None:
    """List the people who may sign in."""
    with _opened(data_dir) as hub:
        for user in hub.users.all():
            print(
                user.model_dump_json()
                if as_json
                else f"{user.name}  {'revoked' if user.revoked else user.role}"
            )


@app.command()
def audit(data_dir: DataDir) -> None:
    """Print the audit log as JSON lines, newest first."""
    with _opened(data_dir) as hub:
        before = None
        while entries := hub.audit.newest(1000, before):
            print(*(entry.model_dump_json() for entry in entries), sep="\n")
            before = entries[-1].number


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

    with _opened(data_dir) as hub:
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

    with _opened(data_dir) as hub:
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

    with _opened(data_dir) as hub:
        copied = back_up(hub, folder)
    print(f"Exams in {folder}: {copied.exams}")
    fail_on(copied.problems)


@app.command()
def restore(folder: Path, data_dir: DataDir) -> None:
    """Restore a backup into a hub with no database. Stations then resend what it lacks."""
    from dentpi_hub import backup

    copied = backup.restore(folder, data_dir)
    print(f"Exams at the hub: {copied.exams}. Revoke again any token that was revoked after the backup.")
    with _opened(data_dir) as hub:
        _say_if_withheld(hub)
    fail_on(copied.problems)


@app.command()
def release(data_dir: DataDir, yes: Yes = False) -> None:
    """After a restore, show the exams without waiting for every station's erasures."""
    from dentpi_hub import withholding
    from dentpi_hub.audit import COMMAND_LINE

    with _opened(data_dir) as hub:
        if not yes and withholding.reason(hub.database):
            typer.confirm("Have you repeated every erasure made since the backup?", abort=True)
        withholding.release(hub.database, COMMAND_LINE)
    print("The exams are released.")


@app.command()
def read_stick(stick: Path, data_dir: DataDir) -> None:
    """Take exams from a USB stick, and leave receipts, erasures and models on it."""
    with _opened(data_dir) as hub:
        summary = hub.exchange.read_stick(stick)
        print(f"Exams received: {summary.received}; of erased people: {summary.erased}. Take the stick back.")
        _say_if_withheld(hub)
    fail_on(summary.problems)


@app.command()
def publish(
    model: Annotated[Path, typer.Argument(help="What dentpi train wrote: a gum bundle, or rules.")],
    data_dir: DataDir,
) -> None:
    """Offer a model to the stations."""
    from dentpi_hub.audit import COMMAND_LINE

    with _opened(data_dir) as hub:
        added = hub.publications.publish(model, COMMAND_LINE)
    print(
        f"Publication {added.number}: {added.offer.kind} {added.offer.basis.sha256[:8]}, for {added.audience}"
    )


@app.command()
def withdraw(number: int, data_dir: DataDir) -> None:
    """Take a publication back. Stations return to the one before."""
    from dentpi_hub.audit import COMMAND_LINE

    with _opened(data_dir) as hub:
        hub.publications.withdraw(number, COMMAND_LINE)
    print(f"Publication {number} is withdrawn. Stations follow when they report.")


@app.command()
def pin(
    site: str, data_dir: DataDir, undo: Annotated[bool, typer.Option("--undo", help="Unpin.")] = False
) -> None:
    """Keep a study's site on the models that it has now."""
    from dentpi_hub.audit import COMMAND_LINE

    with _opened(data_dir) as hub:
        hub.publications.pin(site, COMMAND_LINE, pinned=not undo)
        if not undo and site not in (sites := hub.stations.sites()):
            known = ", ".join(sites) or "none yet"
            print(f'No station reports the site "{site}": check its spelling ({known}).', file=sys.stderr)
    print(f"{site} {'takes new publications again' if undo else 'keeps the models that it has now'}.")


@app.command()
def models(data_dir: DataDir) -> None:
    """List the publications and the pinned sites."""
    with _opened(data_dir) as hub:
        for each in hub.publications.all():
            basis, state = each.offer.basis, "withdrawn" if each.withdrawn else f"for {each.audience}"
            print(f"{each.number}  {each.offer.kind}  {basis.name}  {basis.sha256[:8]}  {state}")
        for site, up_to in hub.publications.pins().items():
            print(f"{site} is pinned to {f'publications up to {up_to}' if up_to else 'the shipped models'}")


@app.command()
def exams(data_dir: DataDir, as_json: AsJson = False) -> None:
    """List the exams that have arrived whole, in the order of their arrival."""
    with _opened(data_dir) as hub:
        hidden = (
            {"patient": "(withheld)", "site": "(withheld)", "rank": None} if _say_if_withheld(hub) else {}
        )
        print_exams((exam.model_copy(update=hidden) for exam in hub.archive), "station", as_json=as_json)


def _say_if_withheld(hub: "Hub") -> bool:
    from dentpi_hub import withholding

    if why := withholding.reason(hub.database):
        print(f"{why}.", file=sys.stderr)
    return bool(why)


def _opened(data_dir: Path) -> AbstractContextManager["Hub"]:
    from dentpi_hub.hub import open_hub

    return open_hub(data_dir, create=False)


def fail_on(problems: Sequence[str]) -> None:
    for problem in problems:
        print(f"dentpi: {problem}", file=sys.stderr)
    if problems:
        raise typer.Exit(1)


def print_exams(exams: Iterable["ExamSummary"], column: str, *, as_json: bool) -> None:
    if not as_json:
        print(f"{'id':36}  {'begun (UTC)':17}  {column:10}  photos  readings  patient")
    for exam in exams:
        line = (
            f"{exam.id}  {exam.opened:%Y-%m-%d %H:%M}{' ' if exam.clock_trusted else '?'}  "
            f"{getattr(exam, column) or '-':10}  {exam.photos:6}  {exam.readings:8}  {exam.patient}"
            f"{'  (simulated)' * exam.simulated}{'  (void)' * getattr(exam, 'voided', False)}"
        )
        print(exam.model_dump_json() if as_json else line)


def start_logging() -> None:
    logging.basicConfig(format="dentpi: %(message)s", level=logging.WARNING)
