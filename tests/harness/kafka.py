"""A throwaway Apache Kafka 4 node in KRaft mode, run from its Maven artifacts."""

import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import pytest
from confluent_kafka import (
    Consumer,
    KafkaException,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    NewTopic,
    OffsetSpec,
    ResourcePatternType,
    ResourceType,
)

from harness.certificates import Certificates
from harness.logins import key_set
from harness.ports import free_port
from harness.process import Process, run
from harness.proxy import Proxy
from harness.tools import maven_classpath, require_tool
from harness.waiting import PATIENCE_S, wait_until

VERSION = "4.2.2"
USER, PASSWORD = "dlo", "kafka-s3cret"
QUICK_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx384m"]


class Kafka:
    """Runs from `with` to its end, with topic auto-creation on, as in most clusters.

    It listens without TLS on `port` and behind `proxy`, with TLS and client certificates on
    `tls_port`, and with TLS and a PLAIN or SCRAM login on `sasl_port`. It takes a signed JWT on
    `token_port` with TLS, and without TLS behind an `MskFront` that a test starts on `msk_port`.
    After a `kill`, `start` takes at least `session_s`, for which the controller takes the old node
    to be alive.
    """

    def __init__(self, certificates: Certificates, session_s: int = 120) -> None:
        self.port, self.tls_port, self.sasl_port = free_port(), free_port(), free_port()
        self._proxied_port, self._controller_port = free_port(), free_port()
        self.token_port, self.msk_port, self.behind_msk_port = (free_port() for _ in range(3))
        self.address = f"127.0.0.1:{self.port}"
        self._certificates = certificates
        self._session_s = session_s
        self.process: Process | None = None
        classpath = maven_classpath(
            f"org.apache.kafka:kafka_2.13:{VERSION}",
            "org.slf4j:slf4j-api:2.0.17",
            "org.slf4j:slf4j-simple:2.0.17",
        )
        self._java = [require_tool("java"), *QUICK_JVM, "-cp", classpath]

    def _settings(self) -> dict[str, object]:
        ports = {"OPEN": self.port, "TLS": self.tls_port, "LOGIN": self.sasl_port}
        ports["TOKEN"] = self.token_port
        bound = ports | {"PROXIED": self._proxied_port, "CONTROLLER": self._controller_port}
        bound["MSK"] = self.behind_msk_port
        advertised = ports | {"PROXIED": self.proxy.port, "MSK": self.msk_port}
        modules = "org.apache.kafka.common.security"
        bearer = {
            "sasl.enabled.mechanisms": "OAUTHBEARER",
            "oauthbearer.sasl.jaas.config": f"{modules}.oauthbearer.OAuthBearerLoginModule "
            "required;",
            "oauthbearer.sasl.server.callback.handler.class": f"{modules}.oauthbearer."
            "OAuthBearerValidatorCallbackHandler",
            "oauthbearer.connections.max.reauth.ms": 3_600_000,
        }
        return {
            **{
                f"listener.name.{listener}.{name}": value
                for listener in ["token", "msk"]
                for name, value in bearer.items()
            },
            "sasl.oauthbearer.jwks.endpoint.url": (self.folder / "keys.json").as_uri(),
            "sasl.oauthbearer.expected.audience": "kafka",
            "sasl.oauthbearer.clock.skew.seconds": 0,
            "process.roles": "broker,controller",
            "node.id": 1,
            "log.dirs": self.folder / "data",
            "controller.quorum.voters": f"1@127.0.0.1:{self._controller_port}",
            "controller.listener.names": "CONTROLLER",
            "inter.broker.listener.name": "OPEN",
            "listeners": _listeners(bound),
            "advertised.listeners": _listeners(advertised),
            "listener.security.protocol.map": "OPEN:PLAINTEXT,PROXIED:PLAINTEXT,"
            "CONTROLLER:PLAINTEXT,TLS:SSL,LOGIN:SASL_SSL,TOKEN:SASL_SSL,MSK:SASL_PLAINTEXT",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self.folder / "server.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self._certificates.ca,
            "listener.name.tls.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256",
            "listener.name.login.plain.sasl.jaas.config": f"{modules}.plain.PlainLoginModule "
            f'required user_{USER}="{PASSWORD}";',
            "listener.name.login.scram-sha-256.sasl.jaas.config": f"{modules}.scram."
            "ScramLoginModule required;",
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "allow.everyone.if.no.acl.found": "true",
            "super.users": "User:ANONYMOUS",
            "auto.create.topics.enable": "true",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "share.coordinator.state.topic.replication.factor": 1,
            "share.coordinator.state.topic.min.isr": 1,
            "share.coordinator.state.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "broker.session.timeout.ms": self._session_s * 1000,
            "initial.broker.registration.timeout.ms": 400_000,
            "log.cleaner.dedupe.buffer.size": 2**21,
            "log.index.size.max.bytes": 2**16,
            "num.network.threads": 1,
            "num.io.threads": 2,
        }

    def __enter__(self) -> "Kafka":
        self.folder = Path(tempfile.mkdtemp(prefix="dlo-kafka-"))
        self.proxy = Proxy(self._proxied_port).__enter__()
        try:
            self._set_up()
        except BaseException:
            self.__exit__()
            raise
        return self

    def _set_up(self) -> None:
        pair = [self._certificates.server_key, self._certificates.server]
        (self.folder / "server.pem").write_text("".join(path.read_text() for path in pair))
        keys = self.folder / "keys.json"
        keys.write_text(key_set(self._certificates))
        self._java.append(f"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls={keys.as_uri()}")
        account = f"SCRAM-SHA-256=[name={USER},password={PASSWORD}]"
        self._format("server.properties", self._settings(), "--add-scram", account)
        self.start()
        self.admin: Any = AdminClient({"bootstrap.servers": self.address, "log_level": 0})
        # The first group and the first producer each wait for a coordinator to be set up.
        self.create("warm-up")
        self.produce("warm-up", [{"value": b""}], log_level=0)
        wait_until(lambda: _succeeds(self.committed, "warm-up", "warm-up"), "the coordinator")

    def _format(self, name: str, settings: Mapping[str, object], *options: str) -> Path:
        config = self.folder / name
        config.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        formatter = ["kafka.tools.StorageTool", "format", "--cluster-id", "dlo-test-cluster-00000"]
        run([*self._java, *formatter, "--config", config, *options])
        return config

    @contextmanager
    def second_broker(self) -> Iterator[Process]:
        """Broker 2, with no TLS. When it is stopped, it hands its partitions on."""
        listener = _listeners({"OPEN": free_port()})
        own = {"process.roles": "broker", "node.id": 2, "log.dirs": self.folder / "second"}
        own |= {"listeners": listener, "advertised.listeners": listener}
        config = self._format("second.properties", self._settings() | own)
        with Process([*self._java, "kafka.Kafka", config], self.folder / "second.log") as process:
            process.wait_for_log("Kafka Server started", timeout_s=400)
            yield process

    def __exit__(self, *_: object) -> None:
        self.admin = None
        self.proxy.__exit__()
        self.kill()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        command = [*self._java, "kafka.Kafka", self.folder / "server.properties"]
        self.process = Process(command, self.folder / "node.log")
        self.process.wait_for_log("Kafka Server started", timeout_s=400)

    def stop(self) -> None:
        if self.process:
            self.process.stop()

    def kill(self) -> None:
        if self.process:
            self.process.kill()

    def url(self, port: int | None = None) -> str:
        return f"kafka://127.0.0.1:{port or self.port}"

    def broker(self, *drains: object, **settings: Any) -> dict[str, Any]:
        """An entry for `brokers` in dlo's config, with a consumer group of its own."""
        options = {"group.id": f"dlo-{secrets.token_hex(4)}"} | settings.pop("options", {})
        return {"url": self.url(), "options": options, "drain": list(drains)} | settings

    def broker_with_login(
        self, *drains: object, password: str = PASSWORD, **options: object
    ) -> dict[str, Any]:
        secure = {"security.protocol": "SASL_SSL", "ssl.ca.location": str(self._certificates.ca)}
        url = f"kafka://{USER}:{password}@127.0.0.1:{self.sasl_port}"
        return self.broker(*drains, url=url, options=secure | options)

    def allow_reading(self, topic: str, user: str) -> None:
        """Whatever else a user who logs in would do with the topic is forbidden from then on."""
        rule = [ResourceType.TOPIC, topic, ResourcePatternType.LITERAL, f"User:{user}", "*"]
        rule += [AclOperation.READ, AclPermissionType.ALLOW]
        for created in self.admin.create_acls([AclBinding(*rule)]).values():
            created.result()
        wait_until(lambda: self.admin.describe_acls(AclBindingFilter(*rule)).result(), "the rule")

    @contextmanager
    def describing_allowed(self, kind: Any, name: str, user: str) -> Iterator[None]:
        """Meanwhile, that is all that a user who logs in may do with the group or the cluster."""
        rule = [kind, name, ResourcePatternType.LITERAL, f"User:{user}", "*"]
        rule += [AclOperation.DESCRIBE, AclPermissionType.ALLOW]
        exists = self.admin.describe_acls
        for created in self.admin.create_acls([AclBinding(*rule)]).values():
            created.result()
        try:
            wait_until(lambda: exists(AclBindingFilter(*rule)).result(), "the rule")
            yield
        finally:
            for deleted in self.admin.delete_acls([AclBindingFilter(*rule)]).values():
                deleted.result()
            wait_until(lambda: not exists(AclBindingFilter(*rule)).result(), "the rule to go")

    def topics(self) -> set[str]:
        return set(self.admin.list_topics(timeout=PATIENCE_S).topics)

    def create(
        self,
        *topics: str,
        partitions: int = 1,
        config: Mapping[str, object] | None = None,
        replicas: Sequence[int] = (1,),
    ) -> None:
        """The first of `replicas` leads."""
        settings = {name: str(value) for name, value in (config or {}).items()}
        new = [
            NewTopic(
                topic, partitions, replica_assignment=[list(replicas)] * partitions, config=settings
            )
            for topic in topics
        ]
        for created in self.admin.create_topics(new).values():
            created.result()
        wait_until(lambda: set(topics) <= self.topics(), "the new topics to be known")
        wait_until(lambda: all(_succeeds(self.ends, each) for each in topics), "their leader")

    def configure(self, topic: str, name: str, value: object) -> None:
        change = ConfigEntry(name, str(value), incremental_operation=AlterConfigOpType.SET)
        resource = ConfigResource(ResourceType.TOPIC, topic, incremental_configs=[change])
        self.admin.incremental_alter_configs([resource])[resource].result()
        wait_until(
            lambda: (
                self.admin.describe_configs([resource])[resource].result()[name].value == str(value)
            ),
            "the setting",
        )

    def delete(self, topic: str) -> None:
        self.admin.delete_topics([topic])[topic].result()
        wait_until(lambda: topic not in self.topics(), "the topic to go")

    def delete_before(self, topic: str, offset: int, partition: int = 0) -> None:
        """As retention would."""
        place = TopicPartition(topic, partition, offset)
        for deleted in self.admin.delete_records([place]).values():
            deleted.result()

    def _partitions(self, topic: str) -> list[TopicPartition]:
        known = self.admin.list_topics(timeout=PATIENCE_S).topics.get(topic)
        return [TopicPartition(topic, number) for number in (known.partitions if known else [])]

    def ends(self, topic: str) -> dict[int, int]:
        """The next offset of each partition."""
        asked = {each: OffsetSpec.latest() for each in self._partitions(topic)}
        answers = self.admin.list_offsets(asked) if asked else {}
        return {each.partition: answer.result().offset for each, answer in answers.items()}

    def committed(self, group: str, topic: str) -> int:
        """The sum of a group's offsets in a topic."""
        with closing(self.consumer(group)) as consumer:
            offsets = consumer.committed(self._partitions(topic), PATIENCE_S)
        return sum(max(each.offset, 0) for each in offsets)

    def produce(self, topic: str, records: Iterable[Mapping[str, Any]], **settings: Any) -> None:
        """Each record holds the arguments of `Producer.produce`: value, key, headers, ..."""
        defaults = {"enable.idempotence": True, "message.max.bytes": 10**8}
        producer = Producer({"bootstrap.servers": self.address} | defaults | settings)
        errors: list[object] = []
        for record in records:
            producer.produce(topic, **record, on_delivery=lambda error, _: errors.append(error))
        assert producer.flush(PATIENCE_S) == 0
        assert not any(errors), set(map(str, errors))

    def consumer(self, group: str, **settings: Any) -> Any:
        """It starts at the earliest offset. The caller closes it."""
        defaults = {"group.id": group, "auto.offset.reset": "earliest", "fetch.wait.max.ms": 20}
        return Consumer({"bootstrap.servers": self.address} | defaults | settings)

    def read(self, topic: str) -> list[Any]:
        """All records now in a topic, by partition and offset. It leaves no group behind."""
        ends = self.ends(topic)
        records: list[Any] = []
        with closing(self.consumer("reader", **{"enable.auto.commit": False})) as consumer:
            consumer.assign([TopicPartition(topic, number, 0) for number in ends])
            wait_until(
                lambda: (
                    records.extend(consumer.consume(10_000, 0.05))
                    or len(records) >= sum(ends.values())
                ),
                f"the records of {topic}",
            )
        return sorted(records, key=lambda record: (record.partition(), record.offset()))


