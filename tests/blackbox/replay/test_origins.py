"""A replay goes where the evidence points, and nowhere while the signs disagree."""

import pytest
from playwright.sync_api import expect

from harness.api import pb
from harness.browser import review
from harness.draining import await_job, await_letters, left_out, rabbit_config, run_job
from harness.waiting import wait_until

DISPUTED = pb.OMISSION_REASON_ORIGIN_DISPUTED


def pass_on(amqp, taken, queue):
    amqp.channel.basic_publish("", queue, taken.body, taken.properties)


def expire_downstream(amqp, dead):
    """`pay` rejects once, then succeeds and passes the message on. It expires in `ship`."""
    again = amqp.queue("again")
    pay, ship = amqp.queue("pay", again), amqp.queue("ship", dead)
    amqp.send(pay, b"order 7")
    amqp.reject(pay)
    taken = amqp.take(again)
    taken.properties.expiration = "1"
    pass_on(amqp, taken, ship)
    return pay, ship


def test_an_inherited_rejection_does_not_get_the_message_again(amqp, dead, start_dlo):
    pay, ship = expire_downstream(amqp, dead)
    dlo = start_dlo(rabbit_config(amqp.node.url(), [dead]))
    (letter,) = await_letters(dlo, 1)

    assert run_job(dlo).published == 1

    assert (amqp.depth(pay), amqp.take(ship).body) == (0, b"order 7")
    assert letter.failure.reason == pb.REASON_EXPIRED
    assert "the broker's record of its death" in dlo.cli("show", letter.id).stdout


def test_a_streams_letter_goes_to_the_queue_that_its_key_names(amqp, start_dlo):
    orders, billing, dlq = map(amqp.queue, ["orders", "orders.billing", "orders.dlq"])
    headers = {"x-exception-message": "no amount", "x-original-exchange": "orders"}
    headers["x-original-routingKey"] = "order.placed"
    amqp.send(billing, exchange=amqp.exchange("DLX", "direct", {dlq: billing}), headers=headers)
    dlo = start_dlo(rabbit_config(amqp.node.url(), [dlq]))
    await_letters(dlo, 1)

    assert run_job(dlo).published == 1

    assert (amqp.depth(orders), amqp.depth(billing)) == (0, 1)


@pytest.fixture
def topics(kafka, unique_name):
    """A record that failed in `parcels` still names `orders`, where it succeeded in the end."""
    orders, parcels, dlt = (
        f"{unique_name}.{name}" for name in ["orders", "parcels", "parcels-dlt"]
    )
    kafka.create(orders, parcels, dlt)
    headers = [("kafka_original-topic", orders.encode()), ("kafka_exception-fqcn", b"a.Late")]
    kafka.produce(dlt, [{"value": b"parcel 7", "headers": headers}])
    return orders, parcels, dlt


def lengths(kafka, *topics):
    return [kafka.ends(topic)[0] for topic in topics]


def test_a_disputed_letter_is_left_out_until_the_operator_chooses(kafka, topics, start_dlo):
    orders, parcels, dlt = topics
    rule = {"name": "all", "match": "broker:events", "replay": {"attempts": 3}}
    dlo = start_dlo({"brokers": {"events": kafka.broker(dlt)}, "rules": [rule]})
    (letter,) = await_letters(dlo, 1)
    wait_until(lambda: dlo.call("ListRules").rules[0].unsendable_count == 1, "the rule")

    every_hazard = "replayed,discarded,doubtful,over-limit,fan-out,no-way-back"
    plan = dlo.cli("replay", "state:open", "--yes", "--include", every_hazard).stdout
    shown = dlo.cli("show", letter.id).stdout

    for text in (plan, shown, dlo.call("ListRules").rules[0].last_error):
        assert "disputed" in text
        assert "--to QUEUE" in text
        assert f"{orders} (by what its framework wrote)" in text
        assert f"{parcels} (by the dead-letter queue's name)" in text
    assert lengths(kafka, orders, parcels) == [0, 0]
    assert run_job(dlo, 'queue:""', to=parcels).published == 1
    assert lengths(kafka, orders, parcels) == [0, 1]


