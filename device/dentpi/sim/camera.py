"""A camera that shows drawn mouths, or a folder's photos, one after another."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from dentpi.errors import InputError
from dentpi.hardware.camera import PREVIEW_WIDTH, Frame
from dentpi.sim.mouth import render_mouth
from dentpi.teeth.mouth import Pixels
from dentpi.teeth.reading import PHOTO_SUFFIXES, read_photo


class SimulatedCamera:
    """The preview shows what the next capture will give."""

    model = "simulated"

    def __init__(self, scene: Callable[[int], Pixels] = render_mouth) -> None:
        self._scene = lru_cache(maxsize=1)(scene)
        self._turn = 0

    def capture(self) -> Frame:
        self._turn += 1  # first, so that an unreadable photo spoils one capture and not all
        return Frame(self._scene(self._turn - 1))

    def preview(self) -> Pixels:
        try:
            return read_photo(self._scene(self._turn)).pixels(longest=PREVIEW_WIDTH)
        except InputError:
            self._turn += 1
            raise

    def close(self) -> None:
        pass


def photos_in_turn(folder: Path) -> Callable[[int], Pixels]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder: give --photos a folder of photos")
    paths = sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() in PHOTO_SUFFIXES)
    if not paths:
        raise InputError(f"{folder} holds no photos: put JPEG, PNG, TIFF, WebP, HEIC or BMP files in it")
    return lambda turn: read_photo(paths[turn % len(paths)]).pixels()
