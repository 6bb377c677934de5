"""A child process whose output goes to a log file."""

import os
import re
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from harness.waiting import PATIENCE_S, wait_until


class Process:
    """Starts at once. `env` adds to our environment; other options go to `subprocess.Popen`."""

    def __init__(
        self,
        argv: Sequence[object],
        log_path: Path,
        env: Mapping[str, object] | None = None,
        **options: Any,
    ) -> None:
        self.name = Path(str(argv[0])).name
        self.log_path = log_path
        with log_path.open("ab") as log:
            self._log_start = log.tell()
            self.popen = subprocess.Popen(
                [str(word) for word in argv],
                env=environment(env),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **options,
            )
        self.pid = self.popen.pid

    @property
    def running(self) -> bool:
        return self.popen.poll() is None

    def log(self) -> str:
        """What this process wrote, without what earlier ones left in the same file."""
        return self.log_path.read_bytes()[self._log_start :].decode(errors="replace")

    def wait_until(
        self, condition: Callable[[], object], what: str, timeout_s: float = PATIENCE_S
    ) -> None:
        """Fails with the log, and at once if the process exits."""
        try:
            wait_until(lambda: not self.running or condition(), what, timeout_s)
        except TimeoutError as error:
            raise TimeoutError(f"{error}:\n{self.log()[-8000:]}") from None
        if not self.running and not condition():
            raise RuntimeError(
                f"waiting for {what}, {self.name} exited with {self.popen.returncode}:\n"
                f"{self.log()[-8000:]}"
            )

    def wait_for_log(self, text: str, timeout_s: float = PATIENCE_S) -> None:
        self.wait_until(lambda: text in self.log(), f"{text!r} in the log", timeout_s)

    def wait(self) -> int:
        return self.popen.wait(PATIENCE_S)

    def stop(self, how: int = signal.SIGTERM) -> int:
        """Returns the exit status. A process that ignores the signal is killed in the end."""
        self.popen.send_signal(how)
        try:
            return self.wait()
        except subprocess.TimeoutExpired:
            return self.kill()

    def kill(self) -> int:
        self.popen.kill()
        return self.popen.wait()

    def peak_rss_bytes(self) -> int:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s+(\d+) kB", status)[0]) * 1024

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def environment(extra: Mapping[str, object] | None = None) -> dict[str, str]:
    """Our environment plus `extra`, less whatever would point a child at the user's own servers."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("AWS_", "DLO_", "GRPC_", "OTEL_", "PG", "RABBITMQ_"))
    }
    added = {name: str(value) for name, value in (extra or {}).items()}
    # Any other value would send dlo to a cloud's metadata address, and get real credentials there.
    agent = added.get("AWS_CONTAINER_CREDENTIALS_FULL_URI")
    if added.get("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI") or (
        agent and not re.match(r"http://127\.0\.0\.1:\d+/", agent)
    ):
        raise ValueError("a test may name only a container agent at http://127.0.0.1:PORT/")
    return inherited | added


def run(argv: Sequence[object], env: Mapping[str, object] | None = None, **options: Any) -> str:
    """Runs a command to its end and returns its output. A failure raises, with that output."""
    words = [str(word) for word in argv]
    done = subprocess.run(words, env=environment(env), capture_output=True, text=True, **options)
    if done.returncode != 0:
        raise RuntimeError(
            f"{' '.join(words)} exited with {done.returncode}:\n{done.stdout}{done.stderr}"
        )
    return str(done.stdout)
