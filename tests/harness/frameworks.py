"""The shops in tests/frameworks, each installed into the cache on first use."""

import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from harness.paths import ROOT
from harness.process import Process, run
from harness.tools import cached, require_tool, skip_or_fail

SOURCES = ROOT / "tests/frameworks"
# Watermill needs a newer Go than Debian 12 has.
GO_NEEDED = (1, 25)


def _built(name: str, *command: object) -> Path:
    """A copy of the folder `name`, in which `command` has run."""

    def build(folder: Path) -> None:
        shutil.copytree(SOURCES / name, folder)
        run(command, cwd=folder)

    texts = [file.read_text() for file in sorted((SOURCES / name).iterdir())]
    return cached(name, "".join(texts), build)


def _dramatiq() -> list[object]:
    return [sys.executable, SOURCES / "dramatiq_shop.py"]


def _rascal() -> list[object]:
    folder = _built("rascal", require_tool("npm"), "ci", "--ignore-scripts", "--no-audit")
    return [require_tool("node"), folder / "shop.js"]


def _symfony() -> list[object]:
    return [require_tool("php"), SOURCES / "symfony_shop.php"]


def _watermill() -> list[object]:
    go = require_tool("go")
    version = run([go, "env", "GOVERSION"]).strip()
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < GO_NEEDED:
        skip_or_fail(f"Watermill needs a newer Go than {version}")
    return [_built("watermill", go, "build", "-gcflags=all=-N -l", "-o", "shop") / "shop"]


COMMANDS: dict[str, Callable[[], list[object]]] = {
    "dramatiq": _dramatiq,
    "rascal": _rascal,
    "symfony": _symfony,
    "watermill": _watermill,
}


class FrameworkShop(Process):
    """Starts with its bug switched on. tests/frameworks/README.md says what it does."""

    def __init__(self, framework: str, variant: str, broker: str, prefix: str, folder: Path):
        self._bug = folder / "bug"
        self._bug.touch()
        settings = {
            "SHOP_BROKER": broker,
            "SHOP_PREFIX": prefix,
            "SHOP_BUG": self._bug,
            "SHOP_VARIANT": variant,
        }
        super().__init__(COMMANDS[framework](), folder / "shop.log", settings)

    def fix(self) -> None:
        self._bug.unlink()
