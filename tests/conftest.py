"""Loads every module of the harness as a plugin, so that a new server is one new file."""

import pkgutil
import signal
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")
pytest_plugins = [
    f"harness.{module.name}"
    for module in pkgutil.iter_modules([str(Path(__file__).parent / "harness")])
]

# A terminated run tears its servers down, as an interrupted one does.
signal.signal(signal.SIGTERM, signal.default_int_handler)
