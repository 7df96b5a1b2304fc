"""Consensus on BU-BIL's expert masks and registration on DentalAI's outlines. Needs DENTPI_DATA."""

import os
import tempfile
from functools import partial
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import SimpleITK
from PIL import Image

from benchmarks.timing import Row, command, median_seconds, python
from dentpi.lesions import read_mask, register_outlines, staple
from evaluate_registration import accuracy, elastix, front_teeth, resampled, warped

MEGAPIXELS = (0.1, 1, 10)
TOOTH_WIDTHS_PX = (60, 190, 600)  # tenfold in area
PAIRS = 3  # of each size; elastix takes seconds for one
LIBRARIES = "import cv2, numpy, PIL.Image, typer; from pydantic import BaseModel"


def rows():
    data = Path(os.environ["DENTPI_DATA"])
    marked = [read_mask(path) for path in sorted(data.glob("staple/cells/B01/*.png"))[:6]]
    raters = {size: [scaled(mask, (size * 1e6 / mask.size) ** 0.5) for mask in marked] for size in MEGAPIXELS}
    random = np.random.default_rng(2)
    teeth = [mouth[0] for mouth in islice(front_teeth(data), PAIRS)]
    pairs = {}
    for width in TOOTH_WIDTHS_PX:
        sized = [scaled(tooth, width / tooth.any(axis=0).sum()) for tooth in teeth]
        pairs[width] = [(tooth, *warped(tooth, random)) for tooth in sized]
    yield from consensus(raters)
    yield from registration(pairs)
    with tempfile.TemporaryDirectory() as folder:
        yield from commands(Path(folder), raters, pairs)


def scaled(mask, factor):
    return cv2.resize(mask.astype(np.float32), None, fx=factor, fy=factor) > 0.5


def consensus(raters):
    for size, masks in raters.items():
        images = [SimpleITK.GetImageFromArray(mask.astype(np.uint8)) for mask in masks]
        ours, theirs = partial(staple, masks), partial(SimpleITK.STAPLE, images)
        difference = np.abs(ours().probability - SimpleITK.GetArrayFromImage(theirs())).max()
        seconds, peer_seconds = median_seconds(ours, theirs, rounds=5 if size < 10 else 1, warm_up=False)
        note = f"equal within {difference:.0e}"
        yield Row(f"STAPLE, 6 masks of {size} MP", "library", seconds, "SimpleITK", peer_seconds, note)


def register_and_move(moving, fixed):
    return register_outlines(moving, fixed).apply(moving)


def registration(pairs):
    for width, cases in pairs.items():
        ours, theirs = [], []
        for case in cases:
            [seconds] = median_seconds(partial(register_and_move, *case[:2]))
            ours.append([*accuracy(*case, register_outlines(*case[:2]).warp.sources()), seconds])
            sources, seconds = elastix(*case[:2])
            theirs.append([*accuracy(*case, sources), seconds])
        (dice, error, _, seconds), (its_dice, its_error, _, its_seconds) = np.mean([ours, theirs], axis=1)
        note = (
            f"outline Dice {dice:.4f} against {its_dice:.4f}; inner error {error:.2%} against {its_error:.2%}"
        )
        work = f"Register a tooth {width} px wide, and move a mask"
        yield Row(work, "library", seconds, "elastix, affine and B-spline", its_seconds, note)


def save(path, array):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(array).save(path, compress_level=1)
    return path


def save_case(folder, photo_tooth, fluorescence_tooth, sources):
    """A study's files for one tooth, whose middle is marked."""
    depth = cv2.distanceTransform(photo_tooth.astype(np.uint8), cv2.DIST_L2, 3)
    spot = depth > 0.7 * depth.max()
    views = {"photo": (photo_tooth, spot), "fluorescence": (fluorescence_tooth, resampled(spot, sources))}
    for light, (tooth, marking) in views.items():
        save(folder / f"{light}.jpg", tooth[..., None] * np.array([200, 210, 170], np.uint8))
        save(folder / f"{light}-tooth.png", tooth)
        save(folder / f"{light}-marking.png", marking)
    return folder / "photo-tooth.png", folder / "fluorescence-tooth.png"


def commands(folder, raters, pairs):
    works = {}
    for size, masks in raters.items():
        paths = [save(folder / f"{size}/{index}.png", mask) for index, mask in enumerate(masks)]
        works[f"`consensus`, 6 masks of {size} MP"] = command("consensus", *paths, "--json")
        works[f"`agree`, masks of {size} MP"] = command("agree", *paths[:2], "--json")
    for width, cases in pairs.items():
        paths = save_case(folder / f"{width}px", *cases[0][:3])
        works[f"`register`, a tooth {width} px wide"] = command("register", *paths, "--json")
    for count in (3, 30):
        for index in range(count):
            save_case(folder / f"study{count}/{index}", *pairs[190][index % PAIRS][:3])
        works[f"`study`, {count} teeth"] = command("study", folder / f"study{count}", "--out", folder / "out")
    *times, imports = median_seconds(*works.values(), python("-c", LIBRARIES), rounds=3, warm_up=False)
    for work, seconds in sorted(zip(works, times, strict=True), key=lambda pair: pair[0].split()[0]):
        yield Row(work, "command", seconds, "importing numpy, OpenCV, Pillow, pydantic and typer", imports)
