"""`grouping` tells causes apart by a field, and `dlo causes regroup` applies it to old letters."""

import gzip
import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

from harness.cold import archived, folder_config, load, old_letter
from harness.draining import await_letters, rabbit_config
from harness.letters import count, report, report_all, report_request, search
from harness.replays import at_rest, job_when, plan, start

BY_TASK = {"grouping": [{"match": "queue:tasks", "by": ["header.task"]}]}


def task(name, text="it failed", queue="tasks", **failure):
    headers = [{"name": "task", "text": name}] if name else []
    return report_request(
        queue, text, body=b'{"v": 1}', message={"headers": headers}, failure=failure
    )


def causes(dlo):
    return {cause.pattern: cause for cause in dlo.call("ListCauses").causes}


def open_counts(dlo):
    return {pattern: cause.open_count for pattern, cause in causes(dlo).items()}


def reconfigure(start_dlo, dlo, config):
    dlo.stop()
    return start_dlo(config, database=dlo.database)


def regroup(dlo, query="queue:*", flag="--yes"):
    return dlo.json("causes", "regroup", query, flag)[0]


def check_counts(dlo):
    """Counters and trends say what the letters do."""
    sql = dlo.database.sql
    held = "SELECT cause, state, count(*) FROM letter_now GROUP BY 1, 2"
    counted = (
        "SELECT cause, state, sum(letters) FROM counter GROUP BY 1, 2 HAVING sum(letters) <> 0"
    )
    failed = (
        "SELECT cause, date_bin('1 hour', failed_at, 'epoch'), count(*) FROM letter GROUP BY 1, 2"
    )
    trends = "SELECT cause, hour, sum(letters) FROM trend GROUP BY 1, 2 HAVING sum(letters) <> 0"
    assert sorted(sql(counted)) == sorted(sql(held))
    assert sorted(sql(trends)) == sorted(sql(failed))


def test_a_field_splits_only_the_letters_that_match_and_have_it(start_dlo, shared_dlo):
    dlo = start_dlo(BY_TASK)
    requests = [task("pay"), task("pay"), task("mail"), task(None), task("pay", "no", "other")]

    grouped = report_all(dlo, requests)

    assert open_counts(dlo) == {
        "[header.task=pay] it failed": 2,
        "[header.task=mail] it failed": 1,
        "it failed": 1,
        "no": 1,
    }
    assert {cause.title for cause in causes(dlo).values()} == {"Error"}
    plain = report_all(shared_dlo, requests)
    assert [each.cause_id for each in grouped[3:]] == [each.cause_id for each in plain[3:]]
    assert regroup(dlo)["count"] == 0


def test_a_field_is_read_from_a_compressed_body_or_said_to_be_undecoded(start_dlo):
    dlo = start_dlo({"grouping": [{"by": ["body./task"]}]})
    packed = gzip.compress(b'{"task": "pay"}')
    bodies = [packed, b'{"task": "pay"}', packed[:-9], b"{}"]

    report_all(dlo, [report_request("tasks", "no", body=body) for body in bodies])

    assert open_counts(dlo) == {
        "[body./task=pay] no": 2,
        "[body./task is undecoded] no": 1,
        "no": 1,
    }
    answer = regroup(dlo, "body./task:pay")
    assert (answer["count"], answer["unchangedCount"], answer["unknown"]) == (0, 2, 1)


