"""The server gives each cause once with its true count, or says what it left out."""

from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from harness.cold import folder_config, load, old_letter
from harness.letters import count, get, report, report_all, report_request, search_ids
from harness.metrics import series
from harness.replays import plan
from harness.waiting import wait_until


def bug(number, queue="pay", **fields):
    return report_request(queue, failure={"fingerprint": f"bug-{number}"}, **fields)


def counts(dlo, *arguments):
    return [(each["id"], each["totalCount"]) for each in dlo.json("causes", *arguments)]


@pytest.mark.quick
def test_pages_from_two_replicas_give_each_cause_once_while_counts_move(start_dlo):
    dlo = start_dlo()
    replicas = [dlo, start_dlo(database=dlo.database)]
    bugs = [bug(n, f"pay.{n % 4}") for n in range(3000)]
    true = Counter(result.cause_id for result in report_all(dlo, bugs + bugs[:100]))

    for fields in {}, {"query": "since:1h"}, {"by": "label.version"}:
        before, listed, splits, token = dict(true), [], [], ""
        for turn in range(100):
            page = replicas[turn % 2].call("ListCauses", **fields, page_size=700, page_token=token)
            listed += [(cause.id, cause.open_count) for cause in page.causes]
            splits += [(split.cause_id, split.open_count) for split in page.splits]
            if not (token := page.next_page_token):
                break
            true.update(result.cause_id for result in report_all(dlo, bugs[-150:]))
        assert listed == sorted(before.items(), key=lambda each: (-each[1], each[0]))
        assert splits == (listed if "by" in fields else [])
        assert (page.summary.cause_count, page.summary.open_count) == (3000, sum(before.values()))
    assert dict(counts(dlo)) == true


def test_an_order_says_which_causes_a_limit_keeps(dlo):
    def failed(name, *hours_ago):
        times = [datetime.now(UTC) - timedelta(hours=hours) for hours in hours_ago]
        return [report_request(name, failure={"time": time}) for time in times]

    def check():
        for order, queues in [
            ("most-open", ["large", "lasting"]),
            ("last-seen", ["lasting", "new"]),
            ("newest", ["new", "large"]),
        ]:
            for query in ("", "since:1d"):
                listed = dlo.json("causes", query, "--order", order, "--limit", 2)
                assert [each["origin"]["queue"] for each in listed] == queues, (order, query)

    with dlo.database.connect() as no_folding:
        no_folding.execute("SELECT pg_advisory_lock(1684827921, 0)")
        report_all(dlo, failed("large", 7, 6, 5) + failed("lasting", 9, 1) + failed("new", 3))
        check()
    wait_until(lambda: dlo.database.sql("SELECT FROM delta") == [], "the deltas to be folded")
    check()
    assert "--order is most-open" in dlo.cli("causes", "--order", "oldest", status=2).stderr


@pytest.mark.parametrize("query", ["", "since:1h"])
def test_a_limit_keeps_the_largest_causes_and_says_what_it_left_out(dlo, query):
    report_all(dlo, [bug(1)] * 5 + [bug(2)] * 3 + [bug(3)] * 2 + [bug(4, body=b"junk")])
    dlo.cli("discard", "body:junk", "--yes")

    assert [total for _, total in counts(dlo, query, "--limit", 2)] == [5, 3]
    warning = dlo.cli("causes", query, "--limit", 2).stderr
    assert "listed 2 of 4 causes; letters left out: 3 (2 open)" in warning
    assert dlo.cli("causes", query).stderr == ""


def test_values_that_begin_alike_are_counted_apart(dlo):
    report_all(dlo, [bug(1, labels={"url": "x" * 300 + end}) for end in "aab"])
    assert [each["totalCount"] for each in dlo.json("causes", "--by", "label.url")] == [2, 1]


def test_an_erasure_takes_the_values_of_a_list_that_waits_for_its_next_page(dlo):
    report_all(dlo, [bug(n, labels={"user": f"user-{n}"}) for n in range(2)])
    kept = "SELECT count(*) FROM cause_list WHERE position('user-1' IN content) > 0"
    dlo.call("ListCauses", by="label.user", page_size=1)
    assert dlo.database.sql(kept) == [(1,)]

    dlo.cli("erase", "label.user:user-1", "--yes")
    assert dlo.database.sql(kept) == [(0,)]


