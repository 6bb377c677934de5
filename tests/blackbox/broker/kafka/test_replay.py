"""Replaying to a real Kafka, and between Kafka and RabbitMQ."""

import random
import time
from contextlib import closing

import pika
import pytest
from confluent_kafka import TopicPartition

from harness.api import pb
from harness.draining import await_job, await_letters, failure_reasons, fan_out, start_job
from harness.kafka import USER, spring_headers
from harness.letters import count, get, report, search
from harness.waiting import wait_until

DLT, DLQ = "replays-dlt", "kafka.crossing.dlq"
MARK = "x-dlo-replay"


@pytest.fixture(scope="module")
def dlo(kafka, rabbitmq, start_module_dlo):
    kafka.create(DLT, config={"max.message.bytes": 8 * 2**20})
    with rabbitmq.connect() as connection:
        connection.channel().queue_declare(DLQ, durable=True)
    brokers = {
        "events": kafka.broker(DLT, strip_headers=["mirror-origin"]),
        "rabbit": {"url": rabbitmq.url(), "drain": [DLQ]},
    }
    return start_module_dlo({"brokers": brokers})


@pytest.fixture
def topic(unique_name):
    return unique_name


@pytest.fixture
def bury(kafka, dlo):
    """Dead-letters records as Spring would, and returns all letters of their origin."""

    def dead_letter(origin, records, offsets=None, partition=0):
        before = count(dlo, f"queue:{origin}")
        dead = [
            record | {"headers": record.get("headers", []) + spring_headers(origin, partition, at)}
            for record, at in zip(records, offsets or range(len(records)), strict=True)
        ]
        kafka.produce(DLT, dead)
        return await_letters(dlo, before + len(records), f"queue:{origin}")

    return dead_letter


def replay(dlo, query, *flags, status=0):
    return dlo.json("replay", query, "--yes", *flags, status=status)[-1]


def warnings(dlo, query, kind, **fields):
    plan = dlo.call("PlanReplay", query=query, dry_run=True, **fields).plan
    return " | ".join(warning.text for warning in plan.warnings if warning.kind == kind)


def failures(dlo, job):
    return [each.reason for each in dlo.call("ListJobFailures", id=job["id"]).failures]


def own_headers(record):
    *headers, (last, _) = record.headers()
    assert last == MARK
    return headers


def test_records_come_back_as_they_were(kafka, dlo, bury, topic):
    kafka.create(topic)
    repeated = [("tag", b"a"), ("tag", b"b"), ("other", b"c")]
    odd = [("null", None), ("empty", b""), ("", b"nameless"), ("surrogate", b"\xed\xa0\x80")]
    sent = [
        (b"k", None, repeated),
        (b"k", b"", odd),
        (None, b"v", [("message-id", b"m-1"), ("CC", b"not RabbitMQ's")]),
        (b"", bytes(range(256)), [("content-type", b"application/json")]),
        (None, None, []),
    ]
    letters = bury(topic, [{"key": k, "value": v, "headers": h} for k, v, h in sent])

    assert replay(dlo, f"queue:{topic}")["published"] == 5

    assert [(r.key(), r.value(), own_headers(r)) for r in kafka.read(topic)] == sent
    shown = [(header.name, header.text.encode()) for header in letters[0].message.headers]
    assert shown[:3] == repeated


def test_the_retry_budget_and_the_timestamp_start_afresh(kafka, dlo, bury, topic):
    kafka.create(topic, config={"retention.ms": 7 * 86_400_000})
    kept = [("__TypeId__", b"shop.Order"), ("kafka_correlationId", b"\0\1"), ("tenant", b"7")]
    stripped = [("retry_topic-attempts", attempt.to_bytes(4)) for attempt in (2, 3, 4)]
    stripped += [("springDeserializerExceptionValue", b"\xac\xed"), ("mirror-origin", b"a")]
    month_ago_ms = int(time.time() - 30 * 86_400) * 1000
    (letter,) = bury(topic, [{"headers": stripped + kept, "timestamp": month_ago_ms}])
    began_ms = int(time.time() * 1000)

    replay(dlo, f"queue:{topic}")

    (record,) = kafka.read(topic)
    assert own_headers(record) == kept
    assert record.timestamp()[1] >= began_ms
    stored = get(dlo, letter.id).message
    assert [header.name for header in stored.headers[:8]] == [name for name, _ in stripped + kept]
    assert stored.kafka.timestamp == month_ago_ms


