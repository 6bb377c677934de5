"""Schema registries: a real Apicurio, and a stub for what that cannot do or cannot be made to."""

import base64
import contextlib
import io
import json
import re
import ssl
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import fastavro
import pytest

from harness.ports import free_port
from harness.process import Process, run
from harness.tools import cached, require_tool

APICURIO = "2.1.5.Final"
# Its JSON Schema library is on no Maven registry under the name that it asks for.
APICURIO_POM = f"""<project>
<modelVersion>4.0.0</modelVersion>
<groupId>dlo</groupId><artifactId>registry</artifactId><version>1</version>
<dependencyManagement><dependencies><dependency>
  <groupId>io.apicurio</groupId><artifactId>apicurio-registry</artifactId>
  <version>{APICURIO}</version><type>pom</type><scope>import</scope>
</dependency></dependencies></dependencyManagement>
<dependencies><dependency>
  <groupId>io.apicurio</groupId><artifactId>apicurio-registry-app</artifactId>
  <version>{APICURIO}</version>
  <exclusions><exclusion>
    <groupId>com.github.everit-org.json-schema</groupId><artifactId>*</artifactId>
  </exclusion></exclusions>
</dependency><dependency>
  <groupId>com.github.erosb</groupId><artifactId>everit-json-schema</artifactId>
  <version>1.14.1</version>
</dependency></dependencies></project>"""


def framed(schema_id: int, content: bytes) -> bytes:
    return b"\0" + schema_id.to_bytes(4, "big") + content


def avro_body(schema_id: int, schema: Any, value: Any) -> bytes:
    content = io.BytesIO()
    fastavro.schemaless_writer(content, schema, value)
    return framed(schema_id, content.getvalue())


class StubRegistry:
    """Confluent's API. It answers only while `responsive` is set, and only with `status` if that
    is set. With a `login` it asks for one."""

    def __init__(self, tls: ssl.SSLContext | None = None) -> None:
        self.schemas: dict[int, dict[str, Any]] = {}
        self.subjects: dict[str, list[int]] = {}
        self.deleted: set[str] = set()
        self.asked: list[str] = []
        self.status: int | None = None
        self.location = ""
        self.login = ""
        self.responsive = threading.Event()
        self.responsive.set()
        registry = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                registry.responsive.wait()
                self._send(*registry._get(self.path, self.headers["Authorization"]))
                registry.asked.append(self.path)

            def do_POST(self) -> None:
                fields = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                self._send(200, registry._post(self.path, fields))

            def _send(self, status: int, answer: Any) -> None:
                self.send_response(status)
                self.send_header("Location", registry.location)
                with contextlib.suppress(ConnectionError):  # dlo may have given up.
                    self.end_headers()
                    self.wfile.write(json.dumps(answer).encode())

            def log_message(self, *_: Any) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> "StubRegistry":
        threading.Thread(target=self._server.serve_forever, args=[0.05]).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.responsive.set()
        self._server.shutdown()
        self._server.server_close()

    def add(self, schema: Any, subject: str = "value", **fields: Any) -> int:
        """Gives its id. `fields` are such as `schemaType` and `references`."""
        schema_id = len(self.schemas) + 1
        text = schema if isinstance(schema, str) else json.dumps(schema)
        self.schemas[schema_id] = {"schema": text} | fields
        self.subjects.setdefault(subject, []).append(schema_id)
        return schema_id

    def reset(self) -> None:
        self.schemas, self.subjects = {}, {}

    def _get(self, url: str, authorization: str | None) -> tuple[int, Any]:
        if (
            self.login
            and authorization != f"Basic {base64.b64encode(self.login.encode()).decode()}"
        ):
            return 401, {"error_code": 401}
        if self.status:
            return self.status, {}
        if not url.startswith(("/schemas/", "/subjects/")):
            return 404, {"error_code": 404}
        schema_id = 0
        if found := re.fullmatch(r"/schemas/ids/(\d+)(\?.*)?", url):
            schema_id = int(found[1])
        elif found := re.fullmatch(r"/subjects/([^/?]+)/versions/(\d+)(\?.*)?", url):
            subject = unquote(found[1])
            if subject not in self.deleted or found[3] == "?deleted=true":
                schema_id = dict(enumerate(self.subjects.get(subject, []), 1)).get(int(found[2]), 0)
        schema = self.schemas.get(schema_id)
        return (200, schema) if schema else (404, {"error_code": 40403})

    def _post(self, url: str, fields: dict[str, Any]) -> Any:
        """Registers a schema, or looks it up."""
        subject = unquote(urlsplit(url).path.split("/")[2])
        known = [i for i in self.subjects.get(subject, []) if self.schemas[i] == fields]
        schema_id = known[0] if known else self.add(subject=subject, **fields)
        version = self.subjects[subject].index(schema_id) + 1
        return fields | {"id": schema_id, "subject": subject, "version": version}


@pytest.fixture
def registry() -> Iterator[StubRegistry]:
    with StubRegistry() as stub:
        yield stub


def _build_apicurio(folder: Path) -> None:
    """Maven has its jars, but only a Quarkus build makes a program of them."""
    folder.mkdir()
    (folder / "pom.xml").write_text(APICURIO_POM)
    maven = [require_tool("mvn"), "-B", "-q"]
    unpack = [
        "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:unpack",
        f"-Dartifact=io.apicurio:apicurio-registry-app:{APICURIO}",
        "-Dmdep.unpack.includes=application.properties",
        "-DoutputDirectory=target/classes",
    ]
    run([*maven, *unpack], cwd=folder)
    with (folder / "target/classes/application.properties").open("a") as properties:
        properties.write("\nquarkus.index-dependency.app.group-id=io.apicurio\n")
        properties.write("quarkus.index-dependency.app.artifact-id=apicurio-registry-app\n")
    quick_jvm = {"MAVEN_OPTS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}
    run([*maven, "io.quarkus:quarkus-maven-plugin:2.2.3.Final:build"], quick_jvm, cwd=folder)


class Apicurio:
    """It keeps its schemas in memory, so a restart resets it."""

    def __init__(self, log_path: Path) -> None:
        self._jar = (
            cached("apicurio", APICURIO_POM, _build_apicurio) / "target/registry-1-runner.jar"
        )
        self._log_path = log_path
        self._port = free_port()
        self.url = f"http://127.0.0.1:{self._port}/apis/ccompat/v6"

    def start(self) -> None:
        jvm = [require_tool("java"), "-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
        address = ["-Dquarkus.http.host=127.0.0.1", f"-Dquarkus.http.port={self._port}"]
        self._process = Process(
            [*jvm, *address, "-jar", self._jar], self._log_path, {"ENABLE_SENTRY": "false"}
        )
        self._process.wait_for_log("Listening on")

    def stop(self) -> None:
        self._process.kill()


@pytest.fixture
def apicurio(tmp_path: Path) -> Iterator[Apicurio]:
    server = Apicurio(tmp_path / "apicurio.log")
    try:
        server.start()
        yield server
    finally:
        server.stop()
