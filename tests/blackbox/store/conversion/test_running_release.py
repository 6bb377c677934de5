"""A replica of release 0.1.0 that is still at work while this version upgrades its store."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.amqp import Amqp
from harness.api import pb
from harness.conversion import await_conversion
from harness.draining import rabbit_config
from harness.ledger import Ledger, Outcome, bodies, stored
from harness.letters import count, search_ids
from harness.locks import blocked_statements
from harness.replays import at_rest, job_when, start
from harness.waiting import wait_until

REPLAYED = 600
REPORTERS = 3


def test_nothing_that_it_acknowledges_is_missed(release, start_dlo, postgres, amqp, dead):
    origin, target = amqp.queue("origin"), amqp.queue("target")
    config = rabbit_config(amqp.node.url(), [{"from": dead, "origin": origin}])
    old = start_dlo(config, program=release)
    reports, drained, replayed = Ledger(), Ledger(), Ledger()
    assert replayed.report(old, target, replayed.issue(REPLAYED))
    stop = threading.Event()
    refused = []

    def flood():
        while not stop.wait(0.01):
            if not reports.report(old, "flood", batch := reports.issue(5)):
                refused.append(batch)
                stop.wait(0.2)

    def park():
        with Amqp(amqp.node, amqp.prefix) as own:
            while not stop.wait(0.02):
                batch = drained.issue(5)
                own.send_many(dead, ((body, {}) for body in batch))
                drained.record(batch, Outcome.OK)

    with ThreadPoolExecutor(REPORTERS + 1) as threads:
        senders = [threads.submit(work) for work in [flood] * REPORTERS + [park]]
        try:
            job_id = start(old, f"queue:{target}", pace={"rate": 20})
            job_when(old, job_id, lambda job: job.published and count(old, f"queue:{origin}"))
            new = start_dlo(config, database=old.database)
            assert job_when(new, job_id, lambda _: True).pending > 0
            # Neither may wait for the other to go away.
            wait_until(lambda: refused, "the release to stop acknowledging")
            new.call("SetJobRate", id=job_id, rate=1000)
            job = at_rest(new, job_id)
            await_conversion(new.database)
        finally:
            stop.set()
        for sender in senders:
            sender.result()

    reports.compare(bodies(stored(new, "queue:flood"))).check(max_duplicates=0)
    assert all(reports.report(new, "flood", batch) for batch in refused)
    reports.compare(bodies(stored(new, "queue:flood"))).check(max_duplicates=0)

    # It would overlook the letters in blocks, so it must not answer at all.
    old.refusal("SearchLetters")
    old.refusal("GetLetter", id=search_ids(new, "queue:flood")[0])
    old.kill()  # The broker takes back whatever it held.
    wait_until(
        lambda: len(set(bodies(stored(new, f"queue:{origin}")))) == drained.acknowledged,
        "every parked message",
    )
    drained.compare(bodies(stored(new, f"queue:{origin} -is:doubtful"))).check(max_duplicates=0)

    assert (job.state, job.published) == (pb.JOB_STATE_DONE, REPLAYED)
    arrived = amqp.take_all(target)
    replayed.compare(each.body for each in arrived).check(max_duplicates=job.resent)
    assert len({each.headers["x-dlo-replay"] for each in arrived}) == REPLAYED

    rows = new.database.sql("SELECT state, count(*) FROM letter GROUP BY state")
    assert dict(rows) == {
        pb.STATE_OPEN: count(new, "state:open"),
        pb.STATE_REPLAYED: count(new, "state:replayed"),
    }
    assert deadlocks(postgres, new.database) == []


def deadlocks(postgres, database):
    """PostgreSQL's log has a line for each, which names the database by its number."""
    ((number,),) = database.sql("SELECT oid FROM pg_database WHERE datname = current_database()")
    lines = postgres.log().splitlines()
    return [line for line in lines if f"of database {number}; blocked by" in line]


@pytest.mark.parametrize(
    ("first", "then"), [("dedupe", "letter"), ("letter", "dedupe"), ("counter", "job")]
)
def test_the_migration_does_not_deadlock_with_it(first, then, release, start_dlo, postgres):
    """The release's transactions take their tables in several orders. This one stands for them."""
    old = start_dlo(program=release)
    old.stop()
    with old.database.connect(autocommit=False) as writer:
        writer.execute(f"LOCK TABLE {first} IN ROW EXCLUSIVE MODE")
        new = start_dlo(database=old.database, wait=False)
        new.process.wait_until(lambda: blocked_statements(old.database), "the migration to wait")
        writer.execute(f"LOCK TABLE {then} IN ROW EXCLUSIVE MODE")
    new.wait_until_serving()
    assert deadlocks(postgres, old.database) == []


def test_the_migration_does_not_deadlock_with_a_reader_of_a_view(release, start_dlo, postgres):
    old = start_dlo(program=release)
    old.stop()
    with ThreadPoolExecutor() as thread, old.database.connect(autocommit=False) as rival:
        rival.execute("CREATE TABLE once_claim ()")  # The migration has to wait for this name.
        new = start_dlo(database=old.database, wait=False)
        new.process.wait_until(lambda: blocked_statements(old.database), "the migration to wait")
        reading = thread.submit(old.database.sql, "SELECT FROM letter_row")
        wait_until(lambda: blocked_statements(old.database) == 2, "the reader to wait")
        rival.rollback()
        assert "does not exist" in str(reading.exception())
    new.wait_until_serving()
    assert deadlocks(postgres, old.database) == []
