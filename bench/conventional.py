"""The baseline: the indexed table that a team would write for itself, filled by pgbench."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager

from bench.letters import CAUSES, ORIGINS, sample_letters
from bench.results import Sample
from bench.runner import Bench, check_rows, disk_bytes, polling
from harness.postgres import Database, postgres_program
from harness.process import run

# It answers what dlo answers: by time, origin, cause and either id, with a key against duplicates.
SCHEMA = """
CREATE TABLE dead_letter (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    idempotency_key text UNIQUE,
    received_at timestamptz NOT NULL DEFAULT now(),
    state text NOT NULL DEFAULT 'open',
    queue text NOT NULL,
    cause int,
    message_id text,
    correlation_id text,
    headers jsonb,
    body bytea,
    error_type text,
    error_text text,
    stack_trace text
);
CREATE INDEX ON dead_letter (received_at);
CREATE INDEX ON dead_letter (queue, received_at);
CREATE INDEX ON dead_letter (cause, received_at);
CREATE INDEX ON dead_letter (message_id);
CREATE INDEX ON dead_letter (correlation_id);
"""

# pgbench cannot read rows from a file. It binds one of these many letters to a prepared statement,
# with random ids, origin and cause. It is handed the cause, which dlo has to work out.
_VARIANTS = 50
_SCRIPT = f"""
\\set id random(1, 9000000000000000000)
\\set correlation random(1, 9000000000000000000)
\\set cause random(0, {CAUSES - 1})
\\set origin :cause % {ORIGINS}
INSERT INTO dead_letter (idempotency_key, queue, cause, message_id, correlation_id,
                         headers, body, error_type, error_text, stack_trace)
VALUES (:id, 'shop.order.' || :origin, :cause, :id, :correlation,
        :headers_N, :body_N, :type_N, :text_N, :trace_N);
"""


@contextmanager
def database(bench: Bench) -> Iterator[Database]:
    with bench.database() as empty:
        empty.sql(SCHEMA)
        yield empty


def wait_until_stored(table: Database, count: int) -> None:
    """Counts rows only near the end, since counting would slow down what is measured."""
    with table.connect() as connection:
        for progress in ("coalesce(max(id), 0)", "count(*)"):
            for _ in polling("the listener", count):
                if connection.execute(f"SELECT {progress} FROM dead_letter").fetchall() >= [
                    (count,)
                ]:
                    break
    check_rows(table, count, "dead_letter")


def pgbench_inserts(bench: Bench, letters: int, connections: int) -> Sample:
    """Letters a second, with one INSERT and commit for each."""
    each = max(1, letters // connections)
    command: list[object] = [postgres_program("pgbench"), "--no-vacuum", "--protocol=prepared"]
    command += [f"--client={connections}", f"--transactions={each}"]
    for number, letter in enumerate(sample_letters(_VARIANTS)):
        script = bench.folder / f"insert_{number}.sql"
        script.write_text(_SCRIPT.replace("_N", f"_{number}"))
        values = {
            "headers": json.dumps(letter.headers),
            "body": letter.body.decode(),
            "type": letter.error_type,
            "text": letter.error_text,
            "trace": letter.stack_trace,
        }
        command += [f"--file={script}"]
        command += [f"--define={name}_{number}={value}" for name, value in values.items()]

    with database(bench) as table:
        rate = float(re.findall(r"tps = ([\d.]+)", run([*command, table.url]))[0])
        check_rows(table, each * connections, "dead_letter")
        return Sample(rate, disk_bytes_each=disk_bytes(table) / (each * connections))
