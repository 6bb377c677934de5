"""A real MinIO, and a front for it that fails or holds the requests that a test picks."""

import http.client
import secrets
import tempfile
import threading
import xml.etree.ElementTree as ElementTree
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pytest

from harness.ports import free_port
from harness.process import Process, run
from harness.tools import conda_environment, require_tool
from harness.waiting import PATIENCE_S

KEY_ID, SECRET = "dlotest", "dlotest-secret-0123"


@dataclass(frozen=True)
class MinIO:
    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def curl(self, path: str, *options: str, service: str = "s3") -> str:
        signed = ["--aws-sigv4", f"aws:amz:us-east-1:{service}", "--user", f"{KEY_ID}:{SECRET}"]
        if service == "s3":
            signed += ["--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]
        return run(
            [require_tool("curl"), "-fsS", "--noproxy", "*", *signed, *options, self.url + path]
        )

    def make_bucket(self) -> str:
        name = f"bucket-{secrets.token_hex(4)}"
        self.curl(f"/{name}", "-X", "PUT")
        return name

    def objects(self, bucket: str) -> dict[str, str]:
        """The storage class of each key."""
        listing = ElementTree.fromstring(self.curl(f"/{bucket}?list-type=2"))
        return {
            each.findtext("{*}Key", ""): each.findtext("{*}StorageClass", "")
            for each in listing.findall("{*}Contents")
        }

    def assume_role(self) -> str:
        """STS's answer, with temporary credentials."""
        return self.curl("/", "--data", "Action=AssumeRole&Version=2011-06-15", service="sts")


@pytest.fixture(scope="session")
def minio() -> Iterator[MinIO]:
    program = conda_environment("minio-server=2025.01.20.14.49.07") / "bin/minio"
    server = MinIO(free_port())
    env = {"MINIO_ROOT_USER": KEY_ID, "MINIO_ROOT_PASSWORD": SECRET}
    env |= dict.fromkeys(["MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"], "off")

    def takes_buckets() -> bool:
        try:
            return bool(server.make_bucket())
        except RuntimeError:
            return False

    with tempfile.TemporaryDirectory(prefix="dlo-minio-") as name:
        folder = Path(name)
        options = ["--address", f"127.0.0.1:{server.port}", "--certs-dir", folder / "certs"]
        with Process(
            [program, "server", *options, folder / "data"], folder / "log", env
        ) as process:
            process.wait_until(takes_buckets, "MinIO to serve")
            yield server


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    headers: Any
    body: bytes


Answer = tuple[int, bytes]
Forward = Callable[[], Answer]


class Front(ThreadingHTTPServer):
    """Passes requests on. `meddle(request, forward)` gives the answer, or None to hang up."""

    def __init__(self, minio: MinIO) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.minio = minio
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[Request] = []
        self.behave()

    def behave(self) -> None:
        self.meddle: Callable[[Request, Forward], Answer | None] = lambda _, forward: forward()

    def hold(
        self, method: str, suffix: str, nth: int = 1
    ) -> tuple[threading.Event, threading.Event]:
        """Holds the answer to one request. Gives the events `reached` and `release`."""
        reached, release = threading.Event(), threading.Event()
        seen = []

        def meddle(request: Request, forward: Forward) -> Answer:
            answer = forward()
            if request.method == method and request.path.endswith(suffix):
                seen.append(request)
                if len(seen) == nth:
                    reached.set()
                    release.wait(PATIENCE_S)
            return answer

        self.meddle = meddle
        return reached, release

    def handle_error(self, *_: object) -> None:
        """A server that a test killed has hung up."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Front

    def serve(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, unquote(self.path), self.headers, body)
        self.server.requests.append(request)

        def forward() -> Answer:
            connection = http.client.HTTPConnection("127.0.0.1", self.server.minio.port)
            connection.request(self.command, self.path, body or None, dict(self.headers))
            with connection.getresponse() as response:
                answer = response.status, response.read()
            connection.close()
            return answer

        self.close_connection = True
        if answer := self.server.meddle(request, forward):
            self.send_response(answer[0])
            self.send_header("Content-Length", str(len(answer[1])))
            self.end_headers()
            self.wfile.write(answer[1])

    do_GET = do_PUT = do_POST = do_DELETE = serve

    def log_message(self, *_: object) -> None:
        pass


@pytest.fixture
def s3_front(minio: MinIO) -> Iterator[Front]:
    with Front(minio) as front:
        thread = threading.Thread(target=front.serve_forever, args=[0.05])
        thread.start()
        yield front
        front.shutdown()
        thread.join()
