"""Archiving to a folder, and finding, verifying and restoring what was archived."""

import base64
import hashlib
import json
import random
import resource
import signal
from datetime import UTC, datetime, timedelta

import pytest

from harness.blocks import damage_block_of
from harness.cold import (
    APRIL,
    archived,
    export,
    folder_config,
    load,
    message_ids,
    old_letter,
    parse,
    unzstd,
)
from harness.letters import count, report
from harness.postgres import postgres_program
from harness.process import run
from harness.tools import conda_environment
from harness.waiting import wait_until

ODD = {
    "id": "odd",
    "body": base64.b64encode(bytes(range(256))).decode(),
    "key": "",
    "headers": [{"name": "tag", "text": "a\0b"}, {"name": "tag", "int64": "730100200300400517"}],
}
EXACT = [{"path": "message.headers[0].text", "bytes": base64.b64encode(b"\xed\xa0\x80").decode()}]


@pytest.fixture
def cold(start_dlo, tmp_path):
    return start_dlo(folder_config(tmp_path))


@pytest.mark.quick
def test_handled_letters_of_finished_months_move_and_the_rest_stay(cold, tmp_path):
    states = ["DISCARDED", "REPLAYED", "DIED_AGAIN", "OPEN"]
    load(cold, [old_letter(n, states[n % 4]) for n in range(40)])
    load(cold, [old_letter(n, start=APRIL) for n in range(40, 45)])
    report(cold, "today")
    cold.cli("discard", "queue:today", "--yes")

    preview = cold.cli("archive", "run", "--dry-run").stdout
    assert preview == "Would archive 30 letters of 2024-03.\nWould archive 5 letters of 2024-04.\n"
    assert count(cold) == 46 and not list(tmp_path.iterdir())
    assert cold.cli("archive", "run", "--before", "2024-04-01").stdout == "Archived 30 letters.\n"
    assert cold.json("archive", "run", "--before", "2999-01-01", "--note", "why")[0]["moved"] == 5

    assert (count(cold), count(cold, "state:open"), count(cold, "order")) == (11, 10, 10)
    months = [(m["month"], m["letterCount"], m["fileCount"]) for m in cold.json("archive", "list")]
    assert months == [("2024-03", 30, 3), ("2024-04", 5, 1)]
    assert "2024-03, 2024-04" in cold.cli("search", "key.order:0").stderr
    entries = cold.json("audit", "--action", "archive")
    assert [(entry["count"], entry["note"]) for entry in entries] == [(5, "why"), (30, "")]

    cold.cli("discard", "key.order:3,23", "--yes")
    assert cold.json("archive", "run")[0]["moved"] == 2
    expected = [f"m-{n}" for n in range(45) if n % 4 != 3 or n in (3, 23, 43)]
    assert message_ids(archived(cold)) == expected
    assert sorted(message_ids(parse(unzstd(tmp_path)))) == sorted(expected)
    assert cold.cli("archive", "verify").stdout.startswith("Verified 37 letters")


def test_the_manifests_alone_restore_every_byte_into_a_new_store(cold, start_dlo, tmp_path):
    load(cold, [old_letter(n, "OPEN") for n in range(25)])
    load(cold, [old_letter(30, "OPEN", message=ODD, exactTexts=EXACT, labels={"b": "1", "a": "2"})])
    cold.cli("discard", "state:open", "--yes", "--note", "written off")
    before = export(cold)
    cold.cli("archive", "run")
    assert sorted(unzstd(tmp_path).split("\n")) == sorted(before.split("\n"))

    odd = parse(before)[-1]
    for dlo in start_dlo(folder_config(tmp_path)), cold:
        assert dlo.cli("show", odd["id"], "--body", binary=True).stdout == bytes(range(256))
        assert "archived" in dlo.cli("show", odd["id"]).stdout
        assert dlo.json("archive", "restore", "key.order:7", "--yes")[0]["restored"] == 1
        assert dlo.cli("archive", "restore", "queue:orders", "--yes").stdout == (
            "Restored 25 letters; the store already had 1.\n"
        )
        assert export(dlo) == before
        assert count(dlo, "key.order:7") == 1
        assert sum(cause["totalCount"] for cause in dlo.json("causes")) == 26
        assert dlo.database.sql("SELECT sum(letters) FROM trend") == [(26,)]
    assert odd["exactTexts"] == EXACT


def test_a_restored_letter_is_archived_again_in_its_latest_state_and_once(cold, tmp_path):
    load(cold, [old_letter(n) for n in range(5)])
    cold.cli("archive", "run")
    assert "archived months were not searched" in cold.cli("reopen", "key.order:2").stderr
    cold.cli("archive", "restore", "key.order:2", "--yes")
    cold.cli("reopen", "key.order:2", "--yes")
    cold.cli("archive", "restore", "key.order:2", "--yes")
    assert count(cold, "state:open") == 1

    cold.cli("discard", "key.order:2", "--yes")
    cold.cli("archive", "run")
    letters = parse(unzstd(tmp_path))
    assert message_ids(letters) == [f"m-{n}" for n in range(5)]
    steps = [entry["step"] for entry in letters[2]["timeline"]]
    assert steps == ["STEP_IMPORTED", "STEP_REOPENED", "STEP_DISCARDED"]


