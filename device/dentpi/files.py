"""Writing files so that a failure or a power cut leaves the old content or the new, never a part."""

import os
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from dentpi.errors import InputError


def sync_folder(folder: Path) -> None:
    """Make the names in a folder durable."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_durably(path: Path, content: bytes, mode: int = 0o644) -> None:
    """Replace a file in one step; it is on the disk when this returns."""
    partial = _partial_name(path)
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    sync_folder(path.parent)


@contextmanager
def output_folder(target: Path) -> Iterator[Path]:
    """A scratch folder whose files move into `target` only if the block succeeds; others there stay."""
    target = target.resolve()
    if target.exists() and not target.is_dir():
        raise InputError(f"{target} is a file, not a folder: choose another place for the output")
    partial = _partial_name(target / "out" if target.is_dir() else target)
    partial.mkdir(parents=True)
    try:
        yield partial
        if target.is_dir():
            shutil.copytree(partial, target, dirs_exist_ok=True, copy_function=os.replace)
        else:
            partial.rename(target)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def distinct_stems(paths: Sequence[Path]) -> list[str]:
    """One output name per input: its stem, with -2, -3 ... where inputs share one."""
    stems = {path.stem.casefold() for path in paths}
    seen: dict[str, int] = {}
    names = []
    for path in paths:
        key = path.stem.casefold()
        count = seen.get(key, 0) + 1
        while count > 1 and f"{key}-{count}" in stems:
            count += 1
        seen[key] = count
        names.append(path.stem if count == 1 else f"{path.stem}-{count}")
    return names


def _partial_name(path: Path) -> Path:
    return path.with_name(f".{uuid.uuid4().hex}.partial")
