"""dentpi hub: receive exams from stations."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dentpi.errors import InputError

if TYPE_CHECKING:
    from dentpi.findings.exam import ExamSummary

app = typer.Typer(help="Run a hub, which receives exams from stations.", no_args_is_help=True)

DataDir = Annotated[Path, typer.Option(help="The hub's data folder.")]
AsJson = Annotated[bool, typer.Option("--json", help="One object a line.")]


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

    from dentpi.webcore.serving import WebSettings, serving, stop_signals
    from dentpi_hub.hub import open_hub
    from dentpi_hub.web import hub_app

    try:
        settings = WebSettings(
            host=host, port=port, tls_certificate=tls_certificate, tls_key=tls_key, proxy_name=proxy_name
        )
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise InputError(f"{cause} (--tls-certificate, --tls-key)") from None
    start_logging()
    with stop_signals() as wait, open_hub(data_dir) as hub, serving(hub_app(hub, settings), settings) as url:
        print(f"Hub at {url} ; sign in with the token in {hub.token_file}", flush=True)
        wait(lambda: None)


@app.command()
def add_station(name: str, data_dir: DataDir) -> None:
    """Enrol a station and print its token, which cannot be shown again."""
    from dentpi_hub.hub import open_hub

    with open_hub(data_dir) as hub:
        print(hub.stations.add(name))


@app.command()
def revoke_station(name: str, data_dir: DataDir) -> None:
    """End a station's token at once. Its exams stay."""
    from dentpi_hub.hub import open_hub

    with open_hub(data_dir, create=False) as hub:
        hub.stations.revoke(name)


@app.command()
def stations(data_dir: DataDir, as_json: AsJson = False) -> None:
    """List the enrolled stations."""
    from dentpi_hub.hub import open_hub

    with open_hub(data_dir, create=False) as hub:
        for station in hub.stations.all():
            seen = f"last seen {station.last_seen:%Y-%m-%d %H:%M} UTC" if station.last_seen else "never seen"
            line = f"{station.name}  {'revoked' if station.revoked else 'enrolled'}  {seen}"
            print(station.model_dump_json() if as_json else line)


@app.command()
def exams(data_dir: DataDir, as_json: AsJson = False) -> None:
    """List the exams that have arrived whole, in the order of their arrival."""
    from dentpi_hub.hub import open_hub

    with open_hub(data_dir, create=False) as hub:
        print_exams(hub.archive, "station", as_json=as_json)


def print_exams(exams: Iterable["ExamSummary"], column: str, *, as_json: bool) -> None:
    if not as_json:
        print(f"{'id':36}  {'begun (UTC)':17}  {column:10}  photos  readings  patient")
    for exam in exams:
        line = (
            f"{exam.id}  {exam.opened:%Y-%m-%d %H:%M}{' ' if exam.clock_trusted else '?'}  "
            f"{getattr(exam, column):10}  {exam.photos:6}  {exam.readings:8}  {exam.patient}"
            f"{'  (simulated)' if exam.simulated else ''}"
        )
        print(exam.model_dump_json() if as_json else line)


def start_logging() -> None:
    logging.basicConfig(format="dentpi: %(message)s", level=logging.WARNING)
