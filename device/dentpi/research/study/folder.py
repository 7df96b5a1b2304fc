"""A study's folder: one subfolder a tooth, whose file names say what each file is."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from dentpi.errors import InputError
from dentpi.lesions.consensus import staple
from dentpi.lesions.mask_files import MASK_SUFFIXES, Shade, read_mask_file, size_text
from dentpi.lesions.outline import trace
from dentpi.research.study.steps import read_image
from dentpi.teeth.mouth import Mask, Pixels
from dentpi.teeth.reading import PHOTO_SUFFIXES

_ROLE = re.compile(r"(photo|fluorescence)$|(photo|fluorescence)-tooth|(photo|fluorescence|software)-marking")
_NAMES = "photo, fluorescence, photo-tooth*, fluorescence-tooth*, photo-marking*, fluorescence-marking*"


@dataclass(frozen=True)
class View:
    """A tooth in one light. Several raters' masks have been merged."""

    image: Pixels
    tooth: Mask
    marking: Mask


@dataclass(frozen=True)
class Case:
    photo: View
    fluorescence: View
    software: Mask | None  # in the fluorescence image's frame


def case_folders(study: Path, out: Path) -> list[Path]:
    if not study.is_dir():
        raise InputError(f"{study} is not a folder: give the folder that holds one subfolder for each tooth")
    if out.resolve() == study.resolve():
        raise InputError(f"The report would mix with the teeth in {study}: choose another --out")
    folders = [
        path
        for path in sorted(study.iterdir())
        if path.is_dir()
        and not path.name.startswith((".", "__MACOSX"))
        and path.resolve() != out.resolve()
        and not (path / "report.html").exists()
    ]
    if not folders:
        raise InputError(f"{study} has no subfolders: make one for each tooth, holding {_NAMES}")
    return folders


def has_software_marking(folder: Path) -> bool:
    return any(_role(path) == "software-marking" for path in _pictures(folder))


def read_case(folder: Path, with_software: bool, marked: Shade | int | None) -> Case:
    files: dict[str, list[Path]] = defaultdict(list)
    for path in _pictures(folder):
        role = _role(path)
        if role is None:  # a misspelt name would otherwise drop a rater unnoticed
            raise InputError(f"{path} has no role: move it, or name it {_NAMES} or software-marking*")
        files[role].append(path)

    def merged(role: str, like: Mask | None = None) -> Mask:
        if not files[role]:
            raise InputError(f"{folder} has no {role} mask: add {role}.png, all black if nothing is marked")
        masks = []
        for path in files[role]:
            file = read_mask_file(path, marked)
            like = file.mask if like is None else like
            if file.mask.shape != like.shape:
                raise InputError(
                    f"{path} is {size_text(file.mask)}, not {size_text(like)}: save it at its image's size"
                )
            # Nothing marked on a tooth fills the whole image, so an all-white file is a blank page.
            masks.append(~file.mask if file.all_white else file.mask)
        return masks[0] if len(masks) == 1 else staple(masks).mask

    def view(light: str) -> View:
        if len(files[light]) != 1:
            raise InputError(f"{folder} has {len(files[light])} images named {light}: it needs one")
        tooth = merged(f"{light}-tooth")
        trace(tooth, str(folder / f"{light}-tooth"))  # so that a refusal names the file
        return View(read_image(files[light][0], tooth), tooth, merged(f"{light}-marking", tooth))

    photo, fluorescence = view("photo"), view("fluorescence")
    return Case(
        photo, fluorescence, merged("software-marking", fluorescence.tooth) if with_software else None
    )


def _pictures(folder: Path) -> list[Path]:
    suffixes = MASK_SUFFIXES | PHOTO_SUFFIXES
    return [
        path for path in sorted(folder.iterdir()) if path.suffix.lower() in suffixes and path.name[0] != "."
    ]


def _role(path: Path) -> str | None:
    match = _ROLE.match(re.sub(r"[\s_-]+", "-", path.stem.strip().lower()))
    return match[0] if match else None
