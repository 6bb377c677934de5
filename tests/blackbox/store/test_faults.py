"""What is acknowledged is stored, whatever happens to PostgreSQL, the network or dlo."""

import time

import pytest
from grpc import StatusCode

from harness.letters import count, get, report, report_request, search, search_ids
from harness.locks import await_blocked_write, locked
from harness.waiting import wait_until
from harness.web import path_of


def report_once_it_recovers(dlo, key):
    request = report_request("orders", key=key)
    wait_until(lambda: not dlo.future("ReportDeadLetter", request).exception(), "dlo to recover")


def wait_for_blocked_statement(database):
    blocked = "SELECT FROM pg_stat_activity WHERE usename = user AND wait_event_type = 'Lock'"
    wait_until(lambda: database.sql(f"SELECT count(*) FROM ({blocked}) b")[0][0], "dlo to block")


@pytest.fixture
def proxied(start_dlo, database, proxy_to):
    """A server that reaches its database through a proxy, and has stored one letter."""
    proxy = proxy_to(database.port)
    dlo = start_dlo(database=database.url_through(proxy.port))
    report(dlo, "orders")
    return dlo, proxy


@pytest.mark.parametrize("fault", ["stop", "crash"])
def test_callers_get_unavailable_until_postgres_is_back(private_postgres, start_dlo, fault):
    dlo = start_dlo(database=private_postgres.create_database())
    stored = report(dlo, "orders")

    getattr(private_postgres, fault)()
    for method, request in [
        ("ReportDeadLetter", report_request("orders")),
        ("ReportDeadLetters", {"requests": [{"letter": {"origin": {"queue": "orders"}}}]}),
        ("SearchLetters", {}),
        ("DiscardLetters", {"query": "state:open"}),
    ]:
        assert dlo.refusal(method, request).code() == StatusCode.UNAVAILABLE
    wait_until(lambda: not dlo.is_serving(), "health to turn bad")

    private_postgres.start()
    dlo.wait_until_serving()
    report_once_it_recovers(dlo, "after")
    assert search_ids(dlo, "state:open")[1:] == [stored.id]


def test_a_restart_of_postgres_between_calls_goes_unnoticed(private_postgres, start_dlo):
    dlo = start_dlo(database=private_postgres.create_database())
    first = report(dlo, "orders")
    assert count(dlo) == 1

    private_postgres.stop()
    private_postgres.start()
    dlo.wait_until_serving()

    second = report(dlo, "orders")
    assert search_ids(dlo) == [second.id, first.id]


def test_dlo_started_before_postgres_waits_for_it(private_postgres, start_dlo):
    database = private_postgres.create_database()
    private_postgres.stop()
    dlo = start_dlo(database=database, wait=False)
    dlo.process.wait_for_log("refused")

    private_postgres.start()
    dlo.wait_until_serving()
    assert get(dlo, report(dlo, "orders").id).origin.queue == "orders"


@pytest.mark.parametrize("key", ["", "pay-7"], ids=["without a key", "with a key"])
def test_a_commit_whose_reply_is_lost_stores_and_counts_the_letter_once(proxied, key):
    dlo, proxy = proxied
    proxy.swallow_reply_to(b"COMMIT\0")

    answer = report(dlo, "orders", key=key)

    assert proxy.swallowed
    assert not answer.duplicate
    assert search_ids(dlo)[:-1] == [answer.id]
    assert [cause.total_count for cause in dlo.call("ListCauses").causes] == [2]


def test_a_network_that_goes_silent_is_not_waited_for(proxied):
    dlo, proxy = proxied
    proxy.stall()
    error = dlo.refusal("ReportDeadLetter", report_request("orders", key="k"))
    assert error.code() == StatusCode.UNAVAILABLE

    proxy.restore()
    report_once_it_recovers(dlo, "k")
    assert count(dlo) == 2


