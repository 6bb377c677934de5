"""Programs that tests need: found on PATH, or fetched into the cache on first use."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

import pytest

from harness.paths import CACHE
from harness.process import run


def require_tool(command: str | Path) -> Path:
    """The path of `command`. Without it the test is skipped, or fails when CI=true."""
    if found := shutil.which(command):
        return Path(found)
    skip_or_fail(f"{command} is not installed")


def skip_or_fail(reason: str) -> NoReturn:
    if os.environ.get("CI") == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(f"NOT TESTED: {reason}")


def cached(name: str, key: str, fill: Callable[[Path], object]) -> Path:
    """A folder in the cache for this `key`. `fill` creates it, once, under a lock."""
    folder = CACHE / f"{name}-{hashlib.sha256(key.encode()).hexdigest()[:12]}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / ".complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            fill(folder)
            (folder / ".complete").touch()
    return folder


def conda_environment(*specs: str) -> Path:
    """The prefix of an environment of conda-forge packages, such as "grpcurl=1.9.3"."""

    def create(prefix: Path) -> None:
        channel = ["--override-channels", "--channel", "conda-forge"]
        run([require_tool("micromamba"), "create", "--yes", "--prefix", prefix, *channel, *specs])

    return cached(specs[0].split("=")[0], " ".join(specs), create)


def maven_classpath(*coordinates: str, versions_from: str = "") -> str:
    """A Java class path of "group:artifact:version" coordinates and all they need to run.

    `versions_from` names a POM that settles the versions of what they need.
    """

    def resolve(folder: Path) -> None:
        dependencies = "".join(
            f"<dependency>{_maven_identity(each)}</dependency>" for each in coordinates
        )
        managed = versions_from and (
            f"<dependencyManagement><dependencies><dependency>{_maven_identity(versions_from)}"
            "<type>pom</type><scope>import</scope></dependency></dependencies></dependencyManagement>"
        )
        folder.mkdir()
        (folder / "pom.xml").write_text(
            f"<project><modelVersion>4.0.0</modelVersion>{_maven_identity('dlo:classpath:1')}"
            f"{managed}<dependencies>{dependencies}</dependencies></project>"
        )
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
        run([require_tool("mvn"), "-B", "-q", goal, "-DoutputDirectory=jars"], cwd=folder)

    key = " ".join(coordinates) + versions_from
    return f"{cached(coordinates[0].split(':')[1], key, resolve)}/jars/*"


def _maven_identity(coordinates: str) -> str:
    group, artifact, version = coordinates.split(":")
    return (
        f"<groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version>"
    )


@pytest.fixture(scope="session")
def grpcurl() -> Path:
    return conda_environment("grpcurl=1.9.3") / "bin/grpcurl"
