"""Time the hub's list pages over HTTP, on loopback, with a million made-up exams in its database."""

import argparse
import hashlib
import random
import shutil
import statistics
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import uuid4

import httpx
from sqlalchemy import insert

from dentpi.findings.outcome import Outcome, ToothOutcome
from dentpi.teeth.network import LOWER_ROW, UPPER_ROW
from dentpi.webcore.serving import WebSettings, serving
from dentpi_hub.agreement import recounting
from dentpi_hub.hub import Hub, open_hub
from dentpi_hub.tables import audit, exams, grades, uploads
from dentpi_hub.web import hub_app

BATCH = 20_000
REPEATS = 20


def fill(hub: Hub, count: int, graded_every: int) -> None:
    """Four visits for each person. Nobody has seen any, so the worklist is as long as it can be."""
    rng, start = random.Random(0), datetime(2020, 1, 1, tzinfo=UTC)
    outcome = Outcome(
        photographed=True, basis={}, teeth={fdi: ToothOutcome(gum="mild") for fdi in (11, 12, 21, 22)}
    )
    same = {
        "station_id": uuid4(),
        "site": "school",
        "clock_trusted": True,
        "simulated": False,
        "voided": False,
    }
    same |= {
        "photos": 1,
        "readings": 28,
        "waiting": True,
        "graders": 0,
        "outcome": outcome.model_dump_json(exclude_defaults=True),
    }
    with hub.database.begin() as connection:
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("PRAGMA cache_size = -1000000")  # only to fill it quickly
        for first in range(0, count, BATCH):
            rows, claims, entries = [], [], []
            for number in range(first, min(count, first + BATCH)):
                exam_id, code, when = uuid4(), f"P{number % (count // 4)}", start + timedelta(minutes=number)
                digest = hashlib.sha256(code.encode()).hexdigest()
                claims.append({"exam_id": exam_id, "sha256": digest, "person": digest})
                own = {"id": exam_id, "sequence": number, "patient": code, "rank": rng.randrange(5)}
                rows.append(same | own | {"opened": when, "received": when})
                entries.append(
                    {"time": when, "actor": "ana", "action": "grade", "exam_id": exam_id, "detail": ""}
                )
            for table, batch in ((uploads, claims), (exams, rows), (audit, entries)):
                connection.execute(insert(table), batch)
            for exam_id in (row["id"] for row in rows[::graded_every]):
                alike = {"exam_id": exam_id, "blind": True, "machine": "mild", "model": "gums"}
                graded = [
                    alike | {"dentist": name, "tooth": tooth, "first_mgi": rng.randrange(5)}
                    for name in ("ana", "bo")
                    for tooth in UPPER_ROW + LOWER_ROW
                ]
                with recounting(connection, exam_id):
                    connection.execute(insert(grades), graded)
        if connection.dialect.name == "postgresql":
            connection.exec_driver_sql("ANALYZE")  # as autovacuum would have, over the years
    hub.database.dispose()


def measure(hub: Hub, count: int) -> None:
    paths = {
        "worklist": "/",
        "worklist, far in": f"/?rank=3&after={count // 2}",
        "exams": "/exams",
        "exams, far in": f"/exams?before={count // 2}",
        "find a code": "/exams?patient=P77",
        "find no code": "/exams?patient=nobody",
        "a person": "/person?site=school&patient=P77",
        "next to grade": "/grade",
        "agreement": "/agreement",
        "stations": "/stations",
        "audit": f"/audit?before={count // 2}",
    }
    web = WebSettings(port=0)
    with serving(hub_app(hub, web), web) as url:
        headers = {"Authorization": f"Bearer {hub.token_file.read_text()}"}
        with httpx.Client(base_url=url, headers=headers, trust_env=False) as client:
            print(f"{count:,} exams on {hub.database.dialect.name}\n{'ms':18} median  slowest   first")
            for name, path in paths.items():
                times_ms = []
                for _ in range(REPEATS + 1):
                    began = time.perf_counter()
                    assert client.get(path).status_code in (200, 303)
                    times_ms.append(1000 * (time.perf_counter() - began))
                first, *later = times_ms
                print(f"{name:18} {statistics.median(later):6.1f}  {max(later):7.1f} {first:7.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--exams", type=int, default=1_000_000)
    parser.add_argument("--graded-every", type=int, default=1000, help="each such exam gets 24 grades")
    parser.add_argument(
        "--config", type=Path, help="a hub.toml that names an empty database, which is left full"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.config:
            shutil.copy(options.config, Path(scratch, "hub.toml"))
        with open_hub(Path(scratch)) as opened:
            fill(opened, options.exams, options.graded_every)
            measure(opened, options.exams)
