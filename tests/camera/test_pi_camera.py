import sys

import numpy as np
import pytest

from camera import fake_libcamera
from dentpi.hardware.camera import CameraSettings
from dentpi.hardware.camera_pi import PiCamera
from dentpi.hardware.owner import DeviceError, Owner

pytestmark = pytest.mark.filterwarnings("ignore:setDaemon")  # in picamera2

RED, BLUE = (220, 30, 30), (30, 30, 220)


@pytest.fixture(scope="module")
def manager():
    manager = fake_libcamera.CameraManager()
    with pytest.MonkeyPatch.context() as patch:
        for name, module in fake_libcamera.modules(manager).items():
            patch.setitem(sys.modules, name, module)
        patch.setattr("picamera2.picamera2.DmaAllocator", fake_libcamera.heap_allocator())
        yield manager
    for name in [name for name in sys.modules if name.partition(".")[0] == "picamera2"]:
        del sys.modules[name]


@pytest.fixture
def sensor(manager):
    sensor = fake_libcamera.Sensor(manager)
    sensor.scene[:, :400], sensor.scene[:, 400:] = RED, BLUE
    manager.cameras = [sensor]
    return sensor


@pytest.fixture
def start():
    owners = []

    def start(**settings):
        owners.append(Owner("camera", lambda: PiCamera(CameraSettings(**settings)), check_every_s=60))
        owners[-1].start()
        return owners[-1]

    yield start
    for owner in owners:
        owner.close()


def test_a_still_is_focused_unmirrored_rgb_with_its_exposure(sensor, start):
    frame = start().call(PiCamera.capture, 20)
    assert np.array_equal(frame.rgb, sensor.scene)
    assert sensor.focus_cycles == 1
    assert frame.exposure == {"exposure_us": 1000, "gain": 1.5, "red_gain": 2.0, "blue_gain": 1.75}


def test_the_preview_has_the_right_colours_and_no_row_padding(sensor, start, monkeypatch):
    monkeypatch.setattr(fake_libcamera, "ROW_ALIGNMENT", 256)
    preview = start().call(PiCamera.preview, 20)
    assert preview.shape == (480, 640, 3)
    assert np.allclose(preview[240, [5, -5]], [RED, BLUE], atol=4)


def test_a_camera_without_autofocus_never_gives_a_frame_from_before_the_call(sensor, start):
    sensor.controls = {
        key: value for key, value in sensor.controls.items() if key.name not in fake_libcamera.FOCUS
    }
    camera = start()
    for shade in range(5):
        sensor.scene = np.full_like(sensor.scene, shade)
        assert camera.call(PiCamera.capture, 20).rgb.max() == shade


def test_an_upside_down_camera_is_turned_not_mirrored(sensor, start):
    start(rotation=180)
    assert sensor.orientation.name == "Rotate180"


def test_a_stalled_camera_times_out_and_recovers(sensor, start):
    camera = start(deadline_s=1)
    sensor.stalled = True
    with pytest.raises(DeviceError, match=r"sends no frames.*ribbon cable"):
        camera.call(PiCamera.capture, 20)
    assert not sensor.held
    sensor.stalled = False
    assert np.array_equal(camera.call(PiCamera.capture, 20).rgb, sensor.scene)


def test_a_missing_or_busy_camera_is_named_with_its_remedy(manager, sensor, start):
    sensor.held = True
    assert "stop any other program" in start().problem
    manager.cameras = []
    assert "No camera found" in start().problem


def test_a_locked_exposure_holds_from_the_next_frame_until_it_is_released(sensor, start):
    camera, wanted = start(), {"exposure_us": 8000, "gain": 2.0, "red_gain": 1.5, "blue_gain": 2.5}
    camera.call(lambda device: device.lock(wanted), 20)
    assert camera.call(lambda device: device.capture(focus=False), 20).exposure == wanted
    assert sensor.focus_cycles == 0
    camera.call(lambda device: device.lock(None), 20)
    later = [camera.call(PiCamera.capture, 20).exposure for _ in range(2)][-1]
    assert (later["exposure_us"], later["red_gain"]) == (1000, 2.0)
