"""Random content, saved in a random one of the ways that people save it, reads back the same."""

import csv
import io
import json
import random
from pathlib import Path

import pytest

from dentpi.errors import InputError
from dentpi.files import distinct_stems, output_folder
from dentpi.research.tables import Row, read_table
from dentpi.spectra import read_spectrum


def save(path, chance, separator, heading, rows):
    case = chance.choice([str.lower, str.upper, str.title])
    rows = [*chance.choice([[], [["My study"]], [["# Spring, visit A"], []]]), [*map(case, heading)], *rows]
    for _ in range(chance.randrange(3)):
        rows.insert(chance.randint(0, len(rows)), chance.choice([[], [""] * len(heading)]))
    text = io.StringIO()
    quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(rows)
    saved = text.getvalue().replace("\r\n", chance.choice(["\n", "\r\n", "\r"]))
    path.write_bytes(saved.encode(chance.choice(["utf-8", "utf-8-sig"])))
    return path


def test_a_spectrum(tmp_path):
    for seed in range(300):
        chance = random.Random(seed)
        grid = sorted(nm / 100 for nm in chance.sample(range(20_000, 110_000), chance.randint(2, 30)))
        values = [chance.randint(-500, 900_000) / 100 for _ in grid]
        form, mark = chance.choice(["{:.2f}", "{:g}", "{:.6E}"]), chance.choice(".,")
        rows = [
            [form.format(number).replace(".", mark) for number in row]
            for row in zip(grid, values, strict=True)
        ]
        path = save(
            tmp_path / "a.csv",
            chance,
            chance.choice(",;\t|"),
            ["nm", "counts"],
            rows[:: chance.choice([1, -1])],
        )
        spectrum = read_spectrum(path)
        assert (spectrum.wavelengths.tolist(), spectrum.values.tolist()) == (grid, values), seed
        assert spectrum.unit == "counts", seed


def test_a_table(tmp_path):
    for seed in range(300):
        chance = random.Random(seed)
        heading = chance.sample(["file", "label", "note"], 3)
        rows = [
            {name: "a" + "".join(chance.choices("é\"',;| \t#0=", k=3)) + "z" for name in heading}
            for _ in range(chance.randint(1, 5))
        ]
        path = save(
            tmp_path / "a.csv", chance, chance.choice(",;\t|"), heading, [row.values() for row in rows]
        )
        assert [row.cells for row in read_table(path, ["file", "label"], ["note"])] == rows, seed


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        *((cell, 11) for cell in ("11", "011", "11.0", "11,00", "1.1E+01", "１１")),
        ("1.1", None),
        ("inf", None),
    ],
)
def test_a_whole_number(cell, number):
    assert Row("", {"tooth": cell}).whole_number("tooth") == number


@pytest.mark.parametrize("rows", ['b,"chipped\nc,\n', 'b,"\nc,"\nd,\n'])
def test_a_stray_quote_does_not_swallow_the_rows_below(tmp_path, rows):
    (tmp_path / "a.csv").write_text('file,note\na,"two\nlines"\n' + rows)
    with pytest.raises(InputError, match="line 4 opens a quote"):
        read_table(tmp_path / "a.csv", ["file"])


def test_inputs_never_share_an_output_name_or_leave_the_folder():
    names = ["a.txt", "A.csv", "a-2.txt", "a-2-2.txt", "a-3", "é.txt", "e\u0301.txt", "...txt", "unnamed.txt"]
    for seed in range(200):
        paths = [Path(str(index), name) for index, name in enumerate(random.Random(seed).choices(names, k=8))]
        stems = distinct_stems(paths)
        assert len({stem.lower().replace("e\u0301", "é") for stem in stems} - {".."}) == len(paths), seed


def test_one_name_typed_in_two_working_folders_is_two_inputs(tmp_path, monkeypatch):
    for person in ("ann", "bob", "ann"):
        (tmp_path / person).mkdir(exist_ok=True)
        monkeypatch.chdir(tmp_path / person)
        Path("spot.txt").touch()
        [stem] = distinct_stems([Path("spot.txt")], tmp_path / "out")
        with output_folder(tmp_path / "out" / stem, [Path("spot.txt")]) as folder:
            (folder / "result.json").write_text(json.dumps({"file": "spot.txt", "of": person}))
    results = {path.parent.name: json.loads(path.read_text())["of"] for path in tmp_path.glob("out/*/*.json")}
    assert results == {"spot": "ann", "spot-2": "bob"}
