"""Retention deletes handled letters after their time, and nothing else."""

import random
import threading

import pytest
import yaml

from harness.adoption import restart_with_drains
from harness.api import pb
from harness.cold import archived, folder_config, load, old_letter
from harness.draining import await_job, rabbit_config, run_job, start_job
from harness.failpoints import sweep
from harness.letters import count, get, report, report_all, report_request, search, search_ids
from harness.locks import blocked_statements
from harness.metrics import series
from harness.server import run_dlo
from harness.waiting import wait_until


def keeping(*entries):
    return {"retention": [{"match": match, "after": after} for match, after in entries]}


def discard(dlo, query):
    dlo.cli("discard", query, "--yes")


def await_count(dlo, query, expected):
    wait_until(lambda: count(dlo, query) == expected, f"{expected} letters for {query!r}")


def await_pass(dlo, queue):
    """Waits until a pass has gone by every letter that the entry for that queue has now."""
    marker = report(dlo, queue).id
    discard(dlo, f"id:{marker}")
    await_count(dlo, f"id:{marker}", 0)


def audited(dlo):
    return sum(each.count for each in dlo.call("ListAuditEntries", action="retention").entries)


def assert_counts_are_exact(dlo):
    ((rows, counted, trended),) = dlo.database.sql(
        "SELECT (SELECT count(*) FROM letter), (SELECT sum(letters) FROM counter),"
        " (SELECT sum(letters) FROM trend)"
    )
    assert rows == counted == trended


def handled_long_ago(number, **fields):
    letter = old_letter(number, **fields)
    return letter | {"timeline": [{"time": letter["receiveTime"], "step": "STEP_DISCARDED"}]}


def test_only_handled_letters_of_the_first_matching_entry_go(start_dlo):
    entries = [("label.keep:yes", "1h"), ("body./keep:true", "1h"), ("queue:noise", "1s")]
    dlo = start_dlo(keeping(*entries))
    gone = report(dlo, "noise", key="k").id
    report(dlo, "payments")
    report(dlo, "noise", labels={"keep": "yes"})
    report(dlo, "noise", body=b"\x1f\x8b\x08\x00 cut short")
    report(dlo, "noise", key="k", message={"headers": [{"name": "other", "text": "header"}]})
    assert count(dlo, "is:doubtful") == 1
    discard(dlo, "state:open")
    report(dlo, "noise")
    kept = set(search_ids(dlo)) - {gone}

    await_pass(dlo, "noise")

    assert set(search_ids(dlo)) == kept
    assert audited(dlo) == 2
    assert dlo.json("audit", "--action", "retention")[0]["query"] == "queue:noise"
    wait_until(lambda: series(dlo, "dlo_retention_letters_total") == [2], "the metric")
    assert report(dlo, "noise", key="k").duplicate
    assert_counts_are_exact(dlo)


def test_the_time_counts_from_the_handling_and_a_reload_applies_at_once(start_dlo):
    dlo = start_dlo(keeping(("queue:other", "7d")))
    load(dlo, [old_letter(1, "OPEN"), old_letter(2), handled_long_ago(3)])
    discard(dlo, "state:open")

    dlo.reload(keeping(("queue:orders", "7d")))

    wait_until(lambda: audited(dlo), "a deletion")
    assert [letter.message.id for letter in search(dlo)] == ["m-2", "m-1"]


def test_a_letter_that_is_reopened_while_it_is_being_deleted_stays(start_dlo):
    dlo = start_dlo(keeping(("queue:other", "7d")))
    load(dlo, [handled_long_ago(1), handled_long_ago(2)])
    reopened = search_ids(dlo)[-1]
    with dlo.database.connect(autocommit=False) as holder:
        holder.execute("SELECT FROM letter WHERE id = %s FOR UPDATE", [reopened])
        reopening = threading.Thread(target=dlo.cli, args=("reopen", f"id:{reopened}", "--yes"))
        reopening.start()
        wait_until(lambda: blocked_statements(dlo.database) == 1, "the reopen")
        dlo.reload(keeping(("queue:orders", "7d")))
        wait_until(lambda: blocked_statements(dlo.database) == 2, "the deletion behind it")
    reopening.join()

    wait_until(lambda: audited(dlo) == 1, "the other letter's deletion")
    assert search_ids(dlo, "state:open") == search_ids(dlo) == [reopened]


