"""A model bundle: a folder of weights and a manifest that holds their hashes."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from dentpi.errors import InputError
from dentpi.files import sha256
from dentpi.findings.base import Basis, Evidence, Record

MANIFEST = "manifest.json"


class Manifest(Record):
    format_version: Literal[1] = 1
    name: str
    kind: str  # the job it does, so that a bundle is never used for another
    evidence: Evidence
    files: dict[str, str]  # SHA-256 by file name
    parameters: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest
    basis: Basis

    @classmethod
    def open(cls, folder: Path, kind: str) -> "Bundle":
        try:
            text = (folder / MANIFEST).read_bytes()
            manifest = Manifest.model_validate_json(text)
        except OSError as error:
            raise InputError(
                f"{folder} is not a model bundle ({MANIFEST}: {error.strerror}): check the path"
            ) from None
        except ValidationError:
            raise InputError(
                f"{folder / MANIFEST} is damaged or from a newer dentpi: copy the bundle again, or upgrade"
            ) from None
        if manifest.kind != kind:
            raise InputError(f"{folder} is a {manifest.kind} model: name a {kind} model here")
        basis = Basis(name=manifest.name, sha256=sha256(text), evidence=manifest.evidence)
        return cls(folder, manifest, basis)

    def read(self, name: str) -> bytes:
        """The content of one file, refused unless it is what the manifest describes."""
        path = self.folder / name
        if name not in self.manifest.files or not path.is_file():
            raise InputError(f"The model bundle {self.folder} lacks {name}: copy the bundle again")
        content = path.read_bytes()
        if sha256(content) != self.manifest.files[name]:
            raise InputError(f"{path} is damaged (its hash is wrong): copy the bundle again")
        return content


def write_bundle(
    folder: Path,
    *,
    name: str,
    kind: str,
    evidence: Evidence,
    files: Mapping[str, bytes],
    parameters: Mapping[str, Any],
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for file_name, content in files.items():
        (folder / file_name).write_bytes(content)
    hashes = {file_name: sha256(content) for file_name, content in files.items()}
    manifest = Manifest(name=name, kind=kind, evidence=evidence, files=hashes, parameters=dict(parameters))
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n", encoding="utf-8")
