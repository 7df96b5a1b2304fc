"""Smoothing, reading and rule search on simulated spectra, by library and by command."""

import tempfile
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.signal import savgol_filter

from benchmarks.timing import Row, command, median_seconds, python
from dentpi.sim.optics import draw_enamel
from dentpi.spectra import fit_rules, read_spectrum, smooth

GRID = np.linspace(420, 1000, 2305)  # the paper's, as are 109 spots
SPOTS = (20, 109, 1090)
LIBRARIES = "import numpy, typer; from pydantic import BaseModel"


def rows():
    yield from smoothing()
    yield from searching()
    with tempfile.TemporaryDirectory() as folder:
        yield from reading(Path(folder))
        yield from commands(Path(folder))


def simulated(count, grid=GRID):
    """Spectra and their labels; five spots to a tooth."""
    random = np.random.default_rng(count)
    labels = random.choice(["sound", "stained", "carious"], count, p=[0.5, 0.13, 0.37])
    spectra = np.array([draw_enamel(9, i // 5, 11, i, labels[i]).reflectance(grid) for i in range(count)])
    return spectra * random.lognormal(0, 0.1, (count, 1)) + random.normal(0, 0.003, spectra.shape), labels


def smoothing():
    single = [simulated(1, np.linspace(420, 1000, points))[0][0] for points in (256, 2305, 23050)]
    for values in (*single, *(simulated(count)[0] for count in SPOTS)):
        ours, theirs = partial(smooth, values), partial(savgol_filter, values, 61, 6)
        what = "1 spectrum" if values.ndim == 1 else f"{len(values):,} spectra"
        seconds, peer_seconds = median_seconds(ours, theirs, rounds=21)
        note = f"equal within {np.abs(ours() - theirs()).max():.0e}"
        work = f"Smooth {what} of {values.shape[-1]:,} points"
        yield Row(work, "library", seconds, "SciPy's savgol_filter", peer_seconds, note)


def pseudocode(spectra, carious, options=15, max_rules=5):
    """The paper's search: every candidate is scored by itself, though on all spots at once by numpy."""
    rules, flagged, accuracy = [], np.zeros(len(carious), bool), -1
    for _ in range(max_rules):
        best, best_accuracy = None, accuracy
        for wanted_nm in np.linspace(GRID[0], GRID[-1], options):
            column = np.abs(GRID - wanted_nm).argmin()
            values = spectra[:, column].copy()
            for low, high in pairwise(sorted(values.tolist())):
                limit = (low + high) / 2
                for side, fires in (("above", values > limit), ("below", values < limit)):
                    right = np.count_nonzero((flagged | fires) == carious)
                    if right > best_accuracy:
                        best, best_accuracy = ((GRID[column], side, limit), fires), right
        if best is None:
            break
        rules.append(best[0])
        flagged, accuracy = flagged | best[1], best_accuracy
    return rules


def searching():
    for count, options in (*((count, 15) for count in SPOTS), (109, 150)):
        spectra, labels = simulated(count)
        given = smooth(spectra), labels == "carious", options
        ours, theirs = partial(fit_rules, GRID, *given), partial(pseudocode, *given)
        found = [(rule.wavelength_nm, rule.side, rule.threshold) for rule in ours().caries]
        note = "the same rules" if found == theirs() else "OTHER RULES"
        seconds, peer_seconds = median_seconds(ours, theirs)
        work = f"Rule search, {count:,} spots, {options} wavelengths"
        yield Row(work, "library", seconds, "the pseudocode, scored by numpy", peer_seconds, note)


def save(path, grid, values):
    np.savetxt(path, np.column_stack([grid, 100 * values]), "%.3f", "\t")
    return path


def reading(folder):
    for points in (256, 3648, 36480):
        grid = np.linspace(420, 1000, points)
        path = save(folder / "table.txt", grid, simulated(1, grid)[0][0])
        seconds, peer_seconds = median_seconds(
            partial(read_spectrum, path), partial(np.loadtxt, path), rounds=21
        )
        same = np.array_equal(read_spectrum(path).values, np.loadtxt(path)[:, 1])
        note = ("the same values" if same else "OTHER VALUES") + "; loadtxt detects and checks nothing"
        yield Row(f"Read {points:,} points", "library", seconds, "numpy's loadtxt", peer_seconds, note)


def commands(folder):
    spectra, labels = simulated(max(SPOTS))
    paths = [save(folder / f"{index}.txt", GRID, values) for index, values in enumerate(spectra)]
    lines = [f"{index}.txt,{label},{index // 5}\n" for index, label in enumerate(labels)]
    works = {}
    for count in SPOTS:
        table = folder / f"{count}.csv"
        table.write_text("".join(["file,label,tooth\n", *lines[:count]]))
        works[f"`train rules`, {count:,} spots"] = command("train", "rules", table, "--out", folder / "fit")
    judge = partial(command, "spectrum", "--rules", folder / "fit/rules.toml")
    for count in (1, *SPOTS[1:]):
        works[f"`spectrum --json`, {count:,} file{'s' * (count > 1)}"] = judge("--json", *paths[:count])
    works["`spectrum --out`, 20 files"] = judge("--out", folder / "out", *paths[:20])
    *times, imports = median_seconds(*works.values(), python("-c", LIBRARIES), rounds=3, warm_up=False)
    for work, seconds in zip(works, times, strict=True):
        yield Row(work, "command", seconds, "importing numpy, pydantic and typer", imports)
