"""Draining a real Kafka: dialects, patterns, logins, and faults on either side."""

import json
import re
import time

import pytest
from confluent_kafka import Producer

from harness.api import pb
from harness.draining import await_drain, await_letters
from harness.kafka import spring_headers
from harness.letters import count, search
from harness.locks import await_blocked_write, locked
from harness.process import run
from harness.server import run_dlo
from harness.tools import conda_environment
from harness.waiting import wait_until

TRACE = b"java.lang.IllegalStateException: no amount\n\tat shop.Orders.pay(Orders.java:7)\n"
FAILURE = ("java.lang.IllegalStateException", "no amount")
LONG_AGO_MS = 1_700_000_000_000


def texts(prefix, **values):
    return [
        (prefix + name.replace("__", "."), str(value).encode()) for name, value in values.items()
    ]


def binary_origin(prefix, topic, partition, offset):
    return [
        (f"{prefix}topic", topic.encode()),
        (f"{prefix}partition", partition.to_bytes(4)),
        (f"{prefix}offset", offset.to_bytes(8)),
    ]


def cloud_stream(topic, partition, offset, type_, text):
    failure = texts("x-exception-", fqcn=type_, message=text)
    return binary_origin("x-original-", topic, partition, offset) + failure


def connect(topic, partition, offset, type_, text):
    origin = texts("__connect.errors.", topic=topic, partition=partition, offset=offset)
    failure = texts("__connect.errors.exception.", class__name=type_, message=text)
    return origin + texts("__connect.errors.", stage="TASK_PUT") + failure


def streams(topic, partition, offset, type_, text):
    failure = texts("__streams.errors.", exception=type_, message=text)
    return failure + texts("__streams.errors.", topic=topic, partition=partition, offset=offset)


def smallrye(topic, partition, offset, type_, text, cause=None, prefix="dead-letter-"):
    headers = texts(prefix, **{"exception-class-name": type_, "reason": text})
    if cause:
        headers += texts(prefix, **{"cause-class-name": cause[0], "cause": cause[1]})
    return headers + texts(prefix, topic=topic, partition=partition, offset=offset)


OLDER = ("first", 1, 2, "old.Failure", "fixed long ago")
NEWEST = ("orders", 3, 1234, *FAILURE)
DIALECTS = {
    "spring-kafka": binary_origin("kafka_dlt-original-", "first", 1, 2) + spring_headers(*NEWEST),
    "spring-kafka-retry": [
        *binary_origin("kafka_original-", "orders", 3, 1234),
        ("kafka_dlt-original-consumer-group", b"billing"),
        *texts("kafka_exception-", fqcn="Wrapper", message=FAILURE[1]),
        ("kafka_exception-cause-fqcn", FAILURE[0].encode()),
    ],
    "spring-cloud-stream": spring_headers(*OLDER) + cloud_stream(*OLDER) + cloud_stream(*NEWEST),
    "kafka-connect": connect(*OLDER) + connect(*NEWEST),
    "kafka-streams": streams(*OLDER) + streams(*NEWEST),
    "smallrye": smallrye(*NEWEST) + smallrye(*OLDER, cause=("old.Cause", "stale")),
    "smallrye-retry": [
        *smallrye("orders_retry_500", 0, 9, "Wrapper", "outer", FAILURE, "delayed-retry-"),
        *smallrye("orders", 3, 1234, "old.Failure", "first try", prefix="delayed-retry-"),
    ],
}


@pytest.fixture(scope="module")
def drained(kafka, start_module_dlo):
    """`drained(headers)` dead-letters one record and returns its letter."""
    topic = "dialects-dlt"
    kafka.create(topic)
    dlo = start_module_dlo({"brokers": {"events": kafka.broker(topic)}})

    def drain(headers, **record):
        before = count(dlo)
        kafka.produce(topic, [{"value": b"{}", "headers": headers, **record}])
        return await_letters(dlo, before + 1)[-1]

    return drain


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_dialect_gives_the_latest_origin_and_failure(drained, dialect):
    letter = drained(DIALECTS[dialect], timestamp=LONG_AGO_MS)

    origin, failure = letter.origin, letter.failure
    assert letter.source.dialect == dialect
    assert (origin.broker, origin.queue) == ("events", "orders")
    assert (origin.partition, origin.offset) == (3, 1234)
    assert (failure.reason, failure.type) == (pb.REASON_ERROR, FAILURE[0])
    assert failure.text.endswith(FAILURE[1])
    assert [(death.queue, death.count) for death in letter.deaths] == [("orders", 1)]
    keeps_old_timestamp = dialect in ("kafka-connect", "kafka-streams")
    assert (failure.time.ToMilliseconds() == LONG_AGO_MS) != keeps_old_timestamp


