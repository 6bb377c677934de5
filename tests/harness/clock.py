"""A wall clock that a test can set, for one process, by libfaketime."""

from pathlib import Path

import pytest

from harness import sanitizers


class Clock:
    """Give `env` to the process. Its steady clock runs on as it was."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / "clock"
        self.set(0)
        (library,) = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
        self.env = {
            "LD_PRELOAD": library,
            "FAKETIME_TIMESTAMP_FILE": self._file,
            "FAKETIME_NO_CACHE": 1,
            "FAKETIME_DONT_FAKE_MONOTONIC": 1,
            "FAKETIME_FORCE_MONOTONIC_FIX": 0,
            "ASAN_OPTIONS": f"{sanitizers.ENVIRONMENT['ASAN_OPTIONS']}:verify_asan_link_order=0",
        }

    def set(self, days_ahead: int) -> None:
        draft = self._file.with_suffix(".new")
        draft.write_text(f"{days_ahead:+}d\n")
        draft.replace(self._file)


@pytest.fixture
def clock(tmp_path_factory: pytest.TempPathFactory) -> Clock:
    return Clock(tmp_path_factory.mktemp("clock"))
