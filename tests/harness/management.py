"""RabbitMQ nodes with the management plugin, and a vhost on one for each test."""

import base64
import json
import urllib.request
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

import pytest

from harness.amqp import Amqp
from harness.certificates import Certificates
from harness.draining import rabbit_config
from harness.ports import free_port
from harness.rabbitmq import RabbitMQ

# It needs escaping in a URL, and is easy to find where it must not be.
PASSWORD = "s3cret/p@ss"
# For a test of what does not depend on the broker's version.
one_version = pytest.mark.parametrize("managed_rabbitmq", [4], ids=["4"], indirect=True)


class ManagedRabbitMQ(RabbitMQ):
    """Its API is on `http_port`, and on `https_port` with TLS."""

    def __init__(self, major_version: int, certificates: Certificates) -> None:
        self.http_port, self.https_port = free_port(), free_port()
        settings = {
            "management.tcp.ip": "127.0.0.1",
            "management.tcp.port": self.http_port,
            "management.ssl.ip": "127.0.0.1",
            "management.ssl.port": self.https_port,
            "management.ssl.cacertfile": certificates.ca,
            "management.ssl.certfile": certificates.server,
            "management.ssl.keyfile": certificates.server_key,
        }
        super().__init__(major_version, settings, plugins=["rabbitmq_management"])

    def api(self, method: str, *path: str, **body: Any) -> Any:
        steps = "/".join(quote(step, safe="") for step in path)
        headers = {
            "Authorization": f"Basic {base64.b64encode(b'guest:guest').decode()}",
            "Content-Type": "application/json",
        }
        data = json.dumps(body).encode() if method == "PUT" else None
        url = f"http://127.0.0.1:{self.http_port}/api/{steps}"
        with urllib.request.urlopen(urllib.request.Request(url, data, headers, method=method)) as r:
            return json.loads(r.read() or "null")


class Vhost(Amqp):
    """A vhost with a slash in its name, and an account for dlo with no more than it needs.

    Its queues' names begin with "shop.".
    """

    def __init__(self, node: ManagedRabbitMQ, name: str) -> None:
        self.managed, self.name, self.user = node, f"/{name}", name
        node.api("PUT", "vhosts", self.name)
        node.api("PUT", "permissions", self.name, "guest", configure=".*", write=".*", read=".*")
        self.add_user(self.user, "monitoring")
        super().__init__(node, "shop", self.name)

    def add_user(self, user: str, tags: str) -> None:
        self.managed.api("PUT", "users", user, password=PASSWORD, tags=tags)
        rights = {"configure": r"^dlo\.replay\.", "write": ".*", "read": ".*"}
        self.managed.api("PUT", "permissions", self.name, user, **rights)

    def policy(self, pattern: str, kind: str = "policies", **settings: Any) -> None:
        """`max_length=1` is the key max-length. `kind` may be "operator-policies"."""
        definition = {key.replace("_", "-"): value for key, value in settings.items()}
        body = {"pattern": pattern, "definition": definition, "apply-to": "queues"}
        self.managed.api("PUT", kind, self.name, pattern, **body)

    def management_url(self, port: int | None = None, user: str = "", password: str = "") -> str:
        account = f"{user or self.user}:{quote(password or PASSWORD, safe='')}"
        return f"http://{account}@127.0.0.1:{port or self.managed.http_port}"

    def config(self, drain: Sequence[object] = (), management: str = "") -> dict[str, Any]:
        url = self.node.url(self.name, self.user, PASSWORD)
        return rabbit_config(url, drain, management=management or self.management_url())


@pytest.fixture(scope="session", params=[3, 4], ids=["3.10", "4"])
def managed_rabbitmq(
    request: pytest.FixtureRequest, certificates: Certificates
) -> Iterator[ManagedRabbitMQ]:
    node = ManagedRabbitMQ(request.param, certificates)
    with node:
        yield node


@pytest.fixture
def vhost(managed_rabbitmq: ManagedRabbitMQ, unique_name: str) -> Iterator[Vhost]:
    made = Vhost(managed_rabbitmq, unique_name)
    with made:
        yield made
