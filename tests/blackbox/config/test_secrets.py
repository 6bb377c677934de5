"""Passwords come from files, and show nowhere."""

from dataclasses import replace

import pytest
from grpc import StatusCode

from harness.letters import count, report, report_request
from harness.ports import free_port
from harness.server import run_dlo
from harness.waiting import wait_until

PASSWORD = "Tr0ub4dor"


def test_passwords_come_from_files_and_stay_out_of_errors(start_dlo, database, tmp_path):
    (tmp_path / "database").write_text(f"{database.url}\r\n")
    (tmp_path / "rabbit").write_text(f"{PASSWORD}\n")
    url = f"amqp://dlo:${{file:{tmp_path}/rabbit}}@127.0.0.1:{free_port()}/%2f"
    dlo = start_dlo(
        {"brokers": {"rabbit": {"url": url, "drain": ["dead"]}}},
        database=None,
        env={"DLO_DATABASE_FILE": tmp_path / "database"},
    )
    assert report(dlo, "q").id
    assert database.sql("SELECT count(*) FROM letter") == [(1,)]

    error = wait_until(lambda: dlo.call("ListDrains").drains[0].last_error, "the drain to fail")
    assert PASSWORD not in error + dlo.logs()
    assert f":{database.password}@" not in dlo.logs()


def test_a_rotated_password_is_named_and_read_at_a_reload(start_dlo, database, proxy_to, tmp_path):
    proxy, file = proxy_to(database.port), tmp_path / "database"
    file.write_text(database.url_through(proxy.port))
    dlo = start_dlo(database=None, env={"DLO_DATABASE_FILE": file})
    report(dlo, "q")

    database.sql(f"ALTER ROLE {database.user} PASSWORD '{PASSWORD}'")
    proxy.reset()
    wait_until(lambda: not dlo.is_serving(), "health to turn bad")
    refusal = dlo.refusal("ReportDeadLetter", report_request("q"))
    file.write_text(replace(database, password=PASSWORD).url_through(proxy.port))

    assert refusal.code() == StatusCode.UNAVAILABLE
    assert "password authentication failed" in refusal.details()
    assert database.password not in refusal.details() + dlo.logs()
    dlo.reload()
    assert count(dlo) == 1


@pytest.mark.parametrize(
    "spoil",
    [
        lambda url: url,
        lambda url: url.replace(PASSWORD, f"{PASSWORD}%zz"),
        lambda url: url.replace("127.0.0.1", "[::1"),
        lambda url: url.replace("postgresql://", "postgresql:/"),
    ],
    ids=["wrong password", "bad escape", "bad host", "bad scheme"],
)
def test_a_database_url_that_fails_is_not_quoted(database, spoil):
    done = run_dlo(
        "migrate", "--database", spoil(replace(database, password=PASSWORD).url), status=None
    )
    assert done.returncode != 0
    assert PASSWORD not in done.stdout + done.stderr
