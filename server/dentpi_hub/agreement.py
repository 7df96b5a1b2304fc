"""How far the machine agrees with dentists, and they with each other: Cohen's kappa over three grades."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import get_args

from sqlalchemy import Engine, and_, func, select

from dentpi.findings.photo import Grade
from dentpi_hub.tables import exams, grades

GRADES: tuple[Grade, ...] = get_args(Grade)
_GRADE_OF_MGI: dict[int | None, Grade] = {0: "healthy", 1: "mild", 2: "mild", 3: "severe", 4: "severe"}


@dataclass
class Comparison:
    """Teeth, by what each of two graders said. None is "cannot judge"."""

    counts: Counter[tuple[Grade | None, Grade | None]] = field(default_factory=Counter)

    @property
    def judged(self) -> int:
        return sum(self.counts[one, other] for one in GRADES for other in GRADES)

    @property
    def unjudged(self) -> int:
        return self.counts.total() - self.judged

    @property
    def same(self) -> float | None:
        return sum(self.counts[grade, grade] for grade in GRADES) / self.judged if self.judged else None

    def kappa(self, *, weighted: bool = False) -> float | None:
        """Weights are linear. None where chance alone would give full agreement."""
        observed = expected = 0.0
        for row, one in enumerate(GRADES):
            for column, other in enumerate(GRADES):
                weight = abs(row - column) if weighted else row != column
                observed += weight * self.counts[one, other] * self.judged
                expected += (
                    weight
                    * sum(self.counts[one, g] for g in GRADES)
                    * sum(self.counts[g, other] for g in GRADES)
                )
        return 1 - observed / expected if expected else None


@dataclass(frozen=True)
class Agreement:
    with_machine: dict[tuple[str, str], Comparison]  # by dentist and model
    among_dentists: dict[tuple[str, str], Comparison]
    not_blind: int  # teeth left out, because the dentist had seen the machine's grade


def agreement(database: Engine, *, simulated: bool = False) -> Agreement:
    """Simulated exams are counted instead of real ones, never with them."""
    counted = (
        select(exams.c.id)
        .where(exams.c.id == grades.c.exam_id, ~exams.c.voided, exams.c.simulated == simulated)
        .exists()
    )
    other = grades.alias()
    machine = (grades.c.dentist, grades.c.model, grades.c.first_mgi, grades.c.machine)
    pair = (grades.c.dentist, other.c.dentist, grades.c.first_mgi, other.c.first_mgi)
    same_tooth = and_(
        other.c.exam_id == grades.c.exam_id,
        other.c.tooth == grades.c.tooth,
        other.c.dentist > grades.c.dentist,
    )
    with_machine, among = (
        defaultdict[tuple[str, str], Comparison](Comparison),
        defaultdict[tuple[str, str], Comparison](Comparison),
    )
    with database.begin() as connection:
        query = select(*machine, func.count()).where(counted, grades.c.blind).group_by(*machine)
        for dentist, model, mgi, grade, count in connection.execute(query):
            with_machine[dentist, model].counts[_GRADE_OF_MGI.get(mgi), grade] += count
        query = (
            select(*pair, func.count())
            .join_from(grades, other, same_tooth)
            .where(counted, grades.c.blind, other.c.blind)
        )
        for one, two, mgi, other_mgi, count in connection.execute(query.group_by(*pair)):
            among[one, two].counts[_GRADE_OF_MGI.get(mgi), _GRADE_OF_MGI.get(other_mgi)] += count
        not_blind = connection.scalar(
            select(func.count()).select_from(grades).where(counted, ~grades.c.blind)
        )
    return Agreement(dict(sorted(with_machine.items())), dict(sorted(among.items())), not_blind or 0)
