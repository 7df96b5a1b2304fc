"""Options that the station's commands share."""

from pathlib import Path
from typing import Annotated

import typer

ConfigFile = Annotated[Path | None, typer.Option("--config", help="The station's TOML configuration.")]
DataDir = Annotated[
    Path | None, typer.Option(help="The station's data folder. [default: ~/.local/share/dentpi]")
]
Simulate = Annotated[bool, typer.Option("--simulate", help="Use simulated devices; exams are marked so.")]
