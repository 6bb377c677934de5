"""Dead letters that only name their record, as Kafka writes them for a share group."""

import random
import time

import pytest
from confluent_kafka.admin import ResourceType

from harness.api import pb
from harness.draining import await_letters, left_out, run_job
from harness.kafka import USER
from harness.letters import count, get
from harness.waiting import wait_until

DLQ = "dlq.pointers"


@pytest.fixture(scope="module")
def dlo(kafka, start_module_dlo):
    kafka.create(DLQ)
    return start_module_dlo({"brokers": {"events": kafka.broker(DLQ)}})


@pytest.fixture
def topic(kafka, unique_name):
    kafka.create(unique_name, partitions=2)
    return unique_name


def pointer(topic, offset, partition=0, **record):
    values = {"topic": topic, "partition": partition, "offset": offset, "group": "packers"}
    values |= {"delivery.count": 5, "message": "Offset delivery count exceeded the threshold."}
    headers = [(f"__dlq.errors.{name}", str(value).encode()) for name, value in values.items()]
    return {"headers": headers, **record}


def test_the_record_is_fetched_found_and_replayed(kafka, dlo, topic):
    headers = [("tenant", b"acme"), ("nothing", None)]
    record = {"key": b"k", "value": b'{"parcel":"P-4471"}', "headers": headers, "partition": 1}
    kafka.produce(topic, [{"value": b"fine", "partition": 1}, record])
    kafka.produce(DLQ, [pointer(topic, 1, partition=1)])

    (letter,) = await_letters(dlo, 1, f"queue:{topic} body./parcel:P-4471 header.tenant:acme")
    assert letter.origin == pb.Origin(
        broker="events", queue=topic, partition=1, offset=1, consumer="packers"
    )
    assert not letter.doubt
    assert run_job(dlo, f"queue:{topic}").published == 1

    _, _, sent = kafka.read(topic)
    assert (sent.partition(), sent.key(), sent.value()) == (1, b"k", record["value"])
    assert [name for name, _ in sent.headers()] == ["tenant", "nothing", "x-dlo-replay"]
    assert sent.headers()[:2] == headers

    kafka.produce(DLQ, [pointer(topic, 2, partition=1)])
    assert await_letters(dlo, 2, f"queue:{topic}")[1].previous_id == letter.id
    assert get(dlo, letter.id).state == pb.STATE_DIED_AGAIN


def test_each_of_many_pointers_in_any_order_gets_its_own_record(kafka, dlo, topic):
    places = [(partition, offset) for partition in range(2) for offset in range(600)]
    records = [{"value": b"%d/%d" % place + bytes(1000), "partition": place[0]} for place in places]
    kafka.produce(topic, records, **{"compression.type": "lz4"})
    wanted = places[::2] + random.sample(places[1::2], 40)
    kafka.produce(DLQ, [pointer(topic, offset, partition) for partition, offset in wanted])

    letters = await_letters(dlo, len(wanted), f"queue:{topic}")

    bodies = [get(dlo, letter.id).message.body.rstrip(b"\0") for letter in letters]
    assert bodies == [b"%d/%d" % place for place in wanted]


def test_a_letter_whose_record_is_gone_has_no_message_and_is_never_sent(kafka, dlo, topic):
    kafka.produce(topic, [{"value": b"%d" % number, "partition": 0} for number in range(3)])
    kafka.delete_before(topic, 2)
    lost = [pointer(topic, 0), pointer(topic, 3), pointer(topic, 99), pointer(topic, 0, 7)]
    lost += [pointer(topic, "first"), pointer(f"{topic}-deleted", 0)]
    kafka.produce(DLQ, [*lost, pointer(topic, 2)])
    query = f"queue:{topic}*"

    *gone, kept = (get(dlo, letter.id) for letter in await_letters(dlo, 7, query))

    assert kept.message.body == b"2"
    assert not any(letter.HasField("message") for letter in gone)
    assert "no longer has offset 0 in partition 0" in gone[0].source.defect
    assert "could not be fetched" in dlo.cli("show", gone[0].id).stdout
    for detour in [{}, {"to": topic}]:
        assert left_out(dlo, query, **detour) == {pb.OMISSION_REASON_NO_MESSAGE: 6}
    assert f"{topic}-deleted" not in kafka.topics()


