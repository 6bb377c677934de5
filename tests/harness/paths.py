"""Where the checkout, the program under test and the shared tools are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("DLO_BUILD", "build")
DLO = BUILD / "dlo"
CACHE = Path(os.environ.get("DLO_CACHE", Path.home() / ".cache/dlo-dev"))
