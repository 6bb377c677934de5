"""Free loopback ports."""

import os
import random
import socket

# Below the kernel's ephemeral range, so no outgoing connection takes the port of a stopped server.
# Tests that run side by side each have their own share.
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_WORKERS = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))
_candidates = list(range(10_000 + _WORKER, 32_000, _WORKERS))
random.SystemRandom().shuffle(_candidates)


def free_port() -> int:
    """A port that nothing listens on, and that this process has not handed out before."""
    while True:
        port = _candidates.pop()
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
            # A program that another thread is starting holds a copy of the probe until its exec.
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        return port


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
