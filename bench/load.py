"""Sends ready-made gRPC requests with grpc_load.c, which leaves the processor to the servers."""

import struct
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from harness.process import run
from harness.server import Dlo


class Load:
    """Requests for one method of DeadLetterService, encoded once and sent many times."""

    def __init__(self, folder: Path, method: str, requests: Iterable[Any]) -> None:
        self._path = f"/dlo.v1.DeadLetterService/{method}"
        self._program = folder / "grpc_load"
        if not self._program.exists():
            source = Path(__file__).with_name("grpc_load.c")
            warnings = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror"]
            run(["cc", "-O2", *warnings, "-o", self._program, source, "-lnghttp2"])
        self._requests = folder / f"{method}.requests"
        with self._requests.open("wb") as file:
            for request in requests:
                message = request.SerializeToString()
                file.write(struct.pack(">BI", 0, len(message)) + message)

    def send(self, dlo: Dlo, in_flight: int) -> float:
        """The seconds until the last answer. Any answer but OK raises."""
        return float(run([self._program, dlo.grpc_port, self._path, self._requests, in_flight]))
