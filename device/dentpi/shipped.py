"""Where the data that ships with dentpi lies: inside the installed package, or at the checkout's root."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parents[1]

MODELS = _ROOT / "models"
CALIBRATION = _ROOT / "calibration"
