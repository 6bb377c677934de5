"""A loopback TCP proxy that fails the way networks do."""

import socket
import struct
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass

import pytest

from harness.ports import free_port


@dataclass(eq=False)
class _Link:
    client: socket.socket
    server: socket.socket
    doomed: bool = False  # The next reply is dropped, and the client cut off.
    lost_replies: bool = False  # The stream has a hole, so it can never be resumed.
    orphaned: bool = False  # The server's end is closed, and the client is not told.


class Proxy:
    """Forwards `port` to a loopback `target_port`, from `with` to its end."""

    def __init__(self, target_port: int) -> None:
        self.port = free_port()
        self.swallowed = 0  # How many times replies were dropped.
        self.on_request: Callable[[object, bytes], None] | None = None  # With its connection.
        self._target_port = target_port
        self._links: set[_Link] = set()
        self._lock = threading.Lock()
        self._flowing = threading.Event()
        self._flowing.set()
        self._refusing = self._swallowing = False
        self._trigger: bytes | None = None
        self._swallow_trigger: bytes | None = None
        self._stall_trigger: bytes | None = None
        self._cut_trigger: bytes | None = None
        self.cut_short = 0  # How many requests were.
        self._listener = socket.create_server(("127.0.0.1", self.port))

    def __enter__(self) -> "Proxy":
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        _shut(self._listener)
        self._listener.close()
        self.cut()

    def cut(self) -> None:
        """Closes every connection, and each new one until `restore`."""
        with self._lock:
            self._refusing = True
            for link in self._links:
                _shut(link.client)
                _shut(link.server)
        self._flowing.set()

    def reset(self) -> None:
        """Ends every connection with a TCP reset. New ones work."""
        with self._lock:
            for link in self._links:
                link.orphaned = True
                for end in (link.client, link.server):
                    end.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                    _shut(end, socket.SHUT_RD)
        self._flowing.set()

    def half_open(self) -> None:
        """Closes the server's end of every connection; its client hears nothing. New ones work."""
        with self._lock:
            for link in self._links:
                link.orphaned = True
                _shut(link.server)
        self._flowing.set()

    def cut_at(self, request: bytes) -> None:
        """Once: delivers a request only as far as these bytes, and hangs up on both ends."""
        self._cut_trigger = request

    def stall(self) -> None:
        """Holds all bytes, both ways, until `restore`. Connections stay open."""
        self._flowing.clear()

    def stall_from(self, request: bytes) -> None:
        """Like `stall`, from the next request that holds these bytes, which is held too."""
        self._stall_trigger = request

    @property
    def is_stalled(self) -> bool:
        return not self._flowing.is_set()

    def swallow(self) -> None:
        """Delivers requests and drops all replies, until `restore`."""
        self._swallowing = True

    def swallow_from(self, request: bytes) -> None:
        """Like `swallow`, from the next request that holds these bytes."""
        self._swallow_trigger = request

    def swallow_reply_to(self, request: bytes) -> None:
        """Once: delivers the next request holding these bytes, and hangs up instead of replying."""
        self._trigger = request

    def add_reply(self, reply: bytes) -> None:
        """Sends these bytes to every client, as if from the server. Use it on quiet connections."""
        with self._lock:
            for link in self._links:
                link.client.sendall(reply)

    def restore(self) -> None:
        """Forwards again. Connections that lost replies are closed."""
        with self._lock:
            self._refusing = self._swallowing = False
            for link in self._links:
                if link.lost_replies:
                    _shut(link.client)
        self._flowing.set()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        target = ("127.0.0.1", self._target_port)
        with suppress(OSError), client, socket.create_connection(target) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            link = _Link(client, server)
            with self._lock:
                if self._refusing:
                    return
                self._links.add(link)
            requests = threading.Thread(target=self._forward_requests, args=[link], daemon=True)
            requests.start()
            self._forward_replies(link)
            requests.join()
            with self._lock:
                self._links.remove(link)

    def _forward_requests(self, link: _Link) -> None:
        with suppress(OSError):
            while data := link.client.recv(65536):
                if self.on_request:
                    self.on_request(link, data)
                if self._stall_trigger and self._stall_trigger in data:
                    self._stall_trigger = None
                    self.stall()
                self._flowing.wait()
                with self._lock:
                    if self._trigger and self._trigger in data:
                        self._trigger, link.doomed = None, True
                    if self._swallow_trigger and self._swallow_trigger in data:
                        self._swallow_trigger, self._swallowing = None, True
                    cut = self._cut_trigger if (self._cut_trigger or b"") in data else None
                    if cut:
                        self._cut_trigger, link.doomed = None, True
                        self.cut_short += 1
                if cut:
                    link.server.sendall(data[: data.index(cut) + len(cut)])
                    break
                if not link.orphaned:
                    link.server.sendall(data)
        self._flowing.wait()
        if not link.orphaned:
            _shut(link.server, socket.SHUT_WR)

    def _forward_replies(self, link: _Link) -> None:
        with suppress(OSError):
            while data := link.server.recv(65536):
                self._flowing.wait()
                if link.orphaned:
                    continue
                if link.doomed or link.lost_replies or self._swallowing:
                    link.lost_replies = True
                    self.swallowed += 1
                else:
                    link.client.sendall(data)
                if link.doomed:
                    _shut(link.client)
        self._flowing.wait()
        if not link.orphaned:
            _shut(link.client)


def _shut(end: socket.socket, how: int = socket.SHUT_RDWR) -> None:
    with suppress(OSError):
        end.shutdown(how)


@pytest.fixture
def proxy_to() -> Iterator[Callable[[int], Proxy]]:
    """`proxy_to(port)` starts a proxy that lasts as long as the test."""
    with ExitStack() as stack:
        yield lambda port: stack.enter_context(Proxy(port))