@pytest.mark.parametrize("value", [b"\0\0\3", b"\xff\xff\xff\xff", b"", None])
def test_a_partition_that_cannot_be_read_is_unknown(drained, value):
    letter = drained([*spring_headers("orders", 1), ("kafka_dlt-original-partition", value)])

    assert letter.origin.queue == "orders"
    assert not letter.origin.HasField("partition")


@pytest.mark.parametrize(
    "headers",
    [
        [],
        [("kafka_dlt-original-topic", b"or\0ders")],
        [("kafka_dlt-original-topic", b"\xed\xa0\x80")],
        [("x-original-topic", None)],
        streams("app-counts-repartition", 0, 0, *FAILURE),
    ],
)
def test_a_record_without_a_usable_origin_is_stored(drained, headers):
    letter = drained(headers)

    assert (letter.origin.queue, letter.message.body) == ("", b"{}")
    assert len(letter.message.headers) == len(headers)


def test_a_huge_trace_and_the_record_behind_it_are_drained(drained):
    trace = TRACE + b"\tat shop.Deep.call(Deep.java:1)\n" * 3300

    letter = drained([*spring_headers("orders"), ("kafka_dlt-exception-stacktrace", trace)])

    assert letter.failure.stack_trace.encode() == trace
    assert drained([("message-id", b"m-1")]).message.id == "m-1"


def test_a_record_with_too_many_headers_is_stored_and_says_so(drained):
    letter = drained([("h", b"")] * 100_001)

    assert (letter.message.body, len(letter.message.headers)) == (b"{}", 0)
    assert "headers" in letter.source.defect


def numbered(first, last, **record):
    return [{"value": str(number).encode(), **record} for number in range(first, last)]


def bodies(letters):
    return sorted(int(letter.message.body) for letter in letters)


def test_a_drains_origin_overrides_the_headers(kafka, start_dlo, unique_name):
    kafka.create(unique_name)
    kafka.produce(unique_name, [{"headers": spring_headers("other", 3)}, {"value": b"bare"}])

    dlo = start_dlo(
        {"brokers": {"events": kafka.broker({"from": unique_name, "origin": "orders"})}}
    )

    for letter in await_letters(dlo, 2):
        assert letter.origin.queue == "orders"
        assert not letter.origin.HasField("partition")


def test_a_pattern_follows_new_topics_and_skips_retry_topics(kafka, start_dlo, unique_name):
    live = [f"{unique_name}-retry-0", f"{unique_name}-retry-1000", f"{unique_name}_retry_500"]
    early, late, never = (f"{unique_name}-{each}" for each in ("dlt", "late-dlt", "never"))
    kafka.create(early, *live)
    for topic in [*live, early]:
        kafka.produce(topic, numbered(0, 1))
    dlo = start_dlo({"brokers": {"events": kafka.broker(f"{unique_name}*", f"x{never}")}})
    await_letters(dlo, 1)

    kafka.create(late)
    kafka.produce(late, numbered(1, 2))

    assert [letter.source.queue for letter in await_letters(dlo, 2)] == [early, late]
    assert f"x{never}" not in kafka.topics()


def test_aborted_records_are_no_letters(kafka, start_dlo, unique_name):
    kafka.create(unique_name)
    producer = Producer({"bootstrap.servers": kafka.address, "transactional.id": unique_name})
    producer.init_transactions()
    for value, end in [(b"1", producer.abort_transaction), (b"2", producer.commit_transaction)]:
        producer.begin_transaction()
        producer.produce(unique_name, value)
        producer.flush()
        end()

    dlo = start_dlo({"brokers": {"events": kafka.broker(unique_name)}})

    assert bodies(await_letters(dlo, 1)) == [2]


