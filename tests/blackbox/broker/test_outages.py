"""A drain and a job, both at work while their broker restarts or the network to it fails.

DLO_TEST_THOROUGH=1 restarts each broker five times in each way, and stalls for 10 and 30 seconds.
"""

import importlib
import os
import pkgutil
import time
from collections import Counter

import pytest

import contract
from contract import Mail
from harness.amqp import Amqp
from harness.api import pb
from harness.draining import await_drain, await_letters, rabbit_config
from harness.kafka import Kafka
from harness.letters import count, search
from harness.rabbitmq import RabbitMQ
from harness.replays import job_of, job_when, report_orders, start
from harness.waiting import wait_until

THOROUGH = bool(os.environ.get("DLO_TEST_THOROUGH"))
RESTARTS = 5 if THOROUGH else 1
STALLS_S = [10, 30] if THOROUGH else [4]
pytestmark = [pytest.mark.timeout(600 * RESTARTS), pytest.mark.slow]
every_broker = pytest.mark.parametrize(
    "broker", [module.name for module in pkgutil.iter_modules(contract.__path__)], indirect=True
)


@pytest.fixture(scope="module")
def rabbitmq4():
    with RabbitMQ(4, erlang_flags="-rabbit channel_tick_interval 200") as node:
        yield node


@pytest.fixture(scope="module")
def kafka(certificates):
    with Kafka(certificates, session_s=6) as node:
        yield node


@pytest.fixture
def broker(request, unique_name):
    return importlib.import_module(f"contract.{request.param}").Adapter(request, unique_name)


class Traffic:
    """A slow job, and a drain that gets more messages before and after each fault."""

    def __init__(self, start_dlo, broker, config):
        self.broker, self.parked, self.was_refused = broker, [], False
        self.dlo = start_dlo({"brokers": {"main": {"drain": [broker.dead_letters], **config}}})
        report_orders(self.dlo, broker.origin, 8000 if THOROUGH else 3000)
        self.job_id = start(self.dlo, "state:open", pace={"rate": 20})
        self.await_progress()

    def park(self):
        mails = [Mail(b"dead %d" % (len(self.parked) + number)) for number in range(200)]
        self.broker.park(mails)
        self.parked += [mail.body for mail in mails]

    def await_progress(self):
        before = job_of(self.dlo, self.job_id)
        self.park()

        def has_gone_on(job):
            # RabbitMQ refuses in the same way when a queue is full and when it is shutting down.
            if job.state == pb.JOB_STATE_PAUSED:
                self.was_refused = True
                self.dlo.call("ResumeJob", id=self.job_id)
            return job.published > before.published + 2 or job.HasField("end_time")

        job_when(self.dlo, self.job_id, has_gone_on)
        drained = "body:dead -is:doubtful"
        wait_until(lambda: count(self.dlo, drained) >= len(self.parked), "the drain to go on")

    def survive(self, fault, *arguments):
        self.park()
        fault(*arguments)
        self.await_progress()

    def check(self):
        self.dlo.future("CancelJob", id=self.job_id).exception()
        job = job_when(self.dlo, self.job_id, lambda job: job.HasField("end_time"))
        drained = search(self.dlo, "body:dead -is:doubtful")
        assert sorted(letter.message.body for letter in drained) == sorted(self.parked)

        def orders(query):
            return {letter.message.body for letter in search(self.dlo, f"body:order {query}")}

        replayed, doubtful = orders("state:replayed"), orders("is:doubtful")
        delivered = Counter(mail.body for mail in self.broker.take())
        assert (job.published, job.in_doubt, job.resent) == (len(replayed), len(doubtful), 0)
        assert replayed <= delivered.keys()
        if not self.was_refused:
            assert delivered.keys() <= replayed | doubtful
            assert set(delivered.values()) == {1}


@every_broker
def test_clean_and_hard_restarts_lose_and_repeat_nothing(start_dlo, broker):
    traffic = Traffic(start_dlo, broker, broker.config())
    for hard in [False, True] * RESTARTS:
        traffic.survive(broker.restart, hard)
    traffic.check()


@every_broker
def test_resets_half_open_links_and_stalls_lose_and_repeat_nothing(start_dlo, broker):
    config, proxy = broker.impatient_config()

    def stall(seconds):
        proxy.stall()
        time.sleep(seconds)
        proxy.restore()

    traffic = Traffic(start_dlo, broker, config)
    traffic.survive(proxy.reset)
    traffic.survive(proxy.half_open)
    for seconds in STALLS_S:
        traffic.survive(stall, seconds)
    traffic.check()


@pytest.mark.parametrize("broker", ["kafka"], indirect=True)
def test_a_change_of_leader_loses_and_repeats_nothing(start_dlo, kafka, broker):
    topics = [broker.origin, broker.dead_letters]

    def leaders():
        known = kafka.admin.list_topics(timeout=60).topics
        return {known[topic].partitions[0].leader for topic in topics}

    with kafka.second_broker() as second:
        for topic in topics:
            kafka.delete(topic)
        kafka.create(*topics, replicas=[2, 1])
        traffic = Traffic(start_dlo, broker, broker.config())
        assert leaders() == {2}
        traffic.survive(second.stop)

    assert leaders() == {1}
    traffic.check()


def test_an_outage_longer_than_rabbitmqs_ack_timeout_returns_messages_only_once(
    start_dlo, rabbitmq4, unique_name, database, proxy_to
):
    with Amqp(rabbitmq4, unique_name) as amqp:
        dead = amqp.queue("dead", queue_type="quorum", delivery_limit=2, consumer_timeout=1000)
        to_store = proxy_to(database.port)
        config = rabbit_config(rabbitmq4.url(), [dead])
        dlo = start_dlo(config, database=database.url_through(to_store.port))
        await_drain(dlo, state=pb.DRAIN_STATE_RUNNING)

        to_store.cut()
        amqp.send_many(dead, [(b"%d" % number, {}) for number in range(10)])
        dlo.process.wait_for_log("timed out")
        dlo.process.wait_for_log("waiting for the store")
        wait_until(lambda: (amqp.depth(dead), amqp.consumers(dead)) == (10, 0), "their return")
        to_store.restore()
        dlo.wait_until_serving()
        letters = await_letters(dlo, 10)

    counts = {h.int64 for each in letters for h in each.message.headers if "delivery" in h.name}
    assert counts <= {1}
    assert sorted(int(letter.message.body) for letter in letters) == list(range(10))
    assert count(dlo, "is:doubtful") == 0
