"""Nothing is acknowledged or sent on a commit that the synchronous standby does not have."""

import json
from contextlib import contextmanager

import pytest
from grpc import StatusCode

from harness.api import pb
from harness.draining import await_drain, await_letters, rabbit_config
from harness.letters import count, report, report_request, search_ids
from harness.pgbouncer import pooled
from harness.postgres import Postgres
from harness.replays import at_rest, plan, report_orders
from harness.server import run_dlo
from harness.waiting import wait_until

pytestmark = pytest.mark.slow

ENDINGS = ["pg_cancel_backend", "pg_terminate_backend"]
BLOCKED = "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock'"


class Pair:
    def __init__(self, primary, standby):
        self.primary, self.standby = primary, standby

    def create_database(self):
        """Its role would rather not wait for a standby, nor hear that it did not."""
        database = self.primary.create_database()
        for setting in ("synchronous_commit = local", "client_min_messages = error"):
            self.primary.admin.sql(f"ALTER ROLE {database.user} SET {setting}")
        return database

    @contextmanager
    def standby_away(self):
        self.standby.stop()
        try:
            yield
        finally:
            self.standby.start()

    def waits(self, table=None):
        """The commits that wait for the standby, or those of them that wrote to `table`."""
        holds = "AND pid IN (SELECT pid FROM pg_locks WHERE relation = %s)" if table else ""
        return self.primary.admin.sql(
            f"SELECT pid, xact_start FROM pg_stat_activity WHERE wait_event = 'SyncRep' {holds}",
            [table] if table else None,
        )

    def end_waits(self, how, table=None):
        for pid, _ in wait_until(lambda: self.waits(table), "a commit to wait for the standby"):
            self.primary.admin.sql(f"SELECT {how}(%s)", [pid])

    def end_waits_until(self, how, condition):
        def look():
            for pid, _ in self.waits():
                self.primary.admin.sql(f"SELECT {how}(%s)", [pid])
            return condition()

        wait_until(look, "dlo to give up")


@pytest.fixture(scope="module")
def pair():
    with Postgres() as primary, Postgres(primary=primary) as standby:
        primary.wait_for_standbys("*")
        yield Pair(primary, standby)


def start_api(start_dlo, url):
    dlo = start_dlo({"roles": ["api"]}, database=url)
    report(dlo, "earlier")
    return dlo


def refusal(pair, dlo, how, request):
    call = dlo.future("ReportDeadLetter", request)
    pair.end_waits_until(how, call.done)
    assert call.code() == StatusCode.UNAVAILABLE
    return call.details()


@pytest.mark.parametrize("key", ["", "pay-7"], ids=["without a key", "with a key"])
@pytest.mark.parametrize("how", ENDINGS)
def test_a_report_is_refused_while_the_standby_is_away(pair, start_dlo, how, key):
    database = pair.create_database()
    dlo, replica = start_api(start_dlo, database), start_api(start_dlo, database)
    request = report_request("orders", key=key)

    with pair.standby_away():
        assert "may or may not be stored" in refusal(pair, dlo, how, request)
        assert "standby is away" in refusal(pair, dlo, how, request)
        if key:  # The replica finds a duplicate, and has nothing to write.
            refusal(pair, replica, how, request)

    if key:
        assert dlo.call("ReportDeadLetter", request).duplicate
    report(dlo, "later")
    assert count(dlo, "queue:orders") == 1


@pytest.mark.parametrize("how", [*ENDINGS, "lost connection", "timeout"])
def test_a_report_is_answered_once_the_standby_is_back(pair, start_dlo, proxy_to, how):
    database = pair.create_database()
    proxy = proxy_to(database.port)
    dlo = start_api(start_dlo, database.url_through(proxy.port))

    with pair.standby_away():
        call = dlo.future("ReportDeadLetter", report_request("orders"))
        first = wait_until(pair.waits, "the commit")
        if how == "lost connection":
            proxy.reset()
            wait_until(lambda: database.sql(BLOCKED), "dlo to wait for its first attempt")
            pair.end_waits("pg_terminate_backend")
        elif how != "timeout":
            pair.end_waits(how)
        wait_until(lambda: call.done() or set(pair.waits()) - set(first), "a second wait")
        assert not call.done()

    assert [call.result().id] == search_ids(dlo, "queue:orders")


