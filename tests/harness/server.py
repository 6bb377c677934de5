"""The program under test: `dlo serve` on free ports, with its API and its command line."""

import json
import re
import secrets
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pytest
import yaml

from harness import sanitizers
from harness.api import Client
from harness.paths import DLO
from harness.ports import free_port
from harness.postgres import Database, Postgres
from harness.process import Process, environment
from harness.waiting import PATIENCE_S

_RELOAD_OUTCOMES = ("the config was reloaded", "the config was not reloaded")
# Whether a command shows progress depends on the machine's speed. cli/test_progress.py tests it.
_PROGRESS_LINE = re.compile(r"^[A-Z][a-z ]+(: .+ so far)? \((\d+[hms] ?)+\)\n", re.MULTILINE)


def run_dlo(
    *arguments: object,
    stdin: bytes | str = b"",
    status: int | None = 0,
    env: Mapping[str, object] | None = None,
    binary: bool = False,
    program: Path = DLO,
) -> subprocess.CompletedProcess[Any]:
    """Runs one command and checks its exit status, unless that is None. `binary` is for stdout."""
    done: subprocess.CompletedProcess[Any] = subprocess.run(
        [program, *map(str, arguments)],
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        env=environment({**sanitizers.CLIENT_ENVIRONMENT, **(env or {})}),
        capture_output=True,
        timeout=3 * PATIENCE_S,
    )
    done.stderr = _PROGRESS_LINE.sub("", done.stderr.decode(errors="replace"))
    if not binary:
        done.stdout = done.stdout.decode()
    crashed = done.returncode < 0 or done.returncode == sanitizers.EXIT_STATUS
    if crashed or status not in (None, done.returncode):
        raise AssertionError(
            f"dlo {' '.join(map(str, arguments))} exited with {done.returncode}:\n"
            f"{done.stdout[-4000:]}{done.stderr}"
        )
    return done