def test_a_job_keeps_its_letters_until_it_ends(amqp, start_dlo):
    queue = amqp.queue("orders")
    config = rabbit_config(amqp.node.url())
    dlo = start_dlo(config)
    report_all(dlo, [report_request(queue, body=b"%d" % number) for number in range(3)])
    discard(dlo, "state:open")
    pace = {"canary": 1, "watch": {"seconds": 3600}}
    job_id = start_job(dlo, f"queue:{queue}", include=[pb.INCLUSION_DISCARDED], pace=pace)
    await_count(dlo, "state:replayed", 1)

    dlo.reload(config | keeping(("queue:*", "0s")))
    await_pass(dlo, queue)

    assert count(dlo) == 3
    dlo.call("CancelJob", id=job_id)
    await_count(dlo, "", 0)
    job = await_job(dlo, job_id)
    assert (job.total, job.published, job.cancelled) == (3, 1, 2)


def test_a_second_death_of_a_deleted_letter_is_not_taken_for_a_repeat(amqp, start_dlo):
    queue = amqp.queue("orders")
    dlo = start_dlo(rabbit_config(amqp.node.url()) | keeping(("queue:*", "0s")))
    fields = {"key": "order-7", "origin": {"broker": "rabbit", "queue": queue}}
    first = report(dlo, queue, "timed out", **fields).id
    assert run_job(dlo).published == 1
    await_count(dlo, "", 0)

    second = report(dlo, queue, "refused", **fields)

    letter = get(dlo, second.id)
    assert (letter.state, letter.previous_id, letter.replay_count) == (pb.STATE_OPEN, first, 1)
    assert first in dlo.cli("show", second.id).stdout
    warnings = dlo.call("PlanReplay", query="state:open", once_per="message").plan.warnings
    assert any("retention has deleted 1 of the letters" in each.text for each in warnings)
    assert run_job(dlo).published == 1


def test_a_returned_message_is_doubtful_if_its_deleted_letter_was_replayed(
    amqp, dead, work, start_dlo
):
    url = amqp.node.url()
    dlo = start_dlo(rabbit_config(url, [dead]))
    for body in (b'{"order": 1}', b'{"order": 2}'):
        amqp.send(work, body)
        amqp.reject(work)
    await_count(dlo, "", 2)
    restart_with_drains(dlo)
    assert run_job(dlo, return_to_source=True).published == 2
    assert run_job(dlo, "body./order:1", include=[pb.INCLUSION_RETURNED]).published == 1
    dlo.reload(rabbit_config(url) | keeping(("queue:*", "0s")))
    await_count(dlo, "", 0)

    dlo.reload(rabbit_config(url, [dead]))

    await_count(dlo, "state:open", 2)
    assert search_ids(dlo, "is:doubtful") == search_ids(dlo, "body./order:1")


def disk_bytes(dlo):
    ((size,),) = dlo.database.sql(
        "SELECT sum(pg_total_relation_size(oid)) FROM pg_class"
        " WHERE relkind = 'r' AND relname ~ '^(letter|block|timeline)_'"
    )
    return size


def fill(dlo, queue, letters, size):
    bodies = [random.Random(f"{queue}{n}").randbytes(size) for n in range(letters)]
    report_all(dlo, [report_request(queue, body=body) for body in bodies])
    return bodies