def test_a_recreated_topic_is_read_from_its_start(kafka, start_dlo, unique_name):
    kafka.create(unique_name)
    kafka.produce(unique_name, numbered(0, 3))
    broker = kafka.broker(unique_name, url=kafka.url(kafka.proxy.port))
    dlo = start_dlo({"brokers": {"events": broker}})
    wait_until(lambda: kafka.committed(broker["options"]["group.id"], unique_name) == 3)

    # Unseen by dlo, the new topic comes to end just where the drain stands.
    kafka.proxy.stall()
    try:
        kafka.delete(unique_name)
        kafka.create(unique_name)
        kafka.produce(unique_name, numbered(3, 6))
    finally:
        kafka.proxy.restore()
    assert bodies(await_letters(dlo, 6)) == list(range(6))

    dlo.config["brokers"]["events"] = again = kafka.broker(unique_name)
    dlo.restart()
    wait_until(lambda: kafka.committed(again["options"]["group.id"], unique_name) == 3)
    assert count(dlo) == 6


def test_nothing_is_committed_while_the_store_is_down(
    kafka, start_dlo, private_postgres, unique_name
):
    kafka.create(unique_name)
    kafka.produce(unique_name, numbered(0, 1))
    broker = kafka.broker(unique_name)
    group = broker["options"]["group.id"]
    dlo = start_dlo({"brokers": {"events": broker}}, database=private_postgres.create_database())
    wait_until(lambda: kafka.committed(group, unique_name) == 1)

    private_postgres.stop()
    kafka.produce(unique_name, numbered(1, 11))
    watch_until = time.monotonic() + 3
    while time.monotonic() < watch_until:
        assert kafka.committed(group, unique_name) == 1
    private_postgres.start()

    wait_until(lambda: kafka.committed(group, unique_name) == 11)
    assert bodies(search(dlo)) == list(range(11))


def test_an_outage_longer_than_max_poll_interval_skips_and_repeats_nothing(
    kafka, start_dlo, database, proxy_to, unique_name
):
    kafka.create(unique_name)
    limits = {"session.timeout.ms": 6000, "max.poll.interval.ms": 6000}
    broker = kafka.broker(unique_name, options=limits)
    group, to_store = broker["options"]["group.id"], proxy_to(database.port)
    kafka.produce(unique_name, numbered(0, 1))
    dlo = start_dlo({"brokers": {"events": broker}}, database=database.url_through(to_store.port))
    wait_until(lambda: kafka.committed(group, unique_name) == 1)

    to_store.cut()
    kafka.produce(unique_name, numbered(1, 2000))
    dlo.process.wait_for_log("drain is holding")
    time.sleep(8)
    assert kafka.committed(group, unique_name) == 1
    to_store.restore()

    wait_until(lambda: kafka.committed(group, unique_name) == 2000)
    assert bodies(search(dlo)) == list(range(2000))


def test_records_whose_offset_commit_failed_are_known_again(kafka, start_dlo, unique_name):
    kafka.create(unique_name)
    broker = kafka.broker(unique_name, url=kafka.url(kafka.proxy.port))
    broker["options"]["session.timeout.ms"] = 6000
    group = broker["options"]["group.id"]
    kafka.produce(unique_name, numbered(0, 1))
    dlo = start_dlo({"brokers": {"events": broker}})
    wait_until(lambda: kafka.committed(group, unique_name) == 1)

    try:
        with locked(dlo.database, "dedupe"):
            kafka.produce(unique_name, numbered(1, 2))
            await_blocked_write(dlo.database)
            kafka.proxy.cut()
        await_drain(dlo, state=pb.DRAIN_STATE_DOWN, stored_count=2)
        assert kafka.committed(group, unique_name) == 1
    finally:
        kafka.proxy.restore()

    wait_until(lambda: kafka.committed(group, unique_name) == 2)
    assert bodies(search(dlo)) == [0, 1]


