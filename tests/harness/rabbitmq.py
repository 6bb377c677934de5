"""A throwaway RabbitMQ node: Debian's 3.10, or 4.x from conda-forge."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pika
import pytest

from harness.certificates import Certificates
from harness.ports import free_port, is_listening
from harness.process import Process, run
from harness.tools import conda_environment, require_tool


class RabbitMQ:
    """Runs from `with` to its end.

    `config` holds rabbitmq.conf settings, and `certificates` adds a listener on `tls_port`.
    """

    def __init__(
        self,
        major_version: int = 3,
        config: Mapping[str, object] | None = None,
        certificates: Certificates | None = None,
        plugins: Sequence[str] = (),
        erlang_flags: str = "",
    ) -> None:
        self.major_version = major_version
        self._scripts, self._path = _installation(major_version)
        self.port, self.tls_port, self._epmd_port = free_port(), free_port(), free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="dlo-rabbitmq-"))
        self._env = self._environment(erlang_flags)
        self._epmd: Process | None = None
        self.process: Process | None = None

        settings: dict[str, object] = {"listeners.tcp.1": f"127.0.0.1:{self.port}"}
        if certificates:
            settings |= {
                "listeners.ssl.1": f"127.0.0.1:{self.tls_port}",
                "ssl_options.cacertfile": certificates.ca,
                "ssl_options.certfile": certificates.server,
                "ssl_options.keyfile": certificates.server_key,
            }
        lines = (f"{name} = {value}\n" for name, value in {**settings, **(config or {})}.items())
        (self.folder / "rabbitmq.conf").write_text("".join(lines))
        (self.folder / "plugins").write_text(f"[{','.join(plugins)}].\n")
        (self.folder / "env.conf").touch()

    def _environment(self, erlang_flags: str) -> dict[str, object]:
        """Keeps every file in our folder, and every port on loopback."""
        control_port = free_port()
        return {
            "PATH": self._path,
            "HOME": self.folder,
            "LC_ALL": "C.UTF-8",
            "RABBITMQ_NODENAME": "dlo@localhost",
            "RABBITMQ_MNESIA_BASE": self.folder / "data",
            "RABBITMQ_LOG_BASE": self.folder / "log",
            "RABBITMQ_PID_FILE": self.folder / "pid",
            "RABBITMQ_CONFIG_FILE": self.folder / "rabbitmq.conf",
            "RABBITMQ_ADVANCED_CONFIG_FILE": self.folder / "advanced.config",
            "RABBITMQ_CONF_ENV_FILE": self.folder / "env.conf",
            "RABBITMQ_ENABLED_PLUGINS_FILE": self.folder / "plugins",
            "RABBITMQ_DIST_PORT": free_port(),
            "RABBITMQ_CTL_DIST_PORT_MIN": control_port,
            "RABBITMQ_CTL_DIST_PORT_MAX": control_port,
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": erlang_flags,
            "ERL_EPMD_PORT": self._epmd_port,
            "ERL_EPMD_ADDRESS": "127.0.0.1",
            "ERL_FLAGS": "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1} "
            "+sbwt none +sbwtdcpu none +sbwtdio none",
            # Makes the start script exec the node, so that our signals reach it.
            "RUNNING_UNDER_SYSTEMD": "true",
        }

    def __enter__(self) -> "RabbitMQ":
        try:
            self._epmd = Process(["epmd"], self.folder / "epmd.log", self._env)
            self._epmd.wait_until(lambda: is_listening(self._epmd_port), "epmd to listen")
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        if self._epmd:
            self._epmd.kill()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        command = [self._scripts / "rabbitmq-server"]
        self.process = Process(command, self.folder / "node.log", self._env, cwd=self.folder)
        self.process.wait_for_log("completed with", timeout_s=400)

    def stop(self) -> None:
        if self.process:
            self.process.stop()

    def kill(self) -> None:
        if self.process:
            self.process.kill()

    def ctl(self, *arguments: object) -> str:
        """Runs rabbitmqctl, which takes a second or so."""
        return run([self._scripts / "rabbitmqctl", "-q", *arguments], self._env, cwd=self.folder)

    def url(
        self,
        vhost: str = "/",
        user: str = "guest",
        password: str = "guest",
        port: int | None = None,
    ) -> str:
        """`port` is for going through a proxy."""
        account = f"{quote(user, safe='')}:{quote(password, safe='')}"
        return f"amqp://{account}@127.0.0.1:{port or self.port}/{quote(vhost, safe='')}"

    def connect(self, vhost: str = "/", user: str = "guest", password: str = "guest") -> Any:
        """A blocking pika connection. It has no heartbeats, so it may sit idle."""
        url = f"{self.url(vhost, user, password)}?heartbeat=0&socket_timeout=60&stack_timeout=120"
        return pika.BlockingConnection(pika.URLParameters(url))


def _installation(major_version: int) -> tuple[Path, str]:
    """The folder of RabbitMQ's scripts, and a PATH that has its Erlang."""
    if major_version == 3:
        # Not the wrappers in /usr/sbin, which insist on the system's account and folders.
        return require_tool("/usr/lib/rabbitmq/bin/rabbitmq-server").parent, os.environ["PATH"]
    prefix = conda_environment("rabbitmq-server=4.2.5")
    return prefix / "lib/rabbitmq/sbin", f"{prefix}/bin:{os.environ['PATH']}"


@pytest.fixture(scope="session")
def rabbitmq() -> Iterator[RabbitMQ]:
    """The 3.10 node that all tests share: use queue names of your own, and never stop it."""
    with RabbitMQ() as node:
        yield node


@pytest.fixture(scope="session")
def rabbitmq4() -> Iterator[RabbitMQ]:
    """The same for 4.x."""
    with RabbitMQ(major_version=4) as node:
        yield node


@pytest.fixture(scope="session", params=["rabbitmq", "rabbitmq4"])
def any_rabbitmq(request: pytest.FixtureRequest) -> Any:
    """Runs the test against both versions."""
    return request.getfixturevalue(request.param)