def test_duckdb_reads_the_files_that_the_manifest_lists(cold, tmp_path):
    load(cold, [old_letter(n) for n in range(15)] + [old_letter(20, start=APRIL, message=ODD)])
    cold.cli("archive", "run")
    manifest = json.loads((tmp_path / "month=2024-03/manifest.json").read_text())
    assert (manifest["formatVersion"], manifest["letterCount"]) == (1, 15)
    for file in manifest["files"]:
        content = (tmp_path / "month=2024-03" / file["letters"]["name"]).read_bytes()
        assert hashlib.sha256(content).hexdigest() == file["letters"]["sha256"]

    query = (
        "SELECT month, count(*), max(octet_length(from_base64(message.body)))"
        " FROM read_json('*/*.jsonl.zst', hive_partitioning = true, union_by_name = true)"
        " GROUP BY month ORDER BY month"
    )
    duckdb = conda_environment("duckdb-cli=1.5.1") / "bin/duckdb"
    answer = run([duckdb, "-csv", "-noheader", "-c", query], cwd=tmp_path)
    assert answer.split() == ["2024-03,15,15", "2024-04,1,256"]


def test_a_search_reads_only_files_that_can_match(cold):
    refunds = {"origin": {"queue": "refunds"}}
    load(cold, [old_letter(n, **(refunds if n >= 30 else {})) for n in range(40)])
    cause = cold.json("causes", "queue:refunds")[0]["id"]
    cold.cli("archive", "run")
    for query, found, skipped in [
        ("key.order:17", 1, 3),
        ("message-id:m-3,m-33", 2, 2),
        ("queue:ref*", 10, 3),
        (f"cause:{cause}", 10, 3),
        ("since:2024-03-05T00:19:00Z until:2024-03-05T00:21:00Z", 2, 2),
        ("-key.order:17", 39, 0),
        ('"order 17 "', 1, 0),
    ]:
        pages = list(cold.pages("SearchArchive", query=query, page_size=3))
        assert sum(len(page.letters) for page in pages) == found, query
        assert sum(page.skipped_file_count for page in pages) == skipped, query

    cold.config["keys"] = {"order": "header.order", "later": "body./orderId"}
    assert cold.restart().cli("archive", "search", "key.later:17", "--count").stdout == "1\n"


def test_verify_names_each_damaged_file(cold, start_dlo, tmp_path):
    load(cold, [old_letter(n) for n in range(40)])
    cold.cli("archive", "run")
    missing, cut, altered, _ = sorted(tmp_path.glob("*/*.zst"))
    missing.unlink()
    cut.write_bytes(cut.read_bytes()[:-9])
    altered.write_bytes(altered.read_bytes()[::-1])
    manifest = tmp_path / "month=2024-03/manifest.json"
    manifest.write_text(manifest.read_text().replace('"letterCount":40', '"letterCount":39'))

    lines = cold.cli("archive", "verify", status=1).stdout.splitlines()
    expected = [
        (manifest, "was altered"),
        (missing, "is missing"),
        (cut, "is cut short"),
        (altered, "was altered"),
    ]
    for line, (file, problem) in zip(lines, expected, strict=True):
        assert line.startswith(f"month=2024-03/{file.name} {problem}")
    assert missing.name in cold.cli("archive", "search", status=1).stderr

    manifest.unlink()
    files = set(tmp_path.glob("*/*"))
    new = start_dlo(folder_config(tmp_path))
    load(new, [old_letter(50)])
    assert "manifest.json is missing" in new.cli("archive", "verify", status=1).stdout
    assert "must have been lost" in new.cli("archive", "run", status=1).stderr
    assert set(tmp_path.glob("*/*")) == files
    cold.cli("archive", "run")
    assert manifest.exists()


def test_one_flipped_bit_keeps_a_file_from_being_shown_or_restored(cold, tmp_path):
    load(cold, [old_letter(n) for n in range(5)])
    letter_id = parse(export(cold))[0]["id"]
    cold.cli("archive", "run")
    (file,) = tmp_path.glob("*/*.zst")
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)

    for command in ["show", letter_id], ["archive", "restore", "queue:orders", "--yes"]:
        assert f"{file.name} was altered" in cold.cli(*command, status=1).stderr
    assert count(cold) == 0


def test_an_older_backup_is_found_out_and_brought_up_to_date(cold, start_dlo, postgres, tmp_path):
    load(cold, [old_letter(n, "OPEN" if n < 12 else "DISCARDED") for n in range(15)])
    cold.cli("archive", "run")
    backup = postgres.create_database()
    dump = run([postgres_program("pg_dump"), "--no-owner", cold.database_url])
    run([postgres_program("psql"), "-v", "ON_ERROR_STOP=1", backup.url], input=dump)
    cold.cli("discard", "key.order:0,1,2", "--yes")
    load(cold, [old_letter(20)])
    cold.cli("archive", "run")
    cold.stop()

    restored = start_dlo(cold.config, database=backup)
    (complaint,) = restored.cli("archive", "verify", status=1).stdout.splitlines()
    restored.cli("archive", "run")
    restored.cli("archive", "restore", "since:2024-03-01 until:2024-04-01", "--yes")

    assert "is ahead of the store in 3 of its letters" in complaint
    assert count(restored, "state:open") == 9
    assert restored.cli("archive", "verify").stdout.startswith("Verified 7 letters")
    assert message_ids(archived(restored)) == [f"m-{n}" for n in (0, 1, 2, 12, 13, 14, 20)]


