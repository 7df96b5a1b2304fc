"""dentpi run, demo, exams and calibrate."""

import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dentpi.cli.hub import print_exams, start_logging
from dentpi.errors import DentpiError, InputError

if TYPE_CHECKING:
    from dentpi.station.config import Config
    from dentpi.station.station import Station

app = typer.Typer()

ConfigFile = Annotated[Path | None, typer.Option("--config", help="The station's TOML configuration.")]
DataDir = Annotated[
    Path | None, typer.Option(help="The station's data folder. [default: ~/.local/share/dentpi]")
]
Simulate = Annotated[bool, typer.Option("--simulate", help="Use simulated devices; exams are marked so.")]


@app.command()
def demo(
    browser: Annotated[bool, typer.Option(help="Open the station's page in a browser.")] = True,
    photos: Annotated[Path | None, typer.Option(help="Show these photos instead of drawn mouths.")] = None,
) -> None:
    """Run a simulated station and a hub, ready to click through. Nothing is kept."""
    import tempfile
    import threading
    import webbrowser

    from dentpi.files import write_durably
    from dentpi.station.config import load_config
    from dentpi.web.client import TOKEN_FILE
    from dentpi.webcore.serving import WebSettings, serving, stop_signals
    from dentpi.webcore.sign_in import sign_in_link
    from dentpi_hub.hub import open_hub
    from dentpi_hub.web import hub_app

    start_logging()
    with stop_signals() as wait, ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="dentpi-demo-")))
        hub, any_port = stack.enter_context(open_hub(folder / "hub")), WebSettings(port=0)
        hub_url = stack.enter_context(serving(hub_app(hub, any_port), any_port))
        write_durably(token_file := folder / "hub.token", hub.stations.add("demo").encode(), 0o600)
        options = {"data_dir": folder / "station", "site": "demo", "web.port": 0}
        config = load_config(None, options | {"hub.url": hub_url, "hub.token_file": token_file})
        url, _ = stack.enter_context(_running(config, simulate=True, photos=photos))
        link = sign_in_link(url, config.data_dir / TOKEN_FILE)
        print(f"Station: {link}\nHub:     {sign_in_link(hub_url, hub.token_file)}")
        print("Everything is simulated, and deleted when you stop with Ctrl-C.", flush=True)
        if browser:  # a text browser would block
            threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
        wait(lambda: None)


@app.command()
def run(
    config_file: ConfigFile = None,
    data_dir: DataDir = None,
    port: Annotated[int | None, typer.Option(help="0 takes any free port. [default: 8470]")] = None,
    mode: Annotated[str | None, typer.Option(help="Only chairside, in this version.")] = None,
    simulate: Simulate = False,
    photos: Annotated[Path | None, typer.Option(help="The simulated camera shows these in turn.")] = None,
    hub: Annotated[str | None, typer.Option(help="The hub's address.")] = None,
    hub_token_file: Annotated[Path | None, typer.Option(help="Holds this station's hub token.")] = None,
) -> None:
    """Run the station: its devices, its API and the chairside page."""
    from dentpi.station.config import load_config
    from dentpi.web.client import TOKEN_FILE
    from dentpi.webcore.serving import stop_signals

    if photos and not simulate:
        raise InputError("--photos feeds the simulated camera: add --simulate, or leave it out")
    options = {"data_dir": data_dir, "mode": mode, "web.port": port}
    config = load_config(config_file, options | {"hub.url": hub, "hub.token_file": hub_token_file})
    start_logging()
    with stop_signals() as wait, _running(config, simulate=simulate, photos=photos) as (url, station):
        status = station.status()
        if status.probe.problem and not status.probe.connected:
            logging.warning("Only the camera can be used. %s", status.probe.problem.advice)
        if status.camera.problem:
            logging.warning("Only the probe can be used. %s", status.camera.problem)
        kind = "Simulated station" if simulate else "Station"
        print(f"{kind} at {url} ; sign in with the token in {config.data_dir / TOKEN_FILE}", flush=True)
        wait(station.check_threads)


