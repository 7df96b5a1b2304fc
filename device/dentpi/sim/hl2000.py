"""An HL-2000-HP-232R on a pseudo-terminal, behind a link that outlives unplugging as a udev name does."""

import os
import re
import select
import tempfile
import threading
import tty
from pathlib import Path

from dentpi.hardware.clock import Clock
from dentpi.sim.world import World

TRAVEL = 400  # motor steps from the closed stop to fully open


class EmulatedHL2000:
    def __init__(self, world: World, clock: Clock) -> None:
        self.steps_open = TRAVEL // 2  # left anywhere by the last user
        self.faults = "0000"
        self.acknowledges = True
        self.silent = self.jammed = False
        self._world = world
        self._clock = clock
        self._zero, self._target, self._drive_on = self.steps_open, 0, False
        self._folder = tempfile.TemporaryDirectory()
        self.port = Path(self._folder.name) / "lamp"
        world.lit_since_s = None
        self.plug_in()

    def plug_in(self) -> None:
        controller, terminal = os.openpty()
        tty.setraw(terminal)
        self.port.symlink_to(os.ttyname(terminal))
        self._unplugged = threading.Event()
        self._thread = threading.Thread(target=self._serve, args=(controller, terminal), daemon=True)
        self._thread.start()

    def unplug(self) -> None:
        self._unplugged.set()
        self._thread.join()
        self.port.unlink(missing_ok=True)

    def close(self) -> None:
        self.unplug()
        self._folder.cleanup()

    def _serve(self, controller: int, terminal: int) -> None:
        pending = b""
        while not self._unplugged.is_set():
            if select.select([controller], [], [], 0.05)[0]:
                *lines, pending = (pending + os.read(controller, 256)).split(b"\r")
                for line in lines:
                    reply = self._obey(line.decode().strip()) or ("OK" if self.acknowledges else None)
                    if reply and not self.silent:
                        os.write(controller, f"{reply}\r\n".encode())
        os.close(controller)
        os.close(terminal)

    def _obey(self, line: str) -> str | None:
        match re.sub(r"[-\d]+$", "", line):
            case "VER":
                return "Version emulated"
            case "GFS":
                return self.faults
            case "POS":
                return str(self.steps_open - self._zero)
            case "EN" | "DI":
                self._drive_on = line == "EN"
            case "SO" if self._world.lit_since_s is None:
                self._world.lit_since_s = self._clock.now()
            case "CO":
                self._world.lit_since_s = None
            case "LA":
                self._target = int(line[2:])
            case "M" if self._drive_on and not self.jammed:
                self.steps_open = min(max(self._zero + self._target, 0), TRAVEL)
            case "HO":
                self._zero = self.steps_open
        return None
