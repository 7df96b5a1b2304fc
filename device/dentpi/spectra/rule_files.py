"""Rule sets as TOML files that a person can read and type."""

import hashlib
import json
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from dentpi.errors import InputError
from dentpi.findings.base import Basis
from dentpi.shipped import CALIBRATION
from dentpi.spectra.rules import RuleFile

SIMULATOR_RULES = CALIBRATION / "simulator-rules.toml"
LARGEST_BYTES = 100_000


@dataclass(frozen=True)
class LoadedRules:
    rules: RuleFile
    content: bytes

    @property
    def basis(self) -> Basis:
        sha256 = hashlib.sha256(self.content).hexdigest()
        return Basis(name=self.rules.name, sha256=sha256, evidence=self.rules.evidence)


def read_rules(path: Path | str) -> LoadedRules:
    try:
        with Path(path).open("rb") as file:
            return parse_rules(file.read(LARGEST_BYTES + 1), str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}): check the path") from None


def parse_rules(content: bytes, name: str = "The rule set") -> LoadedRules:
    if len(content) > LARGEST_BYTES:
        raise InputError(f"{name} is too large for a rule file: is it the right file?")
    try:
        return LoadedRules(RuleFile.model_validate(tomllib.loads(content.decode("utf-8-sig"))), content)
    except (UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"{name} is not UTF-8 TOML ({error}): docs/spectra.md has an example") from None
    except ValidationError as error:
        first = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        key = " ".join(f"rule {part + 1}" if isinstance(part, int) else part for part in first["loc"])
        raise InputError(f"{name}: {key}: {first['msg']}: docs/spectra.md has an example") from None


def format_rules(rules: RuleFile) -> str:
    heading = rules.model_dump(exclude={"caries", "stain", "validation"}, exclude_none=True)
    blocks = [_lines(heading)]
    if rules.validation:
        blocks.append("[validation]\n" + _lines(rules.validation.model_dump()))
    for kind, group in (("caries", rules.caries), ("stain", rules.stain)):
        blocks += [
            f"[[{kind}]]  # {rule}\n" + _lines(rule.model_dump(exclude_defaults=True)) for rule in group
        ]
    return "\n".join(blocks)


def _lines(values: dict[str, Any]) -> str:
    short = {k: float(f"{v:.7g}") if isinstance(v, float) else v for k, v in values.items()}
    return "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in short.items())