def test_a_regroup_shows_asks_moves_and_is_audited(start_dlo):
    dlo = start_dlo()
    earlier = datetime.now(UTC) - timedelta(hours=5)
    pay = [task("pay")] * 700 + [task("pay", time=earlier)] * 200
    old = report_all(dlo, [*pay, task("mail"), task("mail"), task(None)])[0].cause_id
    dlo.cli("discard", "header.task:mail", "--yes")
    dlo = reconfigure(start_dlo, dlo, BY_TASK)

    preview = regroup(dlo, "queue:tasks", "--dry-run")
    unasked = dlo.cli("causes", "regroup", "queue:tasks", status=None)

    assert (preview["count"], preview["unchangedCount"]) == (902, 1)
    assert [(m["fromCauseId"], int(m["count"]), m["toNew"]) for m in preview["moves"]] == [
        (old, 900, True),
        (old, 2, True),
    ]
    assert unasked.returncode != 0 and "[header.task=pay] it failed" in unasked.stderr
    assert count(dlo, f"cause:{old}") == 903

    done = dlo.cli("causes", "regroup", "queue:tasks", "--yes", "--note", "by task")

    assert done.stdout == "Moved 902 letters; 1 already in the right cause.\n"
    assert Counter(letter.cause_id for letter in search(dlo)) == {
        old: 1,
        **{move["toCauseId"]: int(move["count"]) for move in preview["moves"]},
    }
    check_counts(dlo)
    assert regroup(dlo)["count"] == 0
    (entry,) = dlo.call("ListAuditEntries", action="regroup").entries
    assert (entry.query, entry.note, entry.count) == ("queue:tasks", "by task", 902)
    assert report_all(dlo, [task("pay")])[0].cause_id == preview["moves"][0]["toCauseId"]


def test_a_regroup_fires_no_alert(start_dlo, endpoint):
    dlo = start_dlo()
    report_all(dlo, [task("pay"), task("mail")])
    dlo.database.sql("DELETE FROM event")
    alerts = [
        {"name": on, "on": on, "notify": ["hook"], "wait": "0s"}
        for on in ("new_cause", "regression")
    ]
    watched = {"notifiers": {"hook": {"type": "webhook", "url": endpoint.url}}, "alerts": alerts}
    dlo = reconfigure(start_dlo, dlo, BY_TASK | watched)

    assert regroup(dlo)["count"] == 2

    later = report_all(dlo, [task("pay"), task("ship")])[1]
    endpoint.wait_for(subject=later.cause_id)
    assert len(endpoint.accepted()) == 1
    assert not any(cause.regressed for cause in causes(dlo).values())


def test_notes_go_along_and_a_mute_unless_it_would_hide_more(start_dlo):
    dlo = start_dlo(BY_TASK)
    kept = report_all(dlo, [task(None, "kept")])[0].cause_id
    dlo.cli("causes", "note", kept, "its own")
    # Those with 450 letters reach into a second chunk.
    for name, text, letters, note, muted in [
        ("a", "quiet", 1, "first", True),
        ("b", "quiet", 1, "second", True),
        ("a", "mixed", 450, "", False),
        ("b", "mixed", 450, "test traffic", True),
        ("a", "kept", 1, "another", True),
    ]:
        cause = report_all(dlo, [task(name, text)] * letters)[0].cause_id
        dlo.call("UpdateCause", id=cause, cause_note=note, muted=muted)
    dlo = reconfigure(start_dlo, dlo, None)

    regroup(dlo)

    assert {pattern: (each.note, each.muted) for pattern, each in causes(dlo).items()} == {
        "quiet": ("first; second", True),
        "mixed": ("test traffic", False),
        "kept": ("its own", False),
    }


def test_letters_with_no_room_stay_and_a_full_origin_can_be_merged(start_dlo):
    dlo = start_dlo()
    report_all(dlo, [task(name) for name in "abcde" for _ in range(150)])
    limited = {"limits": {"causes_per_origin": 3}}
    dlo = reconfigure(start_dlo, dlo, BY_TASK | limited)

    answers = [regroup(dlo, flag="--dry-run"), regroup(dlo)]

    assert [(each["count"], each["noRoomCount"]) for each in answers] == [(450, 300)] * 2
    assert open_counts(dlo)["it failed"] == 300
    dlo = reconfigure(start_dlo, dlo, {"grouping": [{"by": ["body./v"]}]} | limited)
    assert regroup(dlo)["count"] == 750
    assert list(open_counts(dlo).values()) == [750]


