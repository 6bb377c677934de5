"""Every sign of health follows real writes, and comes back with no traffic."""

from contextlib import contextmanager

import pytest

from harness.letters import count, report, report_request
from harness.metrics import series
from harness.refusals import altered, full_disk, read_only
from harness.server import run_dlo
from harness.waiting import wait_until
from harness.web import fetch


@contextmanager
def revoked(database, right):
    database.sql(f"REVOKE {right} FROM {database.user}")
    yield "permission denied"
    database.sql(f"GRANT {right} TO {database.user}")


def no_letters(_postgres, database):
    return revoked(database, "INSERT ON letter")


def no_counters(_postgres, database):
    return revoked(database, "ALL ON folded_counter")


def refuse_origins(database, condition):
    database.sql(
        "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
        f" IF {condition} THEN RAISE 'not this one'; END IF; RETURN new; END $$"
    )
    database.sql(
        "CREATE TRIGGER refuse BEFORE INSERT ON origin FOR EACH ROW EXECUTE FUNCTION refuse()"
    )


def doctor(dlo, status):
    return run_dlo("doctor", "--database", dlo.database_url, status=status).stdout


def signs(dlo):
    return {
        fetch(dlo, "/readyz").status == 200,
        dlo.is_serving(),
        dlo.call("GetStatus").ready,
        series(dlo, "dlo_ready") == [1],
    }


@pytest.mark.parametrize("fault", [full_disk, read_only, no_letters, no_counters])
def test_a_store_that_refuses_letters_is_not_ready_until_it_is_mended(dlo, postgres, fault):
    with fault(postgres, dlo.database) as reason:
        dlo.refusal("ReportDeadLetter", report_request("orders", key="pay-7"))
        wait_until(lambda: reason in dlo.call("GetStatus").problem, "the reason")
        assert reason in doctor(dlo, status=1)
        assert reason in dlo.cli("status", status=1).stdout
        assert signs(dlo) == {False}
        assert fetch(dlo, "/healthz").status == 200

    wait_until(lambda: signs(dlo) == {True}, "readiness to return")
    assert dlo.cli("status").stdout == "Ready: the store takes letters.\n"
    assert "it takes writes" in doctor(dlo, status=0)
    assert count(dlo) == 0
    for table in ("origin", "cause", "dedupe", "event", "dictionary"):
        assert dlo.database.sql(f"SELECT 1 FROM {table}") == []


def test_a_right_that_only_some_letters_need_is_missed_without_traffic(dlo):
    with revoked(dlo.database, "INSERT ON rule_match"):
        wait_until(lambda: signs(dlo) == {False}, "readiness to fail")
        assert "lacks INSERT on rule_match" in dlo.call("GetStatus").problem
        assert "lacks INSERT on rule_match" in doctor(dlo, status=1)
    dlo.wait_until_serving()


def test_one_odd_letter_does_not_make_it_unready(dlo):
    dlo.database.sql("CREATE SEQUENCE trials")
    refuse_origins(dlo.database, "new.queue = 'odd' OR nextval('trials') < 0")

    def has_had_two_trials():
        dlo.refusal("ReportDeadLetter", report_request("odd"))
        return dlo.database.sql("SELECT last_value FROM trials")[0][0] >= 2

    wait_until(has_had_two_trials, "trial writes")

    assert "not ready" not in dlo.logs()
    assert report(dlo, "orders").id


def test_a_replica_that_starts_where_no_file_can_be_made_is_not_ready(start_dlo, private_postgres):
    folder = private_postgres.folder / "data/base/pgsql_tmp"
    folder.mkdir(0o500)
    dlo = start_dlo(database=private_postgres.create_database(), wait=False)
    dlo.process.wait_for_log("dlo is ready")
    assert "temporary file" in run_dlo("status", "--server", dlo.address, status=1).stdout

    folder.rmdir()
    dlo.wait_until_serving()


def test_a_limit_on_temporary_files_is_no_full_disk(start_dlo, postgres, database):
    with altered(postgres, database, "SET temp_file_limit = 0", "RESET ALL"):
        assert "it takes writes" in doctor(start_dlo(database=database), status=0)