def test_with_the_archive_a_restored_letter_counts_once(start_dlo, tmp_path):
    dlo = start_dlo(folder_config(tmp_path))
    load(dlo, [old_letter(n) for n in range(25)] + [old_letter(30, "OPEN")])
    dlo.cli("archive", "run")
    dlo.cli("archive", "restore", "key.order:3,4", "--yes")
    dlo.cli("reopen", "key.order:3", "--yes")

    assert "archived months were not searched: 2024-03" in dlo.cli("causes").stderr
    assert dlo.cli("causes", "--archive").stderr == ""
    (cause,) = dlo.json("causes", "--archive")
    assert (cause["openCount"], cause["totalCount"]) == (2, 26)
    assert counts(dlo, "--archive", "state:discarded") == [(cause["id"], 24)]
    assert len(dlo.json("causes", "--archive", "--by", "key.order")) == 26
    assert counts(start_dlo(folder_config(tmp_path)), "--archive") == [(cause["id"], 25)]


def test_only_open_causes_count_towards_the_limit_and_each_overflow_is_told(start_dlo, endpoint):
    dlo = start_dlo(
        {
            "limits": {"causes_per_origin": 2},
            "notifiers": {"hook": {"type": "webhook", "url": endpoint.url}},
            "alerts": [
                {
                    "name": "bugs",
                    "on": "new_cause",
                    "match": "reason:unknown",
                    "wait": "0s",
                    "notify": "hook",
                }
            ],
        }
    )
    first, second, overflow = (each.cause_id for each in report_all(dlo, map(bug, (1, 2, 3))))
    endpoint.wait_for(subject=overflow)

    dlo.cli("discard", f"cause:{first}", "--yes")
    fourth, fifth = (each.cause_id for each in report_all(dlo, map(bug, (4, 5))))
    assert fourth not in (first, second, overflow)
    assert fifth == overflow

    dlo.cli("discard", f"cause:{overflow}", "--yes")
    assert report_all(dlo, [bug(6)])[0].cause_id == overflow
    endpoint.wait_for(2, subject=overflow)

    # Housekeeping, which runs at the start, notes that the first cause is idle.
    dlo.restart()
    idle = "SELECT count(*) FROM cause WHERE is_idle"
    wait_until(lambda: dlo.database.sql(idle) == [(1,)], "one cause to be idle")
    dlo.cli("discard", f"cause:{second}", "--yes")
    assert [report_all(dlo, [bug(n)])[0].cause_id for n in (1, 7)] == [first, overflow]


def test_generated_queues_share_causes_and_series_and_keep_their_names(dlo):
    queues = [f"amq.gen-{n:022}" for n in range(600)]
    results = report_all(dlo, map(report_request, queues))
    late = report(dlo, "amq.gen-late")
    report(dlo, "orders")

    cause = dlo.json("causes")[0]
    assert (cause["origin"]["queue"], cause["openCount"]) == ("amq.gen-*", 601)
    assert get(dlo, late.id).origin.queue == "amq.gen-late"
    assert search_ids(dlo, f"queue:{queues[7]}") == [results[7].id]
    for query, letters in {
        f"queue:{queues[7]}": 1,
        "queue:amq.gen-*": 601,
        "queue:*late": 1,
        "queue:~AMQ.GEN-L*": 1,
        "-queue:amq.gen-late -queue:orders": 600,
    }.items():
        assert (count(dlo, query), counts(dlo, query)) == (letters, [(cause["id"], letters)])
    assert sorted(series(dlo, "dlo_letters_received_total")) == [1, 601]
    assert series(dlo, "dlo_open_letters", queue="amq.gen-*") == [601]


def test_a_replay_of_a_shared_cause_goes_to_each_letters_own_queue(start_dlo, rabbitmq, amqp):
    dlo = start_dlo({"brokers": {"rabbit": rabbitmq.url()}})
    queues = [amqp.channel.queue_declare("", durable=True).method.queue for _ in range(2)]
    results = [report(dlo, queue, body=queue.encode()) for queue in queues]
    assert results[0].cause_id == results[1].cause_id
    report(dlo, queues[0], failure={"reason": "REASON_OVERFLOW"})

    def is_warned(letter):
        return "overflowed" in str(plan(dlo, f"id:{letter.id}").warnings)

    assert [is_warned(letter) for letter in results] == [True, False]
    dlo.cli("replay", f"cause:{results[0].cause_id}", "--yes")
    for queue in queues:
        assert [taken.body for taken in amqp.take_all(queue)] == [queue.encode()]
        amqp.channel.queue_delete(queue)


def test_a_cause_that_was_stored_for_one_generated_queue_keeps_its_letters(dlo):
    ungrouped = "e3d4fa3371a419ef"  # What 0.1.0 gave this failure.
    load(
        dlo,
        [
            {
                "causeId": ungrouped,
                "origin": {"queue": "amq.gen-old"},
                "failure": {"reason": "REASON_ERROR", "text": "it failed"},
            }
        ],
    )

    assert report(dlo, "amq.gen-old").cause_id == ungrouped
    assert report(dlo, "amq.gen-new").cause_id != ungrouped
    assert counts(dlo, "queue:amq.gen-old") == [(ungrouped, 2)]
