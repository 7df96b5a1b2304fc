"""An open dental screening station."""

import importlib
import os
from typing import Any

# onnxruntime reports to Microsoft unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

_SUBPACKAGES = ("gums", "lesions", "spectra", "teeth")


def __getattr__(name: str) -> Any:
    """Import on first use, so that a command pays only for what it runs."""
    if name in _SUBPACKAGES:
        return importlib.import_module(f"dentpi.{name}")
    if name == "analyse_photo":
        return importlib.import_module("dentpi.photo").analyse_photo
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("dentpi")
    raise AttributeError(f"module 'dentpi' has no attribute {name!r}")