def test_a_copy_gets_its_records_headers_and_outlives_the_record(kafka, dlo, topic):
    records = [{"value": value, "partition": 0, "headers": [("v", b"2")]} for value in (b"a", b"b")]
    kafka.produce(topic, records)
    kafka.produce(DLQ, [pointer(topic, at, value=b"a") for at in range(3)])

    whole, other, gone = (get(dlo, each.id) for each in await_letters(dlo, 3, f"queue:{topic}"))

    assert [each.message.body for each in (whole, other, gone)] == [b"a"] * 3
    assert count(dlo, f"queue:{topic} header.v:2") == 1
    assert not whole.source.defect
    assert "another record is at that offset" in other.source.defect
    assert "headers could not be fetched" in gone.source.defect


def test_a_record_that_is_newer_than_its_pointer_is_doubtful(kafka, dlo, topic):
    kafka.produce(topic, [{"value": b"of the topic that was made anew", "partition": 0}])
    kafka.produce(DLQ, [pointer(topic, 0, timestamp=int(time.time() - 60) * 1000)])

    (letter,) = await_letters(dlo, 1, f"queue:{topic}")

    assert letter.doubt == pb.DOUBT_POSSIBLY_OTHER_RECORD
    assert left_out(dlo, f"queue:{topic}") == {pb.OMISSION_REASON_DOUBTFUL: 1}


def test_a_record_that_dlo_may_not_read_is_fetched_by_a_replay_once_it_may(kafka, start_dlo, topic):
    dlq = f"dlq.{topic}-forbidden"
    kafka.create(dlq)
    kafka.produce(topic, [{"value": b"secret", "partition": 0}])
    kafka.produce(dlq, [pointer(topic, 0)])
    with kafka.describing_allowed(ResourceType.TOPIC, topic, USER):
        dlo = start_dlo({"brokers": {"events": kafka.broker_with_login(dlq)}})
        (letter,) = await_letters(dlo, 1)
        assert f"may not read topic {topic}" in get(dlo, letter.id).source.defect
        assert left_out(dlo) == {pb.OMISSION_REASON_NO_MESSAGE: 1}

    assert run_job(dlo).published == 1

    assert [record.value() for record in kafka.read(topic)] == [b"secret"] * 2


def test_the_pointers_that_the_release_stored_are_fetched_by_a_replay(
    kafka, start_dlo, release, topic
):
    dlq = f"dlq.{topic}"
    kafka.create(dlq)
    kafka.produce(topic, [{"value": b"kept", "partition": 0}])
    kafka.produce(dlq, [pointer(topic, 0), pointer(topic, 50)])
    old = start_dlo({"brokers": {"events": kafka.broker(dlq)}}, program=release)
    await_letters(old, 2)
    old.stop()
    dlo = start_dlo(old.config, database=old.database)

    assert run_job(dlo, to=topic).published == 1

    assert [record.value() for record in kafka.read(topic)] == [b"kept"] * 2
    assert left_out(dlo, to=topic) == {pb.OMISSION_REASON_NO_MESSAGE: 1}


def test_a_pointer_that_was_stored_bare_is_sent_by_no_job_and_no_rule(kafka, start_dlo, topic):
    rule = {"name": "all", "match": f"queue:{topic}", "replay": {"to": topic}}
    dlo = start_dlo({"brokers": {"events": kafka.broker()}, "rules": [rule]})
    headers = [{"name": name, "text": text.decode()} for name, text in pointer(topic, 0)["headers"]]
    letter = {"origin": {"queue": topic}, "message": {"headers": headers}}
    dlo.call("ReportDeadLetter", letter=letter)

    wait_until(lambda: dlo.call("ListRules").rules[0].unsendable_count == 1, "the rule")

    assert left_out(dlo, "state:open", to=topic) == {pb.OMISSION_REASON_NO_MESSAGE: 1}
    assert kafka.ends(topic) == {0: 0, 1: 0}
