"""A throwaway standalone Apache Pulsar 4, run from its Maven artifacts."""

import base64
import hmac
import http.client
import json
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import pulsar as official
import pytest

from harness.certificates import Certificates
from harness.kafka import QUICK_JVM
from harness.ports import free_port
from harness.process import Process
from harness.proxy import Proxy
from harness.tools import maven_classpath, require_tool
from harness.waiting import PATIENCE_S, wait_until

VERSION = "4.2.4"
# Who may do anything: without a login, with `token()`, and with the client's certificate.
SUPERUSERS = "anonymous,dlo,client"
SIGNING_KEY = b"the key that signs this broker's tokens"
LOGGING = """
rootLogger.level=warn
rootLogger.appenderRef.out.ref=out
appender.out.type=Console
appender.out.name=out
appender.out.layout.type=PatternLayout
appender.out.layout.pattern=%d{HH:mm:ss.SSS} %p %c{1} %m%n
"""


def libraries() -> str:
    """The class path of the broker, which includes the Java client."""
    return maven_classpath(
        f"org.apache.pulsar:pulsar-broker:{VERSION}",
        versions_from=f"org.apache.pulsar:pulsar:{VERSION}",
    )


def token(role: str = "dlo", key: bytes = SIGNING_KEY, **claims: object) -> str:
    """A JWT that the broker takes. Any role but "dlo" may do only what `Pulsar.grant` gave it."""

    def encoded(data: bytes) -> bytes:
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    parts = [{"alg": "HS256"}, {"sub": role} | claims]
    text = b".".join(encoded(json.dumps(part).encode()) for part in parts)
    return (text + b"." + encoded(hmac.digest(key, text, "sha256"))).decode()


class AdminError(Exception):
    def __init__(self, status: int, text: str) -> None:
        super().__init__(f"{status}: {text}")
        self.status = status


