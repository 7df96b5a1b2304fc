"""An exam on one page."""

import io
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from PIL import Image
from reportlab.lib.utils import ImageReader

from dentpi.export.report_page import BAD, BOLD, HEIGHT, INK, LINE, MARGIN, MUTED, WIDTH, Page, wrapped
from dentpi.findings.exam import Exam, PhotoCapture, ProbeCapture, StoredFile

# Worst first: "cannot judge" never hides behind a reassuring result. Each has a sign and a fill.
_RESULTS = {
    "caries": ("!", "#fde2df"),
    "rise over baseline": ("+", "#ffefc9"),
    "cannot judge": ("?", "#e6eaeb"),
    "stained": ("~", "#ffefc9"),
    "no rise": ("=", "#e0ebfc"),
    "sound": ("ok", "#dcf2e3"),
    "baseline": ("b", "#e0ebfc"),
}
_MARKS = {"missing": "X", "filled": "F", "crowned": "C"}
_ARCHES = ((1, 2, 8), (5, 6, 5), (8, 7, 5), (4, 3, 8))  # the quadrant at the left, at the right, and teeth
_CELL = (WIDTH - 2 * MARGIN) / 16
_PICTURE_WIDTH = 320.0
_MOST_LINES = 4  # of one list; the rest is counted

Name = Callable[[int], str]


def exam_report(
    exam: Exam,
    read: Callable[[StoredFile], bytes],
    *,
    earlier: Exam | None = None,
    white_spots_since: Sequence[str] = (),
    universal: bool = False,
) -> bytes:
    name: Name = universal_number if universal else str
    page = Page("Dental screening report")
    page.write("Dental screening report", 17, font=BOLD)
    warnings = (
        ["SIMULATED"] * exam.simulated + ["INCOMPLETE"] * exam.incomplete + ["DRAFT"] * (not exam.sealed)
    )
    page.put(WIDTH / 2 + 50, HEIGHT - MARGIN - 21, "  ".join(warnings), 11, BAD, BOLD)
    page.y -= 4
    _listing(page, "Patient", [exam.patient], 10)
    clock = "" if exam.opened.clock_trusted else " (clock not synchronised)"
    _listing(page, "Site", [exam.site, f"{exam.opened.utc:%Y-%m-%d %H:%M} UTC{clock}"])

    page.heading(f"Probe ({'Universal' if universal else 'FDI'} numbers; the patient's right is on the left)")
    results = spot_results(exam)
    _chart(page, exam, results, name)
    for result in list(_RESULTS)[:4]:
        spots = [f"{name(tooth)} {surface}" for (tooth, surface), found in results.items() if found == result]
        _listing(page, result.capitalize(), spots)
    if earlier:
        before = spot_results(earlier)
        both = [spot for spot in results if spot in before]
        changes = [
            f"{name(s[0])} {s[1]} {before[s]} to {results[s]}" for s in both if before[s] != results[s]
        ]
        same = "no spot's result differs" if both else "no spot was read at both visits"
        _listing(page, f"Since {earlier.opened.utc:%Y-%m-%d}", changes or [same])

    photos = [photo for photo in (exam.best_photo("white"), exam.best_photo("fluorescence")) if photo]
    _photos(page, photos, read, name)
    if photos and universal:
        page.write("The picture shows FDI numbers.", 7, MUTED)
    if earlier and white_spots_since:
        page.y -= 3
        title = f"White spots since {earlier.opened.utc:%Y-%m-%d}{' (FDI numbers)' * universal}"
        _listing(page, title, [". ".join(white_spots_since)], 8, most_lines=3)
    _own_findings(page, exam, name)
    _footer(page, exam)
    return page.pdf()


def universal_number(fdi: int) -> str:
    quadrant, position = divmod(fdi, 10)
    count, side = (8, quadrant - 1) if quadrant <= 4 else (5, quadrant - 5)
    number = side * count + (position if side % 2 else count + 1 - position)
    return str(number) if count == 8 else chr(ord("A") + number - 1)


def spot_results(exam: Exam) -> dict[tuple[int, str], str]:
    """By tooth and surface. A new try replaces a result only if it gives one itself."""
    results: dict[tuple[int, str], str] = {}
    weak = ("cannot judge", "baseline")
    for reading in exam.captures:
        if reading.kind == "probe":
            spot, result = (reading.tooth, reading.surface), _result(reading)
            if result not in weak or results.get(spot, result) in weak:
                results[spot] = result
    return dict(sorted(results.items()))


def _result(reading: ProbeCapture) -> str:
    finding = reading.finding
    if reading.baseline and finding.usable:
        return "baseline"
    if finding.verdict or not finding.rise:
        return finding.verdict or "cannot judge"
    return "no rise" if finding.rise.shown is None else "rise over baseline"


