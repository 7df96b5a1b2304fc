"""dentpi export, reanalyse and stick."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dentpi.cli.hub import AsJson, fail_on
from dentpi.errors import DentpiError, InputError, MissingExtraError

if TYPE_CHECKING:
    from dentpi.export.clinic import Server
    from dentpi.records.source import HeldExam
    from dentpi_hub.hub import Hub

app = typer.Typer()
export = typer.Typer(help="Export exams for a survey, a clinic or training.", no_args_is_help=True)
app.add_typer(export, name="export")

DataDir = Annotated[Path, typer.Option(help="A hub's data folder, or a station's.")]
Out = Annotated[Path, typer.Option(help="A new folder.")]
MaybeOut = Annotated[Path | None, typer.Option(help="A new folder for the files.")]
Site = Annotated[str | None, typer.Option(help="Only this site's exams.")]
Patient = Annotated[str | None, typer.Option(help="Only this code's exams.")]
Simulated = Annotated[bool, typer.Option("--simulated", help="Include simulated exams.")]
GumModel = Annotated[Path | None, typer.Option(help="A gum bundle. [default: the shipped one]")]
Rules = Annotated[Path | None, typer.Option(help="Caries rules; without them, readings keep their results.")]
TokenFile = Annotated[Path | None, typer.Option(help="Holds the server's bearer token, or user:password.")]
CaFile = Annotated[Path | None, typer.Option(help="The certificate of a private authority.")]


@dataclass(frozen=True)
class _Source:
    exams: Iterable["HeldExam"]
    leave_out: Callable[[DentpiError], None]
    hub: "Hub | None" = None


@export.command()
def survey(
    data_dir: DataDir,
    out: Out,
    roster: Annotated[
        Path | None, typer.Option(help="A CSV with a code column, and optionally site.")
    ] = None,
    group: Annotated[list[str] | None, typer.Option(help="A roster column to group by; repeatable.")] = None,
    site: Site = None,
    since: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Leave earlier rounds out.")
    ] = None,
    simulated: Simulated = False,
    again: Annotated[bool, typer.Option("--reanalyse", help="Analyse all again, under one model.")] = False,
    gum_model: GumModel = None,
    rules: Rules = None,
) -> None:
    """Write CSV tables of people, teeth and prevalence, with the photos and a data dictionary."""
    from dentpi.export.survey import export_survey

    groups = list(dict.fromkeys(name.strip().casefold() for name in group or ()))
    if roster is None and set(groups) - {"site"}:
        raise InputError("Only site can be grouped by without a roster: add --roster")
    listed = _read_roster(roster, groups) if roster else []
    if site:
        listed = [row for row in listed if row["site"].casefold() in ("", site.casefold())]
    if roster and not listed:
        raise InputError(f"{roster} has nobody at {site}: check --site")
    with _exams(data_dir, "export survey", site, None, simulated) as source:
        exams = source.exams
        if since:  # an exam with no trusted date stays, and shows as doubled if it is another round's
            exams = (
                e
                for e in exams
                if not e.exam.opened.clock_trusted or e.exam.opened.utc.date() >= since.date()
            )
        if again or gum_model or rules:
            from dentpi.export.reanalysis import Reanalyser

            exams = (held for _, held in Reanalyser(gum_model, rules).each(exams, source.leave_out))
        statuses = export_survey(exams, out, source.leave_out, listed, groups)
        counts = ", ".join(
            f"{statuses[status]} {status}" for status in ("examined", "missing", "doubled", "not on roster")
        )
        print(f"Codes: {counts}. Written to {out}; codes.csv lists the problems.")


@export.command()
def fhir(
    data_dir: DataDir,
    out: MaybeOut = None,
    to: Annotated[str | None, typer.Option(help="A FHIR R4 server's base address.")] = None,
    token_file: TokenFile = None,
    ca_file: CaFile = None,
    site: Site = None,
    patient: Patient = None,
    simulated: Simulated = False,
) -> None:
    """Write or send a FHIR R4 transaction for each exam. Sending twice doubles nothing."""
    from dentpi.export.fhir import bundle, send

    def deliver(held: "HeldExam", folder: Path | None, server: "Server | None") -> int:
        transaction = bundle(held.exam)
        if folder:
            (folder / f"{held.exam.id}.json").write_text(json.dumps(transaction, indent=1))
        if server:
            send(transaction, server)
        return 1

    with _exams(data_dir, "export fhir", site, patient, simulated) as source:
        _deliver_all(source, deliver, "Bundles", out, to, token_file, ca_file)


@export.command()
def dicom(
    data_dir: DataDir,
    out: MaybeOut = None,
    to: Annotated[str | None, typer.Option(help="A DICOMweb server's base address.")] = None,
    token_file: TokenFile = None,
    ca_file: CaFile = None,
    site: Site = None,
    patient: Patient = None,
    simulated: Simulated = False,
) -> None:
    """Write or send the photos as DICOM. Sending twice doubles nothing."""
    try:
        from dentpi.export.dicom import instances, send
    except ModuleNotFoundError:
        raise MissingExtraError("dicom") from None

    def deliver(held: "HeldExam", folder: Path | None, server: "Server | None") -> int:
        photos = dict(instances(held))
        for uid, content in photos.items():
            if folder:
                (folder / f"{uid}.dcm").write_bytes(content)
            if server:
                send(uid, content, server)
        return len(photos)

    with _exams(data_dir, "export dicom", site, patient, simulated) as source:
        _deliver_all(source, deliver, "Photos", out, to, token_file, ca_file)


@export.command()
def training(
    data_dir: Annotated[Path, typer.Option(help="A hub's data folder.")],
    out: Out,
    site: Site = None,
    simulated: Simulated = False,
) -> None:
    """Write the dentists' grades and the labelled readings, as input for dentpi train."""
    from dentpi.records.source import Selection
    from dentpi_hub.audit import COMMAND_LINE
    from dentpi_hub.hub import open_hub
    from dentpi_hub.training_data import export_training_data

    with open_hub(data_dir, create=False) as hub, _leaving_out() as leave_out:
        hub.audit.note(COMMAND_LINE, "export training")
        done = export_training_data(hub, out, Selection(site, simulated=simulated), leave_out)
        if done.photos:
            command = f"dentpi train gums {out / 'gums'} --out BUNDLE"
            evidence = " --evidence simulated" * done.has_simulated_photos
            print(f"{done.teeth} teeth in {done.photos} photos: {command}{evidence}")
        if done.readings:
            print(f"{done.readings} labelled readings: dentpi train rules {out / 'rules'} --out RULES")


