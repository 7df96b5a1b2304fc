"""A USB barcode scanner that types like a US keyboard, read from its Linux input device."""

import errno
import fcntl
import logging
import os
import select
import struct
import threading
from collections.abc import Callable
from pathlib import Path

log = logging.getLogger(__name__)

# From linux/input.h and linux/input-event-codes.h.
EVENT = struct.Struct("llHHi")  # seconds, microseconds, type, key, value
EV_KEY, PRESSED, RELEASED = 1, 1, 0
ENTER, SHIFT = 28, 42
_EVIOCGRAB = 0x40044590
_ENDS, _SHIFTS, _IGNORED = (ENTER, 96, 15), (SHIFT, 54), (58, 69)  # also keypad Enter and Tab; the lock keys
_ROWS = (
    (2, "1234567890-=", "!@#$%^&*()_+"),
    (16, "qwertyuiop[]", "QWERTYUIOP{}"),
    (30, "asdfghjkl;'`", 'ASDFGHJKL:"~'),
    (43, "\\zxcvbnm,./", "|ZXCVBNM<>?"),
    (57, " ", " "),
)
KEYS = {first + at: pair for first, *rows in _ROWS for at, pair in enumerate(zip(*rows, strict=True))}
_RETRY_S = 0.5  # also the pause after which half a code is dropped


class Scanner:
    """Keeps looking for the device, so that it can be plugged in at any time."""

    def __init__(self, device: Path, on_code: Callable[[str], None]) -> None:
        self._device, self._on_code = device, on_code
        self.connected = False
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="scanner", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _run(self) -> None:
        reported = None
        while not self._closing.is_set():
            try:
                with open(
                    self._device, "rb", 0, opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)
                ) as file:
                    _grab(file.fileno())
                    self.connected, reported = True, None
                    self._read(file.fileno())
            except OSError as error:
                if error.errno != reported:
                    log.warning(
                        "No scanner at %s (%s): plug it in, and join the input group",
                        self._device,
                        error.strerror,
                    )
                reported = error.errno
            self.connected = False
            self._closing.wait(_RETRY_S)

    def _read(self, descriptor: int) -> None:
        code, shifted = "", False
        while not self._closing.is_set():
            if not select.select([descriptor], [], [], _RETRY_S)[0]:
                code = ""
                continue
            if not (events := os.read(descriptor, 64 * EVENT.size)):
                return
            for _, _, kind, key, value in EVENT.iter_unpack(events):
                if kind == EV_KEY and key in _SHIFTS:
                    shifted = value != RELEASED
                elif kind == EV_KEY and value == PRESSED and key not in _IGNORED:
                    if key not in _ENDS:
                        code += KEYS.get(key, "\0\0")[shifted]  # an unknown key spoils the code
                    elif code:
                        self._on_code(code)
                        code = ""


def _grab(descriptor: int) -> None:
    """Or codes would also be typed at the console's login prompt, which logs them."""
    try:
        fcntl.ioctl(descriptor, _EVIOCGRAB, 1)
    except OSError as error:
        if error.errno != errno.ENOTTY:  # not an input device, so nobody else hears it
            raise
