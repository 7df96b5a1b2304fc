"""The simulated operator's hand, which does by itself whatever the probe asks for."""

from collections.abc import Iterator
from contextlib import contextmanager

from dentpi.sim.bench import Bench, Guided


class SimulatedHand:
    def __init__(self, bench: Bench, probe: Guided) -> None:
        self._bench, self._probe = bench, probe

    @contextmanager
    def on_tile(self) -> Iterator[None]:
        step, clock = self._probe.status().step, self._bench.clock
        self._bench.hand_shutter_open = not (step and step.name == "dark")
        self._bench.touch_tile()
        skipping, clock.skipping = clock.skipping, True  # nobody wants to watch a simulated lamp warm up
        try:
            yield
        finally:
            clock.skipping = skipping
            self._bench.lift()

    @contextmanager
    def on_tooth(self, patient: str, tooth: int, surface: str, *, sound: bool) -> Iterator[None]:
        self._bench.make_ready(self._probe)
        self._bench.touch_tooth(tooth, surface, patient=patient, label="sound" if sound else None)
        try:
            yield
        finally:
            self._bench.lift()
