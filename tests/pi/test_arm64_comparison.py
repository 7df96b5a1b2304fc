import runpy
from pathlib import Path

compare = runpy.run_path(Path(__file__).parents[2] / "scripts/arm64/compare.py")["compare"]


def photo(teeth=1, usable=True, **changes):
    tooth = {"fdi": 11, "box": [10, 10, 50, 90], "grade": "mild", "p_inflamed": 0.7} | changes
    return {"photo": {"usable": usable, "teeth": [tooth] * teeth}}


def test_only_measures_may_differ_and_only_a_little():
    assert not compare(photo(), photo(box=[11, 10, 50, 90], p_inflamed=0.71))[0]
    for change in ({"fdi": 12}, {"grade": None}, {"p_inflamed": 0.75}, {"p_inflamed": None}, {"teeth": 2}):
        assert compare(photo(), photo(**change))[0]
    assert compare(photo(usable=False), photo(usable=False))[0]
