"""`dlo doctor` on a config."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pytest
import yaml

from harness.server import run_dlo


@pytest.fixture
def doctor(tmp_path: Path) -> Callable[..., list[Any]]:
    """Runs doctor on a config, and gives its findings."""

    def run(config: Mapping[str, Any], status: int = 0) -> list[Any]:
        path = tmp_path / "dlo.yaml"
        path.write_text(yaml.safe_dump({"data_dir": str(tmp_path / "data"), **config}))
        output = run_dlo("doctor", "--config", path, "--json", status=status).stdout
        return [json.loads(line) for line in output.splitlines()]

    return run
