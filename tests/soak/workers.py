"""The threads that keep dlo busy, and their way to it."""

import itertools
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any

import grpc

from harness.api import Client
from harness.threads import in_background

RETRY_PAUSE_S = 0.3
_PASSING = {
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.DEADLINE_EXCEEDED,
    grpc.StatusCode.CANCELLED,
    grpc.StatusCode.ABORTED,
    grpc.StatusCode.RESOURCE_EXHAUSTED,
}


class Caller(Client):
    """Calls the replicas in turn, and gives a call up while a frozen one may still hold it."""

    def __init__(self, addresses: Sequence[str]) -> None:
        self._clients = itertools.cycle([Client(address) for address in addresses])
        self._failures = 0

    def call(self, method: str, request: Any = None, /, **fields: Any) -> Any:
        """One attempt. An error that no fault explains is no `RpcError`, and so ends the run."""
        answer = next(self._clients).future(method, request, **fields)
        self._failures += 1
        try:
            result = answer.result(timeout=2.0 * self._failures)
        except grpc.FutureTimeoutError:
            answer.cancel()
            raise grpc.RpcError from None
        except grpc.RpcError as error:
            if error.code() in _PASSING:
                raise
            # A first attempt, whose answer was lost, has let the job run to its end.
            if method == "ResumeJob" and error.code() == grpc.StatusCode.FAILED_PRECONDITION:
                return None
            raise AssertionError(f"{method}: {error.code().name}: {error.details()}") from None
        self._failures = 0
        return result

    def insist(self, method: str, **fields: Any) -> Any:
        while True:
            try:
                return self.call(method, **fields)
            except grpc.RpcError:
                time.sleep(RETRY_PAUSE_S)


class Worker:
    """Does one piece of work at a time. `work` returns True when it found nothing to do."""

    def __init__(self, name: str, work: Callable[[], bool]) -> None:
        self.name, self._work = name, work
        self._doing: Future[bool] | None = None

    def nudge(self) -> None:
        if self.is_idle():
            self._doing = in_background(self._work)

    def is_idle(self) -> bool:
        """Raises whatever the work raised."""
        if self._doing and self._doing.done():
            self._doing.result()
        return not self._doing or self._doing.done()

    def found_nothing(self) -> bool:
        return bool(self._doing and self._doing.result())
