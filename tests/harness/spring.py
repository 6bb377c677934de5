"""The Spring Boot application in tests/spring, against real brokers."""

import re
from collections import Counter
from pathlib import Path

from harness.kafka import QUICK_JVM, Kafka
from harness.paths import ROOT
from harness.process import Process, run
from harness.rabbitmq import RabbitMQ
from harness.tools import maven_classpath, require_tool

BOOT_VERSION = "4.0.10"
SOURCES = ROOT / "tests/spring"


class Shop(Process):
    """Starts with its bug switched on."""

    def __init__(self, folder: Path, rabbitmq: RabbitMQ, kafka: Kafka) -> None:
        libraries = maven_classpath(
            f"org.springframework.boot:spring-boot-starter-amqp:{BOOT_VERSION}",
            f"org.springframework.boot:spring-boot-starter-kafka:{BOOT_VERSION}",
        )
        compiler = [require_tool("javac"), "-proc:none", "-parameters", "-cp", libraries]
        run([*compiler, "-d", folder, SOURCES / "Shop.java"])
        self._bug = folder / "bug"
        self._bug.touch()
        java = [require_tool("java"), *QUICK_JVM, "-cp", f"{folder}:{SOURCES}:{libraries}"]
        settings = [
            f"--shop.bug={self._bug}",
            f"--spring.rabbitmq.port={rabbitmq.port}",
            f"--spring.kafka.bootstrap-servers={kafka.address}",
        ]
        super().__init__([*java, "shop.Shop", *settings], folder / "shop.log")

    def set_bug(self, present: bool) -> None:
        if present:
            self._bug.touch()
        else:
            self._bug.unlink(missing_ok=True)

    def attempts(self, outcome: str, step: str) -> Counter[str]:
        """How often each order was FAILED, HELD or DONE by one listener."""
        return Counter(re.findall(rf"^{outcome} {step} (.*)$", self.log(), re.MULTILINE))
