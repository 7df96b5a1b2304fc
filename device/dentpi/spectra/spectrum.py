"""A spectrum as a file holds it."""

from dataclasses import dataclass, field
from typing import Literal

from dentpi.spectra.processing import Floats

Unit = Literal["counts", "percent", "fraction"]


@dataclass(frozen=True)
class Spectrum:
    """`values` are on the scale that Ocean's software shows: a file's own references give per cent."""

    name: str
    format: str
    wavelengths: Floats  # nm, ascending
    values: Floats
    unit: Unit | None = None  # None: the file does not say
    own_references: bool = False  # the values were computed here, from the file's sample, dark and white
    reference_stored: bool = False  # the software held a white, so unlabelled values may be processed
    saturated: bool = False
    integration_us: float | None = None
    instrument: str | None = None  # serial number
    corrections: dict[str, bool] = field(default_factory=dict)