def test_records_that_kafka_deleted_unread_are_reported(kafka, start_dlo, unique_name):
    kafka.create(unique_name)
    broker = kafka.broker(unique_name, url=kafka.url(kafka.proxy.port))

    def lose(first, first_left):
        kafka.produce(unique_name, numbered(first, first_left + 1))
        kafka.delete_before(unique_name, first_left)

    def await_commit(offset):
        wait_until(lambda: kafka.committed(broker["options"]["group.id"], unique_name) == offset)

    lose(0, 2)  # Before dlo ever read the topic, so it has missed nothing.
    dlo = start_dlo({"brokers": {"events": broker}})
    await_commit(3)
    dlo.stop()
    lose(3, 6)
    dlo.start()
    await_commit(7)
    (warning,) = wait_until(lambda: await_drain(dlo).warnings, "the warning")

    kafka.proxy.stall()
    try:
        lose(7, 8)
        # A fetch that was already waiting at the broker must not bring the record after all.
        kafka.proxy.reset()
    finally:
        kafka.proxy.restore()
    await_commit(9)

    assert f"Kafka deleted offsets 3 to 5 of topic {unique_name}, partition 0" in warning
    dlo.process.wait_for_log("offsets 7 to 7")
    assert set(re.findall(r"offsets (\d+ to \d+)", dlo.logs())) == {"3 to 5", "7 to 7"}
    assert bodies(search(dlo)) == [2, 6, 8]


def test_the_deleted_marker_of_a_transaction_is_no_gap(kafka, start_dlo, unique_name):
    kafka.create(unique_name)
    producer = Producer({"bootstrap.servers": kafka.address, "transactional.id": unique_name})
    producer.init_transactions()
    producer.begin_transaction()
    producer.produce(unique_name, b"0")
    producer.commit_transaction()
    wait_until(lambda: kafka.ends(unique_name) == {0: 2}, "the marker")
    dlo = start_dlo({"brokers": {"events": kafka.broker(unique_name)}})
    await_drain(dlo, stored_count=1, backlog=0)

    kafka.delete_before(unique_name, 2)
    kafka.produce(unique_name, numbered(2, 3))
    await_letters(dlo, 2)
    time.sleep(2)  # A drain looks for warnings once a second.

    assert "Kafka deleted" not in dlo.logs()


def test_a_drain_outlives_its_connection(kafka, start_dlo, unique_name):
    kafka.create(unique_name)
    kafka.produce(unique_name, numbered(0, 1))
    broker = kafka.broker(unique_name, url=kafka.url(kafka.proxy.port))
    dlo = start_dlo({"brokers": {"events": broker}})
    await_letters(dlo, 1)

    kafka.proxy.cut()
    try:
        kafka.produce(unique_name, numbered(1, 5))
        dlo.process.wait_for_log("reaching Kafka")
    finally:
        kafka.proxy.restore()

    assert bodies(await_letters(dlo, 5)) == list(range(5))


def test_replicas_that_come_and_die_store_each_record_once(kafka, start_dlo, unique_name):
    kafka.create(unique_name, partitions=4)
    broker = kafka.broker(unique_name, options={"session.timeout.ms": 6000})
    group = broker["options"]["group.id"]
    produced = 0

    def members_while_producing():
        nonlocal produced
        for_each = [{"value": b"%d" % (produced + n), "partition": n % 4} for n in range(40)]
        kafka.produce(unique_name, for_each)
        produced += 40
        members = kafka.admin.describe_consumer_groups([group])[group].result().members
        return sum(1 for member in members if member.assignment.topic_partitions)

    members_while_producing()
    first = start_dlo({"brokers": {"events": broker}})
    wait_until(lambda: count(first) and members_while_producing() == 1)
    second = start_dlo(first.config, database=first.database)
    wait_until(lambda: members_while_producing() == 2)
    members_while_producing()
    first.kill()
    members_while_producing()

    wait_until(lambda: kafka.committed(group, unique_name) == produced)
    assert bodies(search(second)) == list(range(produced))


