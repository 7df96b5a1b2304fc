"""Times photo analysis beside its yardsticks, on one thread. Usage: photo.py [PHOTO]"""

import io
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from skimage import color, exposure, feature, filters, restoration
from sklearn.cluster import KMeans

import dentpi
from dentpi.photo import PhotoAnalyser
from dentpi.sim.mouth import render_mouth
from dentpi.teeth.necks import necks
from dentpi.teeth.reading import read_photo


def compare(
    title: str, ours: Callable[[], object], peer_name: str, peer: Callable[[], object], runs: int = 9
) -> None:
    times: tuple[list[float], ...] = ([], [])
    for _ in range(runs + 1):
        for work, taken in zip((ours, peer), times, strict=True):
            start = time.perf_counter()
            work()
            taken.append(1000 * (time.perf_counter() - start))
    a, b = (statistics.median(taken[1:]) for taken in times)
    print(f"{title:<26}{a:8.1f} ms   {peer_name:<32}{b:8.1f} ms   ratio {a / b:.2f}")


def camera_jpeg(rgb: np.ndarray, size: tuple[int, int]) -> bytes:
    """Enlarged, with sensor noise so that the file is as large as a phone's."""
    noisy = cv2.resize(rgb, size) + np.random.default_rng(0).standard_normal((*size[::-1], 1), np.float32) * 3
    saved = io.BytesIO()
    Image.fromarray(np.uint8(noisy.clip(0, 255))).save(saved, "JPEG", quality=92)
    return saved.getvalue()


def plain_features(rgb: np.ndarray, reference: np.ndarray) -> list[float]:
    """The paper's 35 features as one would first write them."""
    pixels, to_red = rgb.reshape(-1, 3).astype(float), np.array([1, -0.5, -0.5])
    clusters = KMeans(2, random_state=0).fit(pixels)
    gum = (clusters.cluster_centers_ @ to_red).argmax()
    reds, grey = pixels[clusters.labels_ == gum] @ to_red, np.uint8(color.rgb2gray(rgb) * 255)
    smooth = restoration.denoise_bilateral(grey, win_size=5)
    images = [
        rgb @ to_red,
        rgb / clusters.cluster_centers_[1 - gum] @ to_red,
        exposure.match_histograms(rgb, reference, channel_axis=2) @ to_red,
        (color.rgb2hsv(rgb)[..., 0] + 0.5) % 1,
        feature.hog(smooth, visualize=True)[1],
        feature.canny(smooth).astype(float),
    ]
    values = [
        reds.mean(),
        reds.std(),
        *np.histogram(feature.local_binary_pattern(grey, 8, 1, "uniform"), 3)[0],
    ]
    for image in images:
        x, y = filters.sobel_v(image), filters.sobel_h(image)
        values += [
            image.mean(),
            image.std(),
            (x + y).mean() / 2,
            np.hypot(x, y).mean(),
            np.arctan2(y, x).mean(),
        ]
    return values


def main() -> None:
    cv2.setNumThreads(1)
    rgb = read_photo(sys.argv[1] if len(sys.argv) > 1 else render_mouth(7)).pixels()
    analyser = PhotoAnalyser()
    for size in ((600, 450), (4000, 3000), (8000, 6000)):
        jpeg = camera_jpeg(rgb, size)
        compare(
            f"{size[0] * size[1] / 1e6:.1f} MP, {len(jpeg) / 1e6:.1f} MB",
            lambda jpeg=jpeg: analyser.analyse(jpeg),
            "Pillow decoding it",
            lambda jpeg=jpeg: Image.open(io.BytesIO(jpeg)).load(),
        )
    crops = [neck.rgb for neck in necks(analyser.analyse(rgb).mouth)]
    compare(
        f"35 features, {len(crops)} crops",
        lambda: [dentpi.gums.crop_features(crop) for crop in crops],
        "scikit-learn and scikit-image",
        lambda: [plain_features(crop, crops[0]) for crop in crops],
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "photo.jpg"
        path.write_bytes(camera_jpeg(rgb, (4000, 3000)))

        def python(*arguments: object) -> Callable[[], object]:
            return lambda: subprocess.run(
                [sys.executable, *map(str, arguments)], check=True, capture_output=True
            )

        imports = python("-c", "import numpy, cv2, PIL.Image, onnxruntime")
        compare(
            "dentpi photo --json, 12 MP",
            python("-m", "dentpi", "photo", "--json", path),
            "importing its libraries",
            imports,
            5,
        )


if __name__ == "__main__":
    main()
