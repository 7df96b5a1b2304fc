import pytest

from dentpi.lesions.detection import LesionDetector
from detection.scene import Scene


@pytest.fixture(scope="session")
def scene():
    return Scene(0)  # its upper teeth are drawn sound


@pytest.fixture(scope="session")
def detector():
    return LesionDetector()