class Pulsar:
    """Runs from `with` to its end. As by default, it creates a topic that a client asks for.

    It listens without TLS on `port` and behind `proxy`, and with TLS on `tls_port`; its admin API
    is on `admin_port` and `admin_tls_port`. Each takes a `token` or no login, and those with TLS
    also the client's certificate. Topics are named in full: "persistent://TENANT/NAMESPACE/NAME".
    """

    def __init__(self, certificates: Certificates, *jvm_options: str) -> None:
        self.port, self.tls_port, self._proxied_port = free_port(), free_port(), free_port()
        self.admin_port, self.admin_tls_port = free_port(), free_port()
        self._bookie_port = free_port()
        self.admin_url = f"http://127.0.0.1:{self.admin_port}"
        self._certificates = certificates
        self.process: Process | None = None
        opened = [f"base/{package}" for package in ["java.io", "java.nio", "sun.net"]]
        opened += ["base/jdk.internal.platform", "management/sun.management"]
        self._java = [require_tool("java"), *QUICK_JVM, "-Xms256m", "-Xmx768m", "-cp", libraries()]
        self._java += [f"--add-opens=java.{package}=ALL-UNNAMED" for package in opened]
        self._java += ["-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote"]
        self._java += ["-Dotel.sdk.disabled=true", "-Djava.net.preferIPv4Stack=true", *jvm_options]

    def _settings(self) -> dict[str, object]:
        logins = "org.apache.pulsar.broker.authentication.AuthenticationProvider"
        direct = [f"pulsar://127.0.0.1:{self.port}", f"pulsar+ssl://127.0.0.1:{self.tls_port}"]
        advertised = [f"direct:{url}" for url in direct] + [f"proxied:{self.url(self.proxy.port)}"]
        return {
            "clusterName": "standalone",
            "bindAddress": "127.0.0.1",
            "advertisedAddress": "127.0.0.1",
            "brokerServicePort": self.port,
            "brokerServicePortTls": self.tls_port,
            "webServicePort": self.admin_port,
            "webServicePortTls": self.admin_tls_port,
            # A look-up through the proxy is answered with the proxy's address.
            "bindAddresses": f"proxied:{self.url(self._proxied_port)}",
            "advertisedListeners": ",".join(advertised),
            "internalListenerName": "direct",
            "tlsCertificateFilePath": self._certificates.server,
            "tlsKeyFilePath": self._certificates.server_key,
            "tlsTrustCertsFilePath": self._certificates.ca,
            "authenticationEnabled": "true",
            "authenticationProviders": f"{logins}Token,{logins}Tls",
            "authenticationRefreshCheckSeconds": 1,
            "tokenSecretKey": f"data:;base64,{base64.b64encode(SIGNING_KEY).decode()}",
            "anonymousUserRole": "anonymous",
            "authorizationEnabled": "true",
            "superUserRoles": SUPERUSERS,
            "brokerDeleteInactiveTopicsEnabled": "false",
            "forceDeleteNamespaceAllowed": "true",
            "defaultNumberOfNamespaceBundles": 1,
            "loadBalancerEnabled": "false",
            "delayedDeliveryTickTimeMillis": 50,
            "managedLedgerDefaultEnsembleSize": 1,
            "managedLedgerDefaultWriteQuorum": 1,
            "managedLedgerDefaultAckQuorum": 1,
            "brokerShutdownTimeoutMs": 10_000,
            # The rest is for the bookie. What it wrote outlives a kill without being synced.
            "listeningInterface": "lo",
            "allowLoopback": "true",
            "nettyMaxFrameSizeBytes": 5 * 2**20 + 10240,  # Room for the largest message.
            "journalSyncData": "false",
            "journalMaxGroupWaitMSec": 1,
            "journalPreAllocSizeMB": 1,
            "dbStorage_writeCacheMaxSizeMb": 32,
            "dbStorage_readAheadCacheMaxSizeMb": 32,
            "diskUsageThreshold": 0.99,
            "diskUsageWarnThreshold": 0.98,
        }

    def __enter__(self) -> "Pulsar":
        self.folder = Path(tempfile.mkdtemp(prefix="dlo-pulsar-"))
        self.proxy = Proxy(self._proxied_port).__enter__()
        try:
            settings = "".join(f"{name}={value}\n" for name, value in self._settings().items())
            (self.folder / "standalone.conf").write_text(settings)
            (self.folder / "log4j2.properties").write_text(LOGGING)
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if "client" in vars(self):
            self.client.shutdown()
        self.proxy.__exit__()
        self.kill()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        # Native libraries are unpacked into the folder, because a killed JVM leaves them behind.
        own = [f"-Djava.io.tmpdir={self.folder}", "-Dlog4j.configurationFile=log4j2.properties"]
        main = ["org.apache.pulsar.PulsarStandaloneStarter", "--config", "standalone.conf"]
        main += ["--no-functions-worker", "--no-stream-storage"]
        command = [*self._java, *own, *main, "--bookkeeper-port", self._bookie_port]
        self.process = Process(command, self.folder / "broker.log", cwd=self.folder)
        self.process.wait_until(self._is_ready, "Pulsar to start", timeout_s=400)

    def _is_ready(self) -> bool:
        with suppress(OSError, AdminError, http.client.HTTPException):
            return "public/default" in self.admin("GET", "namespaces/public")
        return False

    def stop(self) -> None:
        if self.process:
            self.process.stop()

    def kill(self) -> None:
        if self.process:
            self.process.kill()

    def restart(self) -> None:
        """After a kill -9. It takes ten seconds of processor time: `unload` is far cheaper."""
        self.kill()
        self.start()

    def url(self, port: int | None = None) -> str:
        return f"pulsar://127.0.0.1:{port or self.port}"

    def tls_url(self) -> str:
        return f"pulsar+ssl://127.0.0.1:{self.tls_port}"

    def broker(self, *drains: object, **settings: Any) -> dict[str, Any]:
        """An entry for `brokers` in dlo's config."""
        return {"url": self.url(), "drain": list(drains)} | settings

    def admin(self, verb: str, path: str, body: object = None) -> Any:
        """Calls /admin/v2/PATH. A topic's full name may stand for its path."""
        connection = http.client.HTTPConnection("127.0.0.1", self.admin_port, timeout=PATIENCE_S)
        with closing(connection):
            sent = None if body is None else json.dumps(body)
            headers = {"Content-Type": "application/json"}
            connection.request(verb, f"/admin/v2/{path.replace('://', '/')}", sent, headers)
            response = connection.getresponse()
            answer = response.read()
        if response.status >= 300:
            raise AdminError(response.status, answer.decode(errors="replace"))
        return json.loads(answer) if answer else None

    def namespace(self, retains: bool = True, **policies: object) -> str:
        """A new one, as "persistent://public/NAME". It keeps acknowledged messages if it `retains`.

        `policies` are fields of Pulsar's class Policies, such as `deduplicationEnabled=True`.
        """
        name = f"public/test-{secrets.token_hex(4)}"
        if retains:
            policies["retention_policies"] = {"retentionTimeInMinutes": -1, "retentionSizeInMB": -1}
        self.admin("PUT", f"namespaces/{name}", policies)
        return f"persistent://{name}"

    @cached_property
    def shared_namespace(self) -> str:
        """Cheaper than a new one, for tests that use no pattern and name their own topics."""
        return self.namespace()

    def grant(self, namespace: str, role: str, *actions: str) -> None:
        """Lets a role "produce" or "consume"."""
        path = f"namespaces/{namespace.removeprefix('persistent://')}/permissions/{role}"
        self.admin("POST", path, actions)

    def create(self, *topics: str, partitions: int = 0, subscriptions: Iterable[str] = ()) -> None:
        for topic in topics:
            if partitions:
                self.admin("PUT", f"{topic}/partitions", partitions)
            else:
                self.admin("PUT", topic)
            for subscription in subscriptions:
                self.subscribe(topic, subscription)

    def subscribe(self, topic: str, subscription: str) -> None:
        """Creates a durable subscription at the earliest message."""
        earliest = {"ledgerId": -1, "entryId": -1, "partitionIndex": -1}
        self.admin("PUT", f"{topic}/subscription/{subscription}", earliest)

    def delete(self, topic: str) -> None:
        self.admin("DELETE", f"{topic}{'/partitions' * bool(self.partitions(topic))}?force=true")

    def unload(self, topic: str) -> None:
        """As when it moves to another broker: its producers and consumers are closed."""
        self.admin("PUT", f"{topic}/unload")

    def topics(self, namespace: str) -> set[str]:
        """Each partition counts as one."""
        return {topic for topic in self.admin("GET", namespace) if "/__" not in topic}

    def partitions(self, topic: str) -> int:
        """0 if it is not partitioned."""
        return int(self.admin("GET", f"{topic}/partitions")["partitions"])

    def stats(self, topic: str) -> Any:
        kind = "partitioned-stats" if self.partitions(topic) else "stats"
        return self.admin("GET", f"{topic}/{kind}?getPreciseBacklog=true")

    def backlog(self, topic: str, subscription: str) -> int:
        """The entries that it has not acknowledged: a batch is one, and so is each chunk."""
        return int(self.stats(topic)["subscriptions"][subscription]["msgBacklog"])

    @cached_property
    def client(self) -> Any:
        """The official Python client, which connects again after a restart."""
        return new_client(self.url(), self.folder / "python-client.log")

    def produce(self, topic: str, messages: Iterable[Mapping[str, Any]], **settings: Any) -> None:
        """Each message holds arguments of `Producer.send`: content, properties, partition_key, ...

        `settings` are those of `create_producer`: batching_enabled, compression_type, schema, ...
        """
        results: list[object] = []
        sent = 0
        defaults = {"block_if_queue_full": True, "send_timeout_millis": int(PATIENCE_S * 1000)}
        with closing(self.client.create_producer(topic, **defaults | settings)) as producer:
            for message in messages:
                producer.send_async(**message, callback=lambda result, _: results.append(result))
                sent += 1
            producer.flush()
            wait_until(lambda: len(results) == sent, "the receipts")
        assert set(results) <= {official.Result.Ok}, set(results)

    def consumer(self, topic: str, subscription: str, **settings: Any) -> Any:
        """Shared, from the earliest message, with the settings of `subscribe`. Close it."""
        defaults = {
            "consumer_type": official.ConsumerType.Shared,
            "initial_position": official.InitialPosition.Earliest,
        }
        return self.client.subscribe(topic, subscription, **defaults | settings)

    def receive(self, topic: str, subscription: str, count: int, **settings: Any) -> list[Any]:
        """Waits for that many messages, and acknowledges them."""
        with closing(self.consumer(topic, subscription, **settings)) as consumer:
            messages = [consumer.receive(int(PATIENCE_S * 1000)) for _ in range(count)]
            for message in messages:
                consumer.acknowledge(message)
        return messages

    def read(self, topic: str, **settings: Any) -> list[Any]:
        """All messages that a topic holds, by partition. It leaves no subscription behind."""
        messages = []
        for partition in self.client.get_topic_partitions(topic):
            start = official.MessageId.earliest
            with closing(self.client.create_reader(partition, start, **settings)) as reader:
                while reader.has_message_available():
                    messages.append(reader.read_next(int(PATIENCE_S * 1000)))
        return messages

    def fail(self, topic: str, subscription: str, count: int, **settings: Any) -> str:
        """The Python client refuses that many messages until they are dead. Gives their topic."""
        dead_letters = f"{topic}-{subscription}-DLQ"
        policy = official.ConsumerDeadLetterPolicy(1, dead_letters)
        settings |= {"dead_letter_policy": policy, "negative_ack_redelivery_delay_ms": 100}
        with closing(self.consumer(topic, subscription, **settings)) as consumer:
            for _ in range(count * 2):
                consumer.negative_acknowledge(consumer.receive(int(PATIENCE_S * 1000)))
            wait_until(lambda: self.backlog(topic, subscription) == 0, "the messages to die")
        return dead_letters


def new_client(url: str, log: Path | None = None, **settings: Any) -> Any:
    level = official.LoggerLevel.Error
    quiet = official.FileLogger(level, str(log)) if log else official.ConsoleLogger(level)
    return official.Client(url, logger=quiet, operation_timeout_seconds=int(PATIENCE_S), **settings)


@pytest.fixture(scope="session")
def pulsar(certificates: Certificates) -> Iterator[Pulsar]:
    """The broker that all tests share: use a `namespace`, and restore `proxy` after a fault."""
    with Pulsar(certificates) as broker:
        yield broker


@pytest.fixture
def namespace(pulsar: Pulsar) -> str:
    """A Pulsar namespace of the test's own, such as "persistent://public/test-1f2e3d4c"."""
    return pulsar.namespace()
