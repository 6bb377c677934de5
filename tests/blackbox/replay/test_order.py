"""Letters go in the order of a field within each account, and none overtakes one that stays."""

import json
import random
from collections import defaultdict
from itertools import groupby

import pytest

from harness.api import pb
from harness.draining import left_out, rabbit_config, run_job
from harness.failpoints import FAILPOINTS
from harness.letters import count, report, report_all, report_request
from harness.replays import Consumer, at_rest, job_when, plan, start

ORDER = {"order_by": "body./n", "per": "body./account"}
FLAGS = ["--order-by", "body./n", "--per", "body./account"]
KILLS = [f"{name}=kill@3" for name in FAILPOINTS["checkpoint"] + FAILPOINTS["publish"]]


@pytest.fixture
def dlo(amqp, start_dlo):
    return start_dlo(rabbit_config(amqp.node.url()))


def body(account, n, **more):
    return json.dumps({"account": account, "n": n, **more}).encode()


def bookings(dlo, queue, accounts="abc", each=4, special=None):
    """Reports them shuffled. `special` has more fields for some. Returns their ids."""
    names = [(account, n) for account in accounts for n in range(each)]
    random.Random(1).shuffle(names)
    requests = (
        report_request(queue, **{"body": body(*name, ok=True)} | (special or {}).get(name, {}))
        for name in names
    )
    return dict(zip(names, (result.id for result in report_all(dlo, requests)), strict=True))


def by_account(bodies):
    found = defaultdict(list)
    for each in map(json.loads, bodies):
        found[each["account"]].append(each["n"])
    return found


def received(amqp, queue):
    return by_account(each.body for each in amqp.take_all(queue))


def held_back(dlo, job):
    """For each letter, the reason."""
    failures = dlo.call("ListJobFailures", id=job.id).failures
    return {f.letter_id: f.reason for f in failures if f.kind == pb.FAILURE_KIND_HELD_BACK}


def test_numbers_go_as_numbers_and_ties_by_arrival(amqp, dlo, work):
    values = [-1.5, 2, "9", 10, 10.0, 2**53, 2**53 + 1, "2026-01-01T12:00:00+05:00"]
    values += ["2026-01-01T08:00:00Z", "text"]
    for at in (9, 3, 8, 6, 0, 4, 7, 2, 5, 1):
        report(dlo, work, body=body("a", values[at]))

    shown = dlo.cli("replay", "state:open", "--order-by", "body./n", "--yes").stdout

    assert repr(received(amqp, work)["a"]) == repr(values)
    assert "Order: by body./n" in shown
    assert "in the order of body./n" in dlo.json("audit")[0]["detail"]
    assert dlo.database.sql("SELECT FROM job_account UNION ALL SELECT FROM plan_letter") == []


def test_a_limit_takes_the_first_of_each_account_and_a_copy_keeps_the_order(amqp, dlo, work):
    bookings(dlo, work)
    staging = amqp.queue("staging")
    run_job(dlo, limit=6, copy=True, to=staging, **ORDER)
    assert received(amqp, staging) == {account: [0, 1] for account in "abc"}


def test_bad_fields_are_refused(dlo, work):
    bookings(dlo, work)
    for flags, error in [
        (["--per", "body./account"], "--per needs --order-by"),
        (["--order-by", "n"], "order_by"),
        (["--order-by", "body./N"], "none of the letters has body./N"),
        (["--order-by", "body./n", "--per", "body./Account"], "none of the letters has body./Acc"),
    ]:
        assert error in dlo.cli("replay", "state:open", *flags, "--yes", status=2).stderr
    assert dlo.database.sql("SELECT FROM plan_letter") == []


def test_a_letter_that_a_patch_skips_holds_back_its_account(amqp, dlo, work):
    ids = bookings(dlo, work, special={("b", 1): {"body": body("b", 1, ok=False)}})
    patch = '[{"op": "test", "path": "/ok", "value": true}]'
    planned = plan(dlo, "state:open", repair={"patch": patch}, dry_run=True, **ORDER)
    assert [(each.letter_id, each.behind_id) for each in planned.held_back] == [
        (ids["b", n], ids["b", 1]) for n in (2, 3)
    ]

    shown = dlo.cli("replay", "state:open", *FLAGS, "--patch", patch, "--yes", status=3).stdout

    job = at_rest(dlo, dlo.call("ListJobs").jobs[0].id)
    assert (job.published, job.skipped, job.held_back) == (9, 3, 2)
    assert received(amqp, work) == {"a": [0, 1, 2, 3], "b": [0], "c": [0, 1, 2, 3]}
    assert set(held_back(dlo, job)) == {ids["b", 2], ids["b", 3]}
    assert f"waits for letter {ids['b', 1]}" in shown and "HELD BACK" in shown
    assert count(dlo, "state:open") == 3


def test_a_refused_or_changed_letter_holds_back_its_account(amqp, dlo, work):
    nowhere = {"origin": {"queue": f"{amqp.prefix}.missing"}}
    ids = bookings(dlo, work, each=60, special={("a", 1): nowhere})
    planned = plan(dlo, "state:open", **ORDER)
    assert any("several targets" in each.text for each in planned.warnings)
    dlo.cli("discard", f"id:{ids['b', 2]}", "--yes")

    dlo.call("StartReplay", job_id=planned.job_id)

    job = at_rest(dlo, planned.job_id)
    assert (job.failed, job.skipped, job.held_back) == (1, 58 + 58, 58 + 57)
    assert received(amqp, work) == {"a": [0], "b": [0, 1], "c": list(range(60))}
    # Neither the replayed letters nor the discarded one hold the rest back.
    run_job(dlo, "body./account:b", **ORDER)
    assert received(amqp, work) == {"b": list(range(3, 60))}


