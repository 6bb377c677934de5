"""Replaying to a real Pulsar: partitions, sizes, receipts, hazards, canaries and returns."""

import random
from contextlib import closing

import pulsar as official
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)

from harness.api import pb
from harness.draining import failure_reasons, fan_out, left_out, run_job, start_job
from harness.letters import count, get, report, search
from harness.pulsar import token
from harness.pulsar_office import MARK
from harness.replays import job_when
from harness.waiting import wait_until

KEYS = [f"key-{number}" for number in range(10)] + ["schlüssel", "🔑"]


def report_to(dlo, topic, times=1, broker="bus", consumer="billing", **fields):
    origin = {"broker": broker, "queue": topic, "consumer": consumer}
    return [report(dlo, "", origin=origin, **fields).id for _ in range(times)]


def places(messages):
    return {each.partition_key(): each.topic_name().rsplit("-", 1)[1] for each in messages}


def keyed():
    return [{"content": b"pay", "partition_key": key} for key in KEYS]


@pytest.mark.parametrize("client", ["java", "python"])
def test_a_key_goes_where_its_own_producer_s_hash_puts_it(
    pulsar, pulsar_java, office, namespace, client
):
    origin, twin = f"{namespace}/orders", f"{namespace}/twin"
    pulsar.create(origin, twin, partitions=3, subscriptions=["billing"])
    pulsar_java.send(origin, keyed(), hashing="Murmur3_32Hash")
    before = places(pulsar.read(origin))
    failing = pulsar_java if client == "java" else pulsar
    office.drain(failing.fail(origin, "billing", len(KEYS)), len(KEYS))

    office.replay(origin, "--copy", "--to", twin)
    office.replay(origin)

    assert places(pulsar.receive(origin, "billing", len(KEYS))) == before
    assert places(pulsar.read(twin)) == before


def test_without_evidence_a_key_is_hashed_as_java_does(pulsar, pulsar_java, office, namespace):
    topic = f"{namespace}/orders"
    pulsar.create(topic, partitions=5, subscriptions=["billing"])
    pulsar_java.send(topic, keyed())
    by_java = places(pulsar.receive(topic, "billing", len(KEYS)))
    for key in KEYS:
        report_to(office.dlo, topic, message={"key": key.encode()})
    assert "hashed as Java's client does" in office.warnings(topic)

    office.replay(topic)

    assert places(pulsar.receive(topic, "billing", len(KEYS))) == by_java


def test_no_topic_is_created(pulsar, office, namespace, orders):
    report_to(office.dlo, orders)
    assert "does not exist" in office.warnings(orders, to=f"{namespace}/typo")

    job = office.replay(orders, "--to", f"{namespace}/typo", status=3)

    assert office.failures(job) == [f"there is no topic {namespace}/typo"]
    assert pulsar.topics(namespace) == {orders}


def test_a_named_partition_is_the_one_or_none(pulsar, office, namespace):
    topic = f"{namespace}/orders"
    pulsar.create(topic, partitions=2, subscriptions=["billing"])
    report_to(office.dlo, topic, 2)

    job = office.replay(topic, "--to", f"{topic}-partition-2", status=3)
    office.replay(topic, "--to", f"{topic}-partition-1")

    assert office.failures(job) == [f"{topic} has no partition 2"] * 2
    assert [each.topic_name() for each in pulsar.read(topic)] == [f"{topic}-partition-1"] * 2


def test_a_partition_that_nobody_subscribes_to_is_no_way_back(pulsar, office, namespace):
    topic = f"{namespace}/orders"
    pulsar.create(topic, partitions=2)
    pulsar.subscribe(f"{topic}-partition-0", "billing")
    report_to(office.dlo, f"{topic}-partition-1")
    assert left_out(office.dlo, f'queue:"{topic}"') == {pb.OMISSION_REASON_NO_WAY_BACK: 1}

    pulsar.subscribe(f"{topic}-partition-1", "billing")

    assert left_out(office.dlo, f'queue:"{topic}"') == {}


def test_a_message_that_succeeded_and_died_with_its_batch_is_not_sent_again(pulsar, office, orders):
    batched = {"batching_enabled": True, "batching_max_publish_delay_ms": 60_000}
    pulsar.produce(orders, [{"content": b"paid"}, {"content": b"unpaid"}], **batched)
    policy = official.ConsumerDeadLetterPolicy(1, f"{orders}-billing-DLQ")
    settings = {"dead_letter_policy": policy, "negative_ack_redelivery_delay_ms": 100}
    with closing(pulsar.consumer(orders, "billing", **settings)) as consumer:
        for _ in range(2):
            paid, unpaid = consumer.receive(60_000), consumer.receive(60_000)
            consumer.acknowledge(paid)
            consumer.negative_acknowledge(unpaid)
        wait_until(lambda: pulsar.backlog(orders, "billing") == 0, "the batch to die")
    letters = {each.message.body: each for each in office.drain(f"{orders}-billing-DLQ", 2)}
    assert left_out(office.dlo, f'queue:"{orders}"') == {pb.OMISSION_REASON_WHOLE_BATCH: 2}

    office.dlo.cli("confirm", f"id:{letters[b'paid'].id}", "--yes")
    office.replay(orders, "--include", "whole-batch")

    assert [each.data() for each in pulsar.read(orders)[2:]] == [b"unpaid"]


