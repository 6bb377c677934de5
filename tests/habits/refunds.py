"""The webhook of the compensation rules. It is slow, and not every answer of its is a 200."""

import random
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from google.protobuf import json_format

from habits.ledger import Books, message_of
from harness.api import pb

REFUSED, DONE_BUT_TIMED_OUT = 503, 504


class Refunds:
    """Serves from `with` to its end. `books` has those of each rule."""

    def __init__(self, seed: object) -> None:
        self.books: dict[str, Books] = {}
        self._dice = random.Random(str(seed))
        self._seen: set[str] = set()
        refunds = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers["Content-Length"]))
                post = json_format.Parse(body, pb.Compensation())
                self.send_response(refunds._answer(post, self.headers["webhook-id"]))
                self.end_headers()

            def log_message(self, *_: Any) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.notifier = {"type": "webhook", "url": f"http://127.0.0.1:{self._server.server_port}"}

    def __enter__(self) -> "Refunds":
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, post: Any, webhook_id: str) -> int:
        status = self._dice.choice([200, 200, 200, REFUSED, DONE_BUT_TIMED_OUT])
        if webhook_id in self._seen:
            status = 200
        self._seen.add(webhook_id)
        time.sleep(self._dice.uniform(0, 0.2))  # Time for an operator to want the same letter.
        if status != REFUSED:
            self.books[post.rule].refund(message_of(post.letter).account, webhook_id)
        return status
