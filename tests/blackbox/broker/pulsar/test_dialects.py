"""What dlo reads from the dead letters of Pulsar's own clients, and their consumers' reports."""

from contextlib import closing

import pulsar as official
import pytest

from harness.api import pb
from harness.letters import get, report, search
from harness.pulsar_office import MARK
from harness.waiting import wait_until


def read(letter):
    origin = letter.origin
    return letter.source.dialect, origin.queue, origin.consumer, letter.failure.reason


@pytest.mark.parametrize(
    ("later", "dialect", "attempts"), [(False, "pulsar-java", 1), (True, "pulsar-retry", 2)]
)
def test_java_consumers_get_a_replay_without_the_marks_of_its_death(
    pulsar_java, office, orders, later, dialect, attempts
):
    sent = {
        "content": b"pay",
        "key_bytes": b"\0\xff",
        "ordering_key": b"\0o",
        "event_timestamp": 1234,
        "properties": {"tenant": "7"},
    }
    pulsar_java.send(orders, [sent])
    (letter,) = office.drain(pulsar_java.fail(orders, "billing", 1, later=later), 1)
    assert read(letter) == (dialect, orders, "billing", pb.REASON_DELIVERY_LIMIT)
    assert (letter.message.key, letter.deaths[0].count) == (b"\0\xff", attempts)

    office.replay(orders)

    (seen,) = pulsar_java.receive(orders, "billing", 1)
    assert seen["properties"].pop(MARK).startswith(f"letter={letter.id}")
    assert {name: seen[name] for name in sent} == sent


def test_python_s_subscription_is_in_the_name_and_a_second_death_is_known(pulsar, office, orders):
    # The dead-letter topic is not named after this one.
    pulsar.create(f"{orders}-billing")
    pulsar.produce(orders, [{"content": b"pay", "partition_key": "k", "properties": {"a": "1"}}])
    dead_letters = pulsar.fail(orders, "billing", 1)
    (first,) = office.drain(dead_letters, 1)
    assert read(first) == ("pulsar-python", orders, "billing", pb.REASON_DELIVERY_LIMIT)

    office.replay(orders)
    pulsar.fail(orders, "billing", 1)

    _, second = office.drain(dead_letters, 2)
    assert (second.previous_id, second.replay_count, second.doubt) == (first.id, 1, 0)
    assert get(office.dlo, first.id).state == pb.STATE_DIED_AGAIN
    replayed = pulsar.read(orders)[-1]
    assert (set(replayed.properties()), replayed.partition_key()) == ({"a", MARK}, "k")


def test_a_real_topic_that_an_application_passed_on_is_not_believed(
    pulsar_java, office, namespace, orders
):
    inherited = {"REAL_TOPIC": f"{namespace}/carts", "ORIGIN_MESSAGE_ID": "1:2:-1"}
    pulsar_java.send(orders, [{"content": b"ship", "properties": inherited}])

    (letter,) = office.drain(pulsar_java.fail(orders, "billing", 1), 1)

    assert (letter.origin.queue, letter.source.origin_basis) == ("", pb.ORIGIN_BASIS_DISPUTED)


@pytest.mark.parametrize("reported_id", ["its own", "none", "the application's"])
def test_a_consumer_s_report_gives_the_drained_copy_its_error(
    pulsar, office, namespace, reported_id
):
    topic = f"{namespace}/orders"
    pulsar.create(topic, partitions=2, subscriptions=["billing"])
    sent = [{"content": b"pay", "partition_key": key, "event_timestamp": 99} for key in "aab"]
    pulsar.produce(topic, sent)
    dead_letters = f"{topic}-billing-DLQ"
    policy = official.ConsumerDeadLetterPolicy(1, dead_letters)
    settings = {"dead_letter_policy": policy, "negative_ack_redelivery_delay_ms": 100}
    with closing(pulsar.consumer(topic, "billing", **settings)) as consumer:
        for number in range(6):
            message = consumer.receive(60_000)
            ids = {"its own": str(message.message_id()), "none": ""}
            if message.redelivery_count() == 1:
                report(
                    office.dlo,
                    "",
                    "no funds",
                    body=message.data(),
                    origin={"broker": "bus", "queue": message.topic_name(), "consumer": "billing"},
                    message={
                        "id": ids.get(reported_id, f"order-{number}"),
                        "key": message.partition_key().encode(),
                        "pulsar": {"event_time": message.event_timestamp()},
                    },
                )
            consumer.negative_acknowledge(message)
        wait_until(lambda: pulsar.backlog(topic, "billing") == 0, "the messages to die")

    office.drain(dead_letters, 3)

    letters = search(office.dlo, f'queue:"{topic}"')
    assert [(each.failure.text, each.doubt) for each in letters] == [("no funds", 0)] * 3
    office.replay(topic)
    # The Python client leaves the event time out of its dead letters.
    assert [each.event_timestamp() for each in pulsar.receive(topic, "billing", 3)] == [99] * 3


def test_a_report_from_the_retry_topic_pairs_too(pulsar, pulsar_java, office, orders):
    pulsar_java.send(orders, [{"content": b"pay"}])
    dead_letters = pulsar_java.fail(orders, "billing", 1, later=True)
    (retried,) = pulsar.read(f"{orders}-billing-RETRY")
    headers = [{"name": name, "text": text} for name, text in retried.properties().items()]
    report(
        office.dlo,
        "",
        "no funds",
        body=b"pay",
        origin={"broker": "bus", "queue": retried.topic_name(), "consumer": "billing"},
        message={"id": str(retried.message_id()), "headers": headers},
    )

    (letter,) = office.drain(dead_letters, 1)

    assert (letter.origin.queue, letter.failure.text, letter.doubt) == (orders, "no funds", 0)