def test_a_caller_is_told_when_the_outcome_of_a_commit_stays_unknown(start_dlo, database, proxy_to):
    proxy = proxy_to(database.port)
    dlo = start_dlo({"roles": ["api"]}, database=database.url_through(proxy.port))
    report(dlo, "orders")
    proxy.stall_from(b"COMMIT\0")
    call = dlo.future("ReportDeadLetter", report_request("orders", key="k"))
    wait_until(lambda: proxy.is_stalled, "the commit")
    proxy.cut()

    assert call.code() == StatusCode.UNAVAILABLE
    assert "may or may not be stored" in call.details()
    assert "may or may not" not in dlo.refusal("ReportDeadLetter", report_request("next")).details()
    proxy.restore()
    report_once_it_recovers(dlo, "k")
    assert count(dlo) == 2


def test_a_report_whose_caller_left_while_it_queued_is_not_stored(dlo):
    with locked(dlo.database, "dedupe"):
        first = dlo.future("ReportDeadLetter", report_request("first", key="k"))
        await_blocked_write(dlo.database)
        request = report_request("second").SerializeToString()
        second = dlo.raw(path_of("ReportDeadLetter"), request, timeout=1)
        assert second.code() == StatusCode.DEADLINE_EXCEEDED
        time.sleep(0.5)  # Nothing shows when dlo has noticed.

    assert first.result().id
    report(dlo, "third")
    assert [letter.origin.queue for letter in search(dlo)] == ["third", "first"]


def test_nothing_is_acknowledged_before_it_is_committed(dlo):
    report(dlo, "orders")
    with dlo.database.connect(autocommit=False) as blocker:
        blocker.execute("LOCK TABLE delta IN EXCLUSIVE MODE")
        call = dlo.future("ReportDeadLetter", report_request("orders"))
        wait_for_blocked_statement(dlo.database)
        assert not call.done()

    assert call.result().id in search_ids(dlo)


@pytest.mark.parametrize("victim", ["dlo", "postgres"])
def test_a_kill_in_a_flood_loses_no_acknowledged_letter(private_postgres, start_dlo, victim):
    dlo = start_dlo(database=private_postgres.create_database())
    calls = []
    while len(calls) < 300 or not calls[100].done():
        calls.append(dlo.future("ReportDeadLetter", report_request("orders", key=str(len(calls)))))

    kill, start = (dlo.kill, dlo.start)
    if victim == "postgres":
        kill, start = (private_postgres.crash, private_postgres.start)
    kill()
    acknowledged = {call.result().id for call in calls if not call.exception()}
    start()
    dlo.wait_until_serving()

    stored = search_ids(dlo)
    assert acknowledged
    assert acknowledged <= set(stored)
    assert [cause.total_count for cause in dlo.call("ListCauses").causes] == [len(stored)]


def test_reports_pass_more_slow_reads_than_there_are_connections(dlo):
    letter = report(dlo, "orders")
    with dlo.database.connect(autocommit=False) as blocker:
        blocker.execute("LOCK TABLE timeline")  # Reading a letter needs it; storing one does not.
        reads = [dlo.future("GetLetter", id=letter.id) for _ in range(100)]
        wait_for_blocked_statement(dlo.database)

        for _ in range(5):
            report(dlo, "orders")
        assert not any(read.done() and not read.exception() for read in reads)

    assert count(dlo) == 6


def test_sigterm_answers_the_reports_that_it_is_writing(dlo):
    report(dlo, "orders")
    with dlo.database.connect(autocommit=False) as blocker:
        blocker.execute("LOCK TABLE delta IN EXCLUSIVE MODE")
        call = dlo.future("ReportDeadLetter", report_request("orders"))
        wait_for_blocked_statement(dlo.database)
        dlo.process.popen.terminate()
        wait_until(lambda: not dlo.is_serving(), "dlo to begin stopping")

    assert dlo.wait_for_exit() == 0
    assert search_ids(dlo.start())[0] == call.result().id
