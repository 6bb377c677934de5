"""Sends ready-made gRPC requests with grpc_load.c, which leaves the processor to the servers."""

import os
import struct
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from bench.letters import SampleLetter
from bench.runner import Bench
from harness.api import pb
from harness.process import run
from harness.server import Dlo

BATCH = 100
BATCHES_IN_FLIGHT = 8


class Load:
    """Requests for one method of DeadLetterService, as messages or already encoded.

    They are kept in memory, since writing them out would slow down PostgreSQL's disk.
    """

    def __init__(self, bench: Bench, method: str, requests: Iterable[Any]) -> None:
        self._path = f"/dlo.v1.DeadLetterService/{method}"
        self._program = bench.program("grpc_load", "nghttp2")
        self._frames = os.fdopen(os.memfd_create(method), "wb")
        for request in requests:
            message = request if isinstance(request, bytes) else request.SerializeToString()
            self._frames.writelines([struct.pack(">BI", 0, len(message)), message])
        self._frames.flush()

    def send(self, dlo: Dlo, in_flight: int = BATCHES_IN_FLIGHT) -> float:
        """The seconds until the last answer. Any answer but OK raises."""
        command = [self._program, dlo.grpc_port, self._path, in_flight]
        return float(run(command, stdin=self._frames))


def singly(bench: Bench, letters: Iterable[SampleLetter]) -> Load:
    return Load(bench, "ReportDeadLetter", (letter.as_report() for letter in letters))


def in_batches(bench: Bench, letters: Sequence[SampleLetter]) -> Load:
    return Load(bench, "ReportDeadLetters", batches_of(letters))


def batches_of(letters: Sequence[SampleLetter]) -> Iterator[Any]:
    for first in range(0, len(letters), BATCH):
        reports = [letter.as_report() for letter in letters[first : first + BATCH]]
        yield pb.ReportDeadLettersRequest(requests=reports)
