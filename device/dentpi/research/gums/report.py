"""The training report: every figure is from people whom training never saw."""

from collections import Counter
from importlib.resources import files
from typing import Any, get_args

import numpy as np
from jinja2 import Environment

from dentpi.findings.photo import GRADE_NAMES, Grade
from dentpi.gums.cascade import STAGES, Parameters, StageName
from dentpi.research.gums.examples import Examples, Unjudged
from dentpi.research.gums.learners import stage_truth
from dentpi.research.gums.measures import auc, auc_interval, weighted_kappa
from dentpi.research.gums.selection import StageModel

GRADES: tuple[Grade, ...] = get_args(Grade)
CLASS_OF_MGI = np.array([0, 1, 1, 2, 2])


def cascade_figures(
    stages: dict[StageName, StageModel], parameters: Parameters, test: Examples, unjudged: list[Unjudged]
) -> dict[str, Any]:
    chances = {name: stage.probability(test) for name, stage in stages.items()}
    confusion = np.zeros((len(GRADES), len(GRADES) + 1), int)  # the last column is "cannot judge"
    for row, mgi in enumerate(test.mgi):
        grade = parameters.decide(*(chances[name][row] if name in chances else None for name in STAGES)).grade
        confusion[CLASS_OF_MGI[mgi], (*GRADES, None).index(grade)] += 1
    for tooth in unjudged:
        confusion[CLASS_OF_MGI[tooth.mgi], -1] += 1
    return {
        "stages": {
            name: _stage_figures(name, stage, test, confusion[:, -1].tolist())
            for name, stage in stages.items()
        },
        "confusion": confusion.tolist(),
        "weighted_kappa": weighted_kappa(confusion[:, :-1]),
    }


def _stage_figures(name: StageName, stage: StageModel, test: Examples, unjudged: list[int]) -> dict[str, Any]:
    reaches, positive = stage_truth(test, name)
    test, truth = test[reaches], positive[reaches]
    chances = stage.probability(test)
    called = chances >= stage.threshold
    lost = (unjudged[0], sum(unjudged[1:])) if name == "inflamed" else unjudged[1:]
    confusion = [
        [int((~called & side).sum()), int((called & side).sum()), count]
        for side, count in zip((~truth, truth), lost, strict=True)
    ]
    (right_no, wrong_yes, lost_no), (wrong_no, right_yes, lost_yes) = confusion
    return {
        "auc": auc(truth, chances),
        "auc_interval": auc_interval(truth, chances, test.person),
        "threshold": stage.threshold,
        "sensitivity": _share(right_yes, wrong_no + lost_yes),
        "specificity": _share(right_no, wrong_yes + lost_no),
        "f1": _share(2 * right_yes, wrong_yes + wrong_no + lost_no + lost_yes),
        "brier": float(np.mean((chances - truth) ** 2)) if len(truth) else None,
        "confusion": confusion,
        "positions": {
            fdi: {
                "model": choice.scorer.name + (" (pooled)" if choice.pooled else ""),
                "features": choice.scorer.leading_features,
                "auc": auc(truth[test.fdi == fdi], chances[test.fdi == fdi]),
            }
            for fdi, choice in stage.choices.items()
        },
    }


def data_figures(examples: Examples, unjudged: list[Unjudged]) -> dict[str, Any]:
    return {
        "people": len({*examples.person, *(tooth.person for tooth in unjudged)}),
        "teeth_by_mgi": np.bincount(examples.mgi, minlength=len(CLASS_OF_MGI)).tolist(),
        "cannot_judge": dict(Counter(tooth.reason for tooth in unjudged).most_common()),
    }


def report_page(report: dict[str, Any]) -> str:
    template = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    return (
        Environment(autoescape=True).from_string(template).render(**report, grades=list(GRADE_NAMES.values()))
    )


def _share(right: int, wrong: int) -> float | None:
    return right / (right + wrong) if right + wrong else None
