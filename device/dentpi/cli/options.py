"""Options that commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Evidence(StrEnum):
    clinician = "clinician-labelled"
    model = "model-labelled"
    simulated = "simulated"


class UnitChoice(StrEnum):
    counts = "counts"
    percent = "percent"
    fraction = "fraction"


Dark = Annotated[Path | None, typer.Option(help="The dark spectrum, for samples in counts.")]
White = Annotated[Path | None, typer.Option(help="The white tile's spectrum, for samples in counts.")]
Unit = Annotated[UnitChoice | None, typer.Option(help="The unit of files that do not state one.")]

ConfigFile = Annotated[
    Path | None, typer.Option("--config", envvar="DENTPI_CONFIG", help="The station's TOML configuration.")
]
DataDir = Annotated[
    Path | None, typer.Option(help="The station's data folder. [default: ~/.local/share/dentpi]")
]
Simulate = Annotated[bool, typer.Option("--simulate", help="Use simulated devices; exams are marked so.")]
