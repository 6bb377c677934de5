"""This dlo migrates, reads and replays what each version in tests/compatibility stored."""

import base64
import json

import pytest

from compatibility.snapshot import PREFIX, snapshot, without_additions
from harness.amqp import Amqp
from harness.letters import count
from harness.paths import ROOT
from harness.postgres import postgres_program
from harness.process import run

DUMPS = sorted((ROOT / "tests/compatibility").glob("*/store.sql"))
assert DUMPS


@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.parent.name)
def test_a_recorded_store_is_migrated_read_and_replayed(dump, database, start_dlo, rabbitmq):
    run([postgres_program("psql"), "-X", "--set=ON_ERROR_STOP=1", "--file", dump, database.url])
    config = {"brokers": {"rabbit": rabbitmq.url()}, "keys": {"tenant": "header.tenant"}}
    dlo = start_dlo(config, database=database)

    recorded = json.loads(dump.with_suffix(".json").read_text())
    assert without_additions(snapshot(dlo), recorded) == recorded
    assert count(dlo, "message-id:paired") == 1
    assert count(dlo, "key.tenant:アクメ") == 4

    with Amqp(rabbitmq, PREFIX) as amqp:
        work = amqp.queue("work")
        dlo.cli("replay", f"queue:{work}", "--include=replayed,discarded", "--yes")
        messages = amqp.take_all(work)
    assert [(each.properties.message_id, each.body) for each in messages] == [
        (letter["message"]["id"], base64.b64decode(letter["message"]["body"]))
        for letter in reversed(recorded["letters"])
    ]
    assert {(m.headers["tenant"], m.headers["attempt"]) for m in messages} == {("アクメ", -3)}