def test_the_origin_partition_is_kept_or_else_javas_is_chosen(kafka, dlo, bury, topic):
    kafka.create(topic, f"{topic}-other", partitions=12)
    bury(topic, [{"key": b"order-1", "value": b"known"}], partition=5)
    bury(topic, [{"key": b"order-2", "value": b"gone"}], partition=12)
    origin = {"broker": "events", "queue": topic}
    report(dlo, topic, body=b"unknown", message={"key": b"order-1"}, origin=origin)

    replay(dlo, f"queue:{topic}")
    replay(dlo, f"queue:{topic}", "--include", "replayed", "--to", f"{topic}-other")

    def placed(where):
        return {record.value(): record.partition() for record in kafka.read(where)}

    assert placed(topic) == {b"known": 5, b"gone": 3, b"unknown": 10}
    assert placed(f"{topic}-other") == {b"known": 10, b"gone": 3, b"unknown": 10}


def test_each_partition_gets_its_records_in_their_first_order(kafka, dlo, bury, topic):
    kafka.create(topic, partitions=3)
    offsets = random.Random(1).sample(range(700), 700)
    for partition in range(3):
        bury(topic, [{"value": b"%2000d" % at} for at in offsets], offsets, partition)

    replay(dlo, f"queue:{topic}")

    arrived = [(record.partition(), int(record.value())) for record in kafka.read(topic)]
    assert arrived == [(partition, at) for partition in range(3) for at in range(700)]


def test_a_refused_record_fails_alone_and_the_rest_keep_their_order(kafka, dlo, bury, topic):
    kafka.create(topic, config={"cleanup.policy": "compact", "max.message.bytes": 20_000})
    records = [{"key": b"%d" % number, "value": b"x" * 900} for number in range(60)]
    records[7]["value"] = random.randbytes(30_000)
    records[41]["key"] = None
    bury(topic, records)
    assert "is compacted" in warnings(dlo, f"queue:{topic}", pb.WARNING_KIND_BROKER)

    job = replay(dlo, f"queue:{topic}", status=3)

    assert (job["published"], job["failed"], job["inDoubt"]) == (58, 2, 0)
    assert [int(record.key()) for record in kafka.read(topic)] == sorted({*range(60)} - {7, 41})
    too_large, keyless = failures(dlo, job)
    assert "max.message.bytes" in too_large
    assert "without a key" in keyless


def test_a_record_above_the_clients_default_limit_is_replayed(kafka, dlo, bury, topic):
    kafka.create(topic, config={"max.message.bytes": 8 * 2**20})
    body = random.randbytes(3 * 2**20)
    bury(topic, [{"value": body}])

    replay(dlo, f"queue:{topic}")

    assert [record.value() for record in kafka.read(topic)] == [body]


def test_a_record_that_fits_only_when_compressed_is_sent_compressed_in_its_turn(
    kafka, dlo, bury, topic
):
    kafka.create(topic)
    beyond_gzips_reach = random.randbytes(200_000) * 15
    bodies = [b"1", b'{"line":7}' * 300_000, b"3", beyond_gzips_reach, b"5"]
    bury(topic, [{"key": b"k", "value": body} for body in bodies])

    job = replay(dlo, f"queue:{topic}")

    assert (job["published"], job["failed"]) == (5, 0)
    assert [record.value() for record in kafka.read(topic)] == bodies


def test_a_missing_topic_fails_its_letters_and_is_not_created(kafka, dlo, bury, topic):
    a, b, c = (f"{topic}-{each}" for each in "abc")
    kafka.create(a, c)
    for origin in (a, b, c):
        bury(origin, [{"value": b"1"}])
    assert b in warnings(dlo, f"queue:{topic}-*", pb.WARNING_KIND_TARGET_MISSING)

    job = replay(dlo, f"queue:{topic}-*", status=3)

    assert failures(dlo, job) == [f"topic {b} does not exist"]
    assert (len(kafka.read(a)), len(kafka.read(c))) == (1, 1)
    assert b not in kafka.topics()
    kafka.create(b)
    assert replay(dlo, f"queue:{topic}-*")["published"] == 1