def test_the_config_settles_a_letter_that_is_stored_already(kafka, topics, start_dlo, open_console):
    orders, parcels, dlt = topics
    broker = kafka.broker(dlt)
    dlo = start_dlo({"brokers": {"events": broker}})
    (letter,) = await_letters(dlo, 1)
    page = open_console(dlo, f"/letters/{letter.id}")
    expect(page.get_by_text("Its origin is disputed")).to_contain_text(f" or {parcels} (by the")
    expect(page.get_by_text("signs that disagree")).to_be_visible()
    review(page, "disputed-origin")
    page.close()

    broker["drain"] = [{"from": dlt, "origin": parcels}]
    dlo.restart()

    assert run_job(dlo).published == 1
    assert lengths(kafka, orders, parcels) == [0, 1]


def test_a_job_sends_nothing_to_an_origin_that_the_config_gave_after_the_plan(
    amqp, dead, work, start_dlo
):
    amqp.send(dead)
    dlo = start_dlo(rabbit_config(amqp.node.url(), [dead]))
    await_letters(dlo, 1)
    other = amqp.queue("other")
    dlo.config = rabbit_config(amqp.node.url(), [{"from": dead, "origin": work}])
    job_id = dlo.restart().call("PlanReplay", query="state:open").plan.job_id
    dlo.config = rabbit_config(amqp.node.url(), [{"from": dead, "origin": other}])

    job = await_job(dlo, dlo.restart().call("StartReplay", job_id=job_id).job.id)

    assert (job.failed, amqp.depth(work), amqp.depth(other)) == (1, 0, 0)


def test_an_origin_that_the_release_inherited_is_weighed_by_the_plan(
    kafka, amqp, dead, work, topics, start_dlo, release
):
    orders, parcels, dlt = topics
    pay, ship = expire_downstream(amqp, dead)
    amqp.send(work)
    amqp.reject(work)
    config = rabbit_config(amqp.node.url(), [dead])
    config["brokers"]["events"] = kafka.broker(dlt)
    old = start_dlo(config, program=release)
    assert {each.origin.queue for each in await_letters(old, 3)} == {orders, pay, work}
    old.stop()
    dlo = start_dlo(config, database=old.database)

    (omission,) = dlo.call("PlanReplay", query="state:open", dry_run=True).plan.omissions

    assert (omission.reason, omission.count) == (DISPUTED, 2)
    assert f"{ship} (by the broker's record of its death) or {pay} (by what dlo" in omission.text
    assert f"or {parcels} (by" in omission.text
    assert run_job(dlo).published == amqp.depth(work) == 1

    config["brokers"]["events"]["drain"] = [{"from": dlt, "origin": parcels}]
    dlo.restart()
    assert left_out(dlo) == {DISPUTED: 1}
    assert run_job(dlo).published == run_job(dlo, to=ship).published == 1
    assert (lengths(kafka, orders, parcels), amqp.depth(pay), amqp.depth(ship)) == ([0, 1], 0, 1)


def test_what_one_consumer_of_a_virtual_topic_parked_never_reaches_the_other(
    activemq5, start_dlo, unique_name
):
    topic, parked = f"VirtualTopic.{unique_name}", f"{unique_name}.errors"
    failed, succeeded = (f"Consumer.{name}.{topic}" for name in "AB")
    for queue in (failed, succeeded):
        activemq5.receive(queue, 0)
    activemq5.send(f"topic://{topic}", [{"body": "pay 7"}])
    activemq5.receive(succeeded, 1)
    activemq5.move(failed, parked, 1)
    dlo = start_dlo(activemq5.config(parked))
    await_letters(dlo, 1)

    assert left_out(dlo) == {pb.OMISSION_REASON_NO_ORIGIN: 1}
    assert run_job(dlo, to=failed).published == 1

    assert (activemq5.take_texts(failed), activemq5.depth(succeeded)) == (["pay 7"], 0)
