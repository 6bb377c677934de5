"""`dlo serve` with no database URL, running a PostgreSQL of its own."""

import os
import pwd
import shutil
import signal
import tempfile
from pathlib import Path

import psycopg
import pytest

from harness.letters import report, search_ids
from harness.paths import DLO
from harness.process import Process
from harness.waiting import wait_until

pytestmark = pytest.mark.slow


@pytest.fixture
def data_dir(tmp_path):
    """Longer than a socket address, and under a folder that no other account may enter."""
    tmp_path.chmod(0o700)
    return tmp_path / ("a long name, with 空格 " * 5) / "data"


@pytest.fixture
def serve(start_dlo, data_dir):
    def start(folder=data_dir, **options):
        return start_dlo(database=None, arguments=["--data-dir", folder], **options)

    return start


def postmaster_pid(data_dir):
    return int((data_dir / "postgres/data/postmaster.pid").read_text().split()[0])


def has_ended(pid):
    """A zombie has no command line."""
    try:
        return not Path(f"/proc/{pid}/cmdline").read_bytes()
    except OSError:
        return True


def test_letters_outlive_a_stop_and_a_kill_and_postgres_does_not(serve, data_dir):
    dlo = serve(env={"PGPORT": "1", "PGUSER": "somebody", "PGDATA": "/nowhere"})
    ids = []
    for end in (dlo.stop, dlo.kill):
        ids.insert(0, report(dlo, "orders").id)
        postmaster = postmaster_pid(data_dir)
        end()
        assert search_ids(dlo.start()) == ids
        assert has_ended(postmaster)

    postmaster = postmaster_pid(data_dir)
    dlo.kill()
    wait_until(lambda: has_ended(postmaster), "the orphaned PostgreSQL to end")


def test_it_is_durable_private_and_used_by_one_dlo_only(serve, data_dir, monkeypatch):
    first = serve()
    second = serve(wait=False)
    assert second.wait_for_exit() == 1
    assert "another dlo is already using the data folder" in second.logs()
    assert search_ids(first) == []

    assert (data_dir / "postgres").stat().st_mode & 0o777 == 0o700
    monkeypatch.chdir(data_dir / "postgres")
    with psycopg.connect(host="/proc/self/cwd", port=5432, user="dlo", dbname="postgres") as store:
        names = ("fsync", "synchronous_commit", "listen_addresses")
        assert [store.execute(f"SHOW {name}").fetchone()[0] for name in names] == ["on", "on", ""]


def test_a_killed_postgres_is_started_again(serve, data_dir):
    dlo = serve()
    before = report(dlo, "orders")
    os.kill(postmaster_pid(data_dir), signal.SIGKILL)

    dlo.process.wait_for_log("starting it again")
    wait_until(lambda: not dlo.future("SearchLetters").exception(), "dlo to recover")
    assert search_ids(dlo) == [before.id]


def test_a_pid_file_whose_pid_was_reused_does_not_stop_a_start(serve, data_dir):
    dlo = serve()
    letter = report(dlo, "orders")
    pid_file = data_dir / "postgres/data/postmaster.pid"
    owner, rest = pid_file.stat(), pid_file.read_text().split("\n", 1)[1]
    dlo.stop()

    account = {"user": owner.st_uid} if os.geteuid() == 0 else {}
    with Process(["sleep", "600"], data_dir / "sleep.log", **account) as bystander:
        pid_file.write_text(f"{bystander.pid}\n{rest}")
        os.chown(pid_file, owner.st_uid, owner.st_gid)
        assert search_ids(dlo.start()) == [letter.id]
        assert bystander.running


def test_a_kill_while_the_store_is_being_created_leaves_it_usable(serve, data_dir):
    dlo = serve(wait=False)
    begun = ("postgres/data.new/PG_VERSION", "postgres/data")
    wait_until(lambda: any((data_dir / path).exists() for path in begun), "initdb to begin")
    dlo.kill()

    dlo.start()
    assert search_ids(dlo) == []
    assert not (data_dir / "postgres/data.new").exists()


def test_ctrl_c_reaches_dlo_alone_which_then_stops_postgres(serve, data_dir):
    dlo = serve(start_new_session=True)
    postmaster = postmaster_pid(data_dir)
    assert os.getpgid(postmaster) != dlo.process.pid

    os.killpg(dlo.process.pid, signal.SIGINT)

    assert dlo.wait_for_exit() == 0
    assert has_ended(postmaster)
    assert (data_dir / "postgres.log").read_text().endswith("database system is shut down\n")


def test_a_store_made_by_another_major_version_is_named_and_left_alone(serve, data_dir):
    version_file = data_dir / "postgres/data/PG_VERSION"
    version_file.parent.mkdir(parents=True)
    version_file.write_text("10\n")

    dlo = serve(wait=False)

    assert dlo.wait_for_exit() == 1
    assert "made by PostgreSQL 10" in dlo.logs()
    assert list(version_file.parent.iterdir()) == [version_file]


def test_a_data_folder_that_cannot_be_made_is_named(serve, tmp_path):
    (tmp_path / "file").touch()
    dlo = serve(tmp_path / "file/data", wait=False)
    assert dlo.wait_for_exit() == 1
    assert f"cannot create the data folder {tmp_path}/file/data" in dlo.logs()


def test_an_ordinary_user_needs_no_options(start_dlo):
    with tempfile.TemporaryDirectory() as home:
        options = {"program": shutil.copy(DLO, f"{home}/program"), "cwd": home}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(home, nobody.pw_uid, nobody.pw_gid)
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        folders = dict.fromkeys(["HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"], home)
        dlo = start_dlo(database=None, env=folders, **options)
        letter = report(dlo, "orders")

        assert search_ids(dlo.restart()) == [letter.id]
        dlo.stop()
        assert list(Path(home).rglob("postgres/data/PG_VERSION"))
