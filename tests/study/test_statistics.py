import numpy as np
import pandas
import pytest
from scipy.stats import ttest_rel
from statsmodels.stats.anova import AnovaRM
from statsmodels.stats.multitest import multipletests

from dentpi.research.study.statistics import bonferroni_p, repeated_measures_anova


@pytest.mark.parametrize("shape", [(5, 2), (30, 3)])
def test_anova_equals_statsmodels(shape):
    sizes = np.random.default_rng(0).random(shape) + np.arange(shape[1]) * 0.1
    tooth, method = np.indices(shape).reshape(2, -1)
    table = pandas.DataFrame({"size": sizes.ravel(), "tooth": tooth, "method": method})
    expected = AnovaRM(table, "size", "tooth", ["method"]).fit().anova_table.iloc[0].tolist()
    found = repeated_measures_anova(sizes)
    assert [found.f, found.df_effect, found.df_error, found.p] == pytest.approx(expected, rel=1e-9)


def test_pairs_equal_scipy_with_statsmodels_correction():
    a, b, c = np.random.default_rng(0).random((3, 30)) + np.array([[0], [0], [0.2]])
    pairs = [(a, b), (a, c), (b, c)]
    expected = multipletests([ttest_rel(*pair).pvalue for pair in pairs], method="bonferroni")[1]
    assert [bonferroni_p(x - y, 3) for x, y in pairs] == pytest.approx(expected, rel=1e-9)


def test_the_papers_table_2_gives_its_f_and_p():
    """124 teeth whose differences have exactly the means and SDs that the paper prints."""
    noise = np.random.default_rng(0).normal(size=(124, 2))
    unit = np.linalg.qr(noise - noise.mean(axis=0))[0] * 123**0.5
    shared = (0.100**2 - 2 * 0.089**2) / 2
    steps = unit @ np.linalg.cholesky([[0.089**2, shared], [shared, 0.089**2]]).T + (0.027, 0.106)
    software, fluorescence, photo = np.zeros(124), steps[:, 1], steps.sum(axis=1)
    found = repeated_measures_anova(np.column_stack([fluorescence, photo, software]))
    assert (found.df_effect, found.df_error) == (2, 246)
    assert found.f == pytest.approx(141.09, rel=0.01)  # its table is rounded to three places
    assert round(bonferroni_p(photo - fluorescence, 3), 3) == 0.003
    assert max(found.p, bonferroni_p(photo - software, 3), bonferroni_p(fluorescence - software, 3)) < 0.001


@pytest.mark.parametrize("sizes", [[[0.1, 0.3]], [[0.1, 0.2], [0.2, 0.3]], [[0, 0], [0, 0]]])
def test_without_spread_there_is_no_test(sizes):
    assert repeated_measures_anova(np.array(sizes)) is None
    assert bonferroni_p(np.diff(sizes)[:, 0], 1) is None
