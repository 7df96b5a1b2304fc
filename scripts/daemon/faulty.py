"""`dentpi run`, in a simulated world that breaks on command: one line of standard input each.

unplug DEVICE, plug DEVICE, hang DEVICE, clock SECONDS_SINCE_1970
"""

import sys
import threading

import serial
import time_machine

from dentpi.cli.main import main
from dentpi.sim.bench import Bench
from dentpi.sim.camera import SimulatedCamera
from dentpi.sim.mouth import render_mouth
from dentpi.sim.simulation import Simulation

mouth = render_mouth(0)  # now, so that the camera's deadline need not cover the drawing
world = Simulation(SimulatedCamera(lambda _: mouth.copy()), Bench(real_time=False))


def hang(holder: object, name: str) -> None:
    """Like a call that the kernel never returns from, whatever its timeout."""
    setattr(holder, name, lambda *_, **__: threading.Event().wait())


def obey() -> None:
    bench = world.bench
    for line in sys.stdin:
        match line.split():
            case ["unplug" | "plug" as action, "camera"]:
                world.camera.plugged = action == "plug"
            case ["unplug" | "plug" as action, name]:
                device = bench.serial_lamp if name == "lamp" else bench.spectrometer
                (device.plug_in if action == "plug" else device.unplug)()
            case ["hang", "camera"]:
                hang(world.camera, "capture")
            case ["hang", "spectrometer"]:
                hang(bench.bus, "bulk_read")
            case ["hang", "lamp"]:
                hang(serial.Serial, "write")
            case ["clock", seconds]:
                time_machine.travel(float(seconds)).start()


if __name__ == "__main__":
    threading.Thread(target=obey, daemon=True).start()
    Simulation.showing = lambda photos: world
    sys.argv.insert(1, "run")
    main()
