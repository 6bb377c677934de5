"""Fills a store through the real program, and saves its dump and what the API shows of it."""

import json
import sys
from pathlib import Path

from compatibility.snapshot import PREFIX, snapshot
from harness.amqp import Amqp
from harness.letters import count, get, report
from harness.postgres import Postgres, postgres_program
from harness.process import run
from harness.rabbitmq import RabbitMQ
from harness.server import Dlo
from harness.waiting import wait_until

TRACE = "java.lang.IllegalStateException: no amount\n" + "".join(
    f"\tat com.shop.Payments.step{number}(Payments.java:{number})\n" for number in range(1, 13)
)


def fill(dlo: Dlo, amqp: Amqp, work: str) -> None:
    def fail(name: str) -> str:
        headers = [{"name": "tenant", "text": "アクメ"}, {"name": "attempt", "int32": -3}]
        letter = report(
            dlo,
            work,
            f"order {name} has no amount",
            key=name,
            body=b"\x00\xff" + name.encode(),
            message={"id": name, "headers": headers},
            failure={"type": "java.lang.IllegalStateException", "stack_trace": TRACE},
            labels={"version": "2.4.1"},
        )
        return str(letter.id)

    fail("reported")
    paired = fail("paired")
    amqp.send(
        work, b"\x00\xffpaired", message_id="paired", headers={"tenant": "アクメ", "attempt": -3}
    )
    amqp.reject(work)
    wait_until(lambda: get(dlo, paired).HasField("source"), "the drained copy")
    dlo.cli("discard", f"id:{fail('discarded')}", "--yes", "--note", "a test order")
    dlo.cli("replay", f"id:{fail('replayed')}", "--yes", "--note", "fixed in 2.4.2")
    assert count(dlo) == 4


def record(folder: Path) -> None:
    with Postgres() as postgres, RabbitMQ() as rabbitmq, Amqp(rabbitmq, PREFIX) as amqp:
        database, dead = postgres.create_database(), amqp.queue("dead")
        config = {
            "brokers": {"rabbit": {"url": rabbitmq.url(), "drain": [dead]}},
            "keys": {"tenant": "header.tenant"},
        }
        with Dlo(database, config) as dlo:
            fill(dlo.start(), amqp, amqp.queue("work", dead))
            shown = snapshot(dlo)
        dump = run([postgres_program("pg_dump"), "--no-owner", "--no-privileges", database.url])
    noise = ("--", "\\restrict", "\\unrestrict")
    lines = [line for line in dump.split("\n") if line and not line.startswith(noise)]
    (folder / "store.sql").write_text("\n".join(lines) + "\n")
    (folder / "store.json").write_text(json.dumps(shown, indent=1, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    record(Path(sys.argv[1]))
