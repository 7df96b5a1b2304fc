"""Builds a station from its configuration; only this module chooses real or simulated devices."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from dentpi.errors import DentpiError
from dentpi.hardware.camera import Camera
from dentpi.hardware.camera_pi import PiCamera
from dentpi.hardware.owner import Owner
from dentpi.photo import PhotoAnalyser
from dentpi.records.lock import owning
from dentpi.records.store import ExamStore
from dentpi.sim.bench import Bench
from dentpi.sim.camera import SimulatedCamera, photos_in_turn
from dentpi.sim.hand import SimulatedHand
from dentpi.station.config import Config
from dentpi.station.exams import Exams
from dentpi.station.photos import Photos
from dentpi.station.probe import Probe, open_devices
from dentpi.station.readings import Hand, OperatorsHand, Readings
from dentpi.station.station import Station
from dentpi.sync.uploader import Uploader

CAMERA_RETRY_S = 5.0


@dataclass(frozen=True)
class Simulation:
    camera: Camera
    bench: Bench

    @classmethod
    def showing(cls, photos: Path | None) -> "Simulation":
        return cls(SimulatedCamera(photos_in_turn(photos)) if photos else SimulatedCamera(), Bench())


@contextmanager
def open_station(config: Config, simulation: Simulation | None = None) -> Iterator[Station]:
    """Take the data folder's lock and start everything; leaving shuts it all down, however that happens."""
    with owning(config.data_dir), ExitStack() as stack:
        camera, probe, hand = _simulated(config, simulation, stack) if simulation else _real(config, stack)
        if camera.problem and not (status := probe.status()).connected and status.problem:
            raise DentpiError(
                f"No device can be used. {status.problem.advice}. {camera.problem}. "
                "To try dentpi without hardware, add --simulate"
            )
        photos = Photos(camera, config.camera, PhotoAnalyser(config.photo))
        store = ExamStore(config.data_dir, config.store)
        exams = stack.enter_context(closing(Exams(store, site=config.site, simulated=bool(simulation))))
        uploader = stack.enter_context(closing(Uploader(store, config.hub))) if config.hub.url else None
        if uploader:
            uploader.start()
        yield Station(config, bool(simulation), store, exams, photos, Readings(probe, hand), uploader)


def _real(config: Config, stack: ExitStack) -> tuple[Owner[Camera], Probe, Hand]:
    probe = stack.enter_context(closing(Probe(config.probe, open_devices(config.probe), config.data_dir)))
    probe.start()
    return _started(lambda: PiCamera(config.camera), stack), probe, OperatorsHand()


def _simulated(config: Config, simulation: Simulation, stack: ExitStack) -> tuple[Owner[Camera], Probe, Hand]:
    bench = stack.enter_context(closing(simulation.bench))
    # A folder of its own, so that a real rig's calibration, labels, rules and lamp hours are never touched.
    probe = Probe(config.probe, bench.open_devices(config.probe), config.data_dir / "simulated")
    stack.callback(probe.close)
    probe.start()
    if probe.status().connected:
        bench.make_ready(probe)
    return _started(lambda: simulation.camera, stack), probe, SimulatedHand(bench, probe)


def _started(open_camera: Callable[[], Camera], stack: ExitStack) -> Owner[Camera]:
    camera = stack.enter_context(closing(Owner("camera", open_camera, check_every_s=CAMERA_RETRY_S)))
    camera.start()
    return camera
