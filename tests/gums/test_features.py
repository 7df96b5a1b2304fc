import numpy as np
import pytest
from skimage.exposure import match_histograms
from skimage.feature import local_binary_pattern
from sklearn.cluster import KMeans

import dentpi
from dentpi.gums.paper_features import NAMES, colour_distribution


def crop(gum=(200, 110, 120), seed=0):
    rgb = np.empty((64, 64, 3))
    rgb[:28], rgb[28:] = gum, (215, 205, 180)
    return np.uint8(np.clip(rgb + np.random.default_rng(seed).normal(0, 7, rgb.shape), 0, 255))


def features(rgb, reference=None):
    return dict(zip(NAMES, dentpi.gums.crop_features(rgb, reference), strict=True))


def redness(rgb):
    return rgb @ [1, -0.5, -0.5]


@pytest.mark.parametrize("shape", [(1, 1), (3, 200), (64, 64), (500, 333)])
@pytest.mark.parametrize("highest", [1, 256])
def test_any_crop_gives_35_finite_numbers(shape, highest):
    values = dentpi.gums.crop_features(np.random.default_rng(0).integers(0, highest, (*shape, 3), np.uint8))
    assert values.shape == (35,)
    assert np.isfinite(values).all()


def test_the_gum_cluster_is_scikit_learns():
    pixels = crop().reshape(-1, 3).astype(float)
    clusters = KMeans(2, random_state=0).fit_predict(pixels)
    gum = max((redness(pixels[clusters == cluster]) for cluster in (0, 1)), key=np.mean)
    found = features(crop())
    assert (found["kmeans_centroid"], found["kmeans_sd"]) == pytest.approx((gum.mean(), gum.std()))


def test_histogram_matching_is_scikit_images():
    reference = crop((150, 60, 70), 1)
    matched = redness(match_histograms(crop().astype(float), reference.astype(float), channel_axis=2))
    found = features(crop(), colour_distribution(reference))
    assert (found["histogram_matched_mean"], found["histogram_matched_sd"]) == pytest.approx(
        (matched.mean(), matched.std()), abs=0.5
    )


def test_a_ramp_is_all_edge_as_in_scikit_image():
    ramp = np.tile(np.arange(64, dtype=np.uint8) * 4, (64, 1))
    assert (local_binary_pattern(ramp, 8, 1, "uniform")[1:-1, 1:-1] == 5).all()
    assert features(np.dstack([ramp] * 3))["lbp_edges"] == 1
    assert features(np.zeros((64, 64, 3), np.uint8))["lbp_flats"] == 1


def test_hue_does_not_jump_at_red():
    orange_side, purple_side = (features(crop(gum))["hue_mean"] for gum in ((200, 114, 110), (200, 110, 114)))
    assert 0 < orange_side - purple_side < 5


def test_teeth_normalising_cancels_the_lights_colour():
    plain, tinted = features(crop()), features(np.uint8(crop() * [0.9, 0.7, 0.6]))
    assert tinted["teeth_normalised_mean"] == pytest.approx(plain["teeth_normalised_mean"], rel=0.03)
    assert features(crop((200, 70, 80)))["teeth_normalised_mean"] > 1.2 * plain["teeth_normalised_mean"]
