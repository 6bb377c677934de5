"""Headers that a message inherited, on real brokers, and a dialect from the config."""

import json
import secrets

import pika
import pytest

from harness.amqp import Amqp
from harness.api import pb
from harness.draining import await_letters, left_out, rabbit_config, run_job
from harness.server import run_dlo

OWN = {
    "when": "header.oops",
    "origin": "header.oops./from",
    "type": "body./why/class",
    "text": "body./why/text",
    "strip": ["oops"],
}
ENVELOPE = {
    "when": "header.wrapped",
    "origin": "body./queue",
    "unwrap": {
        "body": ["body./message", {"from": "body./packed", "as": "base64"}],
        "headers": "body./headers",
    },
}


@pytest.fixture(scope="module")
def amqp(rabbitmq):
    with Amqp(rabbitmq, f"signs.{secrets.token_hex(4)}") as connected:
        yield connected


@pytest.fixture(scope="module")
def dlo(amqp, start_module_dlo):
    drains = [amqp.queue(name) for name in ("dead", "pack.errors", "orders.dlq")]
    dialects = {"own": OWN, "envelope": ENVELOPE}
    return start_module_dlo(rabbit_config(amqp.node.url(), drains) | {"dialects": dialects})


def letter_of(dlo, message_id):
    return await_letters(dlo, 1, f"message-id:{message_id}")[0]


def candidates(letter):
    assert letter.source.origin_basis == pb.ORIGIN_BASIS_DISPUTED
    assert letter.origin.queue == ""
    return [(each.queue, each.basis) for each in letter.source.origin_candidates]


def paid_at_the_second_try(amqp, message_id):
    pay = amqp.queue("pay", amqp.queue("pay.wait", f"{amqp.prefix}.pay", message_ttl=1))
    amqp.send(pay, message_id=message_id)
    amqp.reject(pay)
    return amqp.take(pay)


def pass_on(amqp, taken, queue):
    amqp.channel.basic_publish("", queue, taken.body, taken.properties)


def test_a_message_that_was_paid_and_then_expired_failed_where_it_expired(amqp, dlo, unique_name):
    ship = amqp.queue("ship", f"{amqp.prefix}.dead", message_ttl=1)
    pass_on(amqp, paid_at_the_second_try(amqp, unique_name), ship)

    letter = letter_of(dlo, unique_name)

    assert len(letter.deaths) == 3
    assert (letter.origin.queue, letter.failure.reason) == (ship, pb.REASON_EXPIRED)


def test_of_two_retry_loops_in_a_row_the_second_failed(amqp, dlo, unique_name):
    wait = amqp.queue("deliver.wait", f"{amqp.prefix}.deliver", message_ttl=1)
    deliver = amqp.queue("deliver", wait)
    pass_on(amqp, paid_at_the_second_try(amqp, unique_name), deliver)
    amqp.reject(deliver)
    pass_on(amqp, amqp.take(deliver), f"{amqp.prefix}.dead")

    assert letter_of(dlo, unique_name).origin.queue == deliver


def test_a_message_that_a_later_service_parked_waits_for_a_choice(amqp, dlo, unique_name):
    pack = amqp.queue("pack")
    pass_on(amqp, paid_at_the_second_try(amqp, unique_name), f"{pack}.errors")

    letter = letter_of(dlo, unique_name)

    assert candidates(letter) == [
        (f"{amqp.prefix}.pay", pb.ORIGIN_BASIS_DEATH),
        (pack, pb.ORIGIN_BASIS_QUEUE_NAME),
    ]
    assert dlo.call("PlanReplay", query=f"id:{letter.id}").plan.total == 0
    assert run_job(dlo, f"id:{letter.id}", to=pack).published == 1
    assert amqp.take(pack).properties.message_id == unique_name


def test_the_queue_that_a_binder_sent_from_beats_the_dead_letter_queues_name(
    amqp, dlo, unique_name
):
    billing, dead = amqp.queue("orders.billing"), amqp.queue("orders") + ".dlq"
    exchange = amqp.exchange("DLX", "direct", {dead: billing})
    headers = {"x-exception-message": "no", "x-original-exchange": "orders"}
    amqp.send(billing, exchange=exchange, message_id=unique_name, headers=headers)

    assert letter_of(dlo, unique_name).origin.queue == billing


def test_the_choice_of_a_candidate_brings_back_its_routing_key(amqp, dlo, unique_name):
    work = amqp.queue("keyed", f"{amqp.prefix}.dead")
    exchange = amqp.exchange("shop", "direct", {work: "order.paid"})
    stale = {
        "x-exception-message": "old",
        "x-original-exchange": "",
        "x-original-routingKey": "pay",
    }
    amqp.send("order.paid", exchange=exchange, message_id=unique_name, headers=stale)
    amqp.reject(work)
    letter = letter_of(dlo, unique_name)
    assert [queue for queue, _ in candidates(letter)] == ["pay", work]

    assert run_job(dlo, f"id:{letter.id}", to=work).published == 1

    assert amqp.take(work).routing_key == "order.paid"


