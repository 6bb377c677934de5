"""Starting and stopping: migrations, refusals to start, and what the log holds."""

import signal
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from harness.api import Client
from harness.letters import count, report, report_request, search_ids
from harness.locks import await_blocked_write, blocked_statements, locked
from harness.paths import ROOT
from harness.ports import is_listening
from harness.server import run_dlo
from harness.waiting import wait_until

VERSIONS = sorted(int(path.name[:4]) for path in (ROOT / "migrations").glob("*.sql"))


def applied_versions(database):
    return [
        version for (version,) in database.sql("SELECT version FROM schema_migration ORDER BY 1")
    ]


def test_migrate_needs_no_superuser_or_extension_and_is_safe_to_repeat(database):
    for _ in range(2):
        run_dlo("migrate", "--database", database.url)

    assert applied_versions(database) == VERSIONS
    assert database.sql("SELECT rolsuper FROM pg_roles WHERE rolname = user") == [(False,)]
    assert database.sql("SELECT extname FROM pg_extension") == [("plpgsql",)]


def test_replicas_racing_to_migrate_all_come_up(start_dlo, database):
    replicas = [start_dlo(database=database, wait=False) for _ in range(4)]
    for replica in replicas:
        replica.wait_until_serving()
    calls = [replica.future("ReportDeadLetter", report_request("orders")) for replica in replicas]

    assert {call.result().id for call in calls} == set(search_ids(replicas[0]))
    assert applied_versions(database) == VERSIONS


def test_a_kill_during_a_migration_leaves_nothing_behind(start_dlo, database):
    with database.connect(autocommit=False) as rival:
        rival.execute("CREATE TABLE outbox ()")  # A late migration has to wait for this name.
        dlo = start_dlo(database=database, wait=False)
        wait_until(lambda: blocked_statements(database), "the migration to wait")
        dlo.kill()
        rival.rollback()

    assert database.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == []
    assert report(dlo.start(), "orders").id
    assert applied_versions(database) == VERSIONS


def test_a_newer_schema_is_refused(start_dlo, database):
    run_dlo("migrate", "--database", database.url)
    database.sql("UPDATE schema_migration SET version = 999 WHERE version = %s", [VERSIONS[-1]])

    dlo = start_dlo(database=database, wait=False)
    assert dlo.wait_for_exit() == 1
    for output in (dlo.logs(), run_dlo("migrate", "--database", database.url, status=1).stderr):
        assert "999" in output
        assert "newer" in output


def test_a_wrong_password_is_named_and_not_printed(database):
    url = database.url.replace(database.password, "hunter2-wrong")
    complaint = run_dlo("migrate", "--database", url, status=1).stderr
    assert "password authentication failed" in complaint
    assert "hunter2" not in complaint


def test_a_malformed_database_url_is_not_printed():
    done = run_dlo(
        "migrate", "--database", "postgresql://dlo:hunter2%zz@127.0.0.1:1/x", status=None
    )
    assert done.returncode != 0
    assert "hunter2" not in done.stderr


def test_the_log_is_json_and_holds_no_content_or_secret(start_dlo, database, proxy_to):
    proxy = proxy_to(database.port)
    dlo = start_dlo(database=database.url_through(proxy.port))
    private = report_request(
        "orders",
        "PRIVATE text",
        key="PRIVATE key",
        body=b"PRIVATE body",
        message={"headers": [{"name": "authorization", "text": "PRIVATE header"}]},
    )
    dlo.call("ReportDeadLetter", private)
    assert count(dlo, "body:PRIVATE") == 1

    private.idempotency_key = ""
    database.sql("ALTER TABLE block ADD CHECK (false) NOT VALID")
    dlo.refusal("ReportDeadLetter", private)
    proxy.cut()
    dlo.refusal("ReportDeadLetter", private)
    dlo.stop()

    records = dlo.log_records()
    assert all({"time", "level", "message"} <= record.keys() for record in records)
    assert {"warn", "error"} & {record["level"] for record in records}
    assert "PRIVATE" not in dlo.logs()
    assert database.password not in dlo.logs()


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT], ids=lambda how: how.name)
def test_a_stop_in_a_flood_is_clean_and_keeps_what_it_acknowledged(dlo, how):
    report(dlo, "other")
    calls = [dlo.future("ReportDeadLetter", report_request("orders")) for _ in range(300)]
    calls[0].result()
    dlo.process.popen.send_signal(how)

    assert dlo.wait_for_exit() == 0
    acknowledged = {call.result().id for call in calls if not call.exception()}
    assert acknowledged <= set(search_ids(dlo.start()))


def crossing_a_stop(dlo, proxy, send):
    """What comes of a report to "late" that is on the wire while dlo begins to stop."""
    proxy.stall_from(b"late")
    with ThreadPoolExecutor() as thread, locked(dlo.database, "dedupe"):
        late = thread.submit(send, f"127.0.0.1:{proxy.port}")
        wait_until(lambda: proxy.is_stalled, "the call")
        held = dlo.future("ReportDeadLetter", report_request("held", key="keeps dlo running"))
        await_blocked_write(dlo.database)
        dlo.process.popen.terminate()
        wait_until(lambda: not is_listening(dlo.grpc_port), "the port to close")
        proxy.restore()
        outcome = late.result()
    held.result()
    assert dlo.wait_for_exit() == 0
    assert count(dlo.start(), "queue:late") == 0
    return outcome


def test_a_call_that_crosses_a_stop_is_cancelled_unread(dlo, proxy_to):
    def send(server):
        return Client(server).refusal("ReportDeadLetter", report_request("late"))

    assert crossing_a_stop(dlo, proxy_to(dlo.grpc_port), send).code() == grpc.StatusCode.CANCELLED


def test_a_command_that_crosses_a_stop_says_so(dlo, proxy_to):
    def send(server):
        return run_dlo("report", "--queue", "late", "--server", server, "/dev/null", status=1)

    assert "is stopping; try again" in crossing_a_stop(dlo, proxy_to(dlo.grpc_port), send).stderr