def _succeeds(call: Callable[..., object], *arguments: object) -> bool:
    try:
        call(*arguments)
    except KafkaException:
        return False
    return True


def _listeners(ports: Mapping[str, int]) -> str:
    return ",".join(f"{name}://127.0.0.1:{port}" for name, port in ports.items())


def spring_headers(
    topic: str,
    partition: int = 0,
    offset: int = 0,
    cause: str = "java.lang.IllegalStateException",
    text: str = "no amount",
) -> list[tuple[str, bytes | None]]:
    """What Spring's DeadLetterPublishingRecoverer adds to a record, less the stack trace."""
    wrapper = b"org.springframework.kafka.listener.ListenerExecutionFailedException"
    return [
        ("kafka_dlt-exception-fqcn", wrapper),
        ("kafka_dlt-exception-cause-fqcn", cause.encode()),
        ("kafka_dlt-exception-message", f"Listener failed; {text}".encode()),
        ("kafka_dlt-original-topic", topic.encode()),
        ("kafka_dlt-original-partition", partition.to_bytes(4)),
        ("kafka_dlt-original-offset", offset.to_bytes(8)),
    ]


@pytest.fixture(scope="session")
def kafka(certificates: Certificates) -> Iterator[Kafka]:
    """The node that all tests share: use topics of your own, and restore `proxy` after a fault."""
    with Kafka(certificates) as node:
        yield node
