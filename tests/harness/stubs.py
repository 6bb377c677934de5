"""Generates the API's Python stubs into build/python. The scripts run it before any Python."""

import hashlib
import shutil
import subprocess
import sys

from harness.paths import ROOT

STUBS = ROOT / "build/python"


def generate() -> None:
    protos = sorted((ROOT / "proto/dlo").rglob("*.proto"))
    digest = hashlib.sha256(sys.prefix.encode() + b"".join(path.read_bytes() for path in protos))
    stamp = STUBS / f".{digest.hexdigest()}"
    if stamp.exists():
        return
    shutil.rmtree(STUBS, ignore_errors=True)
    STUBS.mkdir(parents=True)
    outputs = [f"--{kind}_out={STUBS}" for kind in ("python", "pyi", "grpc_python")]
    protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{ROOT / 'proto'}"]
    subprocess.run([*protoc, *outputs, *protos], check=True)
    stamp.touch()


if __name__ == "__main__":
    generate()
