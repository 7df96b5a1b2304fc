"""Where the probe's tip is, how steadily it is held, and what light reaches it."""

import math
import threading
from dataclasses import dataclass

import numpy as np

from dentpi.hardware.clock import Clock
from dentpi.sim import optics
from dentpi.sim.optics import Floats

TILE_COUNTS_PER_MS = 620.0  # fills 80 % of an HR4000 in about 20 ms, the paper's time
AIR = 0.004  # what the sleeve alone reflects
SEATING_S = 0.02  # time constant of the tip settling on a surface
TREMOR_S = 0.3  # a hand's tremor stays alike for about this long
HAND_TREMOR = 0.01
FLICKER = 0.002
COLD_DEFICIT, WARM_UP_S = 0.06, 90.0
SLOW_DRIFT, SLOW_DRIFT_S = 0.003, 1500.0


@dataclass(frozen=True)
class _Placement:
    reflectance: Floats | float
    since_s: float
    tremor: float


class World:
    def __init__(self, wavelength_nm: Floats, clock: Clock, seed: int) -> None:
        self.wavelength_nm = wavelength_nm
        self.room_light = 0.0  # at the tip, as a fraction of the tile's signal
        self.sleeve: Floats | float = 1.0  # transmission
        self.lit_since_s: float | None = clock.now() - 3600
        self._clock = clock
        self._halogen = optics.halogen(wavelength_nm)
        self._room = optics.room_light(wavelength_nm)
        self._lock = threading.Lock()
        self.reseed(seed)
        self.lift()

    def reseed(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)

    def place(
        self, reflectance: Floats | float, *, tremor: float = HAND_TREMOR, after_s: float = 0.0
    ) -> None:
        """Touch a surface `after_s` from now; until then the tip is in the air."""
        with self._lock:
            self._placement = _Placement(reflectance, self._clock.now() + after_s, tremor)
            self._shake = 0.0

    def lift(self) -> None:
        self.place(AIR, tremor=0.0)

    def exposure(self, integration_ms: float, shutter_open: float) -> Floats:
        """The light of one frame that ends now, in counts of an ideal detector."""
        now = self._clock.now()
        with self._lock:
            placement = self._placement
            memory = math.exp(-integration_ms / 1000 / TREMOR_S)
            self._shake = memory * self._shake + math.sqrt(1 - memory**2) * self.random.normal()
            gain = math.exp(placement.tremor * self._shake)
        seated = 1 - math.exp(-max(0.0, now - integration_ms / 2000 - placement.since_s) / SEATING_S)
        reflected = AIR + (placement.reflectance * gain - AIR) * seated
        lamp = shutter_open * self._brightness(now) * self._halogen
        return (
            TILE_COUNTS_PER_MS
            * integration_ms
            * self.sleeve
            * (lamp * reflected + self.room_light * self._room)
        )

    def _brightness(self, now: float) -> float:
        if self.lit_since_s is None:
            return 0.0
        cold = COLD_DEFICIT * math.exp(-(now - self.lit_since_s) / WARM_UP_S)
        return 1 - cold + SLOW_DRIFT * math.sin(now / SLOW_DRIFT_S) + FLICKER * self.random.normal()