def test_a_second_death_is_linked_to_the_first(kafka, dlo, bury, topic):
    kafka.create(topic)
    (first,) = bury(topic, [{"value": b"1"}])
    job = replay(dlo, f"queue:{topic}")

    (record,) = kafka.read(topic)
    first, second = bury(topic, [{"value": record.value(), "headers": record.headers()}])

    assert (second.previous_id, second.replay_count) == (first.id, 1)
    assert (second.state, first.state) == (pb.STATE_OPEN, pb.STATE_DIED_AGAIN)
    assert dlo.call("GetJob", id=job["id"]).job.died_again == 1


def reported_through_proxy(kafka, start_dlo, topic, **options):
    """A server with one letter, the reply to whose first publish will be lost."""
    kafka.create(topic)
    broker = kafka.broker(url=kafka.url(kafka.proxy.port), options=options)
    dlo = start_dlo({"brokers": {"events": broker}})
    report(dlo, topic, body=b"pay once")
    kafka.proxy.swallow_reply_to(b"pay once")
    return dlo


def test_a_lost_confirm_is_asked_for_again_without_a_duplicate(kafka, start_dlo, topic):
    dlo = reported_through_proxy(kafka, start_dlo, topic)
    swallowed = kafka.proxy.swallowed

    assert replay(dlo, f"queue:{topic}")["published"] == 1

    assert kafka.proxy.swallowed > swallowed
    assert len(kafka.read(topic)) == 1


def test_a_confirm_that_never_comes_leaves_the_letter_doubtful(kafka, start_dlo, topic):
    no_second_try = {"message.timeout.ms": 4000, "retry.backoff.ms": 10_000}
    dlo = reported_through_proxy(kafka, start_dlo, topic, **no_second_try)

    job = replay(dlo, f"queue:{topic}", status=None)

    assert (job["published"], job["inDoubt"]) == (0, 1)
    assert search(dlo)[0].doubt == pb.DOUBT_UNCONFIRMED_PUBLISH
    assert len(kafka.read(topic)) == 1


def test_the_refusal_of_a_retry_says_nothing_of_the_first_attempt(kafka, start_dlo, topic):
    kafka.create(topic)
    dlo = start_dlo({"brokers": {"events": kafka.broker(url=kafka.url(kafka.proxy.port))}})
    report(dlo, topic, body=b"pay once" + bytes(2000))
    kafka.proxy.swallow_from(b"pay once")
    try:
        job_id = start_job(dlo)
        wait_until(lambda: kafka.ends(topic) == {0: 1}, "the first attempt")
        kafka.configure(topic, "max.message.bytes", 1000)
    finally:
        kafka.proxy.restore()

    job = await_job(dlo, job_id)

    assert (job.published, job.failed, job.in_doubt) == (0, 0, 1)
    assert "too large" in failure_reasons(dlo, job)[0]
    assert len(kafka.read(topic)) == 1


def test_a_topic_that_dlo_may_not_write_to(kafka, start_dlo, topic):
    readable, hidden = f"{topic}-readable", f"{topic}-hidden"
    kafka.create(topic, readable, hidden)
    kafka.allow_reading(readable, USER)
    kafka.allow_reading(hidden, "someone-else")
    dlo = start_dlo({"brokers": {"events": kafka.broker_with_login()}})
    for origin in (readable, hidden, topic):
        report(dlo, origin)

    job = replay(dlo, f"queue:{topic}*", status=3)

    assert job["published"] == 1
    assert sorted(failures(dlo, job)) == [
        f"dlo's user has no access to topic {hidden}",
        "dlo's user may not write to the topic",
    ]


def commit(kafka, group, topic, offset):
    with closing(kafka.consumer(group)) as consumer:
        consumer.commit(offsets=[TopicPartition(topic, 0, offset)], asynchronous=False)


@pytest.mark.parametrize("protocol", ["classic", "consumer"])
def test_the_plan_tells_who_reads_the_topic(kafka, dlo, bury, topic, protocol):
    kafka.create(topic)
    bury(topic, [{"value": b"1"}])
    query = f"queue:{topic}"
    commit(kafka, f"billing.{topic}", topic, 0)
    assert warnings(dlo, query, pb.WARNING_KIND_NO_CONSUMER)
    assert not fan_out(dlo, query)

    commit(kafka, f"mail.{topic}", topic, 0)
    with closing(kafka.consumer(f"mail.{topic}", **{"group.protocol": protocol})) as consumer:
        consumer.subscribe([topic])
        wait_until(lambda: consumer.poll(0.1) or consumer.assignment())

        anyway = {"include": [pb.INCLUSION_FAN_OUT]}
        wait_until(lambda: not warnings(dlo, query, pb.WARNING_KIND_NO_CONSUMER, **anyway))
        assert f"billing.{topic}, mail.{topic}" in fan_out(dlo, query)


