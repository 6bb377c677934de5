"""A replay to a Kafka topic reaches only the group that failed, or is left out."""

import re
import textwrap
from contextlib import closing

import pytest
from confluent_kafka import KafkaException, ShareConsumer, TopicPartition
from confluent_kafka.admin import ResourceType

from harness.api import pb
from harness.draining import await_letters, fan_out, run_job
from harness.kafka import USER, spring_headers
from harness.letters import count, report
from harness.paths import ROOT
from harness.waiting import wait_until


@pytest.fixture
def topic(kafka, unique_name):
    kafka.create(unique_name)
    return unique_name


def commit(kafka, group, topic, offset=0):
    with closing(kafka.consumer(group)) as consumer:
        consumer.commit(offsets=[TopicPartition(topic, 0, offset)], asynchronous=False)


def report_failure(dlo, topic, consumer):
    report(dlo, topic, body=b"pay 7", origin={"queue": topic, "consumer": consumer})


def acted_on(kafka, group, topic):
    """The values that the group, with the manual's filter, acts on until it has caught up."""
    (lines,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/guides/kafka.md").read_text(), re.DOTALL
    )
    end, records, values = kafka.ends(topic)[0], [], []
    with closing(kafka.consumer(group)) as consumer:
        consumer.subscribe([topic])
        wait_until(
            lambda: (
                records.extend(consumer.consume(10, 0.1))
                or (records and records[-1].offset() == end - 1)
            )
        )
    loop = f"for record in records:\n{textwrap.indent(lines, '  ')}  values.append(record.value())"
    exec(loop, {"records": records, "values": values, "GROUP": group})
    return values


def test_only_the_group_that_failed_acts_on_a_replay(kafka, start_dlo, topic):
    dead, retry = f"{topic}-dlt", f"{topic}-ledger"
    kafka.create(dead, retry)
    kafka.produce(topic, [{"value": b"pay 7"}, {"value": b"pay 8"}])
    for group in ("ledger", "mail"):
        assert acted_on(kafka, group, topic) == [b"pay 7", b"pay 8"]
    commit(kafka, "ledger", retry)
    failed = [("x-dlo-for", b"mail"), ("kafka_dlt-original-consumer-group", b"ledger")]
    records = [
        {"value": b"pay %d" % (7 + at), "headers": failed + spring_headers(topic, 0, at)}
        for at in range(2)
    ]
    kafka.produce(dead, records)
    dlo = start_dlo({"brokers": {"events": kafka.broker(dead)}})
    await_letters(dlo, 2, "consumer:ledger")

    refused = dlo.cli("replay", "state:open", "--yes", status=None)
    for words in ("--to", "--include fan-out", "ledger, mail"):
        assert words in refused.stdout + refused.stderr
    assert (kafka.ends(topic), count(dlo, "state:open")) == ({0: 2}, 2)

    dlo.cli("replay", 'body:"pay 7"', "--to", retry, "--yes")
    assert acted_on(kafka, "ledger", retry) == [b"pay 7"]

    dlo.cli("replay", 'body:"pay 8"', "--include", "fan-out", "--yes")
    headers = kafka.read(topic)[-1].headers()
    assert [value for name, value in headers if name == "x-dlo-for"] == [b"ledger"]
    assert acted_on(kafka, "ledger", topic) == [b"pay 8"]
    assert acted_on(kafka, "mail", topic) == []


def test_a_rule_does_not_send_to_several_groups(kafka, start_dlo, topic):
    for group in ("ledger", "mail"):
        commit(kafka, group, topic)
    rule = {"name": "retry", "match": "consumer:ledger", "replay": {"after": "0s"}}
    dlo = start_dlo({"brokers": {"events": kafka.broker()}, "rules": [rule]})

    report_failure(dlo, topic, "ledger")

    wait_until(lambda: any(job.failed + job.skipped for job in dlo.call("ListJobs").jobs))
    assert (kafka.ends(topic), count(dlo, "state:open")) == ({0: 0}, 1)


def test_a_topic_that_only_the_failed_group_reads_needs_nothing(kafka, start_dlo, topic):
    broker = kafka.broker()
    for group in ("ledger", broker["options"]["group.id"]):
        commit(kafka, group, topic)
    dlo = start_dlo({"brokers": {"events": broker}})
    for consumer in ("ledger", "", "gone"):
        report_failure(dlo, topic, consumer)

    assert "it is read by ledger" in fan_out(dlo, "consumer:gone")
    assert run_job(dlo).published == 2
    assert all("x-dlo-for" not in dict(each.headers()) for each in kafka.read(topic))


def test_a_member_counts_before_it_has_committed(kafka, start_dlo, topic):
    commit(kafka, "ledger", topic)
    dlo = start_dlo({"brokers": {"events": kafka.broker()}})
    report_failure(dlo, topic, "ledger")

    with closing(kafka.consumer(f"new.{topic}", **{"enable.auto.commit": False})) as consumer:
        consumer.subscribe([topic])
        wait_until(lambda: consumer.poll(0.1) or consumer.assignment())

        assert f"ledger, new.{topic}" in fan_out(dlo)


def test_groups_that_dlo_may_not_see_are_a_hazard(kafka, start_dlo, topic):
    commit(kafka, "ledger", topic)
    dlo = start_dlo({"brokers": {"events": kafka.broker_with_login()}})
    report_failure(dlo, topic, "ledger")

    with kafka.describing_allowed(ResourceType.BROKER, "kafka-cluster", "someone-else"):
        with kafka.describing_allowed(ResourceType.GROUP, "*", USER):
            assert not fan_out(dlo)
        with kafka.describing_allowed(ResourceType.GROUP, "*", "someone-else"):
            assert "Kafka hides the groups" in fan_out(dlo)
    with kafka.describing_allowed(ResourceType.GROUP, "ledger", "someone-else"):
        assert "may not describe the group ledger" in fan_out(dlo)


def test_a_share_group_is_a_hazard(kafka, start_dlo, topic):
    group = f"share.{topic}"
    dlo = start_dlo({"brokers": {"events": kafka.broker()}})
    report_failure(dlo, topic, "ledger")

    def is_deleted():
        try:
            return kafka.admin.delete_consumer_groups([group])[group].result() is None
        except KafkaException:
            return False

    try:
        with ShareConsumer({"bootstrap.servers": kafka.address, "group.id": group}) as consumer:
            consumer.subscribe([topic])
            wait_until(lambda: consumer.poll(0.2) or f"{group} may read it" in fan_out(dlo))
    finally:
        wait_until(is_deleted, "the share group to go")
    assert not fan_out(dlo)


def test_cloud_stream_names_its_group_in_its_topic(kafka, start_dlo, topic):
    dead = f"error.{topic}.ledger.eu"
    kafka.create(dead)
    kafka.produce(dead, [{"headers": [("x-original-topic", topic.encode())]}])

    (letter,) = await_letters(start_dlo({"brokers": {"events": kafka.broker(dead)}}), 1)

    assert (letter.origin.consumer, letter.state) == ("ledger.eu", pb.STATE_OPEN)