def test_a_dialect_from_the_config(amqp, dlo, unique_name):
    work = amqp.queue("own")
    body = json.dumps({"why": {"class": "Late", "text": "too late"}}).encode()
    headers = {"oops": {"from": work}, "tenant": "acme"}
    amqp.send(f"{amqp.prefix}.dead", body, message_id=unique_name, headers=headers)

    letter = letter_of(dlo, unique_name)

    assert (letter.source.dialect, letter.origin.queue) == ("own", work)
    assert (letter.failure.type, letter.failure.text) == ("Late", "too late")
    assert run_job(dlo, f"header.oops./from:{work}").published == 1
    assert set(amqp.take(work).headers) == {"tenant", "x-dlo-replay"}


def test_a_replay_that_comes_back_in_an_envelope_is_a_second_death(amqp, dlo):
    work = amqp.queue("wrapping")

    def fail(headers):
        envelope = json.dumps({"queue": work, "message": "pay 7", "headers": headers})
        properties = pika.BasicProperties(headers={"wrapped": True})
        amqp.channel.basic_publish("", f"{amqp.prefix}.dead", envelope, properties)

    fail({})
    (first,) = await_letters(dlo, 1, f"queue:{work}")
    run_job(dlo, f"id:{first.id}")
    taken = amqp.take(work)
    fail(taken.headers)

    assert taken.body == b"pay 7"
    assert await_letters(dlo, 1, f"queue:{work} replays:1")[0].previous_id == first.id


@pytest.mark.parametrize(
    ("inside", "why"),
    [({}, "it has no body./message"), ({"packed": "{"}, "body./packed is not written as")],
)
def test_an_envelope_that_cannot_be_unwrapped_is_left_out(amqp, dlo, unique_name, inside, why):
    body = json.dumps({"queue": amqp.queue("sealed")} | inside).encode()
    amqp.send(f"{amqp.prefix}.dead", body, message_id=unique_name, headers={"wrapped": True})
    query = f"id:{letter_of(dlo, unique_name).id}"

    assert left_out(dlo, query) == {pb.OMISSION_REASON_BAD_ENVELOPE: 1}
    assert why in dlo.json("dialects", "test", query)[0]["replayProblem"]
    assert "1 envelope that cannot be unwrapped" in dlo.cli("dialects", "test", query).stderr


def test_a_dialect_with_a_mistake_stops_the_start(tmp_path):
    config = tmp_path / "dlo.yaml"
    config.write_text("dialects:\n  own:\n    when: header.oops\n    orign: header.from\n")

    ended = run_dlo("serve", "--config", config, "--data-dir", tmp_path / "data", status=2)

    assert "dlo.yaml:4: dialects.own.orign: unknown key" in ended.stderr


def test_a_record_whose_headers_name_another_topic_than_its_own(kafka, start_dlo, unique_name):
    parcels, shared = f"{unique_name}.parcels", f"{unique_name}.all"
    dead = [f"{parcels}-dlt", f"{shared}-dlt"]
    kafka.create(parcels, *dead)
    for topic in dead:
        kafka.produce(topic, [{"value": b"{}", "headers": [("kafka_original-topic", b"orders")]}])

    letters = await_letters(start_dlo({"brokers": {"events": kafka.broker(*dead)}}), 2)

    by_source = {each.source.queue: each for each in letters}
    assert candidates(by_source[dead[0]]) == [
        ("orders", pb.ORIGIN_BASIS_DIALECT),
        (parcels, pb.ORIGIN_BASIS_QUEUE_NAME),
    ]
    assert by_source[dead[1]].origin.queue == "orders"
    assert shared not in kafka.topics()


def test_what_a_virtual_topics_consumer_parks_has_no_origin(activemq5, start_dlo, unique_name):
    topic, parked = f"VirtualTopic.{unique_name}", f"{unique_name}.errors"
    activemq5.receive(f"Consumer.A.{topic}", 0)
    activemq5.send(f"topic://{topic}", [{"body": "pay 7"}])
    activemq5.move(f"Consumer.A.{topic}", parked, 1)

    (letter,) = await_letters(start_dlo(activemq5.config(parked)), 1)

    assert (letter.origin.queue, letter.source.original_destination) == ("", f"topic://{topic}")


def test_what_died_in_one_queue_and_was_parked_by_another(activemq5, start_dlo, unique_name):
    pay, ship = f"{unique_name}.pay", f"{unique_name}.ship"
    activemq5.send(pay, [{"body": "pay 7"}])
    activemq5.fail(pay, 1)
    activemq5.move(activemq5.dead_letters(pay), ship, 1)
    activemq5.move(ship, f"{ship}.errors", 1)

    (letter,) = await_letters(start_dlo(activemq5.config(f"{ship}.errors")), 1)

    assert [queue for queue, _ in candidates(letter)] == [pay, ship]
