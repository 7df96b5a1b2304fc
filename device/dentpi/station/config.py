"""The station's one configuration: a TOML file in which an unknown key is an error."""

import difflib
import json
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError
from pydantic_core import ErrorDetails

from dentpi.errors import InputError
from dentpi.findings.base import Settings
from dentpi.findings.exam import Code, Mode
from dentpi.hardware.camera import CameraSettings
from dentpi.photo import PhotoSettings
from dentpi.records.store import StoreSettings
from dentpi.station.headless.settings import HeadlessSettings
from dentpi.station.probe import ProbeSettings
from dentpi.sync.settings import HubSettings
from dentpi.webcore.serving import WebSettings

MAX_BYTES = 1_000_000

Numbering = Literal["fdi", "universal"]
Section = TypeVar("Section", bound=BaseModel)


def _default_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share") / "dentpi"


class ChairsideSettings(Settings):
    numbering: Numbering = "fdi"  # as shown; records hold FDI numbers
    lock_minutes: float = Field(default=5, gt=0)  # then an idle page asks for the exam's code again


class KioskSettings(Settings):
    language: str = "en"  # of the welcome screen
    result_s: float = Field(default=40, ge=1)  # then an untouched screen returns to the welcome


class Config(Settings):
    format_version: Literal[1] = 1
    data_dir: Path = Field(default_factory=_default_data_dir)
    mode: Mode = "chairside"
    site: Code = "main"  # a person is a site and a code
    idle_minutes: float = Field(default=60, gt=0)  # then an open exam is sealed as incomplete
    web: WebSettings = Field(default_factory=WebSettings)
    hub: HubSettings = Field(default_factory=HubSettings)
    store: StoreSettings = Field(default_factory=StoreSettings)
    camera: CameraSettings = Field(default_factory=CameraSettings)
    photo: PhotoSettings = Field(default_factory=PhotoSettings)
    probe: ProbeSettings = Field(default_factory=ProbeSettings)
    chairside: ChairsideSettings = Field(default_factory=ChairsideSettings)
    kiosk: KioskSettings = Field(default_factory=KioskSettings)
    headless: HeadlessSettings = Field(default_factory=HeadlessSettings)


def load_config(path: Path | None, options: Mapping[str, object] | None = None) -> Config:
    """`options`, by dotted key, replace the file's values unless they are None."""
    values = _read(path) if path else {}
    given = {key: value for key, value in (options or {}).items() if value is not None}
    for key, value in given.items():
        section, _, name = key.rpartition(".")
        table = values.setdefault(section, {}) if section else values
        if isinstance(table, dict):
            table[name] = value.expanduser().absolute() if isinstance(value, Path) else value
    try:
        # By way of JSON, where strict checking takes text for a path but not for a number.
        config = Config.model_validate_json(json.dumps(values, default=str), strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        in_file = path and ".".join(map(str, first["loc"])) not in given
        raise InputError(f"{path}: {_explain(first)}" if in_file else _explain(first)) from None
    return _anchored(config, path.absolute().parent if path else Path.cwd())


def _read(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError(f"{path} is over 1 MB, so it is no configuration: check --config")
        return tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}): check --config") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML. {error}: correct it; text needs straight quotes"
        ) from None


def _explain(error: ErrorDetails) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] != "extra_forbidden":
        return f"{key}: {error['msg'].removeprefix('Value error, ')}"
    known = _keys(Config)
    misplaced = [other for other in known if other.rpartition(".")[2] == error["loc"][-1]]
    guesses = misplaced or difflib.get_close_matches(key, known, n=1, cutoff=0.75)
    remedy = f'did you mean "{guesses[0]}"?' if guesses else "remove it; docs/station.md lists the keys"
    return f"unknown key {json.dumps(key, ensure_ascii=False)}: {remedy}"


def _keys(section: type[BaseModel], prefix: str = "") -> list[str]:
    keys = []
    for name, field in section.model_fields.items():
        keys.append(prefix + name)
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            keys += _keys(field.annotation, f"{prefix}{name}.")
    return keys


def _anchored(section: Section, folder: Path) -> Section:
    """A relative path is relative to the file that names it."""
    changes: dict[str, object] = {}
    for name, value in section:
        if isinstance(value, Path):
            changes[name] = folder / value.expanduser()
        elif isinstance(value, BaseModel):
            changes[name] = _anchored(value, folder)
    return section.model_copy(update=changes)
