"""PostgreSQL is up, and says no: nothing is acknowledged, and dlo goes on once it says yes."""

from contextlib import contextmanager

import pytest
from grpc import StatusCode

from harness.api import pb
from harness.draining import await_drain, await_letters, rabbit_config
from harness.letters import count, report, report_request, search_ids
from harness.locks import await_blocked_write, blocked_statements, locked
from harness.refusals import altered, end_backends, full_disk, read_only
from harness.waiting import wait_until


@contextmanager
def no_connections(postgres, database):
    with altered(postgres, database, "CONNECTION LIMIT 0", "CONNECTION LIMIT -1"):
        yield "too many connections"


@contextmanager
def statement_timeout(postgres, database):
    with (
        altered(postgres, database, "SET statement_timeout = '500ms'", "RESET ALL"),
        locked(database, "dedupe"),
    ):
        yield "statement timeout"
    end_backends(postgres, database)


@pytest.mark.parametrize("fault", [full_disk, no_connections, read_only, statement_timeout])
def test_callers_are_told_and_drains_wait(start_dlo, postgres, amqp, dead, fault):
    dlo = start_dlo(rabbit_config(amqp.node.url(), [dead]))
    await_drain(dlo, state=pb.DRAIN_STATE_RUNNING)
    request = report_request("orders", key="pay-7")

    with fault(postgres, dlo.database) as reason:
        amqp.send(dead, message_id="m-1")
        wait_until(lambda: "drain is holding" in dlo.logs(), "the drain to hold")
        refusal = dlo.refusal("ReportDeadLetter", request)

    assert refusal.code() == StatusCode.UNAVAILABLE
    assert reason in refusal.details()
    dlo.wait_until_serving()
    await_letters(dlo, 1)
    assert not dlo.call("ReportDeadLetter", request).duplicate
    await_letters(dlo, 2)
    assert "drain is down" not in dlo.logs()


def test_a_backend_that_is_terminated_in_a_write_stores_the_letter_once(dlo):
    request = report_request("orders", key="pay-7")
    with locked(dlo.database, "dedupe"):
        call = dlo.future("ReportDeadLetter", request)
        dlo.database.sql(
            "SELECT pg_terminate_backend(%s, 60000)", [await_blocked_write(dlo.database)]
        )

    # It tries again by itself, unless the caller has already waited for long.
    assert call.code() in (StatusCode.OK, StatusCode.UNAVAILABLE)
    again = dlo.call("ReportDeadLetter", request)
    assert again.duplicate == (call.code() == StatusCode.OK)
    assert search_ids(dlo) == [again.id]


def test_the_victim_of_a_deadlock_is_stored_once(start_dlo, postgres, database, amqp, dead):
    dlo = start_dlo(rabbit_config(amqp.node.url(), [dead]), database=database)
    report(dlo, "orders")
    # Only dlo's backend looks for a deadlock, and only once, so a slow test has to try again.
    postgres.admin.sql(f"ALTER ROLE {database.user} SET deadlock_timeout = '2s'")
    end_backends(postgres, database)

    logged, sent = len(postgres.log()), []

    def make_deadlock():
        with postgres.admin_of(database).connect(autocommit=False) as rival:
            rival.execute("SET deadlock_timeout = '1h'")
            rival.execute("LOCK TABLE delta IN EXCLUSIVE MODE")
            sent.append(f"m-{len(sent)}")
            amqp.send(dead, b"not the reported message", message_id=sent[-1])
            wait_until(lambda: blocked_statements(database), "the write to wait")
            rival.execute("LOCK TABLE dedupe IN EXCLUSIVE MODE")
        return "deadlock detected" in postgres.log()[logged:]

    wait_until(make_deadlock, "a deadlock")

    assert [each.message.id for each in await_letters(dlo, 1 + len(sent))[1:]] == sent
    assert count(dlo, "is:doubtful") == 0


def test_a_drain_takes_nothing_until_it_knows_its_store(start_dlo, database, amqp, dead):
    start_dlo(database=database)
    ((identity,),) = database.sql("DELETE FROM store_identity RETURNING id")
    amqp.send(dead)

    dlo = start_dlo(rabbit_config(amqp.node.url(), [dead]), database=database)

    dlo.process.wait_for_log("store_identity is empty")
    assert (count(dlo), amqp.depth(dead)) == (0, 1)
    database.sql("INSERT INTO store_identity VALUES (%s)", [identity])
    assert len(await_letters(dlo, 1)) == 1
