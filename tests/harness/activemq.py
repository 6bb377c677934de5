"""Throwaway ActiveMQ brokers: Debian's 5.17, and 6 and Artemis from their Maven artifacts."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest

from harness.certificates import Certificates
from harness.kafka import QUICK_JVM
from harness.ports import free_port
from harness.process import Process, run
from harness.tools import cached, maven_classpath, require_tool

PASSWORD = "jms-s3cret"
SOURCES = Path(__file__).parents[1] / "jms"
DEBIAN_HOME = Path("/usr/share/activemq")
ARTIFACTS = {
    "6": [f"activemq-{part}:6.3.3" for part in ("broker", "kahadb-store")],
    "artemis": [f"artemis-{part}:2.40.0" for part in ("openwire-protocol", "server")],
}


def _libraries(version: str) -> str:
    require_tool("activemq")
    if version not in ARTIFACTS:
        return f"{DEBIAN_HOME}/lib/*"
    artifacts = [f"org.apache.activemq:{each}" for each in ARTIFACTS[version]]
    # The login plugin needs only a class for groups from this jar, so Debian's serves for 6 too.
    groups = DEBIAN_HOME / "lib/activemq-jaas.jar"
    return f"{maven_classpath(*artifacts, 'org.slf4j:slf4j-simple:2.0.17')}:{groups}"


def _java(version: str, *classes: str) -> list[object]:
    """The command that runs the first class. They are compiled once for each version."""
    libraries = _libraries(version)
    sources = [SOURCES / f"{name}.java" for name in classes]
    compiler = [require_tool("javac"), "-proc:none", "-cp", libraries]
    compiled = cached(
        classes[0],
        libraries + "".join(source.read_text() for source in sources),
        lambda folder: run([*compiler, "-d", folder, *sources]),
    )
    return [require_tool("java"), *QUICK_JVM, "-cp", f"{compiled}:{libraries}", classes[0]]


def client_command(*classes: str) -> list[object]:
    """Runs a JMS application of tests/jms."""
    return _java("5", *classes)


class ActiveMQ:
    """Runs from `with` to its end. tests/jms has its policies, and the rights of "guest".

    `version` is "5", "6" or "artemis". Classic's `tls_port` wants a client certificate.
    """

    def __init__(self, version: str, certificates: Certificates, *jvm_options: str) -> None:
        self.is_artemis = version == "artemis"
        self.port, self.tls_port = free_port(), free_port()
        self._certificates = certificates
        self._java = _java(version, "ArtemisBroker" if self.is_artemis else "ClassicBroker")
        self._java[-3:-3] = jvm_options
        self._client_java = client_command("JmsClient", "Messages", "Depth")

    def __enter__(self) -> "ActiveMQ":
        self.folder = Path(tempfile.mkdtemp(prefix="dlo-activemq-"))
        with (self.folder / "client.log").open("w") as log:
            self._client = subprocess.Popen(
                [str(word) for word in self._client_java],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        self.process: Process | None = None
        try:
            self._java[1:1] = self._tls_options()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._client.kill()
        self._client.communicate()
        self.kill()
        shutil.rmtree(self.folder)

    def _tls_options(self) -> list[str]:
        pem, keys, trust = self._certificates, self.folder / "keys.p12", self.folder / "trust.p12"
        if self.is_artemis:
            return []
        pair = ["-in", pem.server, "-inkey", pem.server_key]
        run(["openssl", "pkcs12", "-export", *pair, "-out", keys, "-passout", f"pass:{PASSWORD}"])
        store = ["-keystore", trust, "-storepass", PASSWORD]
        run([require_tool("keytool"), "-importcert", "-noprompt", "-file", pem.ca, *store])
        stores = {"keyStore": keys, "trustStore": trust}
        return [f"-Djavax.net.ssl.{name}={path}" for name, path in stores.items()] + [
            f"-Djavax.net.ssl.{name}Password={PASSWORD}" for name in stores
        ]

    def start(self) -> None:
        arguments = [self.folder / "data", self.port, self.tls_port, PASSWORD]
        self.process = Process([*self._java, *arguments], self.folder / "broker.log")
        self.process.wait_for_log("The broker is ready", timeout_s=400)

    def stop(self) -> None:
        if self.process:
            self.process.stop()

    def kill(self) -> None:
        if self.process:
            self.process.kill()

    def restart(self) -> None:
        """After a kill -9."""
        self.kill()
        self.start()

    def url(self, port: int | None = None, user: str = "dlo", password: str = PASSWORD) -> str:
        return f"activemq://{user}:{password}@127.0.0.1:{port or self.port}"

    def config(self, *drains: object, url: str | None = None, **options: object) -> dict[str, Any]:
        """A config for dlo, whose one broker is named amq."""
        broker = {"url": url or self.url(), "drain": list(drains), "options": options}
        return {"brokers": {"amq": broker}}

    def dead_letters(self, queue: str) -> str:
        """Where the messages of a queue or a topic go when they die."""
        return f"DLA::DLQ.{queue}" if self.is_artemis else f"DLQ.{queue}"

    def _order(self, action: str, destination: str, **details: object) -> Any:
        login = {"url": f"tcp://127.0.0.1:{self.port}", "password": PASSWORD}
        order = {"do": action, "destination": destination} | login | details
        assert self._client.stdin and self._client.stdout
        print(json.dumps(order), file=self._client.stdin, flush=True)
        answer = json.loads(self._client.stdout.readline())
        assert "error" not in answer, answer["error"]
        return answer["result"]

    def send(self, destination: str, messages: Sequence[Mapping[str, Any]], **how: object) -> None:
        """Messages.java says what a message may have. `how` may be `compress=True`."""
        self._order("send", destination, messages=messages, **how)

    def fail(self, destination: str, count: int, error: str = "no amount", **how: object) -> Any:
        """A listener throws at that many messages, with `redeliveries`. Gives what it saw."""
        return self._order("fail", destination, count=count, error=error, **how)

    def fail_over_core(self, queue: str) -> None:
        """Two messages die without OpenWire taking any part."""
        run([*_java("artemis", "CoreFailure"), self.port, PASSWORD, queue])

    def receive(self, destination: str, count: int, **how: object) -> Any:
        """`subscriber` names and creates a durable subscription, which may have a `selector`."""
        return self._order("receive", destination, count=count, **how)

    @contextmanager
    def listening(self, destination: str, **how: object) -> Iterator[None]:
        """A consumer is online meanwhile; with `bridged=True`, on another broker of a network."""
        self._order("listen", destination, **how)
        try:
            yield
        finally:
            self._order("hang up", destination)

    def depth(self, queue: str) -> int:
        return int(self._order("depth", queue))

    def take(self, queue: str) -> Any:
        return self.receive(queue, self.depth(queue))

    def take_texts(self, queue: str) -> list[str]:
        """The bodies of all text messages now in a queue, however many."""
        self.send(queue, [{"kind": "plain"}])
        return list(self._order("texts", queue))

    def count(self, queue: str, expected: int) -> int:
        """Takes that many messages without describing them, and any that follow at once."""
        return int(self._order("count", queue, count=expected))

    def move(self, queue: str, to: str, count: int) -> float:
        """Receives, sends and acknowledges one message at a time. Gives the seconds taken."""
        return float(self._order("move", queue, to=to, count=count))


@pytest.fixture(scope="session")
def activemq5(certificates: Certificates) -> Iterator[ActiveMQ]:
    with ActiveMQ("5", certificates) as broker:
        yield broker


@pytest.fixture(scope="session")
def activemq6(certificates: Certificates) -> Iterator[ActiveMQ]:
    with ActiveMQ("6", certificates) as broker:
        yield broker


@pytest.fixture(scope="session")
def artemis(certificates: Certificates) -> Iterator[ActiveMQ]:
    with ActiveMQ("artemis", certificates) as broker:
        yield broker


@pytest.fixture(params=["activemq5", "activemq6"])
def classic(request: pytest.FixtureRequest) -> Any:
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["activemq5", "activemq6", "artemis"])
def any_activemq(request: pytest.FixtureRequest) -> Any:
    return request.getfixturevalue(request.param)
