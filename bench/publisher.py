"""Fills RabbitMQ queues with bare_publisher.c, which is also the limit for a replay."""

import os
from collections.abc import Callable, Iterable, Mapping
from itertools import chain

from bench.letters import SampleLetter
from bench.runner import Bench
from harness.process import run
from harness.rabbitmq import RabbitMQ


class BarePublisher:
    """A persistent message for each letter, with its own headers and `more_headers`."""

    def __init__(
        self,
        bench: Bench,
        letters: Iterable[SampleLetter],
        more_headers: Callable[[SampleLetter], Mapping[str, str]],
    ) -> None:
        self._program = bench.program("bare_publisher", "rabbitmq")
        self._messages = os.fdopen(os.memfd_create("messages"), "w", encoding="utf-8")
        for letter in letters:
            headers = chain(*letter.headers.items(), *more_headers(letter).items())
            fields = [letter.message_id, letter.correlation_id, letter.body.decode(), *headers]
            self._messages.write("\x1f".join(fields) + "\0")

    def send(self, node: RabbitMQ, queue: str) -> float:
        """The seconds until the last confirm."""
        self._messages.seek(0)
        return float(run([self._program, node.url(), queue], stdin=self._messages))
