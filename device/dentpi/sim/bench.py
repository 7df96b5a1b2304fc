"""A simulated probe bench: the real drivers over emulated devices, and an operator who moves the probe."""

import zlib
from typing import Any, Protocol

from dentpi.findings.probe import Label, ProbeStatus
from dentpi.hardware.rig import Rig, RigSettings
from dentpi.sim import hl2000, optics
from dentpi.sim.clock import BenchClock
from dentpi.sim.hr4000 import WAVELENGTH_NM, EmulatedHR4000
from dentpi.sim.usb_bus import EmulatedBus
from dentpi.sim.world import HAND_TREMOR, World

GAIN_SPREAD = 0.1  # pressure and angle scale a whole spectrum, anew at each touch
SHUTTER_LEAK = 0.0005
CARIOUS_SHARE, STAINED_SHARE = 0.15, 0.12


class Guided(Protocol):
    def status(self) -> ProbeStatus: ...

    def advance(self) -> ProbeStatus: ...


class Bench:
    """With `real_time`, a scan takes as long as its exposure; without, the bench never waits."""

    def __init__(self, seed: int = 0, *, real_time: bool = True) -> None:
        self.seed = seed
        self.clock = BenchClock(real_time)
        self.world = World(WAVELENGTH_NM, self.clock, seed)
        self.spectrometer = EmulatedHR4000(self.world, self.clock, self.shutter_open)
        self.bus = EmulatedBus(self.spectrometer)
        self.serial_lamp: hl2000.EmulatedHL2000 | None = None
        self.pin: Any = None
        self.hand_shutter_open = False
        self.shutter_stuck_at: float | None = None
        self._lamp = RigSettings().lamp

    def open_devices(self, settings: RigSettings) -> Rig:
        """A rig wired to this bench in whichever way the settings choose."""
        self._lamp = lamp = settings.lamp
        pin_factory = None
        if lamp.shutter == "gpio":
            from gpiozero.pins.mock import MockFactory

            pin_factory = MockFactory()
            self.pin = pin_factory.pin(lamp.pin)
        elif lamp.shutter == "serial":
            self.serial_lamp = self.serial_lamp or hl2000.EmulatedHL2000(self.world, self.clock)
            lamp = lamp.model_copy(update={"port": str(self.serial_lamp.port)})
        spectrometer = settings.spectrometer.model_copy(update={"serial": None})
        return Rig(
            RigSettings(spectrometer=spectrometer, lamp=lamp),
            clock=self.clock,
            usb_backend=self.bus.name,
            pin_factory=pin_factory,
            simulated=True,
        )

    def close(self) -> None:
        if self.serial_lamp:
            self.serial_lamp.close()

    def make_ready(self, probe: Guided) -> None:
        """Do every step that the probe asks for, on the tile, skipping the waits."""
        skipping, self.clock.skipping = self.clock.skipping, True
        try:
            self.touch_tile()
            while step := probe.status().step:
                self.hand_shutter_open = step.name != "dark"
                probe.advance()
        finally:
            self.clock.skipping = skipping
            self.lift()

    def touch_tile(self) -> None:
        self.world.place(1.0, tremor=0.0, after_s=-1.0)  # it rests in a holder

    def lift(self) -> None:
        self.world.lift()

    def touch_gum(self, blood: float = 1.0) -> None:
        self.world.place(optics.gum(WAVELENGTH_NM, blood))

    def touch_tooth(
        self, tooth: int, surface: str = "B", *, patient: str = "", label: Label | None = None
    ) -> Label:
        """Touch a spot, which is the same for the same patient code unless `label` says what it is to be."""
        person, spot = zlib.crc32(patient.encode()), zlib.crc32(surface.encode())
        if label is None:
            lot = zlib.crc32(f"{self.seed} {patient} {tooth} {surface}".encode()) / 2**32
            label = "carious" if lot < CARIOUS_SHARE else "stained" if lot > 1 - STAINED_SHARE else "sound"
        self.touch(optics.draw_enamel(self.seed, person, tooth, spot, label))
        return label

    def touch(
        self,
        enamel: optics.Enamel,
        *,
        gain: float | None = None,
        tremor: float = HAND_TREMOR,
        after_s: float = 0.0,
    ) -> None:
        gain = self.world.random.lognormal(0, GAIN_SPREAD) if gain is None else gain
        self.world.place(gain * enamel.reflectance(WAVELENGTH_NM), tremor=tremor, after_s=after_s)

    def shutter_open(self) -> float:
        """The share of the lamp's light that gets through."""
        if self.shutter_stuck_at is not None:
            return self.shutter_stuck_at
        if self.serial_lamp:
            return max(SHUTTER_LEAK, self.serial_lamp.steps_open / hl2000.TRAVEL)
        if self._lamp.shutter == "hand":
            return 1.0 if self.hand_shutter_open else SHUTTER_LEAK
        high = self.pin.state if self._lamp.shutter == "gpio" else self.spectrometer.lamp_line
        return 1.0 if bool(high) == self._lamp.open_when_high else SHUTTER_LEAK