@app.command()
def reanalyse(
    data_dir: DataDir,
    gum_model: GumModel = None,
    rules: Rules = None,
    site: Site = None,
    patient: Patient = None,
    simulated: Simulated = False,
    as_json: AsJson = False,
) -> None:
    """Analyse stored exams again under one model, and print the results. The exams do not change."""
    from dentpi.export.reanalysis import Reanalyser, findings_json
    from dentpi.findings.outcome import Outcome

    again = Reanalyser(gum_model, rules)
    with _exams(data_dir, "reanalyse", site, patient, simulated) as source:
        for sealed, held in again.each(source.exams, source.leave_out):
            was, now = Outcome.of(sealed), Outcome.of(exam := held.exam)
            changes = [
                f"{part} {getattr(was, part)} -> {getattr(now, part)}"
                for part in ("gums", "white_spots", "probe")
                if getattr(now, part)
            ]
            line = f"{exam.id}  {exam.patient}{' (simulated)' * exam.simulated}  {'; '.join(changes)}"
            print(findings_json(exam) if as_json else line)


@app.command()
def stick(
    mount_point: Path,
    config_file: Annotated[Path | None, typer.Option("--config", help="The station's configuration.")] = None,
    data_dir: Annotated[Path | None, typer.Option(help="The station's data folder.")] = None,
    hub_token_file: Annotated[Path | None, typer.Option(help="Holds this station's hub token.")] = None,
) -> None:
    """On a station: take the hub's receipts from a USB stick, and copy unsent exams to it."""
    from dentpi.records.lock import FolderInUseError
    from dentpi.station.config import load_config
    from dentpi.sync.stick import StickResult
    from dentpi.sync.stopped_station import exchange_with_stick
    from dentpi.web.client import StationClient

    config = load_config(config_file, {"data_dir": data_dir, "hub.token_file": hub_token_file})
    try:
        result = exchange_with_stick(
            mount_point, config.data_dir, config.hub, site=config.site, mode=config.mode
        )
    except FolderInUseError:
        with closing(StationClient(config.data_dir)) as station:
            answer = station.call("POST", "/stick", {"folder": str(mount_point.absolute())})
        result = StickResult.model_validate(answer)
    print(f"Receipts taken: {result.receipts}. Exams copied: {result.copied}. Take the stick to the hub.")
    fail_on(result.problems)


