"""A station's labelled readings: the stored reading and its label, side by side in one folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, get_args

import numpy as np
from pydantic import ValidationError

from dentpi.errors import InputError
from dentpi.files import sha256, sync_folder, write_durably
from dentpi.findings.base import Record
from dentpi.findings.probe import Label
from dentpi.spectra.baseline import baseline_level
from dentpi.spectra.capture import RAW_SUFFIX, Capture
from dentpi.spectra.judge import judge_capture
from dentpi.spectra.samples import Samples, usable_columns


class Example(Record):
    format_version: Literal[1] = 1
    reading: str
    label: Label
    tooth: str  # equal for spots of one tooth
    rig: str


class Examples:
    def __init__(self, data_dir: Path) -> None:
        self.folder = data_dir / "probe" / "labelled"

    def label(self, raw: bytes, label: Label | None, *, patient: str, tooth: int) -> None:
        """A new label replaces the old; None takes the reading out of the training data."""
        if label is not None and label not in get_args(Label):
            raise InputError(f'"{label}" is no label: use sound, stained or carious')
        capture = Capture.from_bytes(raw)
        stem = self.folder / _digest(capture.notes.id)
        self.folder.mkdir(parents=True, exist_ok=True)
        if label is None:
            stem.with_suffix(".json").unlink(missing_ok=True)
            stem.with_suffix(RAW_SUFFIX).unlink(missing_ok=True)
            sync_folder(self.folder)
            return
        finding = judge_capture(capture, None)
        if not finding.usable:
            raise InputError(f"This reading cannot be learnt from ({finding.summary}): read the spot again")
        example = Example(
            reading=capture.notes.id, label=label, tooth=_digest(f"{patient}/{tooth}"), rig=capture.notes.rig
        )
        write_durably(stem.with_suffix(RAW_SUFFIX), raw, 0o600)
        write_durably(stem.with_suffix(".json"), example.model_dump_json().encode(), 0o600)

    def listed(self, rig: str | None = None) -> list[Example]:
        examples = []
        for path in sorted(self.folder.glob("*.json")):
            try:
                examples.append(Example.model_validate_json(path.read_bytes()))
            except ValidationError:
                raise InputError(f"{path} is damaged: delete it, and label that reading again") from None
        examples.sort(key=lambda example: example.tooth)  # so that folds do not turn on random ids
        return [example for example in examples if rig in (None, example.rig)]

    def samples(self, rig: str | None = None) -> Samples:
        examples = self.listed(rig)
        rigs = sorted({example.rig for example in examples})
        if not rigs:
            raise InputError(
                f"{self.folder} holds no labelled readings of {rig or 'any rig'}: label some first"
            )
        if len(rigs) > 1:
            raise InputError(f"The readings come from several rigs: choose one with --rig, from {rigs}")
        paths = [self.folder / (_digest(example.reading) + RAW_SUFFIX) for example in examples]
        return _as_samples(examples, [Capture.from_bytes(path.read_bytes(), str(path)) for path in paths])


def _as_samples(examples: Sequence[Example], captures: Sequence[Capture]) -> Samples:
    first = captures[0]
    # An instrument's maker may have recalibrated its wavelengths between readings.
    spectra = np.array([np.interp(first.wavelength_nm, c.wavelength_nm, c.reflectance()) for c in captures])
    known = usable_columns(first.wavelength_nm, spectra)
    return Samples(
        wavelength_nm=first.wavelength_nm[known],
        spectra=spectra[:, known],
        labels=np.array([example.label for example in examples]),
        teeth=np.array([example.tooth for example in examples]),
        names=np.array([example.reading for example in examples]),
        baselines=np.array([baseline_level(capture.notes.baseline) for capture in captures]),
        rig=first.notes.rig,
        instrument=first.notes.instrument,
        evidence="simulated"
        if any(capture.notes.simulated for capture in captures)
        else "clinician-labelled",
    )


def _digest(text: str) -> str:
    return sha256(text.encode())[:32]