def _chart(page: Page, exam: Exam, results: dict[tuple[int, str], str], name: Name) -> None:
    noted = {tooth for tooth, _ in results} | set(exam.marks)
    shown = {
        8: exam.dentition != "primary" or any(tooth < 50 for tooth in noted),
        5: exam.dentition in ("primary", "mixed") or any(tooth > 50 for tooth in noted),
    }
    for left, right, count in (arch for arch in _ARCHES if shown[arch[2]]):
        page.y -= 29
        teeth = [10 * left + n for n in range(count, 0, -1)] + [10 * right + n for n in range(1, count + 1)]
        for column, tooth in enumerate(teeth, 8 - count):
            found = {result for (other, _), result in results.items() if other == tooth}
            sign, fill = next(
                (style for result, style in _RESULTS.items() if result in found), ("", "#ffffff")
            )
            x = MARGIN + column * _CELL
            page.canvas.setFillColor(fill)
            page.canvas.setStrokeColor(LINE)
            page.canvas.roundRect(x + 1, page.y, _CELL - 2, 27, 4, fill=1)
            page.put(x + _CELL / 2, page.y + 18, name(tooth), 7, MUTED, centred=True)
            page.put(
                x + _CELL / 2,
                page.y + 5,
                _MARKS.get(exam.marks.get(tooth, ""), sign),
                10,
                INK,
                BOLD,
                centred=True,
            )
    signs = [f"{sign} {result}" for result, (sign, _) in _RESULTS.items()]
    page.write(
        ", ".join([*signs, *(f"{sign} {mark}" for mark, sign in _MARKS.items()), "empty: not read"]), 7, MUTED
    )
    page.y -= 3


def _photos(page: Page, photos: list[PhotoCapture], read: Callable[[StoredFile], bytes], name: Name) -> None:
    if not photos:
        page.heading("Photo")
        page.write("None shows the mouth, so gums and white spots were not judged.")
        return
    top, jpeg = page.y - 12, io.BytesIO()
    picture = Image.open(io.BytesIO(read(photos[0].files["overlay"]))).convert("RGB")
    picture.save(jpeg, "JPEG", quality=88)
    height = min(_PICTURE_WIDTH * picture.height / picture.width, top - 320)
    page.canvas.drawImage(
        ImageReader(jpeg), MARGIN, top - height, _PICTURE_WIDTH, height, preserveAspectRatio=True, anchor="nw"
    )
    left = MARGIN + height * picture.width / picture.height + 14
    for finding in (photo.finding for photo in photos):
        gums: dict[str, list[str]] = defaultdict(list)
        spots: dict[str, list[str]] = defaultdict(list)
        for tooth in sorted(finding.teeth, key=lambda tooth: tooth.fdi or 0):
            if tooth.fdi:
                area = tooth.lesion.area_fraction
                gums[tooth.gum.grade or "cannot judge"].append(
                    name(tooth.fdi) + " (uncertain)" * tooth.gum.uncertain
                )
                kind = "cannot judge" if area is None else "marked" if area else "none seen"
                spots[kind].append(name(tooth.fdi) + (f" ({100 * area:.1f} %)" if area else ""))
        is_white = finding.light == "white"
        for title, groups in (
            [("Gums", gums), ("White spots", spots)] if is_white else [("Fluorescence loss", spots)]
        ):
            page.heading(title, left)
            for kind in ("severe", "mild", "healthy", "marked", "none seen", "cannot judge"):
                _listing(page, kind.capitalize(), groups.get(kind, ()), 8, left)
            if not groups:
                page.write("No tooth could be numbered, so none is listed.", 8, left=left)
    page.y = min(page.y, top - height)


def _own_findings(page: Page, exam: Exam, name: Name) -> None:
    labelled = [
        f"{name(reading.tooth)} {reading.surface} {exam.labels[reading.id]} (probe: {_result(reading)})"
        for reading in exam.captures
        if reading.kind == "probe" and reading.id in exam.labels
    ]
    if labelled or exam.own_gums or exam.note.strip():
        page.heading("The operator's own findings")
        _listing(page, "Teeth", labelled, 8)
        _listing(
            page, "Gums", [f"{name(tooth)} {grade}" for tooth, grade in sorted(exam.own_gums.items())], 8
        )
        _listing(page, "Note", exam.note.split() and [exam.note], 8, most_lines=6)


def _footer(page: Page, exam: Exam) -> None:
    bases = [
        basis
        for capture in exam.captures
        for basis in (capture.finding.basis.values() if capture.kind == "photo" else [capture.finding.basis])
        if basis
    ]
    page.y = min(page.y - 6, MARGIN + 50)
    page.write("A screening and research aid, not a diagnosis or a certified medical device.", 8, font=BOLD)
    _listing(page, "Rests on", dict.fromkeys(f"{b.name} ({b.evidence}, {b.sha256[:8]})" for b in bases), 6.5)
    probed = (capture.finding.caveats for capture in exam.captures if capture.kind == "probe")
    _listing(
        page, "Limits of the probe", dict.fromkeys(caveat for caveats in probed for caveat in caveats), 6.5
    )
    page.write(f"Exam {exam.id}", 6.5, MUTED)


def _listing(
    page: Page,
    title: str,
    items: Iterable[str],
    size: float = 8.5,
    left: float = MARGIN,
    most_lines: int = _MOST_LINES,
) -> None:
    if text := ", ".join(items):
        lines = wrapped(f"{title}: {text}", size, WIDTH - MARGIN - left)
        if len(lines) > most_lines:
            lines[most_lines - 1 :] = ["... and more, in the exam's record"]
        for line in lines:
            page.write(line, size, left=left)