def test_it_holds_behind_pgbouncer(pair, start_dlo):
    with pooled(pair.create_database()) as url:
        dlo = start_api(start_dlo, url)
        request = report_request("orders", key="pay-7")
        with pair.standby_away():
            for how in ENDINGS:
                refusal(pair, dlo, how, request)

        assert dlo.call("ReportDeadLetter", request).duplicate
        assert count(dlo, "queue:orders") == 1
        dlo.stop()


@pytest.mark.parametrize("how", ENDINGS)
def test_a_drain_acknowledges_nothing_while_the_standby_is_away(pair, start_dlo, amqp, dead, how):
    dlo = start_dlo(rabbit_config(amqp.node.url(), [dead]), database=pair.create_database())
    amqp.send(dead, b"earlier")
    await_drain(dlo, stored_count=1)

    with pair.standby_away():
        amqp.send(dead, b"order", message_id="pay-7")
        pair.end_waits_until(how, lambda: "cannot store letters" in dlo.logs())
        dlo.kill()
        wait_until(lambda: amqp.depth(dead) == 1, "the message to return to its queue")

    dlo.start()
    await_drain(dlo, duplicate_count=1)
    await_letters(dlo, 2)


@pytest.mark.parametrize("how", ENDINGS)
def test_a_claim_sends_nothing_while_the_standby_is_away(pair, start_dlo, amqp, work, how):
    database = pair.create_database()
    dlo = start_dlo(rabbit_config(amqp.node.url()), database=database)
    report_orders(dlo, work, 1)
    job_id = plan(dlo, "state:open").job_id
    ((letters,),) = database.sql("SELECT 'letter'::regclass::oid")

    with database.connect(autocommit=False) as blocker:
        blocker.execute("SELECT FROM letter FOR UPDATE")
        dlo.call("StartReplay", job_id=job_id)
        wait_until(lambda: database.sql(BLOCKED), "the claim to begin")
        with pair.standby_away():
            blocker.rollback()
            pair.end_waits(how, letters)
            before = pair.primary.log().count("wait for synchronous replication")
            pair.end_waits_until(
                how,
                lambda: pair.primary.log().count("wait for synchronous replication") > before + 8,
            )
            assert count(dlo, "state:replaying") == 1
            assert amqp.depth(work) == 0

    job = at_rest(dlo, job_id)
    assert (job.state, job.published, job.resent) == (pb.JOB_STATE_DONE, 1, 0)
    assert len(amqp.take_all(work)) == 1


def test_a_change_is_not_called_done_while_the_standby_is_away(pair, start_dlo):
    dlo = start_api(start_dlo, pair.create_database())

    with pair.standby_away():
        call = dlo.future("DiscardLetters", query="state:open")
        pair.end_waits_until("pg_cancel_backend", call.done)
        assert call.code() == StatusCode.UNAVAILABLE
        assert count(dlo.restart()) == 1  # It starts, and reads, without the standby.


def test_doctor_says_whether_commits_reach_a_standby(pair, tmp_path):
    config = tmp_path / "dlo.yaml"
    config.write_text(f"database: {pair.create_database().url}")

    def findings(status=0):
        output = run_dlo("doctor", "--config", config, "--json", status=status).stdout
        found = map(json.loads, output.splitlines())
        return [(each["severity"], each["text"]) for each in found if "standby" in each["text"]]

    assert findings() == [("SEVERITY_OK", "commits are confirmed by a synchronous standby (*)")]
    with pair.standby_away():
        ((severity, text),) = findings(status=1)
        assert severity == "SEVERITY_PROBLEM" and text.startswith("commits wait for a standby")

    pair.primary.admin.sql("CREATE TABLE the_standby_is_back ()")
    pair.primary.wait_for_standbys("")
    try:
        ((severity, text),) = findings()
    finally:
        pair.primary.wait_for_standbys("*")
    assert severity == "SEVERITY_WARNING" and text.startswith("every standby is asynchronous")