def test_a_message_past_the_broker_s_limit_is_compressed_or_goes_in_chunks(
    pulsar, start_dlo, orders
):
    bodies = [random.Random(1).randbytes(6 * 2**20), b"a" * 6 * 2**20, b"small"]
    dead_letters = f"{orders}-billing-DLQ"
    with closing(pulsar.client.create_producer(dead_letters, chunking_enabled=True)) as producer:
        for body in bodies:
            producer.send(body, properties={"REAL_TOPIC": orders})
    dlo = start_dlo({"brokers": {"bus": pulsar.broker(dead_letters, management=pulsar.admin_url)}})
    wait_until(lambda: count(dlo) == 3, "the letters")

    assert run_job(dlo).published == 3

    assert [each.data() for each in pulsar.receive(orders, "billing", 3)] == bodies
    assert pulsar.stats(orders)["msgInCounter"] == 4


def test_a_message_that_the_topic_refuses_fails_alone(pulsar, office, orders):
    pulsar.admin("POST", f"{orders}/maxMessageSize", 1000)
    wait_until(lambda: pulsar.admin("GET", f"{orders}/maxMessageSize"), "the policy")
    for body in [b"first", b"x" * 2000, b"last"]:
        report_to(office.dlo, orders, body=body)

    job = office.replay(orders, status=3)

    assert "size" in office.failures(job)[0].lower()
    assert [each.data() for each in pulsar.read(orders)] == [b"first", b"last"]


def test_deduplication_swallows_no_replay(pulsar, office):
    topic = f"{pulsar.namespace(deduplicationEnabled=True)}/orders"
    pulsar.create(topic, subscriptions=["billing"])
    pulsar.produce(topic, [{"content": b"pay", "sequence_id": 7}], producer_name="shop")
    office.drain(pulsar.fail(topic, "billing", 1), 1)

    for _ in range(3):
        office.replay(topic, "--include", "replayed")

    assert [each.data() for each in pulsar.read(topic)] == [b"pay"] * 4


def test_a_send_without_a_receipt_is_in_doubt_and_is_not_repeated(pulsar, start_dlo, orders):
    broker = {"url": pulsar.url(pulsar.proxy.port), "options": {"timeout": "2s"}}
    dlo = start_dlo({"brokers": {"bus": broker | {"management": pulsar.admin_url}}})
    (letter,) = report_to(dlo, orders, body=b"the payment")
    pulsar.proxy.swallow_from(b"the payment")
    try:
        job_id = start_job(dlo)
        job = job_when(dlo, job_id, lambda job: job.pending == 0)
    finally:
        pulsar.proxy.restore()

    assert (job.in_doubt, get(dlo, letter).doubt) == (1, pb.DOUBT_UNCONFIRMED_PUBLISH)
    assert len(pulsar.read(orders)) == 1


def test_a_topic_that_moves_between_two_sends_puts_nothing_in_doubt(pulsar, office, orders):
    report_to(office.dlo, orders, 2)
    job_id = start_job(office.dlo, f'queue:"{orders}"', pace={"max_depth": 1})
    job_when(office.dlo, job_id, lambda job: job.published == 1)

    pulsar.unload(orders)
    pulsar.receive(orders, "billing", 1)

    assert job_when(office.dlo, job_id, lambda job: job.pending == 0).published == 2


def test_another_subscription_is_the_hazard_fan_out(pulsar, office, orders):
    query = f'queue:"{orders}"'
    report_to(office.dlo, orders)
    assert left_out(office.dlo, query) == {}
    pulsar.subscribe(orders, "mail")
    assert "it is read by billing, mail" in fan_out(office.dlo, query)

    office.replay(orders, "--include", "fan-out")

    assert pulsar.read(orders)[0].properties()["x-dlo-for"] == "billing"


def test_what_dlo_cannot_see_or_nobody_would_get_is_left_out(pulsar, office, namespace, orders):
    query, unread = f'queue:"{orders}"', f"{namespace}/unread"
    pulsar.create(unread)
    report_to(office.dlo, orders, consumer="ledger")

    assert "it is read by billing" in fan_out(office.dlo, query)
    assert "`management`" in fan_out(office.dlo, query, broker="blind")
    assert left_out(office.dlo, query, to=unread) == {pb.OMISSION_REASON_NO_WAY_BACK: 1}


def test_the_admin_api_gets_the_broker_s_token(pulsar, start_dlo, namespace, orders):
    pulsar.grant(namespace, "replayer", "produce", "consume")
    brokers = {
        role: pulsar.broker(management=pulsar.admin_url, options={"token": token(role)})
        for role in ["replayer", "stranger"]
    }
    dlo = start_dlo({"brokers": brokers})
    for role in brokers:
        report_to(dlo, orders, broker=role)

    assert run_job(dlo, "broker:replayer").published == 1
    assert "authoriz" in failure_reasons(dlo, run_job(dlo, "broker:stranger"))[0].lower()