def test_tls_and_logins(kafka, certificates, start_dlo, unique_name):
    kafka.create(unique_name)
    kafka.produce(unique_name, numbered(0, 1))
    tls = {
        "security.protocol": "SSL",
        "ssl.ca.location": str(certificates.ca),
        "ssl.certificate.location": str(certificates.client),
        "ssl.key.location": str(certificates.client_key),
    }
    brokers = {
        "tls": kafka.broker(unique_name, url=kafka.url(kafka.tls_port), options=tls),
        "plain": kafka.broker_with_login(unique_name, debug="security,conf"),
        "wrong": kafka.broker_with_login(unique_name, password="wrong-s3cret"),
        "untrusted": kafka.broker(
            unique_name, url=kafka.url(kafka.tls_port), options={"security.protocol": "SSL"}
        ),
    }

    dlo = start_dlo({"brokers": brokers})

    assert {letter.source.broker for letter in await_letters(dlo, 2)} == {"tls", "plain"}
    for reason in ["Invalid username or password", "certificate verify failed"]:
        wait_until(
            lambda reason=reason: any(reason in each.get("error", "") for each in dlo.log_records())
        )
    assert "s3cret" not in dlo.logs()


def test_scram_with_an_old_librdkafka_names_the_fix(kafka, start_dlo, unique_name):
    kafka.create(unique_name)
    kafka.produce(unique_name, numbered(0, 1))
    broker = kafka.broker_with_login(unique_name, **{"sasl.mechanism": "SCRAM-SHA-256"})
    installed = run(["pkg-config", "--modversion", "rdkafka"]).strip()

    dlo = start_dlo({"brokers": {"events": broker}})

    if [int(part) for part in installed.split(".")] >= [2, 6, 1]:
        await_letters(dlo, 1)
    else:
        dlo.process.wait_for_log(f"with librdkafka {installed} Kafka 4 refuses even the right")
        assert "install librdkafka 2.6.1 or newer" in dlo.logs()


def test_scram_works_with_a_newer_librdkafka(kafka, start_dlo, unique_name):
    kafka.create(unique_name)
    kafka.produce(unique_name, numbered(0, 1))
    broker = kafka.broker_with_login(unique_name, **{"sasl.mechanism": "SCRAM-SHA-256"})
    libraries = conda_environment("librdkafka=2.6.1") / "lib"

    dlo = start_dlo({"brokers": {"events": broker}}, env={"LD_LIBRARY_PATH": libraries})

    assert bodies(await_letters(dlo, 1)) == [0]


def test_doctor_tells_the_backlog_and_what_is_wrong(kafka, postgres, tmp_path, unique_name):
    retry, missing = f"{unique_name}-retry-0", f"{unique_name}-typo"
    kafka.create(unique_name, partitions=2, config={"cleanup.policy": "compact"})
    kafka.create(retry)
    kafka.produce(unique_name, numbered(0, 7, key=b"k"))
    config = tmp_path / "dlo.yaml"
    config.write_text(
        json.dumps({"brokers": {"events": kafka.broker(unique_name, retry, missing)}})
    )
    database = postgres.create_database().url
    run_dlo("migrate", "--database", database)

    told = run_dlo("doctor", "--config", config, "--database", database, status=1).stdout

    assert f"topic {unique_name} is compacted" in told
    assert f"topic {retry} looks like a retry topic" in told
    assert f"{missing} does not exist" in told
    assert re.search(r"\b7\b", told)


@pytest.mark.optimised
def test_a_deep_backlog_is_drained_in_bounded_memory(kafka, start_dlo, unique_name):
    total = 20_000
    trace = ("kafka_dlt-exception-stacktrace", TRACE + b"\tat shop.Deep.call(Deep.java:1)\n" * 250)
    kafka.create(unique_name, partitions=4)
    records = numbered(0, total, headers=[*spring_headers("orders"), trace])
    kafka.produce(unique_name, records)

    dlo = start_dlo({"brokers": {"events": kafka.broker(unique_name)}})

    wait_until(lambda: count(dlo) == total)
    assert dlo.process.peak_rss_bytes() < 128 * 2**20
