"""Loads every module of the harness as a plugin, so that a new server is one new file."""

import os
import pkgutil
import signal
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")
pytest_plugins = [
    f"harness.{module.name}"
    for module in pkgutil.iter_modules([str(Path(__file__).parent / "harness")])
]

# No library in a test, and no child however it is started, may find the user's AWS account.
for name in [name for name in os.environ if name.startswith("AWS_")]:
    del os.environ[name]
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"

# A terminated run tears its servers down, as an interrupted one does.
signal.signal(signal.SIGTERM, signal.default_int_handler)
