"""Draining a real Pulsar: names and patterns, packings, replicas, and topics that move."""

import json
import random
from contextlib import closing

import pulsar as official
import pytest

from harness.api import pb
from harness.draining import await_drain, await_letters
from harness.letters import count
from harness.locks import await_blocked_write, locked
from harness.ports import free_port
from harness.server import run_dlo
from harness.waiting import wait_until

RUNNING, DOWN = pb.DRAIN_STATE_RUNNING, pb.DRAIN_STATE_DOWN
BATCHED = {"batching_enabled": True, "batching_max_publish_delay_ms": 60_000}


def numbered(numbers):
    return [{"content": b"pay:%d" % number} for number in numbers]


def bodies(letters):
    return [letter.message.body for letter in letters]


def contents(messages):
    return [message["content"] for message in messages]


def await_acknowledged(pulsar, topic):
    wait_until(lambda: pulsar.backlog(topic, "dlo") == 0, f"{topic} to be acknowledged")


@pytest.fixture
def start(pulsar, start_dlo):
    def started(*drains, options=(), **how):
        return start_dlo({"brokers": {"bus": pulsar.broker(*drains, options=dict(options))}}, **how)

    return started


@pytest.fixture(scope="module")
def shared(pulsar, start_module_dlo):
    """A server that drains every topic of a namespace, and that namespace."""
    namespace = pulsar.namespace()
    return start_module_dlo({"brokers": {"bus": pulsar.broker(f"{namespace}/*")}}), namespace


@pytest.fixture
def drained(pulsar, shared, unique_name):
    """`drained.topic` is the test's own, and `drained(n)` gives its n letters."""
    dlo, namespace = shared
    before = count(dlo)

    def letters(expected):
        found = await_letters(dlo, before + expected)[before:]
        await_acknowledged(pulsar, letters.topic)
        return found

    letters.topic = f"{namespace}/{unique_name}"
    return letters


def test_every_compression_is_read_alone_and_in_a_batch(pulsar, drained):
    kinds = [getattr(official.CompressionType, name) for name in ("LZ4", "ZLib", "ZSTD", "SNAPPY")]
    sent = []
    for kind in [official.CompressionType.NONE, *kinds]:
        for packing in ({}, BATCHED):
            messages = [
                {"content": b"\0\xff%d" % len(sent) * 200, "properties": {"n": "1", "": ""}},
                {"content": b"", "partition_key": "k\0ey", "event_timestamp": 5},
                {"content": b"last", "ordering_key": "order"},
            ]
            pulsar.produce(drained.topic, messages, compression_type=kind, **packing)
            sent += messages

    letters = drained(len(sent))

    assert bodies(letters) == contents(sent)
    assert [letter.source.defect for letter in letters] == [""] * len(sent)
    for letter, message in zip(letters, sent, strict=True):
        seen = letter.message
        assert {each.name: each.text for each in seen.headers} == message.get("properties", {})
        assert seen.key == message.get("partition_key", "").encode()
        assert seen.pulsar.ordering_key == message.get("ordering_key", "").encode()
        assert seen.pulsar.event_time == message.get("event_timestamp", 0)
    ids = [letter.source.message_id.split(":")[1:] for letter in letters[:6]]
    assert ids == [["0"], ["1"], ["2"], ["3", "0"], ["3", "1"], ["3", "2"]]


def test_javas_chunks_are_joined_in_every_compression_and_all_acknowledged(pulsar_java, drained):
    content = random.Random(1).randbytes(5000).hex().encode()
    for compression in ("NONE", "LZ4", "ZLIB", "ZSTD", "SNAPPY"):
        messages = [{"content": content, "partition_key": "k"}, {"content": b"small"}]
        pulsar_java.send(drained.topic, messages, chunk_bytes=1000, compression=compression)

    letters = drained(10)

    assert bodies(letters) == [content, b"small"] * 5
    assert {letter.source.defect for letter in letters} == {""}


def test_a_message_that_is_held_for_later_is_drained_now(pulsar, drained):
    pulsar.produce(drained.topic, [{"content": b"later", "deliver_at": 2**42}])

    assert bodies(drained(1)) == [b"later"]


def test_each_letter_has_the_schema_that_its_message_was_written_with(pulsar_java, shared, drained):
    def record(*names):
        fields = [{"name": name, "type": "int", "default": 0} for name in names]
        return {"type": "record", "name": "Order", "fields": fields}

    for content, names in [(b"\2", ["a"]), (b"\2\4", ["a", "b"]), (b"\6", ["a"])]:
        schema = {"type": "AVRO", "definition": record(*names)}
        pulsar_java.send(drained.topic, [{"content": content}], schema=schema, batched=True)

    shown = [shared[0].call("GetLetter", id=each.id) for each in drained(3)]

    assert [json.loads(each.body_reading.text) for each in shown] == [
        {"a": 1},
        {"a": 1, "b": 2},
        {"a": 3},
    ]