def test_disk_space_comes_back(start_dlo, tmp_path):
    dlo = start_dlo(folder_config(tmp_path, file_letters=400))
    letters = [old_letter(n, "REPLAYED" if n % 100 else "OPEN") for n in range(1000)]
    for letter in letters:
        letter["message"]["key"] = base64.b64encode(random.randbytes(3000)).decode()
    load(dlo, letters)
    survivors = export(dlo, "state:open")
    size = "SELECT pg_total_relation_size('block_2024_03')"
    ((before,),) = dlo.database.sql(size)
    dlo.cli("archive", "run")
    assert dlo.database.sql(size)[0][0] < before / 10
    assert export(dlo) == survivors
    assert count(dlo, "key.order:300") == 1
    assert dlo.database.sql("SELECT sum(cardinality(hashes)) FROM block") == [(20,)]


def test_a_change_while_the_month_is_rebuilt_is_kept(cold):
    load(cold, [old_letter(n, "OPEN" if n < 3 else "REPLAYED") for n in range(20)])
    with cold.database.connect(autocommit=False) as reader:
        reader.execute("LOCK TABLE ONLY timeline IN ACCESS SHARE MODE")
        cold.call("RunArchive")
        copied = "SELECT 1 FROM pg_stats WHERE tablename = 'timeline_2024_03_copy'"
        wait_until(lambda: cold.database.sql(copied), "the copy")
        cold.call("DiscardLetters", query="key.order:1")
        cold.call("ImportLetters", {"letters": [old_letter(30, "OPEN")]})
        expected = list(cold.call("ExportLetters").letters)
    wait_until(lambda: cold.call("ListArchivedMonths").last_run.HasField("end_time"), "the run")
    assert cold.call("ListArchivedMonths").last_run.error == ""
    assert list(cold.call("ExportLetters").letters) == expected
    assert (count(cold, "key.order:30"), count(cold, "state:discarded")) == (1, 1)


def test_a_disk_that_takes_no_more_loses_nothing(start_dlo, tmp_path):
    dlo = start_dlo(
        folder_config(tmp_path),
        preexec_fn=lambda: signal.signal(signal.SIGXFSZ, signal.SIG_IGN),
        restore_signals=False,
    )
    letters = [old_letter(n) for n in range(15)]
    letters[12]["message"]["key"] = base64.b64encode(random.randbytes(300_000)).decode()
    load(dlo, letters)
    unlimited = resource.prlimit(dlo.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(dlo.process.pid, resource.RLIMIT_FSIZE, (200_000, unlimited[1]))
    assert "writing month=2024-03/letters-" in dlo.cli("archive", "run", status=1).stderr
    assert (count(dlo), len(archived(dlo))) == (5, 10)

    resource.prlimit(dlo.process.pid, resource.RLIMIT_FSIZE, unlimited)
    dlo.cli("archive", "run")
    assert (count(dlo), len(parse(unzstd(tmp_path)))) == (0, 15)


def test_replicas_archive_by_themselves_and_delete_what_is_past_retention(start_dlo, tmp_path):
    config = folder_config(
        tmp_path, automatic=True, every="1s", open_after="200d", retention="400d"
    )
    first = start_dlo(config)
    start_dlo(config, database=first.database)
    now = datetime.now(UTC)
    load(
        first,
        [old_letter(n, start=now - timedelta(days=100)) for n in range(25)]
        + [old_letter(25, "OPEN", now - timedelta(days=100))]
        + [old_letter(26, "OPEN", now - timedelta(days=300))]
        + [old_letter(27, start=now - timedelta(days=500))],
    )
    wait_until(lambda: count(first) == 1, "the letters to leave")
    first.cli("archive", "run")
    expected = {f"m-{n}" for n in [*range(25), 26]}
    assert sorted(message_ids(parse(unzstd(tmp_path)))) == sorted(expected)
    assert [entry["count"] for entry in first.json("audit", "--action", "expire")] == [1]


def test_a_letter_that_is_damaged_in_the_store_stays_there(cold):
    for number in range(3):
        load(cold, [old_letter(number)])
    damaged = parse(export(cold))[1]["id"]
    damage_block_of(cold.database, damaged)
    assert "1 letter stayed" in cold.cli("archive", "run").stderr
    assert (message_ids(archived(cold)), count(cold)) == (["m-0", "m-2"], 1)
    assert damaged in cold.logs()


def test_without_an_archive_the_commands_say_so(shared_dlo):
    for command in ["run"], ["verify"], ["search"], ["restore", "queue:x"]:
        assert "no archive.url" in shared_dlo.cli("archive", *command, status=1).stderr
