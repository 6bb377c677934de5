"""The limit for ingest: binary COPY of rows that dlo made earlier, into dlo's own tables."""

import time
from concurrent.futures import ThreadPoolExecutor

from bench.results import Sample
from bench.runner import Bench, check_stored
from harness.postgres import Database

# As in dlo.
WRITERS = 2
TRANSACTION_LETTERS = 1000

# The tables that have rows for each letter, with the column of its id.
_TABLES = {"dedupe": "letter", "letter": "id", "part": "letter", "lookup": "letter"}

Transaction = dict[str, bytes]  # What to copy into each table.


class ReadyRows:
    def __init__(self, filled: Database) -> None:
        ids = [letter for (letter,) in filled.sql("SELECT id FROM letter ORDER BY id")]
        self._letters = len(ids)
        self._transactions: list[Transaction] = []
        with filled.connect() as connection, connection.cursor() as cursor:
            for table in ("dedupe", "lookup"):
                cursor.execute(f"CREATE INDEX ON {table} (letter); ANALYZE {table}")
            for first in range(0, len(ids), TRANSACTION_LETTERS):
                chunk = ids[first : first + TRANSACTION_LETTERS]
                self._transactions.append({})
                for table, column in _TABLES.items():
                    rows = f"SELECT * FROM {table} WHERE {column} BETWEEN %s AND %s"
                    statement = f"COPY ({rows}) TO STDOUT (FORMAT binary)"
                    with cursor.copy(statement, (chunk[0], chunk[-1])) as copy:
                        self._transactions[-1][table] = b"".join(copy)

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
