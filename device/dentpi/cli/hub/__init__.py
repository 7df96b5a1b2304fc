"""dentpi hub."""

import typer

from dentpi.cli.hub import access, keeping, publishing, receiving

app = typer.Typer(help="Run a hub, which receives exams from stations.", no_args_is_help=True)
for commands in (receiving, access, keeping, publishing):
    app.add_typer(commands.app)
