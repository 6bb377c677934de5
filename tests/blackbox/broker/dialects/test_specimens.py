"""Each framework's dead letters, in all their variants: what is read, and what a replay sends."""

from datetime import UTC

import pytest

from harness.amqp import Amqp
from harness.api import pb
from harness.draining import await_letters, rabbit_config, run_job
from harness.specimens import (
    ON_KAFKA,
    ON_RABBITMQ,
    OWN_DIALECTS,
    as_bytes,
    park_specimens,
    queues_of,
)

VHOST = "specimens"
UNFAIR = (
    pb.WARNING_KIND_RETRY_COUNTER,
    pb.WARNING_KIND_DEADLINE_PASSED,
    pb.WARNING_KIND_NOT_CARRIED,
)


def by_dead_letter_queue(dlo, specimens):
    return {letter.source.queue: letter for letter in await_letters(dlo, len(specimens))}


@pytest.fixture(scope="module")
def on_rabbitmq(rabbitmq, start_module_dlo):
    rabbitmq.ctl("add_vhost", VHOST)
    rabbitmq.ctl("set_permissions", "-p", VHOST, "guest", ".*", ".*", ".*")
    with Amqp(rabbitmq, "to", VHOST) as amqp:
        park_specimens(amqp)
        drains = [each.dead for each in ON_RABBITMQ]
        dlo = start_module_dlo(rabbit_config(rabbitmq.url(VHOST), drains))
        yield dlo, amqp, by_dead_letter_queue(dlo, ON_RABBITMQ)


@pytest.fixture(scope="module")
def on_kafka(kafka, start_module_dlo):
    kafka.create(*queues_of(ON_KAFKA))
    for each in ON_KAFKA:
        if "__dlq.errors.topic" in each.headers:
            kafka.produce(each.origin, [{"value": each.sends["body"], "headers": {"id": "1"}}])
        kafka.produce(each.dead, [{"value": each.body, "key": each.key, "headers": each.headers}])
    broker = kafka.broker(*(each.dead for each in ON_KAFKA))
    dlo = start_module_dlo({"brokers": {"events": broker}, "dialects": OWN_DIALECTS})
    return dlo, by_dead_letter_queue(dlo, ON_KAFKA)


def assert_read(letter, specimen):
    failure = letter.failure
    read = {name: getattr(failure, name) for name in ("type", "text", "code", "stack_trace")} | {
        "dialect": letter.source.dialect,
        "consumer": letter.origin.consumer,
        "offset": letter.origin.offset,
        "reason": pb.Reason.Name(failure.reason).removeprefix("REASON_"),
        "time": failure.time.ToDatetime(UTC),
        "attempts": letter.deaths[0].count if letter.deaths else None,
    }
    assert letter.origin.queue == specimen.origin
    assert {name: read[name] for name in specimen.reads} == specimen.reads


def replay(dlo, letter, specimen):
    """The plan names a deadline or a counter if, and only if, the specimen has one."""
    query = f"id:{letter.id}"
    warnings = dlo.call("PlanReplay", query=query, dry_run=True).plan.warnings
    unfair = "".join(each.text for each in warnings if each.kind in UNFAIR)
    assert specimen.warns in unfair and bool(unfair) == bool(specimen.warns)
    assert run_job(dlo, query).published == 1


@pytest.mark.parametrize("specimen", ON_RABBITMQ, ids=lambda each: each.name)
def test_on_rabbitmq(on_rabbitmq, specimen):
    dlo, amqp, letters = on_rabbitmq
    assert_read(letters[specimen.dead], specimen)
    if not specimen.origin:
        return

    replay(dlo, letters[specimen.dead], specimen)

    taken = amqp.take(specimen.origin)
    headers = {name: value for name, value in taken.headers.items() if name != "x-dlo-replay"}
    sent = vars(taken.properties) | vars(taken) | {"headers": headers}
    wanted = {"headers": {}, "body": as_bytes(specimen.body)} | specimen.properties | specimen.sends
    assert {name: sent[name] for name in wanted} == wanted


@pytest.mark.parametrize("specimen", ON_KAFKA, ids=lambda each: each.name)
def test_on_kafka(on_kafka, kafka, specimen):
    dlo, letters = on_kafka
    assert_read(letters[specimen.dead], specimen)
    if not specimen.origin:
        return

    replay(dlo, letters[specimen.dead], specimen)

    *_, record = kafka.read(specimen.origin)
    headers = {name: value.decode() for name, value in record.headers() if name != "x-dlo-replay"}
    sent = {"headers": headers, "body": record.value(), "key": record.key()}
    key = specimen.key and specimen.key.encode()
    assert sent == {"headers": {}, "body": as_bytes(specimen.body), "key": key} | specimen.sends
