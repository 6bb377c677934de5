"""Free loopback ports."""

import random
import socket

# Below the kernel's ephemeral range, so no outgoing connection takes the port of a stopped server.
_candidates = random.SystemRandom().sample(range(10_000, 32_000), 22_000)


def free_port() -> int:
    """A port that nothing listens on, and that this process has not handed out before."""
    while True:
        port = _candidates.pop()
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        return port


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
