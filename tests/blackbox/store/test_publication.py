"""A database that publishes all its tables updates and deletes only rows that it can identify."""

import pytest

from harness.cold import APRIL, folder_config, load, old_letter
from harness.letters import count, report, report_all, report_request
from harness.paths import ROOT
from harness.postgres import postgres_program
from harness.process import run
from harness.rules import wait_for_rule
from harness.waiting import wait_until

UNIDENTIFIED = """
SELECT relname FROM pg_class
 WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p') AND relreplident <> 'f'
   AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = pg_class.oid
                      AND (indisreplident OR indisprimary AND relreplident = 'd'))
"""


@pytest.fixture(params=["empty", "0.1.0"])
def published(request, postgres, database):
    """It is published before dlo migrates it."""
    if request.param != "empty":
        dump = ROOT / "tests/compatibility" / request.param / "store.sql"
        run([postgres_program("psql"), "-X", "--set=ON_ERROR_STOP=1", "-f", dump, database.url])
    postgres.admin_of(database).sql("CREATE PUBLICATION everything FOR ALL TABLES")
    return database


def partition_of_march(database):
    return database.sql("SELECT 'letter_2024_03'::regclass::oid")


@pytest.mark.quick
def test_every_table_has_a_replica_identity_also_a_new_or_rebuilt_month(
    start_dlo, published, tmp_path
):
    dlo = start_dlo(folder_config(tmp_path), database=published)
    assert published.sql(UNIDENTIFIED) == []

    load(dlo, [old_letter(n, "OPEN" if n < 3 else "REPLAYED") for n in range(20)])
    assert published.sql(UNIDENTIFIED) == []

    before = partition_of_march(published)
    dlo.cli("archive", "run")
    assert partition_of_march(published) != before
    assert published.sql(UNIDENTIFIED) == []

    published.sql("CREATE TABLE stray (id int)")
    assert published.sql(UNIDENTIFIED) == [("stray",)]


def test_what_updates_and_deletes_works(start_dlo, published, amqp, work, endpoint, tmp_path):
    flood = {"on": "rate", "match": "queue:junk", "above": 2, "wait": "0s", "notify": ["hook"]}
    config = folder_config(tmp_path) | {
        "brokers": {"rabbit": amqp.node.url()},
        "rules": [{"name": "junk", "match": "queue:junk", "discard": True}],
        "notifiers": {"hook": {"type": "webhook", "url": endpoint.url}},
        "alerts": [{"name": "flood", **flood}],
    }
    dlo = start_dlo(config, database=published)

    report_all(dlo, [report_request("junk")] * 3)
    wait_for_rule(dlo, "junk", done=3)
    assert endpoint.wait_for()[0]["count"] == 3

    report(dlo, work)
    dlo.cli("replay", f"queue:{work}", "--yes")
    assert amqp.depth(work) == 1

    # March is rebuilt while a letter arrives. April stays too full to be rebuilt.
    load(dlo, [old_letter(n, "OPEN" if n < 3 else "REPLAYED") for n in range(20)])
    load(dlo, [old_letter(n, "OPEN" if n > 40 else "REPLAYED", APRIL) for n in range(40, 60)])
    with published.connect(autocommit=False) as reader:
        reader.execute("LOCK TABLE ONLY timeline IN ACCESS SHARE MODE")
        dlo.call("RunArchive")
        copied = "SELECT 1 FROM pg_stats WHERE tablename = 'timeline_2024_03_copy'"
        wait_until(lambda: published.sql(copied), "the copy")
        assert published.sql(UNIDENTIFIED) == []
        dlo.call("ImportLetters", {"letters": [old_letter(30, "OPEN")]})
    wait_until(lambda: dlo.call("ListArchivedMonths").last_run.HasField("end_time"), "the run")
    assert dlo.call("ListArchivedMonths").last_run.error == ""

    assert count(dlo, "key.order:30,41") == 2
    dlo.cli("erase", "key.order:30,41 -is:undecoded", "--yes")
    assert count(dlo, "key.order:30,41") == 0
    assert "replica identity" not in dlo.logs()
