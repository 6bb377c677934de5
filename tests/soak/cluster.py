"""The servers of one run, all on loopback, with a proxy on every link of dlo."""

import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from habits.refunds import Refunds
from habits.shop import Shop, open_shops
from harness.activemq import ActiveMQ
from harness.certificates import Certificates
from harness.kafka import Kafka
from harness.postgres import Postgres
from harness.proxy import Proxy
from harness.pulsar import Pulsar
from harness.rabbitmq import RabbitMQ
from harness.server import Dlo
from soak.brokers import KAFKA_GROUP
from soak.faults import Target
from soak.workers import Caller


class Cluster:
    """Its servers last as long as `stack`. The archive is a folder in `folder`."""

    def __init__(self, stack: ExitStack, folder: Path, seed: int) -> None:
        self._stack, self._seed = stack, seed
        self.folder, self.archive = folder, folder / "archive"
        self.archive.mkdir()
        (folder / "tls").mkdir()
        certificates = Certificates(folder / "tls")
        self.postgres = Postgres()
        self.rabbitmq = RabbitMQ()
        self.kafka = Kafka(certificates, session_s=6)
        self.activemq = ActiveMQ("5", certificates)
        self.pulsar = Pulsar(certificates)
        self.replicas: list[Dlo] = []
        self.shops: Sequence[Shop] = []
        self.targets: dict[str, Target] = {}
        names = ["postgres", "rabbitmq", "kafka", "activemq", "pulsar"]
        self._servers = {name: getattr(self, name) for name in names}
        with ThreadPoolExecutor() as pool:
            list(pool.map(stack.enter_context, self._servers.values()))

    def start_replicas(self, drains: dict[str, list[dict[str, str]]]) -> None:
        """`drains` are those of each broker, as in the config. The shops add their own."""
        refunds = self._stack.enter_context(Refunds(self._seed))
        nodes = self.rabbitmq, self.kafka, self.activemq
        self.shops = open_shops(
            self._stack, self._seed, "shop", nodes, KAFKA_GROUP, has_faults=True
        )
        for shop in self.shops:
            drains[shop.broker].append({"from": shop.queue.dead})
        self.database = self.postgres.create_database()
        to_store = [self._proxy(self.postgres.port) for _ in range(2)]
        to_rabbitmq, to_activemq = self._proxy(self.rabbitmq.port), self._proxy(self.activemq.port)
        to_admin_api = self._proxy(self.pulsar.admin_port)
        brokers: dict[str, dict[str, Any]] = {
            "rabbitmq": {"url": self.rabbitmq.url(port=to_rabbitmq.port)},
            "kafka": {
                "url": self.kafka.url(self.kafka.proxy.port),
                "options": {"group.id": KAFKA_GROUP},
            },
            "activemq": {"url": self.activemq.url(to_activemq.port)},
            "pulsar": {
                "url": self.pulsar.url(self.pulsar.proxy.port),
                "management": f"http://127.0.0.1:{to_admin_api.port}",
            },
        }
        config = {
            "brokers": {name: each | {"drain": drains[name]} for name, each in brokers.items()},
            "archive": {"url": self.archive.as_uri(), "automatic": False, "file_letters": 500},
            "rules": [rule for shop in self.shops for rule in shop.rules(refunds)],
            "notifiers": {"refunds": refunds.notifier},
        }
        links = {
            "postgres": to_store,
            "rabbitmq": [to_rabbitmq],
            "kafka": [self.kafka.proxy],
            "activemq": [to_activemq],
            "pulsar": [self.pulsar.proxy, to_admin_api],
        }
        self.targets = {name: Target(self._servers[name], each) for name, each in links.items()}
        for number, link in enumerate(to_store, 1):
            replica = self._stack.enter_context(Dlo(self.database.url_through(link.port), config))
            self.replicas.append(replica.start())
            self.targets[f"dlo-{number}"] = Target(replica, [link])
        doors = [self._proxy(replica.grpc_port) for replica in self.replicas]
        self.targets["callers"] = Target(None, doors)
        self.addresses: Sequence[str] = [f"127.0.0.1:{door.port}" for door in doors]
        for shop in self.shops:
            shop.use(lambda: Caller(self.addresses).insist)

    def _proxy(self, port: int) -> Proxy:
        return self._stack.enter_context(Proxy(port))

    def preserve(self) -> None:
        """Kills every server as it is, and copies its data and logs into the run's folder."""
        for name, target in self.targets.items():
            if target.server and target.server.process.running:
                target.kill()
            if name in self._servers:
                shutil.copytree(target.server.folder, self.folder / name)
            elif target.server:
                (self.folder / f"{name}.log").write_text(target.server.logs())
