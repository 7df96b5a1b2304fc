import numpy as np
import pytest
from PIL import Image

from dentpi.errors import InputError
from dentpi.photo import PhotoSettings
from dentpi.sim.camera import SimulatedCamera, photos_in_turn
from station.running import analyser, mouth


def test_the_tooth_finder_numbers_the_incisors_of_each_drawn_mouth():
    camera, models = SimulatedCamera(mouth), analyser(PhotoSettings())
    frames = [camera.capture().rgb for _ in range(3)]
    assert not np.array_equal(frames[0], frames[1])
    for frame in frames:
        finding = models.analyse(frame).finding
        assert finding.usable
        assert {tooth.fdi for tooth in finding.teeth if tooth.gum.grade} >= {11, 12, 21, 22, 31, 32, 41, 42}


def test_photos_come_in_turn_and_a_bad_one_spoils_one_capture(tmp_path):
    for name, shade in (("a.png", 10), ("c.PNG", 30)):
        Image.new("RGB", (8, 6), (shade,) * 3).save(tmp_path / name)
    for name in ("b.jpg", "._a.png", "notes.txt"):
        (tmp_path / name).write_text("no photo")
    camera = SimulatedCamera(photos_in_turn(tmp_path))
    assert camera.preview().max() == camera.capture().rgb.max() == 10
    with pytest.raises(InputError, match=r"b\.jpg"):
        camera.capture()
    assert [camera.capture().rgb.max() for _ in range(2)] == [30, 10]
