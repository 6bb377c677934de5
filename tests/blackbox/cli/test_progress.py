"""Long commands show progress, and what they say after Ctrl-C is true."""

import json
import os
import pty
import re
import select
import signal
import subprocess
from contextlib import contextmanager

import pytest

from harness import sanitizers
from harness.cold import folder_config, load
from harness.letters import count, report_all, report_request
from harness.locks import blocked_statements, locked
from harness.paths import DLO
from harness.process import environment
from harness.waiting import PATIENCE_S, wait_until

pytestmark = pytest.mark.quick


@contextmanager
def running(dlo, *arguments, stderr=subprocess.PIPE):
    variables = {**sanitizers.CLIENT_ENVIRONMENT, "DLO_SERVER": dlo.address, "TERM": "xterm"}
    with subprocess.Popen(
        [DLO, *map(str, arguments)],
        env=environment(variables),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=stderr,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(descriptor, text):
    seen = b""
    while text.encode() not in seen:
        assert select.select([descriptor], [], [], PATIENCE_S)[0], seen
        chunk = os.read(descriptor, 65536)
        assert chunk, seen
        seen += chunk
    return seen.decode()


def await_stderr(process, text):
    return read_until(process.stderr.fileno(), text)


def ending(process):
    out, messages = process.communicate(timeout=PATIENCE_S)
    return process.returncode, out.decode(), messages.decode()


def test_a_slow_change_shows_progress_in_a_pipe_and_keeps_it_out_of_the_json(dlo):
    report_all(dlo, [report_request("orders")] * 3)
    with dlo.database.connect(autocommit=False) as holder:
        holder.execute("LOCK TABLE audit")
        with running(dlo, "discard", "queue:orders", "--yes", "--json") as process:
            assert "\r" not in await_stderr(process, "Discarding: 0 of 3 letters so far")
            holder.rollback()
            status, out, _ = ending(process)
    discard_id = dlo.json("audit", "--action", "discard")[0]["id"]
    assert (status, json.loads(out)) == (0, {"count": 3, "dryRun": False, "discardId": discard_id})


def test_a_slow_count_shows_progress_on_a_terminal_and_ctrl_c_prints_no_number(dlo):
    ours, theirs = pty.openpty()
    with (
        locked(dlo.database, "letter"),
        running(dlo, "search", "timeout", "--count", stderr=theirs) as process,
    ):
        read_until(ours, "\rCounting (")
        process.send_signal(signal.SIGINT)
        read_until(ours, "run this again")
        assert (process.communicate(timeout=PATIENCE_S)[0], process.returncode) == (b"", 130)
    os.close(ours)
    os.close(theirs)


def test_ctrl_c_waits_for_the_batch_in_flight_and_counts_it(dlo):
    report_all(dlo, [report_request("orders")] * 1500)
    with dlo.database.connect(autocommit=False) as holder:
        holder.execute("LOCK TABLE audit")
        with running(dlo, "discard", "queue:orders", "--yes") as process:
            wait_until(lambda: blocked_statements(dlo.database), "the discard to wait")
            process.send_signal(signal.SIGINT)
            await_stderr(process, "Ctrl-C again")
            # The server ends a page after two seconds, so this one will not be the last.
            overdue = "SELECT 1 FROM pg_locks WHERE waitstart < now() - interval '2s'"
            here = (
                " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
            )
            wait_until(lambda: dlo.database.sql(overdue + here), "the page's time to run out")
            holder.rollback()
            status, out, messages = ending(process)

    done = count(dlo, "state:discarded")
    assert (status, out) == (130, "")
    assert 0 < done < 1500
    assert f"Stopped after {done:,} of 1,500 letters; run this again" in messages
    assert dlo.json("discard", "queue:orders", "--yes")[0]["count"] == 1500 - done


def test_a_second_ctrl_c_stops_at_once_and_says_that_more_may_be_done(dlo):
    report_all(dlo, [report_request("orders")] * 3)
    dlo.cli("discard", "queue:orders", "--yes")
    with locked(dlo.database, "audit"), running(dlo, "reopen", "queue:orders", "--yes") as process:
        wait_until(lambda: blocked_statements(dlo.database), "the reopening to wait")
        process.send_signal(signal.SIGINT)
        await_stderr(process, "Ctrl-C again")
        process.send_signal(signal.SIGINT)
        status, _, messages = ending(process)
    assert status == 130
    assert "Stopped after 0 of 3 letters, and perhaps more" in messages


def test_a_page_that_fails_halfway_is_not_counted_as_nothing(dlo):
    report_all(dlo, [report_request("orders")] * 1500)
    dlo.database.sql("ALTER TABLE audit ADD CHECK (letters < 1500)")

    messages = dlo.cli("discard", "queue:orders", "--yes", status=1).stderr

    assert count(dlo, "state:discarded") > 0
    assert re.search(r"Stopped after [\d,]+ of 1,500 letters, and perhaps more", messages)


@pytest.mark.parametrize("command", ["archive search --count", "archive restore timeout"])
def test_a_command_that_waits_shows_progress_and_answers_ctrl_c(start_dlo, tmp_path, command):
    dlo = start_dlo(folder_config(tmp_path))
    with locked(dlo.database, "archive_month"), running(dlo, *command.split()) as process:
        await_stderr(process, "s)\n")
        process.send_signal(signal.SIGINT)
        status, out, messages = ending(process)
    assert (status, out) == (130, "")
    assert "run this again" in messages


@pytest.mark.parametrize(
    ("command", "table", "doing", "advice"),
    [
        (["erase", "queue:orders", "--yes"], "audit", "Erasing", "until you run this again"),
        (["erase", "queue:orders", "--yes"], "outbox", "Clearing up", "Erased 1 letter in the"),
        (["export"], "timeline", "Exporting", "Stopped after 0 letters; run this again"),
        (["import", "FILE"], "audit", "Importing", "import the same file again"),
    ],
)
def test_erase_export_and_import_say_how_to_go_on(dlo, tmp_path, command, table, doing, advice):
    report_all(dlo, [report_request("orders")])
    (tmp_path / "file").write_text('{"origin": {"queue": "orders"}}')
    command = [tmp_path / "file" if word == "FILE" else word for word in command]
    with locked(dlo.database, table), running(dlo, *command) as process:
        await_stderr(process, doing)
        process.send_signal(signal.SIGINT)
        if table == "audit":
            await_stderr(process, "Ctrl-C again")
            process.send_signal(signal.SIGINT)
        status, _, messages = ending(process)
    assert status == 130
    assert advice in messages


def test_an_interrupted_erasure_still_gives_its_receipt(dlo):
    load(dlo, [{"origin": {"queue": "orders"}, "labels": {"who": "Zaphod"}}])
    dlo.cli("discard", "label.who:Zaphod", "--yes")
    with locked(dlo.database, "outbox"), running(dlo, "erase", "queue:orders", "-y") as process:
        await_stderr(process, "Clearing up")
        process.send_signal(signal.SIGINT)
        status, _, messages = ending(process)
    assert status == 130
    assert "Erased 1 letter" in messages and "lost sight" not in messages
    advice = messages.split("receipt: dlo ")[1].split()
    assert "  recorded queries: 1\n" in dlo.cli(*advice).stdout
    assert dlo.json(*advice)[0]["complete"]
    assert "as it should be" in dlo.cli("erase", "queue:orders", "-y").stderr
    assert "query is required" in dlo.cli("erase", "-y", status=2).stderr


def test_an_interrupted_export_goes_on_after_its_last_letter(dlo):
    load(dlo, [{"origin": {"queue": "orders"}, "labels": {"n": str(n)}} for n in range(2500)])
    with running(dlo, "export") as process:
        # The pipe is far too small for all of it, so the export cannot end before the signal.
        assert select.select([process.stdout], [], [], PATIENCE_S)[0]
        process.send_signal(signal.SIGINT)
        status, first, messages = ending(process)
    assert status == 130
    rest = dlo.cli("export", *messages.rstrip(".\n").split()[-2:]).stdout
    assert first and rest and first + rest == dlo.cli("export").stdout
