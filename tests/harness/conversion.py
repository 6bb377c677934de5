"""A store of release 0.1.0, and servers on copies of it before, in and after its conversion."""

import secrets
import shutil
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import pytest

from compatibility.released import ReleasedStore
from harness.amqp import Amqp
from harness.postgres import Database, Postgres
from harness.rabbitmq import RabbitMQ
from harness.server import Dlo, StartDlo
from harness.waiting import wait_until

STAGES = ["before", "middle", "after"]
NO_HOUSEKEEPING = {"roles": ["api", "drain", "replay"]}


def unconverted(database: Database) -> int:
    return int(database.sql("SELECT count(*) FROM letter WHERE has_old_parts")[0][0])


def await_conversion(database: Database) -> None:
    wait_until(lambda: not database.sql("SELECT month FROM conversion"), "the conversion")
    assert (unconverted(database), database.sql("SELECT letter FROM old_part")) == (0, [])


@pytest.fixture(scope="session")
def released(
    release: Path, postgres: Postgres, rabbitmq: RabbitMQ, tmp_path_factory: pytest.TempPathFactory
) -> ReleasedStore:
    """Never start a server on its own database: use `upgraded`, or a copy."""
    with Amqp(rabbitmq, f"released.{secrets.token_hex(4)}") as amqp:
        dead = amqp.queue("dead")
        queues = dead, amqp.queue("work", dead), amqp.queue("slow")
        archive = tmp_path_factory.mktemp("released")
        store = ReleasedStore(postgres.create_database(), archive, rabbitmq.url(), *queues)
        store.fill(release, amqp)
    return store


@pytest.fixture(scope="session")
def _database_at(released: ReleasedStore, postgres: Postgres) -> Callable[[str], Database]:
    @cache
    def database_at(stage: str) -> Database:
        if stage == "before":
            return released.database
        database = postgres.copy_database(released.database)
        config = released.config(released.archive) | {"roles": ["housekeeping"]}
        if stage == "after":
            with Dlo(database, config) as dlo:
                dlo.start()
                await_conversion(database)
            return database
        ((letters,),) = database.sql("SELECT count(*) FROM letter")
        with Dlo(database, config, env={"DLO_FAILPOINTS": "conversion.commit.after=kill"}) as dlo:
            dlo.start(wait=False).wait_for_kill()
            while unconverted(database) == letters:  # The latest months are empty.
                dlo.start(wait=False).wait_for_kill()
        sides = "SELECT has_old_parts FROM letter WHERE id = ANY(%s) ORDER BY id"
        assert database.sql(sides, [released.damaged]) == [(False,), (True,)]
        return database

    return database_at


@pytest.fixture
def upgraded(
    released: ReleasedStore,
    _database_at: Callable[[str], Database],
    postgres: Postgres,
    rabbitmq: RabbitMQ,
    start_dlo: StartDlo,
    tmp_path: Path,
) -> Callable[..., Dlo]:
    """`upgraded(stage)` starts today's dlo on a copy of the store, which stays at that stage."""

    def start(stage: str, archives: bool = False) -> Dlo:
        config = released.config(shutil.copytree(released.archive, tmp_path / "archive"))
        options: dict[str, Any] = {"database": postgres.copy_database(_database_at(stage))}
        if archives:  # One role does both, so the conversion has to be held back.
            return start_dlo(
                config, env={"DLO_FAILPOINTS": "conversion.commit.before=always"}, **options
            )
        return start_dlo(config | NO_HOUSEKEEPING, **options)

    with Amqp(rabbitmq, "") as amqp:
        for queue in (released.dead, released.work, released.slow):
            amqp.channel.queue_purge(queue)
    return start


def finish_conversion(dlo: Dlo, start_dlo: StartDlo) -> Dlo:
    """Replaces a server of `upgraded` with one that has every role, and waits for its work."""
    dlo.stop()
    assert isinstance(dlo.config, dict)
    config = {key: value for key, value in dlo.config.items() if key != "roles"}
    successor = start_dlo(config, database=dlo.database)
    await_conversion(dlo.database)
    return successor
