"""Ways in which a PostgreSQL that is up says no. Each yields words of the refusal."""

from collections.abc import Iterator
from contextlib import contextmanager

from harness.postgres import Database, Postgres


def end_backends(postgres: Postgres, database: Database) -> None:
    postgres.admin.sql(
        "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE usename = %s",
        [database.user],
    )


@contextmanager
def full_disk(postgres: Postgres, database: Database) -> Iterator[str]:
    """The table of dedupe keys, which is still empty, lies on a device that has no room."""
    ((path,),) = database.sql("SELECT pg_relation_filepath('dedupe')")
    file = postgres.folder / "data" / path
    postgres.admin.sql("CHECKPOINT")  # So that none will want to sync the device.
    file.rename(file.with_suffix(".kept"))
    file.symlink_to("/dev/full")
    try:
        end_backends(postgres, database)
        yield "No space left on device"
    finally:
        file.with_suffix(".kept").replace(file)
        end_backends(postgres, database)


@contextmanager
def altered(postgres: Postgres, database: Database, change: str, undo: str) -> Iterator[None]:
    postgres.admin.sql(f"ALTER ROLE {database.user} {change}")
    end_backends(postgres, database)
    yield
    postgres.admin.sql(f"ALTER ROLE {database.user} {undo}")


@contextmanager
def read_only(postgres: Postgres, database: Database) -> Iterator[str]:
    with altered(postgres, database, "SET default_transaction_read_only = on", "RESET ALL"):
        yield "read-only"
