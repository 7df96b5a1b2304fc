"""Send one of an exam's files to a browser."""

from collections.abc import Callable
from pathlib import PurePath
from uuid import UUID

from fastapi import HTTPException, Response

from dentpi.findings.exam import Exam, StoredFile

# A station chooses its files' names, so none may be served as a type that a browser would run.
_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".json": "application/json"}


def file_response(exam: Exam, name: str, read: Callable[[UUID, StoredFile], bytes]) -> Response:
    file = exam.files.get(name)
    if file is None:
        raise HTTPException(404, "This exam has no such file: take the name from its record")
    return Response(
        read(exam.id, file), media_type=_TYPES.get(PurePath(name).suffix, "application/octet-stream")
    )