@app.command()
def exams(
    config_file: ConfigFile = None,
    data_dir: DataDir = None,
    as_json: Annotated[bool, typer.Option("--json", help="One object per exam, a line each.")] = False,
) -> None:
    """List this station's exams, oldest first."""
    from dentpi.records.layout import Layout
    from dentpi.station.config import load_config

    layout = Layout(load_config(config_file, {"data_dir": data_dir}).data_dir)
    if not layout.sealed.is_dir():
        raise InputError(f'There is no station in {layout.data_dir}: give the --data-dir of "dentpi run"')
    entries, damaged = layout.listing()
    print_exams(entries, "state", as_json=as_json)
    for damage in damaged:
        print(f"dentpi: exam {damage.id} is damaged ({damage.reason}): see docs/station.md", file=sys.stderr)


@app.command()
def calibrate(
    config_file: ConfigFile = None,
    data_dir: DataDir = None,
    simulate: Simulate = False,
    yes: Annotated[bool, typer.Option("--yes", help="Ask nothing: the probe is in place already.")] = False,
    due: Annotated[bool, typer.Option("--due", help="Do only what is due, such as a sleeve change.")] = False,
    new_bulb: Annotated[bool, typer.Option("--new-bulb", help="Also set the lamp's hours to zero.")] = False,
    fit_rules: Annotated[bool, typer.Option("--fit-rules", help="Fit rules to labelled readings.")] = False,
    rules: Annotated[Path | None, typer.Option(help="Put this rule file in use.")] = None,
    no_rules: Annotated[bool, typer.Option("--no-rules", help="Stop using the station's rules.")] = False,
) -> None:
    """Calibrate the probe step by step, or change its rules. Uses the running station, if there is one."""
    from dentpi.records.lock import FolderInUseError
    from dentpi.spectra.rule_files import read_rules
    from dentpi.station.config import load_config
    from dentpi.web.calibration_dialogue import Dialogue
    from dentpi.web.client import StationClient
    from dentpi.webcore.serving import WebSettings

    if sum(map(bool, (due, new_bulb, fit_rules, rules, no_rules))) > 1:
        raise InputError("Give only one of --due, --new-bulb, --fit-rules, --rules and --no-rules")
    rule_text = read_rules(rules).content.decode("utf-8-sig") if rules else None
    config = load_config(config_file, {"data_dir": data_dir})
    start_logging()
    for number in (signal.SIGTERM, signal.SIGHUP):  # like Ctrl-C, so that the shutter closes
        signal.signal(number, signal.default_int_handler)
    with ExitStack() as stack:
        with suppress(FolderInUseError):
            stack.enter_context(
                _running(config.model_copy(update={"web": WebSettings(port=0)}), simulate=simulate)
            )
        client = stack.enter_context(closing(StationClient(config.data_dir)))
        if simulate and not client.call("GET", "/status")["simulated"]:
            raise DentpiError("The running station has real devices: leave --simulate out, or stop it")
        # The simulated operator needs no prompts, but only a person may put rules in use.
        is_asked = not yes and (fit_rules or not client.call("GET", "/status")["simulated"])
        dialogue = Dialogue(client, print, _ask if is_asked else _assume)
        if fit_rules:
            dialogue.fit_rules()
        elif rule_text is not None:
            dialogue.activate_rules(rule_text)
        elif no_rules:
            dialogue.deactivate_rules()
        else:
            dialogue.calibrate(None if due else "new-bulb" if new_bulb else "recalibrate")


def _ask(question: str) -> bool:
    return typer.confirm(question, default=True)


def _assume(question: str) -> bool:
    print(f"{question} yes")
    return True


@contextmanager
def _running(
    config: "Config", *, simulate: bool, photos: Path | None = None
) -> Iterator[tuple[str, "Station"]]:
    from dentpi.assemble import Simulation, open_station
    from dentpi.web.app import serving_station

    devices_log = logging.getLogger("dentpi.hardware")
    devices_log.setLevel(logging.ERROR)  # a device missing at the start is reported once, by the command
    simulation = Simulation.showing(photos) if simulate else None
    with open_station(config, simulation) as station, serving_station(station) as url:
        devices_log.setLevel(logging.NOTSET)
        yield url, station
