"""Simulated enamel, saved as text spectra."""

import numpy as np

from dentpi.sim.optics import Enamel, draw_enamel, halogen

GRID = np.linspace(400, 1020, 400)


def save(path, reflectance, header=""):
    counts = 100 + 12_000 * halogen(GRID) * reflectance + np.random.default_rng(0).normal(0, 0.01, len(GRID))
    np.savetxt(path, np.column_stack([GRID, counts.clip(max=16_383)]), "%.3f", header=header, comments="")


def write_spots(folder):
    save(folder / "dark.txt", 0.0)
    save(folder / "white.txt", 1.0)
    save(folder / "lesion.txt", Enamel(lesion=0.5).reflectance(GRID))
    rows = ["file,label,tooth,patient"]
    for patient in range(14):
        for spot, label in enumerate(["sound", "carious", "stained", *["baseline"] * 3]):
            enamel = draw_enamel(8, patient, spot, 0, "sound" if label == "baseline" else label)
            save(folder / f"{patient}-{spot}.txt", enamel.reflectance(GRID))
            rows.append(f"{patient}-{spot}.txt,{label},{spot},P{patient}")
    (folder / "labels.csv").write_text("\n".join(rows))
