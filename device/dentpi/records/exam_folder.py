"""One exam's folder: writing it, and reading it back checked against its hashes."""

import errno
from pathlib import Path

from pydantic import ValidationError

from dentpi.errors import DentpiError
from dentpi.files import sha256, write_durably
from dentpi.findings.exam import FORMAT_VERSION, MANIFEST, Exam, FormatVersion, StoredFile

CHECKSUM = "exam.sha256"
DRAFT = "draft"  # an open exam: its hash on the first line, so that one rename replaces both


class DamageError(DentpiError):
    """Stored bytes are not the ones that were written."""


class NewerFormatError(DentpiError):
    """Not damage: a later dentpi wrote it."""


def write_draft(folder: Path, exam: Exam) -> None:
    write_below_its_hash(folder / DRAFT, exam.model_dump_json().encode())


def write_below_its_hash(file: Path, body: bytes) -> None:
    write_durably(file, sha256(body).encode() + b"\n" + body)


def read_draft(folder: Path) -> Exam:
    expected, _, body = _read(folder / DRAFT).partition(b"\n")
    return _parse(folder, body, expected)


def write_manifest(folder: Path, exam: Exam) -> str:
    manifest = exam.model_dump_json(indent=1).encode()
    write_durably(folder / MANIFEST, manifest)
    write_durably(folder / CHECKSUM, f"{sha256(manifest)}  {MANIFEST}\n".encode())
    return sha256(manifest)


def read_manifest(folder: Path) -> tuple[Exam, bytes]:
    manifest = _read(folder / MANIFEST)
    return _parse(folder, manifest, _read(folder / CHECKSUM)[:64]), manifest


def read_file(folder: Path, file: StoredFile) -> bytes:
    content = _read(folder / file.name)
    if not file.matches(content):
        raise DamageError(f"{file.name} does not match its hash")
    return content


def remove_strays(folder: Path, exam: Exam) -> None:
    """Remove from an open exam what an interrupted write left; none of it was acknowledged."""
    kept = {DRAFT, *exam.files}
    for path in folder.iterdir():
        if path.name not in kept:
            path.unlink()


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except (FileNotFoundError, IsADirectoryError):
        raise DamageError(f"{path.name} is missing") from None
    except OSError as error:
        if error.errno != errno.EIO:  # permissions or a lack of memory say nothing about the file
            raise
        raise DamageError(f"{path.name} cannot be read from the disk") from None


def _parse(folder: Path, body: bytes, expected_sha256: bytes) -> Exam:
    if sha256(body).encode() != expected_sha256:
        raise DamageError("its record does not match its hash")
    try:
        if FormatVersion.model_validate_json(body).format_version > FORMAT_VERSION:
            raise NewerFormatError(f"{folder} was written by a newer dentpi: upgrade dentpi")
        exam = Exam.model_validate_json(body)
    except ValidationError:
        raise DamageError("its record is not an exam") from None
    if str(exam.id) != folder.name:
        raise DamageError("its folder has another exam's name")
    return exam
