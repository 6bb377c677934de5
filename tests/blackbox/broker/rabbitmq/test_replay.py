"""What a replay to RabbitMQ sends, where it arrives, and how one bad letter fails alone."""

import struct

import pika
import pytest

from harness.amqp import Amqp, ExactHeaders, Field, encode_entry
from harness.api import pb
from harness.draining import (
    await_job,
    await_letters,
    failure_reasons,
    rabbit_config,
    run_job,
    start_job,
)
from harness.letters import get, report, report_all, report_request
from harness.waiting import wait_until

FRAME_MAX = 131_072


@pytest.fixture
def amqp(any_rabbitmq, unique_name):
    with Amqp(any_rabbitmq, unique_name) as channel:
        yield channel


@pytest.fixture
def dlo(start_dlo, amqp, dead):
    return start_dlo(rabbit_config(amqp.node.url(), [dead]))


@pytest.fixture
def wire_properties(monkeypatch):
    """The bytes of all properties that pika receives: its values have lost their types."""
    received = []

    def keep(properties, encoded):
        received.append(encoded)
        return properties

    monkeypatch.setattr(pika.spec.BasicProperties, "decode", keep)
    return received


def test_every_header_keeps_its_type(dlo, amqp, work, wire_properties):
    headers = {
        "boolean": Field(b"t\1"),
        "int8": Field(b"b\xff"),
        "uint8": Field(b"B\xff"),
        "int16": Field(b"s\xff\xfe"),
        "uint16": Field(b"u\xff\xfe"),
        "int32": Field(b"I\0\0\0\1"),
        "uint32": Field(b"i\xff\xff\xff\xff"),
        "int64": Field(b"l" + struct.pack(">q", 1)),
        "float_bits": Field(b"f" + struct.pack(">f", 0.1)),
        "double_bits": Field(b"d" + struct.pack(">d", -0.0)),
        "decimal": Field(b"D\2" + struct.pack(">I", 1990)),
        "timestamp": Field(b"T" + struct.pack(">Q", 1_793_700_000)),
        "text": "1",
        "bytes": Field(b"x\0\0\0\2\0\xff"),
    }
    odd = {
        "void": Field(b"V"),
        "not utf-8": Field(b"S\0\0\0\5a\0\xed\xa0\x80"),
        "tables": [{"a": Field(b"s\0\1"), "b": []}, {}],
    }
    amqp.channel.basic_publish("", work, b"{}", ExactHeaders(headers=headers | odd))
    amqp.reject(work)
    (letter,) = await_letters(dlo, 1)

    run_job(dlo)
    amqp.take(work)

    stored = {each.name: each.WhichOneof("value") for each in letter.message.headers}
    assert {name: stored[name] for name in headers} == {name: name for name in headers}
    for name, value in (headers | odd).items():
        assert encode_entry(name, value) in wire_properties[-1], name


def test_properties_come_back_with_absent_apart_from_empty(dlo, amqp, work):
    full = {
        "content_type": "application/json",
        "content_encoding": "gzip",
        "delivery_mode": 2,
        "priority": 7,
        "correlation_id": "c-1",
        "reply_to": "answers",
        "message_id": b"\xff\xfe",
        "timestamp": 1_793_700_000_000,
        "type": "OrderPlaced",
        "user_id": "guest",
        "app_id": "shop",
        "cluster_id": "east",
    }
    sent = [full, {"message_id": "", "app_id": "", "priority": 0, "timestamp": 0}, {}]
    for properties in sent:
        amqp.send(work, expiration="600000", **properties)
        amqp.reject(work)
    await_letters(dlo, 3)

    run_job(dlo)

    for expected, taken in zip(sent, amqp.take_all(work), strict=True):
        arrived = {name: each for name, each in vars(taken.properties).items() if each is not None}
        assert set(arrived.pop("headers")) == {"x-dlo-replay"}
        assert arrived == expected


def test_headers_past_frame_max_are_drained_and_fail_alone(dlo, amqp, work):
    for size in (100 * 1024, FRAME_MAX - 60, 10):
        amqp.send(work, b"%d" % size, headers={"trace": "x" * size})
        amqp.reject(work)
    await_letters(dlo, 3)

    job = run_job(dlo)

    assert [len(each.headers["trace"]) for each in amqp.take_all(work)] == [100 * 1024, 10]
    assert (job.published, job.failed) == (2, 1)
    assert "do not fit the frame_max of 131072 bytes" in failure_reasons(dlo, job)[0]


def test_headers_nested_past_the_limit_are_drained(dlo, amqp, dead):
    nested = ["core"]
    for _ in range(70):
        nested = [nested]
    amqp.send(dead, headers={"deep": nested})

    (letter,) = await_letters(dlo, 1)

    assert "deeper than 64 levels" in letter.source.defect
    assert letter.message.headers[-1].bytes.endswith(b"S\0\0\0\4core")


def test_a_healthy_sibling_gets_no_copy(dlo, amqp, work):
    sibling = amqp.queue("sibling")
    exchange = amqp.exchange("events", "fanout", {work: "", sibling: ""})
    for key in ("order.paid", ""):
        amqp.send(key, exchange=exchange, headers={"CC": [sibling]})
        amqp.reject(work)
        amqp.take(sibling)
    await_letters(dlo, 2)

    run_job(dlo)

    taken = amqp.take_all(work)
    assert [each.routing_key for each in taken] == ["order.paid", ""]
    assert [set(each.headers) for each in taken] == [{"x-dlo-replay"}] * 2
    assert amqp.depth(sibling) == 0


