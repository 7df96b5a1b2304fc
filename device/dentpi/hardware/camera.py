"""What the station needs of a camera."""

from dataclasses import dataclass, field
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from dentpi.findings.base import Settings

PREVIEW_WIDTH = 640


class CameraSettings(Settings):
    number: int = Field(default=0, ge=0)  # as "rpicam-hello --list-cameras" counts
    rotation: Literal[0, 180] = 0
    deadline_s: float = Field(default=5.0, gt=0)  # for focusing, and again for a frame


@dataclass(frozen=True)
class Frame:
    rgb: NDArray[np.uint8]  # upright, never mirrored
    exposure: dict[str, float] = field(default_factory=dict)


class Camera(Protocol):
    model: str

    def capture(self) -> Frame:
        """A focused frame, exposed after this call began."""

    def preview(self) -> NDArray[np.uint8]:
        """A small RGB frame to aim by."""

    def close(self) -> None: ...
