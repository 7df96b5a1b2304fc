"""An HR4000's firmware and sensor, as far as seabreeze's source tells them."""

import struct
from collections import deque
from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.polynomial.polynomial import polyval

from dentpi.hardware.clock import Clock
from dentpi.sim.optics import Floats
from dentpi.sim.world import World

SERIAL = "SIM00001"
PIXELS, FULL_SCALE = 3840, 16383
LIT_PIXELS = slice(21, 3669)
WAVELENGTH_CUBIC = (197.0, 0.26575, -3.2e-6, -1.0e-10)
WAVELENGTH_NM: Floats = polyval(np.arange(PIXELS, dtype=float), WAVELENGTH_CUBIC)
# Of a real HR4000: github.com/ap--/python-seabreeze/issues/74
LINEARITY = (
    0.939935,
    4.48307e-5,
    -1.58006e-8,
    3.23411e-12,
    -3.96006e-16,
    2.8124e-20,
    -1.05914e-24,
    1.61494e-29,
)
READ_NOISE, SHOT_VARIANCE_PER_COUNT = 8.0, 0.17
OFFSET, OFFSET_DRIFT, OFFSET_DRIFT_S = 600.0, 25.0, 400.0
REPLIES, FRAME_START, FRAME_REST = 0x81, 0x86, 0x82

Fault = Literal["silent", "short", "bad_sync"]


class EmulatedHR4000:
    product_id = 0x1012

    def __init__(self, world: World, clock: Clock, shutter_open: Callable[[], float]) -> None:
        self.plugged = True
        self.address = 2
        self.fault: Fault | None = None
        self.claimed_elsewhere = False
        self.resets = 0
        self.lamp_line = False
        self.integration_us = 6000
        self.stale_frames = 2  # a request is answered with the frame exposed this many requests ago
        self.eeprom = {0: SERIAL, 14: str(len(LINEARITY) - 1)}
        self.eeprom |= {slot: f"{c:.6e}" for slot, c in enumerate(WAVELENGTH_CUBIC, start=1)}
        self.eeprom |= {slot: f"{c:.6e}" for slot, c in enumerate(LINEARITY, start=6)}
        self.unread: dict[int, deque[bytes]] = {end: deque() for end in (REPLIES, FRAME_START, FRAME_REST)}
        self._world = world
        self._clock = clock
        self._shutter_open = shutter_open
        self._exposed: deque[bytes] = deque()
        self._dark_current_per_ms = np.random.default_rng(0).exponential(0.1, PIXELS)
        self._reported = np.linspace(0, FULL_SCALE, 200)
        self._ideal = self._reported / polyval(self._reported, LINEARITY)

    def unplug(self) -> None:
        self.plugged = self.lamp_line = False

    def plug_in(self) -> None:
        self.reset()
        self.address += 1
        self.integration_us = 6000
        self.plugged = True

    def reset(self) -> None:
        self.resets += 1
        for answers in self.unread.values():
            answers.clear()

    def obey(self, command: bytes) -> None:
        match command[0]:
            case 0x02:
                self.integration_us = int.from_bytes(command[1:], "little")
            case 0x03:
                self.lamp_line = bool(command[1])
            case 0x05:
                text = self.eeprom.get(command[1], "").encode()
                self.unread[REPLIES].append(command[:2] + text.ljust(15, b"\0"))
            case 0x09 if self.fault != "silent":
                self._send_frame(self._next_frame())
            case 0xFE:
                status = struct.pack("<HI?", PIXELS, self.integration_us, self.lamp_line)
                self.unread[REPLIES].append(status.ljust(14, b"\0") + b"\x80\0")  # high speed

    def _send_frame(self, frame: bytes) -> None:
        frame += b"\x00" if self.fault == "bad_sync" else b"\x69"
        self.unread[FRAME_START].append(frame[:2048])
        self.unread[FRAME_REST].append(frame[2048 : 3000 if self.fault == "short" else None])

    def _next_frame(self) -> bytes:
        self._clock.sleep(self.integration_us / 1e6)
        self._exposed.append(self._encode(self._expose()))
        return self._exposed.popleft() if len(self._exposed) > self.stale_frames else self._exposed[0]

    def _encode(self, counts: Floats) -> bytes:
        return bytes((counts.astype("<u2") ^ 0x2000).tobytes())

    def _expose(self) -> Floats:
        integration_ms = self.integration_us / 1000
        charge = self._dark_current_per_ms * integration_ms
        charge[LIT_PIXELS] += self._world.exposure(integration_ms, self._shutter_open())[LIT_PIXELS]
        noise = np.sqrt(READ_NOISE**2 + SHOT_VARIANCE_PER_COUNT * charge)
        counts = np.interp(charge, self._ideal, self._reported)
        counts += noise * self._world.random.standard_normal(PIXELS)
        counts += OFFSET + OFFSET_DRIFT * np.sin(self._clock.now() / OFFSET_DRIFT_S)
        counts[:5] = 0  # unusable pixels, three of which pyseabreeze takes for dark ones
        return np.asarray(np.clip(counts.round(), 0, FULL_SCALE))
