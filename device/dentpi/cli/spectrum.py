"""`dentpi spectrum`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from dentpi.cli.options import Dark, StatedUnit, White

app = typer.Typer()


@app.command()
def spectrum(
    samples: Annotated[
        list[Path], typer.Argument(help="Ocean text or ProcSpec files, tables, or stored readings.")
    ],
    dark: Dark = None,
    white: White = None,
    rules: Annotated[
        Path | None, typer.Option(help="A rule file for this rig. Without one, no verdict.")
    ] = None,
    baseline: Annotated[
        list[Path] | None, typer.Option(help="A sound spot of the same patient; give it three times.")
    ] = None,
    unit: StatedUnit = None,
    out: Annotated[
        Path | None, typer.Option(help="Write each result, table and plot to OUT/<stem>/.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object for each sample.")] = False,
) -> None:
    """Turn spectrum files into smoothed reflectance, and judge them by caries rules."""
    from dentpi.batches import in_parallel
    from dentpi.cli.failures import exit_status_after_reporting
    from dentpi.errors import DentpiError
    from dentpi.files import distinct_stems
    from dentpi.spectra.file_analysis import FileAnalysis, FileResult
    from dentpi.spectra.rule_files import read_rules

    loaded = read_rules(rules) if rules else None
    analysis = FileAnalysis(dark=dark, white=white, rules=loaded, baseline=baseline or (), unit=unit)

    def analyse(job: tuple[Path, str]) -> FileResult:
        path, stem = job
        result = analysis.analyse(path)
        if out:
            from dentpi.export.spectrum import write_spectrum

            write_spectrum(out / stem, result, loaded.rules if loaded else None)
        return result

    status = 0
    jobs = zip(samples, distinct_stems(samples, out), strict=True)
    for job, path in zip(in_parallel(analyse, jobs, "Spectra"), samples, strict=True):
        try:
            result = job.result()
        except (DentpiError, OSError) as error:
            status = max(status, exit_status_after_reporting(error))
            if as_json:
                print(json.dumps({"file": str(path), "error": str(error)}))
        else:
            print(json.dumps(result.as_json()) if as_json else result.as_text())
    raise typer.Exit(status)
