"""Listener.java in a JVM that stays up between runs, so that it is measured warm."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.postgres import Database
from harness.process import environment, run
from harness.spring import BOOT_VERSION
from harness.tools import maven_classpath, require_tool

SOURCE = "bench.dead"  # The queue and the topic that it listens to.
JDBC_DRIVER = "org.postgresql:postgresql:42.7.7"


class SpringListener:
    """Runs from `with` to its end, and writes to the conventional table of `database`."""

    def __init__(self, folder: Path, database: Database, rabbit_port: int, kafka: str) -> None:
        starters = (
            f"org.springframework.boot:spring-boot-starter-{name}:{BOOT_VERSION}"
            for name in ("jdbc", "amqp", "kafka")
        )
        libraries = maven_classpath(*starters, JDBC_DRIVER)
        source = Path(__file__).with_name("Listener.java")
        run([require_tool("javac"), "-proc:none", "-cp", libraries, "-d", folder, source])
        settings = {
            "source": SOURCE,
            "logging.level.root": "error",
            "spring.main.banner-mode": "off",
            "spring.datasource.url": f"jdbc:postgresql://127.0.0.1:{database.port}/{database.name}",
            "spring.datasource.username": database.user,
            "spring.datasource.password": database.password,
            "spring.rabbitmq.addresses": f"127.0.0.1:{rabbit_port}",
            "spring.kafka.bootstrap-servers": kafka,
            "spring.kafka.consumer.auto-offset-reset": "earliest",
            # A group that grows from one member to five otherwise waits 3 s for each to notice.
            "spring.kafka.consumer.heartbeat-interval": "100ms",
        }
        java = [str(require_tool("java")), "-Xmx1g", "-cp", f"{folder}:{libraries}"]
        self._process = subprocess.Popen(
            [*java, "bench.Listener", *(f"--{name}={value}" for name, value in settings.items())],
            env=environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __enter__(self) -> "SpringListener":
        return self

    def __exit__(self, *_: object) -> None:
        with self._process:
            self._process.kill()

    @contextmanager
    def listening(self, broker: str) -> Iterator[None]:
        """`broker` is rabbit, rabbit-alone or kafka."""
        self._tell(f"start {broker}\n")
        yield
        self._tell(f"stop {broker}\n")

    def _tell(self, command: str) -> None:
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(command)
        self._process.stdin.flush()
        if (answer := self._process.stdout.readline()) != command:
            raise RuntimeError(f"the Spring listener failed: {answer}")
