"""The candidates that compete for each position and stage."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesClassifier, GradientBoostingClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

from dentpi.gums import features, margin_features
from dentpi.gums.cascade import StageName
from dentpi.inference.runtimes import Floats
from dentpi.research.gums.alterations import ALTERATIONS
from dentpi.research.gums.examples import Examples, Shifts

FEATURES_KEPT = 5  # as in the paper
CLASSIFIERS: dict[str, Callable[[], Any]] = {
    "XGBoost": lambda: XGBClassifier(n_estimators=60, max_depth=3, learning_rate=0.08, max_bin=64, n_jobs=1),
    "GBM": lambda: GradientBoostingClassifier(n_estimators=40, max_depth=2, subsample=0.6, random_state=0),
    "extra trees": lambda: ExtraTreesClassifier(40, min_samples_leaf=5, max_depth=8, random_state=0),
    "MLP": lambda: make_pipeline(
        StandardScaler(), MLPClassifier((8,), solver="lbfgs", alpha=3, max_iter=40, random_state=0)
    ),
}


@dataclass(frozen=True)
class Scorer:
    """Scores rise with inflammation. It is `estimator` on `columns`, or else linear in them."""

    name: str
    columns: NDArray[np.int_]
    estimator: Any = None
    weights: NDArray[np.float64] | None = None
    centre: Floats | None = None

    def __call__(self, rows: Floats) -> NDArray[np.float64]:
        if self.estimator is not None:
            return np.asarray(self.estimator.predict_proba(rows[:, self.columns])[:, 1], np.float64)
        return np.asarray((rows[:, self.columns] - self.centre) @ self.weights, np.float64)

    @property
    def feature_names(self) -> list[str]:
        """The weightiest first."""
        return [features.NAMES[column] for column in self.columns[:FEATURES_KEPT]]


Learner = Callable[[Examples, StageName], list[Scorer]]


def stage_truth(examples: Examples, stage: StageName) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which teeth reach a stage, and which are positive there."""
    if stage == "inflamed":
        return examples.mgi >= 0, examples.mgi > 0
    return examples.mgi > 0, examples.mgi > 2


def five_features(family: str, columns: NDArray[np.int_]) -> Learner:
    """The paper's way: the five features that contribute most, under each of its four classifiers."""

    def learn(examples: Examples, stage: StageName) -> list[Scorer]:
        reaches, positive = stage_truth(examples, stage)
        rows, truth = examples.features[np.ix_(reaches, columns)], positive[reaches].astype(int)
        ranker = ExtraTreesClassifier(40, min_samples_leaf=3, max_depth=8, random_state=0).fit(rows, truth)
        kept = np.argsort(-ranker.feature_importances_, kind="stable")[:FEATURES_KEPT]
        return [
            Scorer(f"{name}, {family}", columns[kept], make().fit(rows[:, kept], truth))
            for name, make in CLASSIFIERS.items()
        ]

    return learn


def redness_alone(examples: Examples, _: StageName) -> list[Scorer]:
    columns = np.array([features.NAMES.index(margin_features.BASELINE)])
    return [
        Scorer("redness alone", columns, weights=np.ones(1), centre=examples.features[:, columns].mean(0))
    ]


def ridge(shifts: Shifts) -> Learner:
    """Ridge regression of MGI itself, so that every tooth informs both stages, held to the alterations."""
    own = np.concatenate([features.MARGIN, features.EMBEDDING])
    # The many embedding values together weigh as much as the few margin features.
    group_size = np.repeat(*[[len(features.MARGIN), len(features.EMBEDDING)]] * 2)
    columns = np.concatenate([own, own + features.NEARBY])

    def learn(examples: Examples, _: StageName) -> list[Scorer]:
        known = shifts.values[np.isin(shifts.person, examples.person)]
        scale = 1 / ((examples.features[:, own].std(0) + 1e-3) * np.sqrt(group_size))
        centre = examples.features[:, columns].mean(0)
        scorers = []
        for nearby_share in (0.0, 0.5):
            blend = np.concatenate([scale * (1 - nearby_share), scale * nearby_share]).astype(np.float32)

            def inputs(values: Floats, blend: Floats = blend) -> Floats:
                return np.asarray((values * blend).reshape(len(values), 2, len(own)).sum(1))

            rows = inputs(examples.features[:, columns] - centre)
            gram = (rows.T @ rows / len(rows)).astype(np.float64)
            aim = rows.T @ (examples.mgi - examples.mgi.mean()) / len(rows)
            for index, (_how, effect, weight) in enumerate(ALTERATIONS if len(known) else ()):
                moved = inputs(known[:, index, columns])
                gram += weight * (moved.T @ moved) / len(moved)
                aim += weight * effect * moved.mean(0)
            for penalty in (0.001, 0.005):
                solved = np.linalg.solve(gram + penalty * np.eye(len(gram)), aim)
                order = np.argsort(
                    -abs(np.tile(solved / scale, 2) * blend * np.tile(1 / np.sqrt(group_size), 2)),
                    kind="stable",
                )
                name = f"ridge {penalty}, masks and embedding" + (
                    ", with nearby teeth" if nearby_share else ""
                )
                scorers.append(
                    Scorer(
                        name,
                        columns[order],
                        weights=(np.tile(solved, 2) * blend)[order],
                        centre=centre[order],
                    )
                )
        return scorers

    return learn
