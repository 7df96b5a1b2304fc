"""SpectraSuite's ProcSpec: a ZIP of XML that holds the sample, and usually its dark and reference."""

import re
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from dentpi.errors import InputError
from dentpi.files import read_archive
from dentpi.spectra.processing import Floats, normalise
from dentpi.spectra.spectrum import MOST_BYTES, Spectrum

MOST_TAGS = 500_000  # a real file has under 40,000
NOT_XML = bytes(set(range(32)) - set(b"\t\n\r"))  # Java writes these into number formats
READABLE_UNITS = {"xUnits": ("Wavelength",), "yUnits": ("Counts", "Reflect", "Transmission")}


def read_procspec(path: Path, content: bytes) -> Spectrum:
    try:
        return _spectrum(path, _document(path, content))
    except (ElementTree.ParseError, LookupError, ValueError):
        raise InputError(
            f"{path} is damaged, or a ZIP file but no ProcSpec: save the spectrum again"
        ) from None


def _document(path: Path, content: bytes) -> Element:
    members = read_archive(content, str(path), MOST_BYTES)
    xml, *others = (member for name, member in members.items() if re.fullmatch(r"ps_.*\.xml", name))
    if others:
        raise InputError(f"{path} holds more than one spectrum: save each to its own file")
    xml = xml.translate(None, NOT_XML)
    if xml.count(b"<") + xml.count(b"=") > MOST_TAGS or b"<!ENTITY" in xml:
        raise InputError(f"{path} holds far more than a spectrum: export it as text")
    # The XML is in the saving computer's encoding, undeclared; the parts needed here are ASCII.
    return ElementTree.fromstring(xml.decode("latin-1"))


def _spectrum(path: Path, document: Element) -> Spectrum:
    for axis, readable in READABLE_UNITS.items():
        for units in document.iter(axis):
            kind = re.sub(r".*\.|(Intensity)?Descriptor$", "", units.get("class", ""))
            if not kind.startswith(readable):
                raise InputError(
                    f"{path} holds {kind}, not reflectance by wavelength: save it in reflection mode"
                )
    sources = document.findall("sourceSpectra/*")
    if len(sources) > 1:
        raise InputError(f"{path} joins several spectra: export it as text")
    sample = sources[0]
    # Later mentions of the dark and the reference are empty links to the first.
    dark, white = (
        next((e for e in document.iter(tag) if len(e)), None) for tag in ("darkSpectrum", "referenceSpectrum")
    )
    wavelength_nm = _numbers(sample, "channelWavelengths")
    if dark is None or white is None:
        frames, values = [sample], _numbers(sample, "pixelValues")
    else:
        frames, values = [sample, dark, white], _percent(document, sample, dark, white)
    if len(values) != len(wavelength_nm):
        raise ValueError("arrays differ in length")
    times_us = {float(frame.findtext("integrationTime", "")) for frame in frames}
    if len(times_us) > 1:
        raise InputError(f"{path}: its dark or reference has another integration time: measure them again")
    own_references = len(frames) > 1
    return Spectrum(
        name=str(path),
        format="ProcSpec",
        wavelengths=wavelength_nm,
        values=values,
        unit="percent" if own_references else "counts",
        own_references=own_references,
        saturated=any(frame.findtext("saturated") == "true" for frame in frames),
        integration_us=times_us.pop(),
        instrument=sample.findtext("spectrometerSerialNumber"),
    )


def _percent(document: Element, sample: Element, dark: Element, white: Element) -> Floats:
    if sample.find("pixelValues") is None:  # the counts are lost, but the software's own result is left
        return _numbers(document, ".//processedPixels")
    return 100 * normalise(*(_numbers(frame, "pixelValues") for frame in (sample, dark, white)))


def _numbers(parent: Element, place: str) -> Floats:
    arrays = [array for array in parent.findall(place) if len(array)]
    return np.array([number.text for number in arrays[-1]], dtype=float)
