"""An HTTP server that records what it is posted: a webhook, a chat service or a collector."""

import json
import ssl
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import pytest

from harness.waiting import wait_until


@dataclass(frozen=True)
class Post:
    path: str
    headers: Message
    body: bytes
    status: int

    @property
    def json(self) -> Any:
        return json.loads(self.body)


class Endpoint:
    """Answers with `status` and `answer`, and only while `responsive` is set."""

    def __init__(self, tls: ssl.SSLContext | None = None) -> None:
        self.posts: list[Post] = []
        self.status, self.answer = 200, b"ok"
        self.responsive = threading.Event()
        self.responsive.set()
        endpoint = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers["Content-Length"]))
                status = endpoint.status
                endpoint.posts.append(Post(self.path, self.headers, body, status))
                endpoint.responsive.wait()
                self.send_response(status)
                self.end_headers()
                self.wfile.write(endpoint.answer)

            def log_message(self, *_: Any) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> "Endpoint":
        threading.Thread(target=self._server.serve_forever, args=[0.05]).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.responsive.set()
        self._server.shutdown()
        self._server.server_close()

    def accepted(self, **fields: Any) -> list[Any]:
        """The JSON that it answered with 200, and that has these fields."""
        bodies = [post.json for post in self.posts if post.status == 200]
        return [body for body in bodies if fields.items() <= body.items()]

    def wait_for(self, count: int = 1, **fields: Any) -> list[Any]:
        wait_until(lambda: len(self.accepted(**fields)) >= count, f"{count} posts with {fields}")
        return self.accepted(**fields)


@pytest.fixture
def endpoint() -> Iterator[Endpoint]:
    with Endpoint() as server:
        yield server
