"""The program of release 0.1.0, built from the checkout's history into the cache on first use.

`python -m harness.release` builds it ahead of the tests that need it.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from harness.paths import ROOT
from harness.process import run
from harness.tools import cached, skip_or_fail

VERSION = "0.1.0"
COMMIT = "8f1f9b2016b10895fc18b813e4252249d008d1df"


class NoReleaseError(Exception):
    def __init__(self) -> None:
        super().__init__(
            f"dlo {VERSION} cannot be built, because this checkout's history lacks the commit"
            f" {COMMIT[:7]}: use a full clone, or run `git fetch --unshallow`"
        )


def _build(folder: Path) -> None:
    look = ["git", "-C", str(ROOT), "cat-file", "-e", COMMIT]
    if subprocess.run(look, capture_output=True).returncode != 0:
        raise NoReleaseError
    print(f"==> Building dlo {VERSION} into {folder}", file=sys.stderr)
    with tempfile.TemporaryDirectory(prefix="dlo-release-") as source:
        run(["git", "-C", ROOT, "archive", f"--output={source}/source.tar", COMMIT])
        run(["tar", "-xf", "source.tar"], cwd=source)
        options = ["-DCMAKE_BUILD_TYPE=Release", "-DBUILD_TESTING=OFF"]
        run(["cmake", "-G", "Ninja", "-B", "build", *options], cwd=source)
        cores = len(os.sched_getaffinity(0))
        run(["cmake", "--build", "build", "--parallel", cores, "--target", "dlo"], cwd=source)
        run(["install", "-D", "build/dlo", folder / "dlo"], cwd=source)


def release_program() -> Path:
    return cached(f"dlo-{VERSION}", COMMIT, _build) / "dlo"


@pytest.fixture(scope="session")
def release() -> Path:
    """For `start_dlo(program=release)` and `dlo.cli(..., program=release)`."""
    try:
        return release_program()
    except NoReleaseError as error:
        skip_or_fail(str(error))


if __name__ == "__main__":
    try:
        release_program()
    except NoReleaseError as missing:
        print(missing, file=sys.stderr)
        sys.exit(os.environ.get("CI") == "true")