@contextmanager
def _exams(
    data_dir: Path, action: str, site: str | None, patient: str | None, simulated: bool
) -> Iterator[_Source]:
    from dentpi.records.source import Selection, station_exams
    from dentpi_hub.audit import COMMAND_LINE
    from dentpi_hub.hub import is_hub_folder, open_hub

    def at_least_one(exams: Iterator["HeldExam"]) -> Iterator["HeldExam"]:
        if (first := next(exams, None)) is None:
            raise InputError("No exam matches: check --site and --patient; simulated exams need --simulated")
        yield first
        yield from exams

    selection = Selection(site, patient, simulated)
    with _leaving_out() as leave_out:
        if not is_hub_folder(data_dir):
            yield _Source(at_least_one(station_exams(data_dir, selection)), leave_out)
            return
        with open_hub(data_dir) as hub:
            exams = hub.archive.corrected(selection, leave_out)
            hub.audit.note(COMMAND_LINE, action)
            yield _Source(at_least_one(exams), leave_out, hub)


@contextmanager
def _leaving_out() -> Iterator[Callable[[DentpiError], None]]:
    """Names each damaged exam or file as it is met, and fails once the rest are done."""
    errors = []

    def leave_out(error: DentpiError) -> None:
        errors.append(error)
        print(f"Left out: {error}", file=sys.stderr)

    try:
        yield leave_out
    except InputError as error:
        if not errors:
            raise
        raise DentpiError(f"{error} (left out as damaged: {len(errors)})") from None
    if errors:
        raise typer.Exit(max(error.exit_status for error in errors))


def _read_roster(path: Path, groups: list[str]) -> list[dict[str, str]]:
    from dentpi.research.tables import read_table

    aliases = dict.fromkeys(("patient", "patient code", "person"), "code")
    rows = read_table(path, ("code", *groups), ("site",), aliases)
    has_sites = any(row["site"] for row in rows)
    for row in rows:
        if not row["code"] or (has_sites and not row["site"]):
            raise InputError(f"{row.place} lacks its {'site' if row['code'] else 'code'}: fill it in")
    return [row.cells for row in rows]


def _deliver_all(
    source: _Source,
    deliver: Callable[["HeldExam", Path | None, "Server | None"], int],
    what: str,
    out: Path | None,
    url: str | None,
    token_file: Path | None,
    ca_file: Path | None,
) -> None:
    """A bad exam stops no other. A server that fails stops all: sending again is safe."""
    from dentpi.export.clinic import clinic_server
    from dentpi.export.damage import of_exam
    from dentpi.export.sheets import new_folder
    from dentpi.records.exam_folder import DamageError
    from dentpi_hub import clinic_copies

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