class Dlo(Client):
    """One server. Leaving `with` stops it, and fails if it crashed, leaked or stopped badly.

    `config` is the file, as a dict or as text; it is written at each start. With no `database`,
    pass `--data-dir` in `arguments`. `popen` goes to `subprocess.Popen`.
    """

    def __init__(
        self,
        database: Database | str | None,
        config: Mapping[str, Any] | str | None = None,
        *,
        arguments: Sequence[object] = (),
        env: Mapping[str, object] | None = None,
        token: str | None = None,
        program: Path = DLO,
        **popen: Any,
    ) -> None:
        self.database: Any = database
        self.config = config
        self.grpc_port, self.http_port = free_port(), free_port()
        self.address = f"127.0.0.1:{self.grpc_port}"
        self.http_url = f"http://127.0.0.1:{self.http_port}"
        super().__init__(self.address, token)
        self._command = [program, "serve", *arguments]
        self._env = {**sanitizers.ENVIRONMENT, **(env or {})}
        self._client_env = {"DLO_SERVER": self.address} | ({"DLO_TOKEN": token} if token else {})
        self._popen = popen
        self._folder = tempfile.TemporaryDirectory(prefix="dlo-server-")
        self.config_path = Path(self._folder.name, "dlo.yaml")
        self._log_path = Path(self._folder.name, "dlo.log")
        self._should_run = False

    def __enter__(self) -> "Dlo":
        return self

    def __exit__(self, *_: object) -> None:
        with self._folder:
            self.close()
            self.stop()

    @property
    def database_url(self) -> str:
        return str(getattr(self.database, "url", self.database))

    def start(self, wait: bool = True) -> "Dlo":
        command = [*self._command, "--grpc", self.address, "--http", f"127.0.0.1:{self.http_port}"]
        if self.database:
            command += ["--database", self.database_url]
        if self.config:
            self._write_config(self.config)
            command += ["--config", self.config_path]
        self.process = Process(command, self._log_path, self._env, **self._popen)
        self._should_run = True
        if wait:
            self.wait_until_serving()
        return self

    def _write_config(self, config: Mapping[str, Any] | str) -> None:
        if not isinstance(config, str):
            config = yaml.safe_dump(config, allow_unicode=True, sort_keys=False)
        self.config_path.write_text(config)

    def reload(self, config: Mapping[str, Any] | str | None = None) -> dict[str, Any]:
        """Writes the config, if given, and sends SIGHUP. Gives the outcome's line in the log,
        which has either `changed` or `error`."""

        def outcomes() -> list[dict[str, Any]]:
            return [each for each in self.log_records() if each["message"] in _RELOAD_OUTCOMES]

        before = len(outcomes())
        if config is not None:
            self._write_config(config)
        self.process.popen.send_signal(signal.SIGHUP)
        self.process.wait_until(lambda: len(outcomes()) > before, "the reload")
        return outcomes()[-1]

    def wait_until_serving(self) -> None:
        self.process.wait_until(self.is_serving, "dlo to serve")

    def stop(self) -> None:
        """Sends SIGTERM and expects a clean exit."""
        if self._should_run:
            self._should_run = False
            status = self.process.stop()
            assert status == 0, f"dlo exited with {status}:\n{self.process.log()[-12000:]}"

    def kill(self) -> None:
        """kill -9."""
        self.check_alive()
        self._should_run = False
        self.process.kill()

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Meanwhile its ports take connections, and nothing answers."""
        self.process.popen.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.popen.send_signal(signal.SIGCONT)

    def restart(self) -> "Dlo":
        """Stops it if it runs, and starts it on the same ports and database."""
        self.stop()
        return self.start()

    def wait_for_exit(self) -> int:
        """The status of a server that is expected to end by itself."""
        status = self.process.wait()
        self._should_run = False
        assert status >= 0 and status != sanitizers.EXIT_STATUS, self.process.log()
        return status

    def wait_for_kill(self) -> None:
        """For a server that is expected to be killed by a failpoint."""
        self._should_run = False
        assert self.process.wait() == -signal.SIGKILL, self.process.log()

    def check_alive(self) -> None:
        if self._should_run:
            assert self.process.running, f"dlo died:\n{self.process.log()[-12000:]}"

    def logs(self) -> str:
        """Everything that it logged, across restarts."""
        return self._log_path.read_text(errors="replace") if self._log_path.exists() else ""

    def log_records(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.logs().split("\n")[:-1]]

    def cli(self, *arguments: object, **options: Any) -> subprocess.CompletedProcess[Any]:
        """`run_dlo` against this server."""
        return run_dlo(*arguments, env=self._client_env | options.pop("env", {}), **options)

    def json(self, *arguments: object, **options: Any) -> list[Any]:
        """The objects that a command prints with --json, one a line."""
        output = self.cli(*arguments, "--json", **options).stdout
        return [json.loads(line) for line in output.split("\n") if line]


StartDlo = Callable[..., Dlo]
_SERVERS = pytest.StashKey[list[Dlo]]()


@contextmanager
def _starter(postgres: Postgres, pytest_config: pytest.Config) -> Iterator[StartDlo]:
    servers = pytest_config.stash.setdefault(_SERVERS, [])

    def start(config: Any = None, *, wait: bool = True, **options: Any) -> Dlo:
        if "database" not in options:
            options["database"] = stack.enter_context(postgres.temporary_database())
        server = stack.enter_context(Dlo(config=config, **options))
        servers.append(server)
        stack.callback(servers.remove, server)
        return server.start(wait)

    with ExitStack() as stack:
        yield start


@pytest.fixture
def start_dlo(postgres: Postgres, pytestconfig: pytest.Config) -> Iterator[StartDlo]:
    """`start_dlo(config)` runs a server on a fresh database; `database=` makes it a replica."""
    with _starter(postgres, pytestconfig) as start:
        yield start


@pytest.fixture(scope="module")
def start_module_dlo(postgres: Postgres, pytestconfig: pytest.Config) -> Iterator[StartDlo]:
    """`start_dlo` for a fixture that the tests of one file share."""
    with _starter(postgres, pytestconfig) as start:
        yield start


@pytest.fixture
def dlo(start_dlo: StartDlo) -> Dlo:
    """A server of this test's own, with no config and an empty store."""
    return start_dlo()


@pytest.fixture(scope="module")
def shared_dlo(start_module_dlo: StartDlo) -> Dlo:
    """A server with no config for all tests of one file. Each uses queue names of its own."""
    return start_module_dlo()


@pytest.fixture
def unique_name(request: pytest.FixtureRequest) -> str:
    """A name for a queue or topic that no other test uses."""
    return f"{request.node.originalname.removeprefix('test_')[:40]}.{secrets.token_hex(4)}"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Iterator[None]:
    """Blames a dead server on the test that ran, and shows the servers' logs with any failure."""
    servers = item.config.stash.setdefault(_SERVERS, [])
    try:
        yield
        for server in servers:
            server.check_alive()
    except BaseException:
        for server in servers:
            item.add_report_section("call", f"dlo at {server.address}", server.logs()[-12000:])
        raise