def test_a_canary_waits_for_the_groups_lag(kafka, dlo, bury, topic):
    kafka.create(topic)
    bury(topic, [{"value": b"%d" % number} for number in range(8)])
    commit(kafka, topic, topic, 0)

    job = replay(dlo, f"queue:{topic}", "--canary", 2, "--watch", "1s", status=3)
    assert (job["published"], job["pauseReason"]) == (2, "PAUSE_REASON_UNVERIFIED")

    with closing(kafka.consumer(topic, **{"auto.commit.interval.ms": 50})) as consumer:
        consumer.subscribe([topic])
        wait_until(lambda: consumer.poll(0.1) is None and kafka.committed(topic, topic) == 2)
        dlo.call("ResumeJob", id=job["id"])
        wait_until(lambda: consumer.poll(0.1) is None and kafka.committed(topic, topic) == 8)


def test_a_canary_is_not_held_up_by_records_behind_it(kafka, dlo, bury, topic):
    kafka.create(topic)
    bury(topic, [{"value": b"%d" % number} for number in range(4)])
    commit(kafka, topic, topic, 0)
    replay(dlo, f"queue:{topic}", "--canary", 2, "--watch", "5s", "--detach")
    wait_until(lambda: kafka.ends(topic) == {0: 2})

    kafka.produce(topic, [{"value": b"live"}])
    commit(kafka, topic, topic, 2)

    wait_until(lambda: kafka.ends(topic) == {0: 5}, "the second step")


def test_a_rabbitmq_letter_crosses_to_kafka(kafka, rabbitmq, dlo, topic):
    kafka.create(topic)
    headers = {"count": 7, "paid": True, "ship": {"to": "Oslo", "via": ["air", "road"]}}
    properties = pika.BasicProperties(
        message_id="m-1", content_type="text/plain", priority=3, app_id="shop", headers=headers
    )
    with rabbitmq.connect() as connection:
        channel = connection.channel()
        expiring = {"x-dead-letter-exchange": "", "x-dead-letter-routing-key": DLQ}
        channel.queue_declare(topic, arguments=expiring | {"x-message-ttl": 0})
        channel.basic_publish("", topic, b"order", properties)
    await_letters(dlo, 1, f"queue:{topic}")

    lost = warnings(dlo, f"queue:{topic}", pb.WARNING_KIND_NOT_CARRIED, broker="events", to=topic)
    replay(dlo, f"queue:{topic}", "--broker", "events", "--to", topic)

    for words in ["have no types", "do not nest", "priority", "app_id", "without a key"]:
        assert words in lost
    (record,) = kafka.read(topic)
    assert (record.key(), record.value()) == (None, b"order")
    assert own_headers(record) == [
        ("count", b"7"),
        ("paid", b"true"),
        ("ship.to", b"Oslo"),
        ("ship.via", b"air"),
        ("ship.via", b"road"),
        ("message-id", b"m-1"),
        ("content-type", b"text/plain"),
    ]


def test_a_kafka_letter_crosses_to_rabbitmq(rabbitmq, dlo, bury, topic):
    headers = [("tenant", b"7"), ("raw", b"\0\xff"), ("content-type", b"text/plain")]
    bury(topic, [{"key": b"order-1", "value": None, "headers": headers}])
    with rabbitmq.connect() as connection:
        channel = connection.channel()
        channel.queue_declare(topic)

        lost = warnings(
            dlo, f"queue:{topic}", pb.WARNING_KIND_NOT_CARRIED, broker="rabbit", to=topic
        )
        replay(dlo, f"queue:{topic}", "--broker", "rabbit", "--to", topic)

        _, properties, body = channel.basic_get(topic, auto_ack=True)
    assert "key" in lost
    assert "null" in lost
    assert (body, properties.content_type, properties.delivery_mode) == (b"", "text/plain", 2)
    assert properties.headers.pop(MARK)
    assert properties.headers == {"tenant": "7", "raw": b"\0\xff", "content-type": "text/plain"}
    assert search(dlo, f"queue:{topic}")[0].state == pb.STATE_REPLAYED
