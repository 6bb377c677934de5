"""Several replicas on one store: rolling restarts, roles, a failover, and a pooler."""

import itertools
import threading
from collections import Counter

import pytest
from grpc import StatusCode

from harness.letters import count, report, report_all, report_request, search
from harness.postgres import Postgres
from harness.waiting import wait_until
from harness.web import fetch

pytestmark = pytest.mark.slow


class Reporters:
    """Threads that report numbered letters, each to one replica after another until one says OK."""

    def __init__(self, replicas):
        self.replicas = replicas
        self.acknowledged = {}
        self.surprises = []
        self._numbers = itertools.count()
        self._done = threading.Event()
        self._threads = [threading.Thread(target=self._run) for _ in range(6)]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        for thread in self._threads:
            thread.join()

    def _run(self):
        while not self._done.is_set():
            self._report(next(self._numbers))

    def _report(self, number):
        request = report_request("orders", key=str(number), body=b"%d" % number)
        for attempt in itertools.count(number):
            call = self.replicas[attempt % len(self.replicas)].future("ReportDeadLetter", request)
            if not call.exception():
                self.acknowledged[call.result().id] = b"%d" % number
                return
            if call.code() not in (StatusCode.UNAVAILABLE, StatusCode.CANCELLED):
                self.surprises.append(call.exception())
            if self._done.wait(0.02):
                return

    def wait_for_more(self):
        goal = len(self.acknowledged) + 150
        wait_until(lambda: len(self.acknowledged) >= goal, "more reports to be acknowledged")

    def check(self, dlo):
        stored = {letter.id: letter.message.body for letter in search(dlo, "queue:orders")}
        assert self.surprises == []
        assert self.acknowledged.items() <= stored.items()
        assert len(set(stored.values())) == len(stored) == count(dlo, "queue:orders")


def drained_broker(amqp):
    dead = amqp.queue("dead")
    work = amqp.queue("work", dead_letters=dead)
    return work, dead, {"brokers": {"rabbit": {"url": amqp.node.url(), "drain": [dead]}}}


def test_three_replicas_are_restarted_in_turn_under_load(start_dlo, database, amqp):
    work, _, config = drained_broker(amqp)
    replicas = [start_dlo(config, database=database) for _ in range(3)]
    payments = [report_request(work, body=b"pay %d" % number) for number in range(600)]
    report_all(replicas[0], payments)
    (job,) = replicas[0].json("replay", f"queue:{work}", "--rate=100", "--detach", "--yes")[-1:]

    with Reporters(replicas) as reporters:
        for replica in replicas:
            reporters.wait_for_more()
            replica.restart()
        reporters.wait_for_more()

    reporters.check(replicas[0])
    finished = replicas[1].json("jobs", "wait", job["id"])[-1]
    assert (finished["published"], finished["resent"]) == (600, 0)
    delivered = Counter(message.body for message in amqp.take_all(work))
    assert delivered == Counter(payment.letter.message.body for payment in payments)


def test_each_role_does_only_its_own_work(start_dlo, database, amqp):
    work, dead, config = drained_broker(amqp)

    def start(role):
        return start_dlo(config, database=database, arguments=["--roles", role])

    api = start("api")
    amqp.send(work, b"order")
    amqp.reject(work)
    wait_until(lambda: amqp.depth(dead) == 1, "the message to be dead-lettered")
    assert amqp.consumers(dead) == 0

    drain = start("drain")
    wait_until(lambda: count(api) == 1, "the drain to store it")
    assert drain.refusal("SearchLetters").code() == StatusCode.UNAVAILABLE
    job = api.json("replay", f"queue:{work}", "--detach", "--yes")[-1]
    start("housekeeping")
    assert api.json("jobs", "show", job["id"])[0]["pending"] == 1

    start("replay")
    assert amqp.take(work).body == b"order"


def test_a_promoted_standby_takes_over_with_every_acknowledged_letter(private_postgres, start_dlo):
    primary, database = private_postgres, private_postgres.create_database()
    with Postgres(primary=primary) as standby:
        primary.admin.sql("ALTER SYSTEM SET synchronous_standby_names = '*'")
        primary.admin.sql("SELECT pg_reload_conf()")
        in_step = "SELECT 1 FROM pg_stat_replication WHERE sync_state = 'sync'"
        wait_until(lambda: primary.admin.sql(in_step), "the standby to be synchronous")
        hosts = f"127.0.0.1:{standby.port},127.0.0.1:{primary.port}"
        dlo = start_dlo(database=database.url.replace(f"127.0.0.1:{primary.port}", hosts))

        with Reporters([dlo]) as reporters:
            reporters.wait_for_more()
            primary.crash()
            wait_until(lambda: fetch(dlo, "/readyz").status == 503, "readiness to fail")
            assert fetch(dlo, "/healthz").status == 200
            standby.admin.sql("SELECT pg_promote()")
            reporters.wait_for_more()

        reporters.check(dlo)
        wait_until(lambda: fetch(dlo, "/readyz").status == 200, "readiness to return")
        dlo.stop()


def test_the_main_job_works_behind_pgbouncer(pooled_url, start_dlo, amqp):
    work, _, config = drained_broker(amqp)
    replicas = [start_dlo(config, database=pooled_url, wait=False) for _ in range(2)]
    for replica in replicas:
        replica.wait_until_serving()
    dlo = replicas[0]

    with Reporters(replicas) as reporters:
        amqp.send(work, b"order")
        reported = report(dlo, work, "no amount", body=amqp.reject(work).body)
        wait_until(lambda: search(dlo, f"queue:{work}")[0].HasField("source"), "the drained copy")
        dlo.cli("replay", f"cause:{reported.cause_id}", "--yes")
        reporters.wait_for_more()

    reporters.check(dlo)
    assert [message.body for message in amqp.take_all(work)] == [b"order"]
    dlo.cli("discard", "queue:orders", "--yes")
    assert count(dlo, "state:open") == 0
