"""Several files, of one exam or many, in one request: for each a line "ID NAME SIZE", and its bytes."""

import re
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar, cast
from uuid import UUID

from dentpi.errors import InputError

PATH = "batch-1"  # the number is the format's version
MAX_BATCH_BYTES = 16_000_000  # half the hub's limit on a request, which leaves room for the lines
MAX_BATCH_EXAMS = 100

Item = TypeVar("Item")
Part = tuple[UUID, str, bytes]
_LINE = re.compile(rb"([0-9a-f]{32}) ([\w.-]{1,40}) ([0-9]{1,9})\n")


def pieces(parts: Iterable[Part]) -> list[bytes]:
    """To be sent one after another: joining them would copy every byte."""
    return [
        piece
        for exam_id, name, content in parts
        for piece in (f"{exam_id.hex} {name} {len(content)}\n".encode(), content)
    ]


def read_ahead(batches: Iterator[list[Item]]) -> Iterator[list[Item]]:
    """Reads the next from the disk while this one is on its way."""
    with ThreadPoolExecutor(1) as reader:
        coming: Future[list[Item]] = reader.submit(next, batches, [])
        while ready := coming.result():
            coming = reader.submit(next, batches, [])
            yield ready


def files_in(body: bytes) -> dict[UUID, dict[str, bytes]]:
    """By exam and name. Each is a view of the body, which serves wherever bytes are hashed or written."""
    files, at = dict[UUID, dict[str, bytes]](), 0
    while at < len(body):
        if not (line := _LINE.match(body, at)) or (at := line.end() + int(line[3])) > len(body):
            raise InputError("This is not a batch of files: give station and hub the same version of dentpi")
        content = cast(bytes, memoryview(body)[line.end() : at])
        files.setdefault(UUID(line[1].decode()), {})[line[2].decode()] = content
    return files
