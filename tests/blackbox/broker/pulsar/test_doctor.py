"""What doctor says of a Pulsar drain, above all of topics that would not keep their messages."""

import pytest

from harness.api import pb
from harness.draining import await_drain
from harness.pulsar import token


@pytest.fixture
def warnings(pulsar, doctor, database):
    def run(*drains, status=0, url=None, **settings):
        config = {
            "database": url or database.url,
            "brokers": {"bus": pulsar.broker(*drains, **settings)},
        }
        findings = [each for each in doctor(config, status) if each["check"] == "drain"]
        return [each["text"] for each in findings if each["severity"] != "SEVERITY_OK"]

    return run


def test_a_topic_with_neither_subscription_nor_retention_is_named(pulsar, warnings):
    bare, retaining = pulsar.namespace(retains=False), pulsar.namespace()
    pulsar.create(f"{bare}/lone", f"{retaining}/lone", partitions=2)
    pulsar.create(f"{bare}/read", subscriptions=["audit"])
    topics = [f"{bare}/lone", f"{bare}/read", f"{retaining}/lone"]

    (warning,) = warnings(*topics, management=pulsar.admin_url)

    assert warning.startswith(f"{bare}/lone has neither a subscription nor retention")
    assert pulsar.stats(f"{bare}/lone")["subscriptions"] == {}


def test_topics_that_are_yet_to_come_need_the_namespaces_retention(pulsar, warnings):
    bare, retaining = pulsar.namespace(retains=False), pulsar.namespace()
    pulsar.create(f"{bare}/a-DLQ", f"{retaining}/a-DLQ", subscriptions=["dlo"])
    managed = {"management": pulsar.admin_url}

    (at_risk,) = warnings(f"{bare}/*-DLQ", f"{retaining}/*-DLQ", **managed)
    (missing,) = warnings(f"{retaining}/typo", **managed)
    (unseen,) = warnings(f"{retaining}/*-DLQ")

    assert "no regular expression" in warnings(f"{retaining}/.*-DLQ", **managed)[0]
    assert at_risk.startswith(f"{bare.removeprefix('persistent://')} has no retention policy")
    assert missing.startswith("there is no such topic")
    assert unseen.endswith("cannot tell whether it has: the broker has no `management`")
    assert pulsar.topics(retaining) == {f"{retaining}/a-DLQ"}


def test_a_retry_topic_and_a_missing_right_are_named(pulsar, namespace, warnings):
    topic = f"{namespace}/orders-billing-RETRY"
    pulsar.create(topic)

    assert "looks like a retry topic" in warnings(topic)[0]
    assert "not authorized" in warnings(topic, status=1, options={"token": token("nobody")})[0]


def test_a_running_drain_is_sound_to_its_own_store_alone(pulsar, namespace, warnings, start_dlo):
    topic, managed = f"{namespace}/dead", {"management": pulsar.admin_url}
    pulsar.create(topic, partitions=2)
    dlo = start_dlo({"brokers": {"bus": pulsar.broker(topic, **managed)}})
    await_drain(dlo, state=pb.DRAIN_STATE_RUNNING)

    assert warnings(topic, url=dlo.database.url, **managed) == []
    assert "is another store's" in warnings(topic, status=1, **managed)[0]
