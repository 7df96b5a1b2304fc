"""TOML files that people type: the station's and the hub's configuration, and rule sets."""

import difflib
import json
import tomllib
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from dentpi.errors import InputError
from dentpi.files.reading import split_lines

MOST_BYTES = 1_000_000
MOST_LINES = 2000
LONGEST_LINE = 1000  # tomllib's memory grows with the square of a dotted key's length


def parse_toml(content: bytes, name: str) -> dict[str, Any]:
    text = "\n".join(split_lines(content, name, most=MOST_LINES, longest=LONGEST_LINE))
    try:
        return tomllib.loads(text + "\n")
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{name} is not valid TOML. {error}: write key = value with plain spaces, "
            "text in straight quotes, decimals with a point, and # before a remark"
        ) from None


def explain(error: ValidationError, model: type[BaseModel], manual: str) -> tuple[str, str]:
    """The first key at fault, and one line about it. That holds no value, which could be a password."""
    # A misspelt key is also a missing one, and the first says more.
    problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in problem["loc"])
    if problem["type"] != "extra_forbidden":
        cause = problem["msg"].removeprefix("Value error, ")
        return key, f"{key}: {cause}" if key else cause
    typed = ".".join(part for part in problem["loc"] if isinstance(part, str)).lower()
    known = _keys(model)
    misplaced = [other for other in known if other.rpartition(".")[2] == typed.rpartition(".")[2]]
    guesses = difflib.get_close_matches(typed, misplaced or known, n=1, cutoff=0 if misplaced else 0.75)
    remedy = f'did you mean "{guesses[0]}"?' if guesses else f"remove it; {manual} lists the keys"
    return key, f"unknown key {json.dumps(key, ensure_ascii=False)}: {remedy}"


def _keys(section: type[BaseModel], prefix: str = "") -> list[str]:
    keys = []
    for name, field in section.model_fields.items():
        keys.append(prefix + name)
        for kind in get_args(field.annotation) or [field.annotation]:
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                keys += _keys(kind, f"{prefix}{name}.")
    return keys
