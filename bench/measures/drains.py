"""RabbitMQ and Kafka drains, beside Spring listeners that insert each message by JDBC.

Each starts on a full queue or topic of what Spring's recoverers publish, and is timed from the
first letter that it receives.
"""

import itertools
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from bench import conventional
from bench.letters import SampleLetter
from bench.publisher import BarePublisher
from bench.results import Comparison, Sample
from bench.runner import Bench, drain_rate
from bench.spring import SOURCE, SpringListener
from harness.amqp import Amqp
from harness.certificates import Certificates
from harness.draining import rabbit_config
from harness.kafka import Kafka, spring_headers
from harness.rabbitmq import RabbitMQ

LETTERS = 50_000
PARTITIONS = 5


def spring_failure(letter: SampleLetter) -> dict[str, str]:
    return {
        "x-exception-message": letter.error_text,
        "x-exception-stacktrace": letter.stack_trace,
        "x-original-exchange": "",
        "x-original-routingKey": letter.queue,
    }


def kafka_record(offset: int, letter: SampleLetter) -> dict[str, Any]:
    headers = [
        *letter.headers.items(),
        *spring_headers(letter.queue, 0, offset, letter.error_type, letter.error_text),
        ("kafka_dlt-exception-stacktrace", letter.stack_trace),
    ]
    record = {"key": letter.message_id, "value": letter.body, "headers": headers}
    return record | {"partition": offset % PARTITIONS}


def measure(bench: Bench) -> Iterator[Comparison]:
    letters = bench.letters(bench.scaled(LETTERS))
    count = len(letters)
    publisher = BarePublisher(bench, letters, spring_failure)
    records = list(itertools.starmap(kafka_record, enumerate(letters)))

    def drain(config: Mapping[str, Any]) -> Sample:
        with bench.dlo(config) as dlo:
            return Sample(drain_rate(dlo, count), dlo.process.peak_rss_bytes())

    def drain_rabbit() -> Sample:
        publisher.send(rabbit, SOURCE)
        return drain(rabbit_config(rabbit.url(), [SOURCE]))

    def listen(broker: str, fill: Callable[[], object]) -> Sample:
        fill()
        table.sql("TRUNCATE dead_letter RESTART IDENTITY")
        bench.checkpoint()
        with spring.listening(broker):
            conventional.wait_until_stored(table, count)
            end = time.time()
        ((first,),) = table.sql("SELECT min(received_at) FROM dead_letter")
        return Sample(count / (end - first.timestamp()))

    def listen_to_rabbit(listener: str = "rabbit") -> Sample:
        return listen(listener, lambda: publisher.send(rabbit, SOURCE))

    def listen_to_kafka() -> Sample:
        return listen("kafka", lambda: kafka.produce(SOURCE, records))

    with (
        RabbitMQ(major_version=4) as rabbit,
        Kafka(Certificates(bench.folder)) as kafka,
        conventional.database(bench) as table,
        SpringListener(bench.folder, table, rabbit.port, kafka.address) as spring,
    ):
        with Amqp(rabbit, "bench") as amqp:
            amqp.channel.queue_declare(SOURCE, durable=True)
        listen_to_rabbit()  # Warms up the JVM.
        drained, five, one = bench.interleave(
            "letters/s",
            {
                "RabbitMQ drain": drain_rabbit,
                "five Spring listeners on RabbitMQ": listen_to_rabbit,
                "one Spring listener": lambda: listen_to_rabbit("rabbit-alone"),
            },
        )
        yield Comparison(drained, five, target=4)
        yield Comparison(drained, one, target=3)
        rabbit.kill()

        # Each run of dlo has a new consumer group, and so reads its topic from the start.
        kafka.create(SOURCE, "orders-dlt", partitions=PARTITIONS)
        kafka.produce("orders-dlt", records)
        listen_to_kafka()
        drained, five = bench.interleave(
            "letters/s",
            {
                "Kafka drain": lambda: drain({"brokers": {"kafka": kafka.broker("orders-dlt")}}),
                "five Spring listeners on Kafka": listen_to_kafka,
            },
        )
        yield Comparison(drained, five, target=4)
