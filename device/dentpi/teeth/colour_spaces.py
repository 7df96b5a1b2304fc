"""From the colour space that a file declares to sRGB. Read as sRGB, a wider one shows gums too pale."""

import io
from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms

from dentpi.errors import InputError
from dentpi.teeth.colour import to_linear, to_srgb
from dentpi.teeth.mouth import Pixels

# The chromaticities of red, green and blue. The white of all three is D65.
Primaries = tuple[tuple[float, float], ...]
_SRGB = (0.64, 0.33), (0.30, 0.60), (0.15, 0.06)
_ADOBE_RGB = (0.64, 0.33), (0.21, 0.71), (0.15, 0.06)
_DISPLAY_P3 = (0.68, 0.32), (0.265, 0.69), (0.15, 0.06)
_D65 = 0.3127, 0.3290
_ADOBE_GAMMA = 563 / 256
_EXIF_UNCALIBRATED = 0xFFFF

# A HEIC may name its space by the numbers of ITU-T H.273.
_H273_DISPLAY_P3, _H273_BT2020, _H273_HDR_CURVES = 12, 9, (16, 18)


def conversion_to_srgb(image: Image.Image, name: str) -> Callable[[Pixels], Pixels]:
    """For the pixels of `image.convert("RGB")`, or any part of them."""
    if image.mode not in ("RGB", "RGBA", "P"):
        return np.asarray
    if profile := image.info.get("icc_profile"):
        try:
            transform = icc_transform(profile, "RGB")
        except (OSError, ImageCms.PyCMSError):
            raise InputError(f"{name} has a damaged colour profile: export it again as sRGB") from None
        return lambda rgb: np.asarray(ImageCms.applyTransform(Image.fromarray(rgb), transform))
    if _marked_adobe_rgb(image.getexif()):
        return lambda rgb: _from_light(_ADOBE_RGB, (rgb / np.float32(255)) ** _ADOBE_GAMMA)
    named = image.info.get("nclx_profile", {})
    if (
        named.get("color_primaries") == _H273_BT2020
        or named.get("transfer_characteristics") in _H273_HDR_CURVES
    ):
        raise InputError(f"{name} is an HDR or BT.2020 picture: export it as a JPEG in sRGB")
    if named.get("color_primaries") == _H273_DISPLAY_P3:
        return lambda rgb: _from_light(_DISPLAY_P3, to_linear(rgb))
    return np.asarray


@lru_cache(maxsize=8)
def icc_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform:
    return ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")


def _marked_adobe_rgb(exif: Image.Exif) -> bool:
    """A camera set to Adobe RGB embeds no profile: it writes DCF's "R03"."""
    tags = exif.get_ifd(ExifTags.IFD.Exif)
    if tags.get(ExifTags.Base.ColorSpace) != _EXIF_UNCALIBRATED or ExifTags.IFD.Interop not in tags:
        return False
    return bool(exif.get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex) == "R03")


def _from_light(primaries: Primaries, light: NDArray[np.floating]) -> Pixels:
    matrix = np.linalg.solve(_to_xyz(_SRGB), _to_xyz(primaries))
    return to_srgb(np.asarray(cv2.transform(light, matrix), np.float32))


def _to_xyz(primaries: Primaries) -> NDArray[np.float64]:
    *colours, white = (np.array([x, y, 1 - x - y]) / y for x, y in (*primaries, _D65))
    unscaled = np.column_stack(colours)
    return np.asarray(unscaled * np.linalg.solve(unscaled, white))
