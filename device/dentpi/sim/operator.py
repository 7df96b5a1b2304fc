"""A field worker's finger and barcode scanner, below the real drivers."""

import os
import time
from pathlib import Path
from typing import Any

from dentpi.hardware.panel import Gesture, PanelSettings
from dentpi.hardware.scanner import ENTER, EV_KEY, EVENT, KEYS, PRESSED, RELEASED, SHIFT

_KEY_OF = {letter: (key, shifted) for key, pair in KEYS.items() for shifted, letter in enumerate(pair)}
_UNKNOWN_KEY = 86


class SimulatedButton:
    def __init__(self, pins: Any, settings: PanelSettings) -> None:
        self._pin, self._hold_s = pins.pin(settings.button_pin), settings.hold_s

    def set(self, is_down: bool) -> None:
        (self._pin.drive_low if is_down else self._pin.drive_high)()

    def make(self, gesture: Gesture) -> None:
        for _ in range(2 if gesture == "double" else 1):
            self.set(True)
            time.sleep({"hold": 2, "long_hold": 4}.get(gesture, 0) * self._hold_s)
            self.set(False)


class SimulatedScanner:
    """A named pipe that carries the kernel's input events."""

    def __init__(self, device: Path) -> None:
        self.device = device
        os.mkfifo(device)
        self._pipe = os.open(device, os.O_RDWR)

    def scan(self, code: str) -> None:
        moves = []
        for key, shifted in [*(_KEY_OF.get(letter, (_UNKNOWN_KEY, 0)) for letter in code), (ENTER, 0)]:
            keys = [SHIFT] * shifted + [key]
            moves += [(each, PRESSED) for each in keys] + [(each, RELEASED) for each in reversed(keys)]
        for key, value in moves:
            os.write(self._pipe, EVENT.pack(0, 0, EV_KEY, key, value))

    def close(self) -> None:
        os.close(self._pipe)
