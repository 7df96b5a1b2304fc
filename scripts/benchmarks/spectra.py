"""Smoothing, reading and rule search, each beside the library that one would otherwise use."""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from scipy.signal import savgol_filter
from sklearn.tree import DecisionTreeClassifier

from dentpi.research.rules.study import run_study
from dentpi.sim.optics import draw_enamel
from dentpi.spectra import fit_rules, read_spectrum, smooth
from dentpi.spectra.samples import Samples

GRID = np.linspace(420, 1000, 2305)


def cpu_ms(work, repeats):
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(1000 * (time.process_time() - started))
    return min(times)


def compare(job, ours, peer_name="", peer=None, repeats=20):
    beside = f"{cpu_ms(peer, repeats):>10.2f} ms  {peer_name}" if peer else ""
    print(f"{job:<52}{cpu_ms(ours, repeats):>10.2f} ms{beside}")


def simulated(count):
    random = np.random.default_rng(count)
    labels = random.choice(["sound", "stained", "carious"], count, p=[0.5, 0.13, 0.37])
    teeth = np.arange(count) // 5
    spectra = np.array([draw_enamel(9, teeth[i], 11, i, labels[i]).reflectance(GRID) for i in range(count)])
    spectra = smooth(spectra * random.lognormal(0, 0.1, (count, 1)) + random.normal(0, 0.003, spectra.shape))
    names, baselines = np.arange(count).astype(str), np.full(count, np.nan)
    return Samples(GRID, spectra, labels, teeth.astype(str), names, baselines, "bench", None, "simulated")


def four_folds(samples, fit):
    for fold in range(4):
        known = np.arange(len(samples.labels)) % 4 != fold
        fit(samples.spectra[known], samples.carious[known])


def main():
    paper = simulated(109)
    for job, values in (("smooth 1 spectrum", paper.spectra[0]), ("smooth 109 spectra", paper.spectra)):
        compare(job, partial(smooth, values), "scipy savgol_filter", partial(savgol_filter, values, 61, 6))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "spot.txt"
        np.savetxt(path, np.column_stack([GRID, 100 * paper.spectra[0]]), "%.3f", "\t")
        compare("read 2,305 rows", partial(read_spectrum, path), "numpy loadtxt", partial(np.loadtxt, path))
    for count in (109, 1090, 4360):
        samples = simulated(count)
        compare(
            f"search 2,305 wavelengths, {count} spots, 4 folds",
            partial(four_folds, samples, partial(fit_rules, GRID, options=None)),
            "scikit-learn tree of 5 splits",
            partial(four_folds, samples, DecisionTreeClassifier(max_leaf_nodes=6, random_state=0).fit),
            repeats=3 if count < 1000 else 1,
        )
    for options in (15, None):
        study = partial(run_study, paper, options=options, max_rules=5)
        compare(f"whole nested study, {options or '2,305'} wavelengths, 109 spots", study, repeats=2)


if __name__ == "__main__":
    main()
