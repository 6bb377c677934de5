"""The limit for ingest: binary COPY of rows that dlo made earlier, into dlo's own tables."""

import math
import time
from concurrent.futures import ThreadPoolExecutor

from bench.results import Sample
from bench.runner import Bench, check_stored
from harness.postgres import Database

# As in dlo.
WRITERS = 2
TRANSACTION_LETTERS = 1000

# The tables that grow with each letter, and the order in which their rows were written.
_TABLES = {"dedupe": "letter", "pair_key": "used_at, key", "block": "id", "letter": "id"}
# What binary COPY puts around its rows.
_HEADER, _TRAILER = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\xff\xff"

Transaction = dict[str, bytes]  # What to copy into each table.


class ReadyRows:
    def __init__(self, filled: Database) -> None:
        ((self._letters,),) = filled.sql("SELECT count(*) FROM letter")
        shares = math.ceil(self._letters / TRANSACTION_LETTERS)
        self._transactions: list[Transaction] = [{} for _ in range(shares)]
        with filled.connect() as connection, connection.cursor() as cursor:
            for table, order in _TABLES.items():
                statement = f"COPY (TABLE {table} ORDER BY {order}) TO STDOUT (FORMAT binary)"
                with cursor.copy(statement) as copy:
                    rows = [bytes(row) for row in copy]
                rows[0] = rows[0].removeprefix(_HEADER)
                rows.remove(_TRAILER)
                for number, transaction in enumerate(self._transactions):
                    share = rows[len(rows) * number // shares : len(rows) * (number + 1) // shares]
                    transaction[table] = b"".join([_HEADER, *share, _TRAILER])

    def copy(self, bench: Bench) -> Sample:
        """Letters a second."""
        with bench.dlo() as dlo, ThreadPoolExecutor(WRITERS) as threads:
            dlo.stop()  # It has made the tables and this month's partitions.
            shares = [self._transactions[writer::WRITERS] for writer in range(WRITERS)]
            seconds = max(threads.map(_write, [dlo.database] * WRITERS, shares))
            check_stored(dlo.database, self._letters)
        return Sample(self._letters / seconds)


def _write(database: Database, transactions: list[Transaction]) -> float:
    with database.connect(autocommit=False) as connection, connection.cursor() as cursor:
        start = time.monotonic()
        for transaction in transactions:
            for table, rows in transaction.items():
                with cursor.copy(f"COPY {table} FROM STDIN (FORMAT binary)") as copy:
                    copy.write(rows)
            connection.commit()
        return time.monotonic() - start