def test_plans_jobs_and_ingest_go_on_beside_it(start_dlo, amqp):
    queue = amqp.queue("tasks")
    config = rabbit_config(amqp.node.url())
    dlo = start_dlo(config)
    requests = [
        report_request(queue, body=json.dumps({"n": n, "task": n % 7}).encode()) for n in range(900)
    ]
    report_all(dlo, requests)
    splitter = start_dlo(config | {"grouping": [{"by": ["body./task"]}]}, database=dlo.database)
    planned = plan(dlo, "body./n:<100").job_id
    running = start(dlo, "body./n:>=100", pace={"rate": 300})
    job_when(dlo, running, lambda job: job.published)

    with ThreadPoolExecutor() as threads:
        reports = threads.submit(
            lambda: [report(dlo, "other", body=b'{"task": 1}') for _ in range(100)]
        )
        back = threads.submit(lambda: [regroup(dlo) for _ in range(3)])
        assert sum(regroup(splitter)["count"] for _ in range(3)) >= 900
        reports.result()
        back.result()
    dlo.call("StartReplay", job_id=planned)

    assert [at_rest(dlo, job).published for job in (planned, running)] == [100, 800]
    check_counts(dlo)


def test_an_erasure_clears_the_causes_that_quoted_a_letter(start_dlo, tmp_path):
    config = folder_config(tmp_path)
    dlo = start_dlo(config | BY_TASK)
    report_all(dlo, [task("al", "no account"), task("al", "no card"), task("bo", "no card")])
    dlo = reconfigure(start_dlo, dlo, config)
    regroup(dlo, '"no account"')
    dlo = reconfigure(start_dlo, dlo, config | BY_TASK)
    second = report_all(dlo, [task("bo", "no card")])[0].id

    dlo.cli("erase", "header.task:al", "--yes")
    dlo.cli("erase", f"id:{second}", "--yes")

    assert dlo.database.sql("SELECT pattern FROM cause") == [("[header.task=bo] no card",)]


def test_archived_letters_are_left_and_named(start_dlo, tmp_path):
    config = folder_config(tmp_path)
    dlo = start_dlo(config)
    load(dlo, [old_letter(1)])
    dlo.cli("archive", "run")
    dlo = reconfigure(start_dlo, dlo, config | {"grouping": [{"by": ["key.order"]}]})
    before = archived(dlo)

    assert "2024-03" in dlo.cli("causes", "regroup", "queue:*", "--yes").stderr
    dlo.cli("archive", "restore", "queue:*", "--yes")
    assert [each.cause_id for each in search(dlo)] == [before[0]["causeId"]]
    assert regroup(dlo)["count"] == 1
    check_counts(dlo)


def test_letters_with_no_origin_have_a_cause_for_each_dead_letter_queue(start_dlo, amqp):
    queues = [amqp.queue("parked-a"), amqp.queue("parked-b")]
    dlo = start_dlo(rabbit_config(amqp.node.url(), queues))
    for queue in queues:
        amqp.send_many(queue, ((f"{queue} {n}".encode(), {}) for n in range(2)))

    letters = await_letters(dlo, 4)

    assert len({(each.source.queue, each.cause_id) for each in letters}) == 2
    assert len({cause.title for cause in dlo.call("ListCauses").causes}) == 2
    assert regroup(dlo)["count"] == 0


def test_a_generated_queue_of_the_release_joins_its_group(release, start_dlo):
    queue = "amq.gen-JzTY20BRgKO-HjmUJj0wLg"
    old = start_dlo(program=release)
    own = report(old, queue).cause_id
    dlo = reconfigure(start_dlo, old, None)
    assert report(dlo, queue).cause_id == own

    assert regroup(dlo)["count"] == 2

    (cause,) = dlo.call("ListCauses").causes
    assert (cause.origin.queue, cause.open_count) == ("amq.gen-*", 2)
