"""PgBouncer in transaction mode, in front of one database."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness.ports import free_port
from harness.postgres import Database
from harness.process import Process
from harness.tools import require_tool


@contextmanager
def pooled(database: Database) -> Iterator[str]:
    """The URL of `database` through a pool so small that clients must share its backends."""
    program, port = require_tool("/usr/sbin/pgbouncer"), free_port()
    with tempfile.TemporaryDirectory(prefix="dlo-pgbouncer-") as name:
        folder = Path(name)
        folder.chmod(0o755)
        (folder / "users").write_text(f'"{database.user}" "{database.password}"\n')
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\n{database.name} = host=127.0.0.1 port={database.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = scram-sha-256\nauth_file = {folder}/users\npool_mode = transaction\n"
            "default_pool_size = 4\nserver_round_robin = 1\n"
            # Whatever a client leaves in its session is gone by its next transaction.
            "server_reset_query = DISCARD ALL\nserver_reset_query_always = 1\n"
        )
        account = ["--user=postgres"] if os.geteuid() == 0 else []
        with Process([program, *account, folder / "pgbouncer.ini"], folder / "log") as process:
            process.wait_for_log("process up")
            yield database.url_through(port)
            process.kill()


@pytest.fixture
def pooled_url(database: Database) -> Iterator[str]:
    with pooled(database) as url:
        yield url