def test_a_topic_that_is_unloaded_or_made_anew_is_followed(pulsar, shared, drained):
    pulsar.produce(drained.topic, numbered([0]))
    drained(1)
    pulsar.unload(drained.topic)
    pulsar.produce(drained.topic, numbered([1]))
    drained(2)
    pulsar.delete(drained.topic)
    pulsar.produce(drained.topic, numbered([0]))

    assert bodies(drained(3)) == contents(numbered([0, 1, 0]))
    assert "drain is down" not in shared[0].logs()


def test_a_pattern_finds_topics_and_partitions_and_leaves_retries(pulsar, namespace, start):
    retries, named, wide = (f"{namespace}/orders-{each}" for each in ("a-RETRY", "b-DLQ", "c-DLQ"))
    for topic in (retries, named, f"{namespace}/parcels"):
        pulsar.produce(topic, [{"content": topic.encode()}])
    short = named.removeprefix("persistent://")
    dlo = start(f"{namespace}/orders-*", {"from": short, "origin": "orders"})
    (first,) = await_letters(dlo, 1)
    assert (first.source.queue, first.origin.queue) == (named, "persistent://public/default/orders")

    pulsar.create(wide, partitions=2)
    pulsar.produce(f"{wide}-partition-1", numbered([1]))
    await_letters(dlo, 2)
    pulsar.admin("POST", f"{wide}/partitions", 3)
    pulsar.produce(f"{wide}-partition-2", numbered([2]))

    sources = [letter.source for letter in await_letters(dlo, 3)[1:]]
    assert [(each.queue, each.partition) for each in sources] == [(wide, 1), (wide, 2)]
    assert pulsar.admin("GET", f"{retries}/subscriptions") == []
    assert len(pulsar.stats(named)["subscriptions"]["dlo"]["consumers"]) == 1


@pytest.mark.parametrize("kind", ["non-partitioned", "partitioned"])
def test_a_drain_waits_for_its_topic_and_does_not_create_it(pulsar, start, kind):
    creation = {"allowAutoTopicCreation": True, "topicType": kind}
    creation |= {"defaultNumPartitions": 2} if kind == "partitioned" else {}
    namespace = pulsar.namespace(autoTopicCreationOverride=creation)
    dlo = start(f"{namespace}/dead")
    await_drain(dlo, state=RUNNING)
    assert "drain waits for its topic" in dlo.logs()
    assert pulsar.topics(namespace) == set()
    assert pulsar.admin("GET", f"{namespace}/partitioned") == []

    pulsar.produce(f"{namespace}/dead", numbered(range(4)))

    await_letters(dlo, 4)


def test_a_batch_is_acknowledged_only_with_its_last_message(pulsar, namespace, start):
    topic, size = f"{namespace}/dead", 700
    pulsar.produce(topic, numbered(range(size)), **BATCHED)
    assert pulsar.admin("GET", f"{topic}/internalStats")["numberOfEntries"] == 1
    # A commit has 500 letters.
    killed = start(topic, env={"DLO_FAILPOINTS": "drain.ack.after=kill"}, wait=False)
    killed.wait_for_kill()
    assert pulsar.backlog(topic, "dlo") == 1

    dlo = start(topic, database=killed.database)

    await_acknowledged(pulsar, topic)
    letters = await_letters(dlo, size)
    assert bodies(letters) == contents(numbered(range(size)))
    assert not any(letter.doubt for letter in letters)


def test_a_slow_store_keeps_the_connection_and_shows_the_backlog(pulsar, namespace, start):
    topic = f"{namespace}/dead"
    pulsar.create(topic)
    dlo = start(topic)
    await_drain(dlo, state=RUNNING)

    with locked(dlo.database, "dedupe"):
        pulsar.produce(topic, numbered([0]))
        await_blocked_write(dlo.database)
        pulsar.produce(topic, numbered(range(1, 20)))
        await_drain(dlo, backlog=20)
        assert pulsar.backlog(topic, "dlo") == 20
        pulsar.unload(topic)

    await_acknowledged(pulsar, topic)
    assert bodies(await_letters(dlo, 20)) == contents(numbered(range(20)))
    await_drain(dlo, state=RUNNING, backlog=0)


