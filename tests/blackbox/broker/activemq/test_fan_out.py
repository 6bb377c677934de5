"""A replay to an ActiveMQ topic reaches only the subscriber that failed, or is left out."""

import re

from harness.api import pb
from harness.draining import await_letters, fan_out, run_job
from harness.letters import report
from harness.paths import ROOT
from harness.waiting import wait_until


def selector_for(consumer):
    (selector,) = re.findall(r"```sql\n(.*)\n```", (ROOT / "docs/guides/activemq.md").read_text())
    return selector.replace("ledger:durable", consumer)


def test_only_the_subscriber_that_failed_acts_on_a_replay(classic, start_dlo, unique_name):
    topic = f"topic://named.{unique_name}"
    ledger, mail = (
        {"subscriber": name, "selector": selector_for(f"{name}:durable")}
        for name in (f"ledger-{unique_name}", f"mail-{unique_name}")
    )
    for subscription in (ledger, mail):
        classic.receive(topic, 0, **subscription)
    classic.send(topic, [{"body": "price"}])
    classic.fail(topic, 1, **ledger)
    classic.receive(topic, 1, **mail)
    dlo = start_dlo(classic.config(f"DLQ.named.{unique_name}.>"))
    (letter,) = await_letters(dlo, 1)

    assert (letter.origin.consumer, letter.origin.topic) == (f"ledger-{unique_name}:durable", True)
    assert "counts 2 subscribers" in fan_out(dlo)
    with classic.listening(topic, **mail):
        assert f"read by mail-{unique_name}:durable, and ActiveMQ counts 2" in fan_out(dlo)
    assert not fan_out(dlo, to=f"{unique_name}.retry")

    assert run_job(dlo, include=[pb.INCLUSION_FAN_OUT]).published == 1
    classic.send(topic, [{"body": "next"}])

    (again,) = classic.receive(topic, 1, **ledger)
    assert (again["body"], again["properties"]["dloFor"][1]) == ("price", letter.origin.consumer)
    assert classic.receive(topic, 1, **mail)[0]["body"] == "next"


def test_a_topic_with_one_subscriber_needs_nothing(any_activemq, start_dlo, unique_name):
    broker, topic = any_activemq, f"topic://{unique_name}.prices"
    dlo = start_dlo(broker.config())
    report(dlo, "orders", body=b"price")
    for _ in range(2):  # Looking creates nothing.
        assert ("no subscriber" if broker.is_artemis else "not exist") in fan_out(dlo, to=topic)

    broker.receive(topic, 0, subscriber=unique_name)
    assert not fan_out(dlo, to=topic)
    with broker.listening(topic, subscriber=unique_name):
        assert not fan_out(dlo, to=topic)
    with broker.listening(topic):
        assert fan_out(dlo, to=topic)
    assert run_job(dlo, to=topic).published == 1

    (seen,) = broker.receive(topic, 1, subscriber=unique_name)
    assert (seen["body"], "dloFor" in seen["properties"]) == ("price", False)
    report(dlo, "orders", body=b"another")
    broker.receive(f"topic://{unique_name}.>", 0, subscriber=f"all-{unique_name}")
    assert fan_out(dlo, to=topic)


def test_the_lone_subscriber_must_be_the_one_that_failed(activemq5, start_dlo, unique_name):
    dlo = start_dlo(activemq5.config())
    for consumer in (unique_name, "durable", "gone"):
        origin = {"queue": unique_name, "topic": True, "consumer": consumer}
        report(dlo, unique_name, origin=origin)

    with activemq5.listening(f"topic://{unique_name}", subscriber=unique_name):
        assert not fan_out(dlo, "-consumer:gone")
        assert f"read by {unique_name}:durable" in fan_out(dlo, "consumer:gone")


def test_the_queues_of_a_virtual_topic_are_its_readers(classic, start_dlo, unique_name):
    name = f"VirtualTopic.{unique_name}"
    dlo = start_dlo(classic.config())
    report(dlo, f"Consumer.ledger.{name}")
    classic.send(f"topic://{name}", [{"body": "lost"}])
    assert "no subscriber" in fan_out(dlo, to=f"topic://{name}")

    classic.receive(f"Consumer.ledger.{name}", 0)
    assert not fan_out(dlo, to=f"topic://{name}")

    classic.receive(f"Consumer.mail.{name}", 0)
    assert "read by ledger, mail" in fan_out(dlo, to=f"topic://{name}")
    assert not fan_out(dlo)


def test_subscribers_that_dlo_may_not_count_are_a_hazard(
    activemq5, artemis, start_dlo, unique_name
):
    topic = f"topic://{unique_name}"
    for broker in (activemq5, artemis):
        broker.receive(topic, 0, subscriber=unique_name)
    brokers = {
        "guest": {"url": activemq5.url(user="guest")},
        "watcher": {"url": activemq5.url(user="watcher")},
        "artemis": {"url": artemis.url(user="guest")},
    }
    dlo = start_dlo({"brokers": brokers})
    report(dlo, "orders", origin={"broker": "guest", "queue": "orders"})

    assert "ActiveMQ.Advisory.>" in fan_out(dlo, broker="guest", to=topic)
    assert "the right to read the topic" in fan_out(dlo, broker="watcher", to=topic)
    assert "`manage`" in fan_out(dlo, broker="artemis", to=topic)
    assert not fan_out(dlo, broker="artemis", to="orders")


def test_a_bridge_stands_for_subscribers_unknown(activemq5, start_dlo, unique_name):
    topic = f"topic://{unique_name}"
    dlo = start_dlo(activemq5.config())
    report(dlo, "orders")

    with activemq5.listening(topic, bridged=True):
        wait_until(lambda: "forwarded to another broker" in fan_out(dlo, to=topic))


def test_a_divert_on_artemis_is_a_second_reader(artemis, start_dlo):
    artemis.receive("diverted", 0)
    dlo = start_dlo(artemis.config())
    report(dlo, "diverted", body=b"pay 7")

    assert "the divert to-audit" in fan_out(dlo)
    assert run_job(dlo, to="diverted::diverted").published == 1

    assert (artemis.depth("diverted"), artemis.depth("audit")) == (1, 0)
