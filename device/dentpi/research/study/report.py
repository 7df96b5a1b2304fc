"""Run a study: a folder of teeth becomes one HTML report, CSV tables and overlays."""

from dataclasses import asdict
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from dentpi.errors import InputError
from dentpi.export.overlay.png import encode, to_pixels
from dentpi.export.overlay.svg import data_url, to_svg
from dentpi.files import output_folder
from dentpi.lesions.agreement import BAND_UPPER_LIMITS, check_rho
from dentpi.lesions.mask_files import Shade
from dentpi.research.study.folder import case_folders, has_software_marking, read_case
from dentpi.research.study.tables import Tables, tabulate, to_csv, tooth_row
from dentpi.research.study.teeth import ToothResult, measure_tooth


def run_study(study: Path, out: Path, rho: float = 2, marked: Shade | int | None = None) -> list[ToothResult]:
    """A tooth whose files cannot be used is reported and left out; the others carry on."""
    check_rho(rho)
    folders = case_folders(study, out)
    with_software = any(map(has_software_marking, folders))
    teeth, pictures = [], {}
    with output_folder(out) as partial:
        (partial / "overlays").mkdir()
        for folder in folders:
            try:
                tooth, overlay = measure_tooth(folder.name, read_case(folder, with_software, marked), rho)
            except InputError as error:
                # The report is passed on, so it shows no path above the study.
                teeth.append(ToothResult(folder.name, left_out=str(error).replace(str(folder), folder.name)))
                continue
            teeth.append(tooth)
            pixels = to_pixels(overlay)
            pictures[tooth.name] = data_url(pixels, quality=85)
            (partial / f"overlays/{tooth.name}.png").write_bytes(encode(pixels, ".png"))
            (partial / f"overlays/{tooth.name}.svg").write_bytes(to_svg(overlay).encode())
        if not pictures:
            raise InputError(f"No tooth in {study} could be read. The first: {teeth[0].left_out}")
        tables = tabulate(teeth)
        sheets = {
            "teeth": [tooth_row(tooth) for tooth in teeth],
            "table1": tables.descriptives,
            "table2": tables.differences,
            "bands": tables.bands,
            "anova": [asdict(tables.anova)] if tables.anova else [],
        }
        for name, rows in sheets.items():
            (partial / f"{name}.csv").write_bytes(to_csv(rows))
        page = _page(study.resolve().name, rho, teeth, tables, pictures)
        (partial / "report.html").write_text(page, encoding="utf-8", errors="replace")
    return teeth


def _page(title: str, rho: float, teeth: list[ToothResult], tables: Tables, pictures: dict[str, str]) -> str:
    pages = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    return pages.get_template("report.html").render(
        title=title, rho=rho, teeth=teeth, tables=tables, pictures=pictures, bands=BAND_UPPER_LIMITS
    )
