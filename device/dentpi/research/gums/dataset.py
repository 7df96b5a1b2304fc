"""Graded photos: the Hanoi set as downloaded, or a folder of photos with a table."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from dentpi.errors import InputError
from dentpi.files import read_limited, split_lines
from dentpi.research.tables import Row, read_table
from dentpi.teeth.network import LOWER_ROW, UPPER_ROW
from dentpi.teeth.reading import PHOTO_SUFFIXES

_HANOI_PARTS = ("Training", "Validation", "Test")
_HANOI_MGI_0 = 2  # classes 0 and 1 are whole arches
_ALIASES = {
    **dict.fromkeys(("file", "filename", "image"), "photo"),
    **dict.fromkeys(("patient", "subject", "mouth"), "person"),
    **{"fdi": "tooth", "grade": "mgi"},
}
_UNGRADED = ("", "x", "-", "na", "n/a")
_NO = ("", "no", "false")
_HELD_OUT = {"": None, "train": False, "training": False, "validation": False, "test": True}


@dataclass(frozen=True)
class GradedBox:
    """Around a gum margin; in shares of the photo's width and height."""

    x: float
    y: float
    width: float
    height: float
    mgi: int


@dataclass
class GradedPhoto:
    path: Path
    person: str
    held_out: bool | None  # None leaves the choice to training
    grades: dict[int, int] = field(default_factory=dict)  # MGI by FDI number
    boxes: list[GradedBox] = field(default_factory=list)
    simulated: bool = False


def read_dataset(folder: Path, table: Path | None = None) -> list[GradedPhoto]:
    if folder.is_file() and table is None and folder.suffix.lower() == ".csv":
        folder, table = folder.parent, folder
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder: give the folder that holds the photos, unzipped")
    if table is None:
        parts = [
            labels.parent
            for labels in sorted(folder.rglob("Labels"))
            if labels.parent.name in _HANOI_PARTS and "__MACOSX" not in labels.parts
        ]
        if parts:
            return [photo for part in parts for photo in _read_hanoi_part(part)]
        tables = [path for path in _visible(folder) if path.suffix.lower() == ".csv"]
        if len(tables) != 1:
            raise InputError(
                f"{folder} holds {len(tables)} CSV files and no Hanoi set: name the table with --labels"
            )
        [table] = tables
    return _read_graded_table(folder, table)


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if not path.name.startswith("."))


def _read_hanoi_part(part: Path) -> list[GradedPhoto]:
    images = {path.stem: path for path in _visible(part / "Images")}
    photos = []
    for labels in _visible(part / "Labels"):
        if labels.suffix != ".txt" or labels.stem == "classes":
            continue
        if labels.stem not in images:
            raise InputError(f"{labels} has no photo in {part / 'Images'}: download the whole set")
        # The set names no people; it has one photo of each.
        person = f"{part.name}/{labels.stem}"
        photos.append(GradedPhoto(images[labels.stem], person, part.name == "Test", boxes=read_boxes(labels)))
    return photos


def read_boxes(path: Path) -> list[GradedBox]:
    boxes = []
    lines = split_lines(read_limited(path, 10**6), str(path), most=1000, longest=1000, errors="replace")
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            kind, x, y, width, height = map(float, line.split())
        except ValueError:
            kind = -1
        if kind not in range(_HANOI_MGI_0 + 5) or not all(0 <= value <= 1 for value in (x, y, width, height)):
            raise InputError(
                f"{path}, line {number} is not a class from 0 to 6 and a YOLO box: download it again"
            )
        if kind >= _HANOI_MGI_0:
            boxes.append(GradedBox(x, y, width, height, int(kind) - _HANOI_MGI_0))
    return boxes


def _read_graded_table(folder: Path, table: Path) -> list[GradedPhoto]:
    by_name: dict[str, set[Path]] = defaultdict(set)
    for path in folder.rglob("*"):
        if path.suffix.lower() in PHOTO_SUFFIXES:
            for name in (path.relative_to(folder).as_posix(), path.name, path.stem):
                by_name[name.casefold()].add(path)

    photos: dict[Path, GradedPhoto] = {}
    splits: dict[str, bool | None] = {}
    for row in read_table(table, ("person", "tooth", "mgi"), ("photo", "split", "simulated"), _ALIASES):
        if row["mgi"].casefold() in _UNGRADED:
            continue
        person, tooth, mgi = row["person"].casefold(), _whole_number(row, "tooth"), _whole_number(row, "mgi")
        if not person:
            raise InputError(f"{row.place} names no person: fill in every row")
        if mgi > 4:
            raise InputError(f"{row.place}: MGI is {mgi}: use 0 to 4, or leave it empty")
        if not (1 <= tooth // 10 <= 4 and 1 <= tooth % 10 <= 8):
            raise InputError(f"{row.place}: {tooth} is not the FDI number of a permanent tooth: use 11 to 48")
        if row["split"].casefold() not in _HELD_OUT:
            raise InputError(f"{row.place}: split is {row['split']!r}: use train or test")
        held_out = _HELD_OUT[row["split"].casefold()]
        if splits.setdefault(person, held_out) != held_out:
            raise InputError(f"{row.place}: {row['person']} is in two splits: keep each person in one")
        name = row["photo"].replace("\\", "/").removeprefix("./") or row["person"]
        if len(matches := by_name[name.casefold()]) != 1:
            raise InputError(
                f"{row.place}: {len(matches)} photos in {folder} are called {name!r}: "
                "give its path in a photo column"
            )
        [path] = matches
        photo = photos.setdefault(path, GradedPhoto(path, person, held_out))
        photo.simulated |= row["simulated"].casefold() not in _NO and row.whole_number("simulated") != 0
        if photo.person != person:
            raise InputError(f"{row.place}: {name} is given for two people: correct one")
        if tooth in UPPER_ROW + LOWER_ROW and photo.grades.setdefault(tooth, mgi) != mgi:
            raise InputError(f"{row.place}: tooth {tooth} of {name} has two grades: keep one")
    if not (graded := [photos[path] for path in sorted(photos) if photos[path].grades]):
        raise InputError(f"{table} grades no incisor or canine: fill in the mgi column")
    return graded


def _whole_number(row: Row, column: str) -> int:
    number = row.whole_number(column)
    if number is None:
        raise InputError(f"{row.place}: {column} is {row[column]!r}: use a whole number")
    return number
