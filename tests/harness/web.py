"""The HTTP port as Python's own client sees it."""

import http.client
import json
import ssl
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from harness.api import METHODS
from harness.server import Dlo
from harness.waiting import PATIENCE_S


@dataclass(frozen=True)
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self) -> Any:
        return json.loads(self.body)


def path_of(method: str) -> str:
    return f"/{METHODS[method].containing_service.full_name}/{method}"


def fetch(
    dlo: Dlo,
    path: str,
    verb: str = "GET",
    body: Any = None,
    headers: Mapping[str, str] | None = None,
    tls: ssl.SSLContext | None = None,
) -> Answer:
    """One request on a new connection. A `body` that is an iterator is sent in chunks."""
    connection = (
        http.client.HTTPSConnection("127.0.0.1", dlo.http_port, timeout=PATIENCE_S, context=tls)
        if tls
        else http.client.HTTPConnection("127.0.0.1", dlo.http_port, timeout=PATIENCE_S)
    )
    with closing(connection):
        connection.request(verb, path, body, dict(headers or {}))
        response = connection.getresponse()
        return Answer(response.status, response.headers, response.read())


def connect(
    dlo: Dlo,
    method: str,
    body: Any = b"{}",
    headers: Mapping[str, str] | None = None,
    tls: ssl.SSLContext | None = None,
) -> Answer:
    """Calls a method by the Connect protocol. A dict is sent as JSON."""
    body = json.dumps(body).encode() if isinstance(body, dict) else body
    headers = {"Content-Type": "application/json", **(headers or {})}
    return fetch(dlo, path_of(method), "POST", body, headers, tls)
