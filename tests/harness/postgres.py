"""A throwaway PostgreSQL server, and databases in it whose owner is no superuser."""

import itertools
import os
import secrets
import shutil
import signal
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import psycopg
import pytest

from harness.ports import free_port
from harness.process import Process, run
from harness.waiting import wait_until


def postgres_program(name: str) -> Path:
    """A program of the PostgreSQL that DLO_TEST_POSTGRES names, or else of the newest installed."""
    if folder := os.environ.get("DLO_TEST_POSTGRES"):
        return Path(folder, name)
    installed = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    return max(installed, key=lambda path: int(path.parts[-3])).with_name(name)


def memory_folder() -> str | None:
    """Where files cost no disk writes, if there is room. A killed process loses nothing there."""
    folder = "/dev/shm"
    return folder if Path(folder).is_dir() and shutil.disk_usage(folder).free > 8 << 30 else None


@dataclass(frozen=True)
class Database:
    name: str
    user: str
    password: str
    port: int

    @property
    def url(self) -> str:
        return self.url_through(self.port)

    def url_through(self, port: int) -> str:
        """The URL by way of a proxy's port."""
        return f"postgresql://{self.user}:{self.password}@127.0.0.1:{port}/{self.name}"

    def connect(self, autocommit: bool = True) -> psycopg.Connection[Any]:
        return psycopg.connect(self.url, autocommit=autocommit)

    def sql(self, statement: str, parameters: Sequence[object] | None = None) -> list[Any]:
        """Runs one statement and returns its rows, if it has any."""
        with self.connect() as connection:
            cursor = connection.execute(statement.encode(), parameters)
            return cursor.fetchall() if cursor.description else []


class Postgres:
    """Runs from `with` to its end. `settings` are PostgreSQL's own.

    With a `primary` it is that server's streaming standby. Its files go under `parent`.
    """

    def __init__(
        self,
        settings: Mapping[str, object] | None = None,
        primary: "Postgres | None" = None,
        parent: str | None = None,
    ) -> None:
        self.port = free_port()
        self._primary = primary
        password = primary.admin.password if primary else secrets.token_hex(12)
        self.admin = Database("postgres", "postgres", password, self.port)
        self._settings = {
            "port": self.port,
            "listen_addresses": "127.0.0.1",
            "unix_socket_directories": "",
            "max_connections": 300,
            **(settings or {}),
        }
        self._numbers = itertools.count(1)
        self._retired: list[Database] = []
        self.process: Process | None = None
        # Not under pytest's folder, which the account below could not enter.
        self.folder = Path(tempfile.mkdtemp(prefix="dlo-postgres-", dir=parent))
        self._account: dict[str, Any] = {"cwd": self.folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(self.folder, "postgres", "postgres")
            self._account |= {"user": "postgres", "group": "postgres", "extra_groups": []}

    def __enter__(self) -> "Postgres":
        try:
            self._initialise()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.crash()
        shutil.rmtree(self.folder)

    def _initialise(self) -> None:
        if self._primary:
            options = ["--pgdata=data", "--write-recovery-conf", "--checkpoint=fast", "--no-sync"]
            source = f"--dbname={self._primary.admin.url}"
            run([postgres_program("pg_basebackup"), source, *options], **self._account)
            return
        password_file = self.folder / "password"
        password_file.write_text(self.admin.password)
        password_file.chmod(0o644)
        options = ["--username=postgres", "--pwfile=password", "--auth=scram-sha-256"]
        options += ["--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"]
        run([postgres_program("initdb"), *options, "data"], **self._account)

    def start(self) -> None:
        settings = [f"--{name}={value}" for name, value in self._settings.items()]
        self.process = Process(
            [postgres_program("postgres"), "-D", "data", *settings],
            self.folder / "postgres.log",
            **self._account,
        )
        self.process.wait_for_log("ready to accept")

    def stop(self) -> None:
        """A clean shutdown that disconnects every client."""
        if self.process:
            self.process.stop(signal.SIGINT)

    def crash(self) -> None:
        """Ends without a checkpoint, so that the next start has to recover."""
        if self.process:
            self.process.stop(signal.SIGQUIT)

    def kill(self) -> None:
        """kill -9 of the postmaster alone."""
        if self.process:
            self.process.kill()

    def log(self) -> str:
        return (self.folder / "postgres.log").read_text(errors="replace")

    def wait_for_standbys(self, names: str) -> None:
        """Sets synchronous_standby_names, and returns once commits obey it."""
        self.admin.sql(f"ALTER SYSTEM SET synchronous_standby_names = '{names}'")
        self.admin.sql("SELECT pg_reload_conf()")
        wait_until(lambda: self.admin.sql("SHOW synchronous_standby_names") == [(names,)], names)
        self.admin.sql("CHECKPOINT")  # The checkpointer is who tells the backends.

    def create_database(self) -> Database:
        while self._retired:
            self.drop_database(self._retired.pop())
        name = f"dlo_{next(self._numbers)}"
        database = Database(name, name, secrets.token_hex(12), self.port)
        self.admin.sql(f"CREATE ROLE {name} LOGIN PASSWORD '{database.password}'")
        self.admin.sql(f"CREATE DATABASE {name} OWNER {name}")
        return database

    def copy_database(self, original: Database) -> Database:
        """With the same owner. Nobody may be connected to the original."""
        copy = replace(original, name=f"dlo_{next(self._numbers)}")
        self.admin.sql(f"CREATE DATABASE {copy.name} TEMPLATE {original.name} OWNER {copy.user}")
        return copy

    def admin_of(self, database: Database) -> Database:
        """The same database, as the superuser."""
        return replace(self.admin, name=database.name)

    def drop_database(self, database: Database) -> None:
        self.admin.sql(f"DROP DATABASE {database.name} WITH (FORCE)")

    @contextmanager
    def temporary_database(self) -> Iterator[Database]:
        """It is dropped when the next one is made, by when no fixture of its test is left.
        Hundreds of old databases would keep autovacuum busy."""
        database = self.create_database()
        yield database
        self._retired.append(database)


@pytest.fixture(scope="session")
def postgres() -> Iterator[Postgres]:
    """The server that all tests share. Never stop it."""
    with Postgres(parent=memory_folder()) as server:
        yield server


@pytest.fixture
def private_postgres() -> Iterator[Postgres]:
    """A server that this test may stop, crash and start."""
    with Postgres(parent=memory_folder()) as server:
        yield server


@pytest.fixture
def database(postgres: Postgres) -> Iterator[Database]:
    """An empty database."""
    with postgres.temporary_database() as database:
        yield database


@pytest.fixture(scope="module")
def shared_database(postgres: Postgres) -> Iterator[Database]:
    """One database for all tests of a file. Each uses queue names of its own."""
    with postgres.temporary_database() as database:
        yield database
