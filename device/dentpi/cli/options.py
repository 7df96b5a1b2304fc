"""Options that commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Evidence(StrEnum):
    clinician = "clinician-labelled"
    model = "model-labelled"
    simulated = "simulated"


ConfigFile = Annotated[Path | None, typer.Option("--config", help="The station's TOML configuration.")]
DataDir = Annotated[
    Path | None, typer.Option(help="The station's data folder. [default: ~/.local/share/dentpi]")
]
Simulate = Annotated[bool, typer.Option("--simulate", help="Use simulated devices; exams are marked so.")]
