"""What a contact probe might see. The shapes follow tooth optics; the numbers are chosen, not measured."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dentpi.findings.probe import Label

Floats = NDArray[np.float64]


def _bump(wavelength_nm: Floats, centre_nm: float, width_nm: float) -> Floats:
    return np.exp(-0.5 * ((wavelength_nm - centre_nm) / width_nm) ** 2)


def halogen(wavelength_nm: Floats) -> Floats:
    """Lamp times detector, about 1 at its peak and under a tenth of that at 420 and 1000 nm."""
    rising = 1 / (1 + np.exp((455 - wavelength_nm) / 19))
    falling = 0.72 * _bump(wavelength_nm, 570, 120) + 0.36 * _bump(wavelength_nm, 790, 160)
    return np.asarray(rising * falling / (1 + np.exp((wavelength_nm - 1000) / 22)) / 0.87)


def room_light(wavelength_nm: Floats) -> Floats:
    """A white LED."""
    return _bump(wavelength_nm, 450, 10) + 0.6 * _bump(wavelength_nm, 570, 55)


def gum(wavelength_nm: Floats, blood: float = 1.0) -> Floats:
    haemoglobin = (
        2.0 * _bump(wavelength_nm, 415, 28)
        + 0.55 * _bump(wavelength_nm, 542, 14)
        + 0.55 * _bump(wavelength_nm, 577, 10)
        + 0.3 * _bump(wavelength_nm, 510, 55)
    )
    return np.asarray(0.4 * (wavelength_nm / 650) ** -0.6 * np.exp(-blood * haemoglobin))


@dataclass(frozen=True)
class Enamel:
    """One spot of a tooth."""

    scattering: float = 0.45  # of sound enamel at 550 nm
    slope: float = 2.5  # its fall with wavelength
    dentine: float = 0.2
    yellowness: float = 0.8
    lesion: float = 0.0  # the demineralised share of the sampled enamel
    lesion_scattering: float = 15.0  # times that of sound enamel in the near infrared
    stain: float = 0.0  # absorbance at 420 nm

    def reflectance(self, wavelength_nm: Floats) -> Floats:
        sound = self.scattering * (wavelength_nm / 550) ** -self.slope
        lesion = self.lesion * self.lesion_scattering * self.scattering * (850 / 550) ** -self.slope
        returned = (sound + lesion) / (1 + sound + lesion)
        blue = np.exp(-np.clip(wavelength_nm - 420, -60, None) / 70)
        brown = np.exp(-np.clip(wavelength_nm - 420, -60, None) / 100) + 0.06
        absorbed = self.yellowness * blue + self.stain * brown + 0.05 * _bump(wavelength_nm, 975, 25)
        return np.asarray((0.75 * returned + self.dentine * (1 - returned)) * np.exp(-absorbed))


def draw_enamel(seed: int, patient: int, tooth: int, spot: int, label: Label) -> Enamel:
    """Spots of a tooth, and teeth of a patient, resemble each other. Faint lesions overlap sound enamel."""
    person = np.random.default_rng([seed, 0, patient]).normal(size=4)
    crown = np.random.default_rng([seed, 1, patient, tooth]).normal(size=4)
    random = np.random.default_rng([seed, 2, patient, tooth, spot])
    scattering, slope, dentine, yellowness = 0.8 * person + 0.5 * crown + 0.33 * random.normal(size=4)
    stained = label == "stained" or (label == "carious" and random.random() < 0.3)
    return Enamel(
        scattering=0.45 * np.exp(0.15 * scattering),
        slope=2.5 + 0.2 * slope,
        dentine=0.2 * np.exp(0.1 * dentine),
        yellowness=0.8 * np.exp(0.25 * yellowness),
        lesion=min(1.0, random.lognormal(np.log(0.11), 0.9)) if label == "carious" else 0.0,
        lesion_scattering=random.uniform(10, 20),
        stain=random.lognormal(np.log(0.8), 0.45) if stained else random.exponential(0.04),
    )
