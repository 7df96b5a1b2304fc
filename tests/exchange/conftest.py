import pytest
from typer.testing import CliRunner

from dentpi.cli.exchange import app
from dentpi.records.store import ExamStore


@pytest.fixture
def store(tmp_path):
    return ExamStore(tmp_path / "station")


@pytest.fixture
def run():
    return lambda *arguments: CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
