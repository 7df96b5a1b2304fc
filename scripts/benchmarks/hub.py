"""The hub: taking in exams, exports, grading, and its lists."""

from collections.abc import Iterator

from benchmarks import hub_exports, hub_grading, hub_intake, hub_lists
from benchmarks.timing import Row


def rows() -> Iterator[Row]:
    for part in (hub_intake, hub_exports, hub_grading, hub_lists):
        yield from part.rows()
