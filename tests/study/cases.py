"""A drawn tooth's folder in a study."""

import numpy as np
from PIL import Image

from lesions.drawn_teeth import INCISOR, SPOT, drawn

IN_PHOTO = {"scale": 1.6, "degrees": 9, "size": 300}


def save(path, array):
    Image.fromarray(array).save(path)
    return path


def make_case(folder, photo_spot=1.0, photo_tooth=INCISOR, spot=SPOT):
    folder.mkdir(parents=True)
    tooth, seen = drawn(INCISOR), drawn(photo_tooth, **IN_PHOTO)
    save(folder / "Photo.JPG", seen[..., None] * np.array([230, 220, 190], np.uint8))
    save(folder / "fluorescence.png", tooth[..., None] * np.array([60, 200, 80], np.uint8))
    save(folder / "photo_tooth.png", seen)
    save(folder / "fluorescence-tooth.png", ~tooth)
    save(folder / "photo-marking.png", drawn(np.multiply(spot, photo_spot), **IN_PHOTO))
    for rater, scale in enumerate([0.8, 1, 1, 1.2]):
        save(folder / f"fluorescence marking {rater}.png", ~drawn(np.multiply(spot, scale)))
    save(folder / "software-marking.png", drawn(np.multiply(spot, 0.5)))
    return folder