def test_a_letter_in_doubt_holds_back_its_account_in_this_job_and_the_next(amqp, work, start_dlo):
    env = {"DLO_FAILPOINTS": "replay.confirm=once"}
    dlo = start_dlo(rabbit_config(amqp.node.url()), env=env)
    ids = bookings(dlo, work)

    job = run_job(dlo, **ORDER)

    assert (job.published, job.in_doubt, job.held_back) == (8, 1, 3)
    (stopped,) = [account for account, got in received(amqp, work).items() if got == [0]]
    planned = plan(dlo, "state:open", **ORDER)
    assert (planned.total, planned.held_back_count) == (0, 3)
    assert dlo.database.sql("SELECT count(DISTINCT job) FROM job_failure") == [(1,)]
    late = report(dlo, work, body=body("d", 0)).id
    job = run_job(dlo, **ORDER)
    assert (job.total, job.published, job.held_back_by_plan) == (1, 1, 3)
    assert set(held_back(dlo, job)) == {ids[stopped, n] for n in (1, 2, 3)} - {late}
    run_job(dlo, include=[pb.INCLUSION_DOUBTFUL], **ORDER)
    assert received(amqp, work) == {"d": [0], stopped: [0, 1, 2, 3]}


def test_a_letter_without_a_place_is_not_guessed_at(amqp, dlo, work):
    bookings(dlo, work, "ab", 2)
    report(dlo, work, body=b'{"account": "a"}')
    report(dlo, work, body=b'{"n": 0}')
    report(dlo, work, body=b"\x1f\x8b\x08 is no gzip")

    assert left_out(dlo, **ORDER) == {
        pb.OMISSION_REASON_NO_ORDER: 1,
        pb.OMISSION_REASON_NO_ACCOUNT: 2,
        pb.OMISSION_REASON_HELD_BACK: 2,
    }
    assert "no known account" in dlo.cli("replay", "state:open", *FLAGS, "--yes").stderr
    assert received(amqp, work) == {"b": [0, 1]}


def test_the_order_holds_through_a_canary_a_pause_and_a_cancel(amqp, dlo, work):
    bookings(dlo, work, each=40)
    pace = {"canary": 2, "watch": {"nanos": 100_000_000}, "rate": 40}
    job_id = start(dlo, "state:open", pace=pace, **ORDER)
    assert at_rest(dlo, job_id).pause_reason == pb.PAUSE_REASON_UNVERIFIED
    dlo.call("ResumeJob", id=job_id)
    job_when(dlo, job_id, lambda job: job.published > 5)
    dlo.call("CancelJob", id=job_id)
    assert job_when(dlo, job_id, lambda job: job.HasField("end_time")).cancelled > 0

    run_job(dlo, **ORDER)

    assert received(amqp, work) == {account: list(range(40)) for account in "abc"}


@pytest.mark.parametrize("failpoint", KILLS)
def test_the_order_holds_through_a_kill_and_a_takeover(amqp, work, start_dlo, failpoint):
    config = rabbit_config(amqp.node.url())
    dlo = start_dlo(config, env={"DLO_FAILPOINTS": failpoint})
    bookings(dlo, work, each=8)
    job_id = plan(dlo, "state:open", **ORDER).job_id
    dlo.future("StartReplay", job_id=job_id).exception()
    dlo.wait_for_kill()
    dlo.database.sql("UPDATE job SET lease_ends_at = NULL")

    job = at_rest(start_dlo(config, database=dlo.database), job_id)

    assert job.published == 24 and job.resent <= 3
    once = {name: [n for n, _ in groupby(got)] for name, got in received(amqp, work).items()}
    assert once == {account: list(range(8)) for account in "abc"}


def test_the_plan_says_where_a_queue_keeps_no_order(amqp, dlo, work):
    def warnings(query):
        found = plan(dlo, query, dry_run=True, **ORDER).warnings
        return "".join(each.text for each in found if each.kind == pb.WARNING_KIND_ORDER_NOT_KEPT)

    bookings(dlo, work, special={("a", 1): {"message": {"priority": 5}}})
    assert "priority queue" in warnings("state:open")
    with Consumer(amqp.node, work):
        assert warnings("body./account:b") == ""
        with Consumer(amqp.node, work):
            assert "has 2 consumers" in warnings("body./account:b")


def test_an_erasure_takes_the_sort_keys_that_a_crashed_plan_left(amqp, work, start_dlo):
    config = rabbit_config(amqp.node.url())
    dlo = start_dlo(config, env={"DLO_FAILPOINTS": "plan.commit.before=kill"})
    bookings(dlo, work)
    dlo.future("PlanReplay", query="state:open", **ORDER).exception()
    dlo.wait_for_kill()
    dlo = start_dlo(config, database=dlo.database)

    dlo.cli("erase", "body./account:a", "--yes", "--note", "asked for")

    assert dlo.database.sql("SELECT count(sort_key) FROM plan_letter") == [(8,)]