@pytest.mark.parametrize(("letters", "size", "others"), [(2500, 1500, 50), (40, 100_000, 400)])
def test_two_replicas_give_this_months_space_back_while_letters_come(
    start_dlo, letters, size, others
):
    config = keeping(("queue:noise", "1s"))
    dlo = start_dlo(config)
    start_dlo(config, database=dlo.database)
    fill(dlo, "noise", letters, size)
    kept = fill(dlo, "payments", others, 100)
    full = disk_bytes(dlo)

    def has_shrunk():
        kept.append(b"meanwhile %d" % len(kept))
        report(dlo, "payments", body=kept[-1])
        return count(dlo, "queue:noise") == 0 and disk_bytes(dlo) < full / 3

    discard(dlo, "queue:noise")
    wait_until(has_shrunk, "the space to come back")

    assert sorted(letter.message.body for letter in search(dlo)) == sorted(kept)
    assert audited(dlo) == letters
    assert_counts_are_exact(dlo)


def test_a_rebuild_that_is_killed_is_done_again(start_dlo):
    config = keeping(("queue:noise", "0s"))
    dlo = start_dlo(config, env={"DLO_FAILPOINTS": "archive.swap.before=kill"})
    fill(dlo, "noise", 40, 100_000)
    kept = report(dlo, "payments").id
    full = disk_bytes(dlo)
    discard(dlo, "queue:noise")
    dlo.wait_for_kill()
    dlo.database.sql("UPDATE archive_lease SET lease_ends_at = now()")

    dlo = start_dlo(config, database=dlo.database)

    wait_until(lambda: disk_bytes(dlo) < full / 3, "the space to come back")
    assert search_ids(dlo) == [kept]
    assert dlo.database.sql("SELECT FROM pg_tables WHERE tablename LIKE '%copy'") == []


@sweep("retention")
def test_each_deletion_is_audited_once(trial, start_dlo):
    dlo = start_dlo()
    load(dlo, [old_letter(1, "OPEN"), *map(handled_long_ago, range(2, 6))])
    dlo.stop()
    trial.arm(keeping(("queue:orders", "7d")), dlo.database, wait=False)

    dlo = trial.outlast()

    await_count(dlo, "", 1)
    assert audited(dlo) == 4
    assert_counts_are_exact(dlo)


def test_a_restored_letter_is_left_to_the_archive(start_dlo, tmp_path):
    config = folder_config(tmp_path)
    dlo = start_dlo(config)
    load(dlo, [handled_long_ago(1)])
    dlo.cli("archive", "run", "--yes")
    list(dlo.pages("RestoreLetters", query="queue:orders"))

    dlo.reload(config | keeping(("queue:orders", "0s")))
    await_pass(dlo, "orders")

    assert count(dlo) == len(archived(dlo)) == 1


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ({"match": "queue:a"}, "`after` is missing"),
        ({"after": "1d"}, "`match` is missing"),
        ({"match": " ", "after": "1d"}, "name the letters"),
        ({"match": "telemetry", "after": "1d"}, "write queue:NAME for a queue"),
        ({"match": "until:2d", "after": "1d"}, "until:2d cannot be used here"),
        ({"match": "queue:a", "after": 7}, "retention[0].after"),
        ({"match": "queue:a", "after": "6M"}, "retention[0].after: M could mean minutes or months"),
    ],
)
def test_a_bad_entry_stops_the_start(tmp_path, database, entry, complaint):
    path = tmp_path / "dlo.yaml"
    path.write_text(yaml.safe_dump({"database": database.url, "retention": [entry]}))

    assert complaint in run_dlo("serve", "--config", path, status=2).stderr


def test_doctor_says_what_each_entry_does(doctor):
    entries = [("queue:a", "2d"), ("queue:a type:X", "1d"), ("state:open", "1d"), ("queue:b", "5m")]

    found = [each["text"] for each in doctor(keeping(*entries)) if each["check"] == "retention"]

    assert found[:3] == [
        "deletes its letters 2d after they were handled, for good",
        "it never applies: the entry for queue:a comes first",
        "it never applies: only handled letters are deleted",
    ]
    assert "less than pairing_window (1h)" in found[-1]