@pytest.mark.parametrize("key_is_a_queue", [False, True])
def test_a_second_death_reaches_a_dlx_that_routes_on_the_key(dlo, amqp, dead, key_is_a_queue):
    key = amqp.queue("namesake") if key_is_a_queue else "order.pay"
    work = amqp.queue("keyed", dead_letter_exchange=amqp.exchange("dlx", "direct", {dead: key}))
    amqp.send(key, exchange=amqp.exchange("orders", "direct", {work: key}))
    amqp.reject(work)

    for deaths in (1, 2):
        await_letters(dlo, deaths)
        assert run_job(dlo).published == 1
        assert amqp.reject(work).routing_key == key
    first, second, third = await_letters(dlo, 3)

    assert (second.previous_id, third.previous_id) == (first.id, second.id)
    assert (third.origin.queue, third.replay_count) == (work, 2)
    assert not key_is_a_queue or amqp.depth(key) == 0


def test_a_key_that_names_a_queue_does_not_hide_a_missing_target(dlo, amqp):
    namesake = amqp.queue("namesake")
    report(dlo, "", origin={"queue": f"{namesake}.gone", "exchange": "e", "routing_key": namesake})

    job = run_job(dlo)

    assert failure_reasons(dlo, job) == [f"queue {namesake}.gone does not exist"]
    assert amqp.depth(namesake) == 0


def test_a_route_unbound_under_a_publish_fails_it_and_is_then_mended(
    start_dlo, amqp, work, proxy_to
):
    proxy = proxy_to(amqp.node.port)
    dlo = start_dlo(rabbit_config(amqp.node.url(port=proxy.port)))
    namesake = amqp.queue("namesake")
    origin = {"queue": work, "exchange": "orders", "routing_key": namesake}
    report(dlo, "", body=b"pay 7", origin=origin)
    proxy.stall_from(b"pay 7")
    job_id = start_job(dlo)
    wait_until(lambda: proxy.is_stalled, "the publish")

    amqp.channel.queue_unbind(work, f"dlo.replay.{work}", "")
    proxy.restore()

    job = await_job(dlo, job_id)
    assert (job.published, job.failed, job.in_doubt) == (0, 1, 0)
    assert run_job(dlo).published == 1
    assert [each.body for each in amqp.take_all(work)] == [b"pay 7"]


def test_keys_that_hold_ids_are_all_kept(dlo, amqp, work):
    keys = [f"order.{number}" for number in range(100)]
    origins = ({"queue": work, "exchange": "orders", "routing_key": key} for key in keys)
    report_all(dlo, (report_request("", origin=origin) for origin in origins))

    run_job(dlo)

    assert [each.routing_key for each in amqp.take_all(work)] == keys


def test_what_would_close_the_channel_never_harms_a_neighbour(dlo, amqp, work):
    nan = struct.unpack(">Q", struct.pack(">d", float("nan")))[0]
    refused = {
        "NaN or infinite": {"headers": [{"name": "ratio", "double_bits": nan}]},
        "the name of headers[0] is longer": {"headers": [{"name": "n" * 256, "text": ""}]},
        "its message_id is longer": {"id": "m" * 256},
        "its priority is over": {"priority": 256},
    }
    mended = [
        {"rabbitmq": {"user_id": "shop"}},
        {"rabbitmq": {"expiration": "soon"}},
        {"reply_to": "amq.rabbitmq.reply-to"},
        {"headers": [{"name": "CC", "text": "not an array"}]},
    ]
    messages = [each for pair in zip(mended, refused.values(), strict=True) for each in pair] + [{}]
    report_all(
        dlo,
        (report_request(work, body=b"%d" % n, message=each) for n, each in enumerate(messages)),
    )

    job = run_job(dlo)

    taken = amqp.take_all(work)
    assert [each.body for each in taken] == [b"0", b"2", b"4", b"6", b"8"]
    assert {each.properties.delivery_mode for each in taken} == {2}
    assert (job.published, job.failed, job.in_doubt) == (5, 4, 0)
    for expected, reason in zip(refused, failure_reasons(dlo, job), strict=True):
        assert expected in reason


def test_a_full_target_pauses_the_job_and_keeps_the_letter(dlo, amqp):
    full = amqp.queue("full", max_length=1, overflow="reject-publish")
    ids = [report(dlo, full).id for _ in range(2)]

    job = run_job(dlo)

    assert (job.state, job.pause_reason) == (pb.JOB_STATE_PAUSED, pb.PAUSE_REASON_OVERFLOW)
    assert [get(dlo, each).state for each in ids] == [pb.STATE_REPLAYED, pb.STATE_OPEN]


def test_the_plan_tells_what_rabbitmq_cannot_carry(dlo, amqp, work):
    tags = [{"name": "tag", "text": "a"}, {"name": "tag", "text": "b"}]
    report(dlo, work, message={"key": b"order-7", "headers": tags})

    plan = dlo.call("PlanReplay", query="state:open", dry_run=True).plan

    losses = [each.text for each in plan.warnings if each.kind == pb.WARNING_KIND_NOT_CARRIED]
    assert ["no record keys" in each for each in losses].count(True) == 1
    assert ["repeated headers" in each for each in losses].count(True) == 1
