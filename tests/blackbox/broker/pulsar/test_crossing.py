"""Replays between Pulsar and RabbitMQ. tests/broker/pulsar/prepare_test.c has the other brokers."""

import pika
import pytest

from harness.draining import await_letters
from harness.pulsar_office import MARK


@pytest.fixture
def channel(rabbitmq, unique_name):
    with rabbitmq.connect() as connection:
        channel = connection.channel()
        channel.queue_declare(unique_name, durable=True)
        yield channel


def test_to_rabbitmq(pulsar_java, rabbitmq, office, orders, channel, unique_name):
    office.other_brokers = {"rabbit": {"url": rabbitmq.url()}}
    sent = {"content": b"pay", "partition_key": "k", "ordering_key": b"o", "event_timestamp": 5000}
    string = {"schema": {"type": "STRING"}}
    pulsar_java.send(orders, [sent | {"properties": {"tenant": "7"}}], **string)
    office.drain(pulsar_java.fail(orders, "billing", 1, **string), 1)
    warnings = office.warnings(orders, broker="rabbit", to=unique_name)
    for loss in ["the key is left out", "ordering key is dropped", "without the schema"]:
        assert loss in warnings

    office.replay(orders, "--broker", "rabbit", "--to", unique_name)

    _, properties, body = channel.basic_get(unique_name, auto_ack=True)
    assert (body, set(properties.headers), properties.timestamp) == (b"pay", {"tenant", MARK}, 5)


def test_from_rabbitmq(pulsar, rabbitmq, office, orders, channel, unique_name):
    headers = {"tries": 3, "raw": b"\xff", "table": {"a": "b"}}
    properties = pika.BasicProperties(message_id="m-1", timestamp=5, priority=2, headers=headers)
    channel.basic_publish("", unique_name, b"\0pay", properties)
    drain = {"from": unique_name, "origin": "crossing"}
    office.other_brokers = {"rabbit": {"url": rabbitmq.url(), "drain": [drain]}}
    office.dlo.reload(office.config())
    await_letters(office.dlo, 1, "queue:crossing")
    warnings = office.warnings("crossing", broker="bus", to=orders)
    for loss in ["have no types", "do not nest", "sent in base64", "no priorities"]:
        assert loss in warnings

    office.replay("crossing", "--broker", "bus", "--to", orders)

    (seen,) = pulsar.read(orders)
    texts = {"tries": "3", "raw": "/w==", "table.a": "b", "message-id": "m-1"}
    assert seen.properties() == texts | {MARK: seen.properties()[MARK]}
    assert (seen.data(), seen.event_timestamp()) == (b"\0pay", 5000)
