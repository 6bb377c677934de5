"""Doing one fault to a server or to its links, and undoing it."""

import os
import signal
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.process import Process
from harness.proxy import Proxy
from harness.waiting import wait_until


@dataclass(frozen=True)
class Target:
    server: Any  # It has a `process`, and can `start`, `stop` and `kill`.
    links: Sequence[Proxy]

    @contextmanager
    def suffering(self, kind: str) -> Iterator[None]:
        """An exception leaves the fault in place: the run is over, and its servers are killed."""
        if kind == "freeze":
            family = freeze(self.server.process)
            yield
            _signal(reversed(family), signal.SIGCONT)
        elif kind in ("kill", "restart"):
            (self.kill if kind == "kill" else self.server.stop)()
            yield
            self.server.start()
        else:
            for link in self.links:
                getattr(link, kind)()
            yield
            for link in self.links:
                link.restore()

    def kill(self) -> None:
        """kill -9, of all its processes at one moment."""
        children = freeze(self.server.process)[1:]
        _signal(children, signal.SIGKILL)
        self.server.kill()
        wait_until(lambda: all(_status(pid)[0] == "Z" for pid in children), "its children to end")


def freeze(process: Process) -> list[int]:
    """Stops a process and its children, and returns their ids, the parent's first."""
    if not process.running:
        return []
    os.kill(process.pid, signal.SIGSTOP)
    wait_until(lambda: _status(process.pid)[0] in "TZ", f"{process.name} to stop")
    everyone = (int(name) for name in os.listdir("/proc") if name.isdigit())
    children = [pid for pid in everyone if _status(pid)[1] == process.pid]
    _signal(children, signal.SIGSTOP)
    return [process.pid, *children]


def _status(pid: int) -> tuple[str, int]:
    """A process's state and its parent. One that is gone counts as a zombie."""
    try:
        state, parent, *_ = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except (OSError, ValueError):
        return "Z", 0
    return state.decode(), int(parent)


def _signal(pids: Iterable[int], number: int) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)
