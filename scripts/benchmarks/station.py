"""Time a simulated station through its API, and a backlog's way to a hub. Everything is on loopback."""

import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from dentpi.assemble import Simulation, open_station
from dentpi.records.store import ExamStore
from dentpi.sim.bench import Bench
from dentpi.sim.camera import SimulatedCamera
from dentpi.sim.mouth import render_mouth
from dentpi.station.config import load_config
from dentpi.sync.settings import HubSettings
from dentpi.sync.uploader import Uploader
from dentpi.web.app import serving_station
from dentpi.web.client import StationClient
from dentpi.webcore.serving import WebSettings, serving
from dentpi_hub.hub import open_hub
from dentpi_hub.web import hub_app

EXAMS = 5
TEETH = [10 * quadrant + position for quadrant in range(1, 5) for position in range(1, 8)]

times_ms: dict[str, list[float]] = defaultdict(list)


@contextmanager
def timed(name: str, count: int = 1) -> Iterator[None]:
    start = time.perf_counter()
    yield
    times_ms[name].append(1000 * (time.perf_counter() - start) / count)


def make_exams(folder: Path) -> None:
    mouths = [render_mouth(seed) for seed in range(EXAMS)]
    simulation = Simulation(SimulatedCamera(mouths.__getitem__), Bench())
    with (
        open_station(load_config(None, {"data_dir": folder, "web.port": 0}), simulation) as station,
        serving_station(station),
        closing(StationClient(folder)) as api,
    ):
        for number in range(EXAMS):
            with timed("begin"):
                exam = "/exams/" + api.call("POST", "/exams", {"patient": f"P{number}"})["id"]
            with timed("photo, analysed and stored"):
                api.call("POST", f"{exam}/photo")
            for tooth in TEETH:
                with timed("probe, with shutter and scans"):
                    api.call("POST", f"{exam}/probe", {"tooth": tooth, "surface": "B"})
                with timed("status"):
                    api.call("GET", "/status")
            with timed("finish"):
                api.call("POST", f"{exam}/finish")


def send_exams(folder: Path, hub_folder: Path) -> None:
    with timed("check at start, per unsent exam", EXAMS):
        store = ExamStore(folder)
    web, token_file = WebSettings(port=0), folder / "hub.token"
    with open_hub(hub_folder) as hub, serving(hub_app(hub, web), web) as url:
        token_file.write_text(hub.stations.add("bench"))
        with closing(Uploader(store, HubSettings(url=url, token_file=token_file))) as uploader:
            with timed("upload, per exam", EXAMS):
                uploader.drain()
            assert len(list(hub.archive)) == EXAMS


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        station_folder = Path(scratch, "station")
        make_exams(station_folder)
        send_exams(station_folder, Path(scratch, "hub"))
        size = sum(path.stat().st_size for path in station_folder.glob("exams/sealed/*/*"))
    print(f"{EXAMS} simulated exams of one photo and {len(TEETH)} readings, {size / EXAMS / 1e6:.1f} MB each")
    for name, values in times_ms.items():
        print(f"{name:34}{statistics.median(values):8.1f} ms (median of {len(values)})")
