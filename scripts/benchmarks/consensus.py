"""STAPLE on BU-BIL's expert masks, beside SimpleITK.

DENTPI_DATA=... OMP_NUM_THREADS=1 python scripts/benchmarks/consensus.py
"""

import os
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import SimpleITK

from dentpi.lesions import read_mask, staple


def seconds(work, repeat):
    return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=repeat))


def main():
    SimpleITK.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    print("image  raters  largest difference  dentpi ms  SimpleITK ms  ratio")
    for folder in sorted(Path(os.environ["DENTPI_DATA"]).glob("staple/cells/B*")):
        masks = [read_mask(path) for path in sorted(folder.glob("*.png"))]
        images = [SimpleITK.GetImageFromArray(mask.astype(np.uint8)) for mask in masks]
        ours, theirs = partial(staple, masks), partial(SimpleITK.STAPLE, images)
        difference = np.abs(ours().probability - SimpleITK.GetArrayFromImage(theirs())).max()
        fast, slow = seconds(ours, 3), seconds(theirs, 3)
        print(
            f"{folder.name:5}  {len(masks):6}  {difference:18.1e}"
            f"  {fast * 1e3:9.1f}  {slow * 1e3:12.0f}  {slow / fast:5.0f}"
        )


if __name__ == "__main__":
    main()
