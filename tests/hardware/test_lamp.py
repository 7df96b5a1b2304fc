"""Each way of moving the shutter, through gpiozero, pyserial or seabreeze."""

import pytest

from dentpi.hardware.owner import DeviceError
from dentpi.hardware.rig import Rig, RigSettings
from dentpi.sim.bench import Bench

WIRINGS = [
    {"shutter": "spectrometer"},
    {"shutter": "spectrometer", "open_when_high": False},
    {"shutter": "gpio"},
    {"shutter": "gpio", "open_when_high": False, "pin": 22},
    {"shutter": "serial"},
    {"shutter": "serial", "line_ending": "\r"},
]


@pytest.fixture
def start(request):
    def start(**lamp):
        bench = Bench(real_time=False)
        rig = bench.open_devices(RigSettings(lamp=lamp))
        request.addfinalizer(bench.close)
        request.addfinalizer(rig.close)
        rig.start()
        bench.touch_tile()
        return bench, rig

    return start


def is_lit(rig):
    return next(rig.scans(20_000)).peak > 0.5


@pytest.mark.parametrize("wiring", WIRINGS, ids=str)
def test_the_shutter_is_open_only_while_light_is_wanted(start, wiring):
    bench, rig = start(**wiring)
    assert rig.problem is None
    assert not is_lit(rig)
    with rig.light():
        assert is_lit(rig)
    assert not is_lit(rig)
    with pytest.raises(KeyboardInterrupt), rig.light():
        raise KeyboardInterrupt
    assert bench.shutter_open() < 0.01


@pytest.mark.parametrize("shutter", ["spectrometer", "gpio", "serial"])
def test_closing_the_rig_closes_an_open_shutter(start, shutter):
    bench, rig = start(shutter=shutter)
    with pytest.raises(DeviceError, match="shut down"), rig.light():
        rig.close()
        assert bench.shutter_open() < 0.01


def test_the_serial_lamp_needs_no_acknowledgements_and_goes_out_on_closing(start):
    bench, rig = start(shutter="serial")
    bench.serial_lamp.acknowledges = False
    with rig.light():
        assert is_lit(rig)
    rig.close()
    assert bench.world.lit_since_s is None


def test_an_unplugged_serial_lamp_comes_back_as_newly_lit(start):
    bench, rig = start(shutter="serial")
    lit_id = rig.lit_id
    bench.serial_lamp.unplug()
    with pytest.raises(DeviceError, match="lamp"), rig.light():
        pass
    bench.serial_lamp.plug_in()
    with rig.light():
        assert is_lit(rig)
    assert rig.lit_id != lit_id


def test_a_jammed_shutter_and_a_reported_fault_are_named(start):
    bench, rig = start(shutter="serial")
    bench.serial_lamp.jammed = True
    bench.serial_lamp.faults = "1000"
    with pytest.raises(DeviceError, match=r"did not reach|over-temperature"), rig.light():
        pass
    with pytest.raises(DeviceError, match="over-temperature"):
        rig.connect()


def test_a_silent_or_missing_serial_lamp_is_named(tmp_path):
    bench = Bench(real_time=False)
    silent = bench.open_devices(RigSettings(lamp={"shutter": "serial"}))
    bench.serial_lamp.silent = True
    missing = Rig(
        RigSettings(lamp={"shutter": "serial", "port": str(tmp_path / "none")}), usb_backend=bench.bus.name
    )
    for rig, words in ((silent, "does not answer"), (missing, "Cannot open the lamp")):
        rig.start()
        assert words in rig.problem
        rig.close()
    bench.close()
