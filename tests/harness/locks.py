"""Making dlo's statements wait, by holding a lock that they need."""

from collections.abc import Iterator
from contextlib import contextmanager

from harness.postgres import Database
from harness.waiting import wait_until


@contextmanager
def locked(database: Database, table: str) -> Iterator[None]:
    with database.connect(autocommit=False) as connection:
        connection.execute(f"LOCK TABLE {table}".encode())
        yield


def blocked_statements(database: Database) -> int:
    ((count,),) = database.sql(
        "SELECT count(*) FROM pg_stat_activity"
        " WHERE datname = current_database() AND wait_event_type = 'Lock'"
    )
    return int(count)


def await_blocked_write(database: Database) -> int:
    """Waits until a lock on `dedupe` holds up a batch of letters. Gives its backend's pid."""
    writers = (
        "SELECT pid FROM pg_stat_activity WHERE datname = current_database()"
        " AND wait_event_type = 'Lock' AND position('INSERT INTO dedupe' IN query) > 0"
    )
    return int(wait_until(lambda: database.sql(writers), "a write to wait")[0][0])
