"""What the probe needs of a spectrometer."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from dentpi.findings.base import Settings


class SpectrometerSettings(Settings):
    serial: str | None = None  # needed only where several are plugged in
    stale_scans: int = Field(default=2, ge=0, le=20)  # dropped after idling or any change


@dataclass(frozen=True)
class Instrument:
    model: str
    serial: str
    wavelength_nm: NDArray[np.float64]  # of the optically active pixels
    full_scale: float
    shortest_integration_us: int
    linearised: bool  # False: it holds no usable nonlinearity coefficients


@dataclass(frozen=True)
class Scan:
    counts: NDArray[np.float64]  # corrected for electrical dark and nonlinearity
    peak: float  # the highest raw pixel, as a fraction of full scale


class Spectrometer(Protocol):
    instrument: Instrument

    def scan(self, integration_us: int) -> Scan:
        """The next frame, which may have been exposed before this call."""

    def set_lamp_line(self, high: bool) -> None: ...

    def check(self) -> None:
        """Raise if the device is gone."""

    def close(self) -> None: ...
