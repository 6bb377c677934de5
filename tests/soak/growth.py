"""Whether a process that has come to rest holds more each time."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Usage(NamedTuple):
    threads: int
    descriptors: int
    memory_mib: int  # Resident, without the pages of the program and its libraries.


# Pools of connections and threads fill and empty with the load, and malloc keeps what it once had.
SLACK = Usage(threads=8, descriptors=16, memory_mib=32)
# With fewer, the first third ends before the heap has reached its working size.
SAMPLES_FOR_MEMORY = 9


def usage_of(pid: int) -> Usage:
    status = dict(re.findall(r"(\w+):\s+(\d+)", Path(f"/proc/{pid}/status").read_text()))
    descriptors = len(os.listdir(f"/proc/{pid}/fd"))
    return Usage(int(status["Threads"]), descriptors, int(status["RssAnon"]) // 1024)


def early_and_late(samples: Sequence[Usage]) -> tuple[Usage, Usage]:
    """The most of the first third and the least of the last: a leak parts them, a peak does not."""
    third = max(len(samples) // 3, 1)
    early, late = zip(*samples[:third], strict=True), zip(*samples[-third:], strict=True)
    return Usage(*map(max, early)), Usage(*map(min, late))


def growth_in(samples: Sequence[Usage]) -> list[str]:
    is_warm = len(samples) >= SAMPLES_FOR_MEMORY
    return [
        f"{name} grew from {early} to {late}"
        for name, early, late, slack in zip(
            Usage._fields, *early_and_late(samples), SLACK, strict=True
        )
        if late > early + slack and (is_warm or name != "memory_mib")
    ]