def test_a_canary_does_not_pass_while_its_step_is_in_the_backlog(office, orders):
    report_to(office.dlo, orders, 2)

    job = run_job(office.dlo, f'queue:"{orders}"', pace={"canary": 1, "watch": {"seconds": 1}})

    assert job.published == 1
    assert "still holds 1 message" in job.detail


def test_the_depth_is_the_backlog_of_the_subscription_that_failed(pulsar, office, orders):
    pulsar.subscribe(orders, "abandoned")
    report_to(office.dlo, orders, 2)
    include = [pb.INCLUSION_FAN_OUT]
    job_id = start_job(office.dlo, f'queue:"{orders}"', pace={"max_depth": 1}, include=include)
    job_when(office.dlo, job_id, lambda job: "waiting for" in job.detail and job.published == 1)

    pulsar.receive(orders, "billing", 1)

    job_when(office.dlo, job_id, lambda job: job.published == 2)


def test_the_plan_tells_of_a_backlog_quota_and_a_ttl(pulsar, office):
    quota = {"limitSize": 50_000, "limitTime": -1, "policy": "consumer_backlog_eviction"}
    policies = {"backlog_quota_map": {"destination_storage": quota}, "message_ttl_in_seconds": 90}
    topic = f"{pulsar.namespace(**policies)}/orders"
    pulsar.create(topic, subscriptions=["billing"])
    report_to(office.dlo, topic)

    warnings = office.warnings(topic)

    assert "at most 50000 bytes of messages, and then drops its oldest:" in warnings
    assert "TTL of 1m30s" in warnings
    assert office.replay(topic)["published"] == 1


def test_a_quota_that_is_used_up_pauses_the_job(pulsar, office):
    quota = {"limitSize": 1000, "limitTime": -1, "policy": "producer_exception"}
    topic = f"{pulsar.namespace(backlog_quota_map={'destination_storage': quota})}/orders"
    pulsar.create(topic, subscriptions=["billing"])
    pulsar.produce(topic, [{"content": bytes(2000)}] * 2)
    report_to(office.dlo, topic, 2, broker="blind")

    job = run_job(office.dlo, f'queue:"{topic}"', include=[pb.INCLUSION_FAN_OUT])

    assert (job.pause_reason, job.published, job.failed) == (pb.PAUSE_REASON_OVERFLOW, 0, 0), job


def test_a_return_is_as_it_came_and_on_its_partition(pulsar, pulsar_java, office, orders):
    dead_letters = f"{orders}-billing-DLQ"
    pulsar.create(dead_letters, partitions=3, subscriptions=["witness"])
    pulsar_java.send(orders, keyed())
    office.drain(pulsar_java.fail(orders, "billing", len(KEYS)), len(KEYS))
    before = pulsar_java.receive(dead_letters, "witness", len(KEYS))
    office.dlo.reload(office.config())

    office.replay(orders, "--return")

    after = pulsar_java.receive(dead_letters, "witness", len(KEYS))
    assert all(each["properties"].pop("x-dlo-return") for each in after)
    assert sorted(after, key=repr) == sorted(before, key=repr)
    assert {each.state for each in search(office.dlo, f'queue:"{orders}"')} == {pb.STATE_RETURNED}


def test_a_short_name_is_the_same_topic(pulsar, office, orders):
    short = orders.removeprefix("persistent://")
    report_to(office.dlo, short)

    omitted = left_out(office.dlo, f'queue:"{orders}"', to=short, copy=True)

    assert omitted == {pb.OMISSION_REASON_COPY_TO_ORIGIN: 1}
    assert office.replay(orders, "--to", short)["targets"][0]["queue"] == orders


def test_an_encrypted_letter_is_replayed_for_those_who_have_the_key(
    pulsar, office, orders, tmp_path
):
    private = rsa.generate_private_key(65537, 2048)
    (tmp_path / "private.pem").write_bytes(
        private.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption())
    )
    (tmp_path / "public.pem").write_bytes(
        private.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    )
    keys = official.CryptoKeyReader(str(tmp_path / "public.pem"), str(tmp_path / "private.pem"))
    dead_letters = f"{orders}-billing-DLQ"
    pulsar.produce(
        dead_letters,
        [{"content": b"secret " * 50, "properties": {"REAL_TOPIC": orders}}],
        encryption_key="shop",
        crypto_key_reader=keys,
        compression_type=official.CompressionType.LZ4,
    )
    (letter,) = office.drain(dead_letters, 1)
    assert "encrypted" in office.dlo.call("GetLetter", id=letter.id).body_reading.problem

    office.replay(orders)

    (seen,) = pulsar.receive(orders, "billing", 1, crypto_key_reader=keys)
    assert (seen.data(), set(seen.properties())) == (b"secret " * 50, {MARK})