def test_replicas_share_the_partitions_and_one_takes_over(pulsar, namespace, start):
    topic = f"{namespace}/dead"
    pulsar.create(topic, partitions=4)
    first = start(topic)
    second = start(topic, database=first.database)
    await_drain(first, state=RUNNING, replicas=2)
    pulsar.produce(topic, numbered(range(40)))
    await_letters(first, 40)
    consumers = pulsar.stats(topic)["subscriptions"]["dlo"]["consumers"]
    assert len({each["consumerName"] for each in consumers if each["msgOutCounter"]}) == 2
    await_drain(first, other_consumers=0)

    first.kill()
    pulsar.produce(topic, numbered(range(40, 80)))

    assert sorted(bodies(await_letters(second, 80))) == sorted(contents(numbered(range(80))))
    await_acknowledged(pulsar, topic)


def test_a_subscription_that_another_reads_stops_only_its_topic(pulsar, namespace, start):
    taken, free = f"{namespace}/a-DLQ", f"{namespace}/b-DLQ"
    pulsar.produce(free, numbered([0]))
    with closing(pulsar.consumer(taken, "office")):
        dlo = start(f"{namespace}/*-DLQ", options={"subscription": "office"})
        await_letters(dlo, 1)
        await_drain(dlo, f"{taken}: something other than dlo reads its subscription", state=DOWN)

    pulsar.produce(taken, numbered([1]))

    await_letters(dlo, 2)
    await_drain(dlo, state=RUNNING)


def test_a_second_store_takes_nothing_until_the_subscription_is_given_to_it(
    pulsar, namespace, start_dlo
):
    topic = f"{namespace}/dead"
    pulsar.produce(topic, numbered([0]))
    config = {"brokers": {"bus": pulsar.broker(topic, management=pulsar.admin_url)}}
    first = start_dlo(config)
    await_letters(first, 1)
    first.stop()
    pulsar.produce(topic, numbered([1]))

    second = start_dlo(config)

    error = await_drain(second, "its subscription dlo is another store's", state=DOWN).last_error
    assert (count(second), pulsar.backlog(topic, "dlo")) == (0, 1)
    pulsar.admin("PUT", f"{topic}/subscription/dlo/properties", {"dlo.store": error.split()[-1]})
    assert bodies(await_letters(second, 1)) == [b"pay:1"]
    await_drain(second, state=RUNNING)


def test_a_drain_goes_on_without_the_admin_api(pulsar, namespace, start_dlo):
    pulsar.produce(f"{namespace}/dead", numbered([0]))
    broker = pulsar.broker(f"{namespace}/dead", management=f"http://127.0.0.1:{free_port()}")

    dlo = start_dlo({"brokers": {"bus": broker}})

    await_letters(dlo, 1)
    assert "cannot tell whether a subscription is another store's" in dlo.logs()


def test_a_drain_that_a_reload_drops_lets_go_and_keeps_its_place(pulsar, namespace, start):
    stays, goes = f"{namespace}/stays", f"{namespace}/goes"
    pulsar.produce(goes, numbered([0]))
    dlo = start(stays, goes)
    await_letters(dlo, 1)

    dlo.reload({"brokers": {"bus": pulsar.broker(stays, options={})}})

    wait_until(lambda: not pulsar.stats(goes)["subscriptions"]["dlo"]["consumers"], "dlo to go")
    assert pulsar.backlog(goes, "dlo") == 0


def test_a_look_reads_each_partition_up_to_the_limit_and_leaves_no_trace(pulsar, namespace):
    topic = f"{namespace}/dead"
    pulsar.create(topic, partitions=3)
    for partition, packing in [(0, {}), (2, BATCHED)]:
        marks = {"properties": {"REAL_TOPIC": f"{namespace}/orders{partition}"}}
        messages = [each | marks for each in numbered(range(10))]
        pulsar.produce(f"{topic}-partition-{partition}", messages, **packing)

    def look(*arguments):
        done = run_dlo("peek", pulsar.url(), f"{namespace}/*", "--json", *arguments)
        causes = [json.loads(line) for line in done.stdout.splitlines()]
        return sum(int(cause["openCount"]) for cause in causes), len(causes), done.stderr

    assert look()[:2] == (20, 2)
    assert "stopped at the limit" not in look("--limit", 20)[2]
    seen, causes, words = look("--limit", 15)
    assert (seen, causes) == (15, 2)
    assert "stopped at the limit of 15 messages" in words
    wait_until(lambda: not pulsar.stats(topic)["subscriptions"], "its readers to go")
