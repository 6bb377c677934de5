"""Making dlo's statements wait, by holding a lock that they need."""

from collections.abc import Iterator
from contextlib import contextmanager

from harness.postgres import Database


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
