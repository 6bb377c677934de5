"""Waiting for a condition instead of sleeping."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# Only a failing test waits this long, so it can be generous to a busy machine.
PATIENCE_S = 120.0


def wait_until(
    condition: Callable[[], T | None], what: str = "a condition", timeout_s: float = PATIENCE_S
) -> T:
    """Returns the first true value of `condition`. Its exceptions are not caught."""
    deadline = time.monotonic() + timeout_s
    pause_s = 0.01
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout_s:g} s for {what}")
        time.sleep(pause_s)
        pause_s = min(pause_s * 1.5, 0.25)
    return value
