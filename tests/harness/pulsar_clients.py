"""An application on Pulsar's official Java client, from tests/pulsar_clients."""

import json
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pytest

from harness.kafka import QUICK_JVM
from harness.paths import ROOT
from harness.process import run
from harness.pulsar import Pulsar, libraries
from harness.tools import cached, require_tool
from harness.waiting import wait_until

SOURCES = ROOT / "tests/pulsar_clients"
BINARY_FIELDS = ["content", "key_bytes", "ordering_key", "schema_version"]


class JavaClient:
    """Runs from `with` to its end.

    A message has `content` (bytes or None), and may have `properties`, `partition_key` (text or
    None) or `key_bytes`, `ordering_key` (bytes) and `event_timestamp`. One that was received has
    them all, its `topic` and `schema_version`, and with a schema the decoded `value`, as text.
    A `schema` is like {"type": "AVRO", "definition": {...}}; other types are "JSON", "STRING",
    "INT64" and the like, and for a consumer "AUTO_CONSUME".
    """

    def __init__(self, pulsar: Pulsar) -> None:
        self._pulsar = pulsar

    def __enter__(self) -> "JavaClient":
        source, folder = SOURCES / "JavaClient.java", self._pulsar.folder
        compiler = [require_tool("javac"), "-proc:none", "-cp", libraries()]
        compiled = cached(
            source.stem,
            libraries() + source.read_text(),
            lambda classes: run([*compiler, "-d", classes, source]),
        )
        java = [require_tool("java"), *QUICK_JVM, f"-Djava.io.tmpdir={folder}"]
        java += ["-cp", f"{compiled}:{libraries()}", source.stem, self._pulsar.url()]
        with (folder / "java-client.log").open("w") as log:
            pipe = subprocess.PIPE
            self._java = subprocess.Popen(java, stdin=pipe, stdout=pipe, stderr=log, text=True)
        return self

    def __exit__(self, *_: object) -> None:
        self._java.kill()
        self._java.communicate()

    def _order(self, action: str, **details: object) -> Any:
        order = json.dumps({"do": action} | details, default=bytes.hex)
        print(order, file=self._java.stdin, flush=True)
        answer = json.loads(self._java.stdout.readline())
        assert "error" not in answer, answer["error"]
        for message in answer["result"] or []:
            for name in BINARY_FIELDS:
                message[name] = None if message[name] is None else bytes.fromhex(message[name])
        return answer["result"]

    def send(self, topic: str, messages: Sequence[Mapping[str, Any]], **how: object) -> None:
        """`how`: `schema`, by which each content is already encoded; `batched=True`; `chunk_bytes`;
        `compression` ("LZ4", "ZLIB", "ZSTD", "SNAPPY"); `hashing="Murmur3_32Hash"`."""
        self._order("send", topic=topic, messages=messages, **how)

    def fail(self, topic: str, subscription: str, count: int, **how: object) -> str:
        """Refuses all of its `count` messages until they are dead, and gives their topic.

        `how`: `later=True` for reconsumeLater, not negative acknowledgement; `schema`;
        `dead_letters` for a topic other than the default.
        """
        how = {"dead_letters": f"{topic}-{subscription}-DLQ"} | how
        try:
            self._order("fail", topic=topic, subscription=subscription, count=count, **how)
            _wait_for_deaths(self._pulsar, topic, subscription, bool(how.get("later")))
        finally:
            self._order("hang up")
        return str(how["dead_letters"])

    def receive(self, topic: str, subscription: str, count: int, **how: object) -> Any:
        """Waits for that many messages, and acknowledges them. `how` may be a `schema`."""
        return self._order("receive", topic=topic, subscription=subscription, count=count, **how)


def _wait_for_deaths(pulsar: Pulsar, topic: str, subscription: str, later: bool) -> None:
    wait_until(lambda: pulsar.backlog(topic, subscription) == 0, "the messages to be given up")
    if later:
        retries = f"{topic}-{subscription}-RETRY"
        wait_until(lambda: pulsar.backlog(retries, subscription) == 0, "the retries to end")


@pytest.fixture(scope="session")
def pulsar_java(pulsar: Pulsar) -> Iterator[JavaClient]:
    with JavaClient(pulsar) as client:
        yield client
