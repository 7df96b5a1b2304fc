"""Outline registration on DentalAI's front teeth under known warps, beside elastix.

DENTPI_DATA=... python scripts/evaluate_registration.py [PAIRS_FOR_ELASTIX]
"""

import csv
import os
import sys
import time
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from dentpi.lesions import dice, register_outlines

WARP_RMS = 0.02  # of the tooth's width


def front_teeth(data, for_tuning=False):
    """For each frontal photo, its six largest teeth. Every third photo served to choose the settings."""
    with (data / "dentalai/index.csv").open() as file:
        names = [row["name"] for row in csv.DictReader(file) if row["frontal"] == "1"]
    for number, name in enumerate(names):
        if (number % 3 == 0) == for_tuning:
            labels = np.asarray(Image.open(data / f"dentalai/teeth/{name}.png"))
            areas = np.bincount(labels.ravel())
            largest = [label for label in np.argsort(-areas[1:])[:6] + 1 if areas[label] >= 2500]
            if len(largest) > 1:
                yield [largest_piece(labels == label) for label in largest]


def largest_piece(mask):
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    mask = mask[top : top + height, left : left + width]
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    piece = 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
    left, top, width, height, _ = stats[piece]
    return np.pad(pieces[top : top + height, left : left + width] == piece, max(width, height) // 4)


def warped(tooth, random):
    """The tooth as another camera might see it, and where each of those pixels lies in `tooth`."""
    width = cv2.boundingRect(tooth.astype(np.uint8))[2]
    scale = max(np.exp(random.uniform(-0.7, 0.7)), 60 / width)
    angle, stretch, shear = random.uniform(-1, 1, 3) * (np.radians(15), 0.1, 0.1)
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = rotation @ np.array([[1 + stretch, shear], [0, 1]]) / scale
    side = int(max(tooth.shape) * scale * 1.1)
    grid = np.dstack(np.meshgrid(np.arange(side), np.arange(side))) - side * random.uniform(0.47, 0.53, 2)
    sources = grid @ linear.T + np.array(tooth.shape[::-1]) / 2
    reach = random.uniform(0.2, 0.5) * width * scale * 48 / side
    noise = cv2.GaussianBlur(random.normal(size=(144, 144, 2)), (0, 0), reach)[48:96, 48:96]
    bend = cv2.resize(noise, (side, side), interpolation=cv2.INTER_CUBIC)
    inside = bend[resampled(tooth, sources)]
    bend = (bend - inside.mean(axis=0)) * WARP_RMS * width / np.sqrt(inside.var(axis=0).sum())
    return resampled(tooth, sources + bend), sources + bend, width


def resampled(mask, sources):
    return cv2.remap(mask.astype(np.float32), sources.astype(np.float32), None, cv2.INTER_LINEAR) > 0.5


def redrawn(tooth, width, random):
    """The outline with the wobble of a second drawing: 1 % of the width RMS, over short stretches."""
    noise = cv2.GaussianBlur(random.normal(size=(*tooth.shape, 2)), (0, 0), 0.05 * width)
    return resampled(tooth, np.dstack(np.indices(tooth.shape)[::-1]) + noise * 0.01 * width / noise.std())


def lip_covered(tooth, random):
    """A gently curved lip hides a quarter to two fifths of the tooth's height."""
    left, top, width, height = cv2.boundingRect(tooth.astype(np.uint8))
    y, x = np.indices(tooth.shape)
    across = (x - left) / width - 0.5
    depth = (y - top) / height if random.random() < 0.5 else (top + height - y) / height
    lip = random.uniform(0.25, 0.4) + random.uniform(-0.1, 0.1) * across + 0.1 * across**2
    return largest_piece(tooth & (depth > lip))


def accuracy(moving, fixed, truth, width, sources):
    """Outline Dice, mean inner error as a fraction of the width, and whether the map folds anywhere."""
    per_y, per_x = np.gradient(sources, axis=(0, 1))
    folds = (per_x[..., 0] * per_y[..., 1] - per_x[..., 1] * per_y[..., 0]).min() <= 0
    error = np.linalg.norm(sources - truth, axis=2)[fixed].mean() / width
    return dice(resampled(moving, sources), fixed, rho=0), error, folds


def elastix(moving, fixed):
    """Affine and B-spline maps, by mean squares on signed distances, given the scale. Sources and seconds."""
    import itk

    scale = np.sqrt(fixed.sum() / moving.sum())
    images = []
    for mask, spacing in ((fixed, 1.0), (moving, scale)):
        inner, outer = (cv2.distanceTransform(m.astype(np.uint8), cv2.DIST_L2, 0) for m in (mask, ~mask))
        images.append(itk.image_from_array(((outer - inner) * spacing).astype(np.float32)))
        images[-1].SetSpacing([spacing] * 2)
    settings = itk.ParameterObject.New()
    for kind in ("affine", "bspline"):
        stage = settings.GetDefaultParameterMap(kind, 3, np.sqrt(fixed.sum()) / 4)
        stage["AutomaticTransformInitialization"] = ["true"]
        stage["Metric"] = ["AdvancedMeanSquares", *stage["Metric"][1:]]
        settings.AddParameterMap(stage)
    itk.MultiThreaderBase.SetGlobalMaximumNumberOfThreads(1)
    method = itk.ElastixRegistrationMethod.New(*images, parameter_object=settings, log_to_console=False)
    start = time.perf_counter()
    method.Update()
    seconds = time.perf_counter() - start
    ramps = [itk.image_from_array(ramp.astype(np.float32)) for ramp in np.indices(moving.shape)[::-1]]
    for ramp in ramps:
        ramp.SetSpacing([scale] * 2)
    maps = method.GetTransformParameterObject()
    return np.dstack([itk.array_from_image(itk.transformix_filter(ramp, maps)) for ramp in ramps]), seconds


def measure(data, for_tuning=False):
    """Fits by kind of pair, and for the true pairs: the pair and its accuracy."""
    random = np.random.default_rng(5)
    fits = {"same tooth": [], "redrawn": [], "wrong tooth": [], "lip-covered": []}
    pairs, rows = [], []
    for teeth in front_teeth(data, for_tuning):
        for index, tooth in enumerate(teeth):
            fixed, truth, width = warped(tooth, random)
            registration = register_outlines(tooth, fixed)
            pairs.append((tooth, fixed, truth.astype(np.float32), width))
            rows.append(accuracy(*pairs[-1], registration.warp.sources()))
            fits["same tooth"].append(registration.fit)
            fits["redrawn"].append(register_outlines(redrawn(tooth, width, random), fixed).fit)
            other = teeth[(index + random.integers(1, len(teeth))) % len(teeth)]
            fits["wrong tooth"].append(register_outlines(other, fixed).fit)
            fits["lip-covered"].append(register_outlines(lip_covered(tooth, random), fixed).fit)
    return fits, pairs, np.array(rows)


def summary(name, rows):
    overlap, error, folds = rows.T
    print(
        f"{name:8} {len(rows):3} pairs  Dice {overlap.mean():.4f} ({np.mean(overlap >= 0.99):.1%} at 0.99)"
        f"  inner error {error.mean():.2%} ({np.mean(error <= 0.02):.1%} within 2 %)"
        + (f"  folds {folds.sum():.0f}" if name == "dentpi" else "")
    )


def main():
    fits, pairs, rows = measure(Path(os.environ["DENTPI_DATA"]))
    summary("dentpi", rows)
    for kind, found in fits.items():
        flagged, folded = np.mean([(fit.problem is not None, fit.folded) for fit in found], axis=0)
        print(f"{kind:12} flagged {flagged:.1%}  folded {folded:.1%}")
    chosen = np.linspace(0, len(pairs) - 1, int(sys.argv[1]) if sys.argv[1:] else 6).astype(int)
    if len(chosen):
        theirs = np.array([accuracy(*pairs[i], elastix(*pairs[i][:2])[0]) for i in chosen])
        summary("dentpi", rows[chosen])
        summary("elastix", theirs)


if __name__ == "__main__":
    main()
