"""What the uploader needs from its station."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from dentpi.sync.protocol import Health


@dataclass(frozen=True)
class Hooks:
    data_dir: Path
    health: Callable[[], Health]
    use_gum_model: Callable[[Path | None], object] | None = None
    use_rules: Callable[[str | None], object] | None = None
