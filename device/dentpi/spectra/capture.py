"""What a station measured at one spot: everything needed to judge it again."""

import io
import zipfile
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from dentpi.errors import InputError
from dentpi.findings.base import Record
from dentpi.spectra.processing import Floats, normalise, smooth_like_paper

RAW_SUFFIX = ".npz"
Contact = Literal["held", "air", "movement", "saturated"]


def pack(notes: Record, **arrays: NDArray[Any]) -> bytes:
    """A NumPy archive of the arrays, with the notes as JSON under "notes"."""
    entries: dict[str, Any] = {"notes": np.frombuffer(notes.model_dump_json().encode(), np.uint8), **arrays}
    buffer = io.BytesIO()
    np.savez(buffer, **entries)
    return buffer.getvalue()


def unpack(content: bytes) -> tuple[bytes, dict[str, Floats]]:
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(content)) as archive:
            arrays = {name: archive[name].astype(float) for name in archive.files if name != "notes"}
            return archive["notes"].tobytes(), arrays
    except (zipfile.BadZipFile, KeyError, EOFError) as error:
        raise ValueError("not an archive of dentpi's") from error


class CaptureNotes(Record):
    format_version: Literal[1] = 1
    id: str
    rig: str
    instrument: str
    calibration: str
    simulated: bool
    linearised: bool
    integration_us: int
    contact: Contact
    scans: int
    contact_s: float | None
    baseline: tuple[float, ...] = ()  # the near-infrared indices of the patient's sound spots
    is_baseline: bool = False


@dataclass(frozen=True)
class Capture:
    notes: CaptureNotes
    wavelength_nm: Floats
    sample: Floats  # mean counts, as are the others
    dark: Floats
    white: Floats
    ambient: Floats | None = None  # at the spot with the shutter closed; a hand shutter gives none

    def reflectance(self) -> Floats:
        return smooth_like_paper(self.wavelength_nm, normalise(self.sample, self.dark, self.white))

    def to_bytes(self) -> bytes:
        return pack(self.notes, **{k: v for k, v in vars(self).items() if isinstance(v, np.ndarray)})

    @classmethod
    def from_bytes(cls, content: bytes, name: str = "The probe reading") -> Self:
        try:
            notes, arrays = unpack(content)
            return cls(CaptureNotes.model_validate_json(notes), **arrays)
        except (ValueError, TypeError):
            raise InputError(
                f"{name} is damaged, or no reading of this version of dentpi: use another copy"
            ) from None
