"""Copies go to another queue, and neither they nor their deaths touch the letters."""

import pytest

from harness.api import pb
from harness.draining import await_letters, failure_reasons, left_out, rabbit_config, run_job
from harness.letters import count, get, report, search
from harness.replays import at_rest, job_when, order_of, plan, report_orders, start

TO_ORIGIN = [pb.INCLUSION_COPY_TO_ORIGIN]
PAYMENT = {"body": b'{"order": 1}', "message": {"id": "m-1"}}


@pytest.fixture
def staging(amqp, dead):
    return amqp.queue("staging", dead)


@pytest.fixture
def dlo(amqp, dead, start_dlo):
    return start_dlo(rabbit_config(amqp.node.url(), [dead]))


def test_a_copy_is_repaired_and_audited_and_changes_no_letter(amqp, dlo, work, staging):
    ids = report_orders(dlo, work, 3)
    dlo.cli("discard", f"id:{ids[1]}", "--yes")
    run_job(dlo, f"id:{ids[2]}")
    amqp.take(work)
    real = plan(dlo, "state:open", once_per="body./order")
    before = [get(dlo, each) for each in ids]
    patch = '[{"op": "add", "path": "/test", "value": true}]'

    flags = ["--copy", "--to", staging, "--patch", patch, "--once-per", "body./order", "--yes"]
    shown = dlo.cli("replay", f"queue:{work}", *flags).stdout

    job = dlo.call("ListJobs").jobs[0]
    assert (job.copy, job.published) == (True, 3)
    assert "3 letters to copy" in shown and "Copies to" in shown
    assert "done (copy)" in dlo.cli("jobs").stdout
    copies = amqp.take_all(staging)
    assert [each.headers for each in copies] == [
        {"x-dlo-copy": f"original={each};job={job.id}"} for each in ids
    ]
    assert all(b'"test"' in each.body for each in copies)
    assert [get(dlo, each) for each in ids] == before
    (entry,) = [each for each in dlo.json("audit") if each.get("jobId") == job.id]
    assert entry["detail"].startswith(f"a copy, to rabbit/{staging}")
    dlo.call("StartReplay", job_id=real.job_id)
    assert at_rest(dlo, real.job_id).published == 1
    assert run_job(dlo, f"queue:{work}", copy=True, to=staging).published == 3


def test_a_copy_needs_a_target_that_exists(amqp, dlo, work):
    report_orders(dlo, work, 2)
    assert "--copy needs --to" in dlo.cli("replay", "state:open", "--copy", status=2).stderr
    assert "not both" in dlo.cli("replay", "state:open", "--copy", "--return", status=2).stderr

    job = run_job(dlo, copy=True, to=f"{amqp.prefix}.missing")

    assert job.failed == 2 and "does not exist" in failure_reasons(dlo, job)[0]


def test_a_copy_to_the_origin_has_every_hazard_and_one_more(amqp, work, start_dlo):
    url = amqp.node.url()
    alias = {"url": url.replace("127.0.0.1", "LOCALHOST")}
    dlo = start_dlo({"brokers": {"rabbit": {"url": url}, "alias": alias}})
    ids = report_orders(dlo, work, 3, origin={"broker": "rabbit", "queue": work})
    run_job(dlo, f"id:{ids[0]}")
    amqp.take(work)
    query, copy = f"queue:{work}", {"copy": True, "to": work}

    for broker in ("rabbit", "alias"):
        assert left_out(dlo, query, broker=broker, **copy) == {pb.OMISSION_REASON_COPY_TO_ORIGIN: 3}
    planned = plan(dlo, query, include=TO_ORIGIN, **copy)
    assert [(each.reason, each.count) for each in planned.omissions] == [
        (pb.OMISSION_REASON_REPLAYED, 1)
    ]
    run_job(dlo, f"id:{ids[1]}")
    amqp.take(work)
    dlo.call("StartReplay", job_id=planned.job_id)

    job = at_rest(dlo, planned.job_id)
    assert (job.published, job.failed) == (1, 1)
    assert "already replayed" in failure_reasons(dlo, job)[0]
    assert [order_of(each.body) for each in amqp.take_all(work)] == [2]


def test_a_redirects_target_is_an_origin_too(amqp, work, staging, start_dlo):
    redirects = [{"match": f"queue:{work} body./order:0", "to": staging}]
    dlo = start_dlo(rabbit_config(amqp.node.url()) | {"redirects": redirects})
    report_orders(dlo, work, 3)
    assert left_out(dlo, copy=True, to=staging) == {pb.OMISSION_REASON_COPY_TO_ORIGIN: 1}


def test_a_drained_copy_is_a_letter_of_its_own_that_is_not_replayed_unasked(
    amqp, dead, work, staging, start_dlo
):
    # The drain's setting takes the dead copy for one of the real queue's.
    dlo = start_dlo(rabbit_config(amqp.node.url(), [{"from": dead, "origin": work}]))
    amqp.send(work, b'{"order": 1}', message_id="m-1")
    amqp.reject(work)
    original = get(dlo, await_letters(dlo, 1)[0].id)
    job = run_job(dlo, copy=True, to=staging)

    amqp.reject(staging)

    dead_copy = await_letters(dlo, 2)[1]
    assert (dead_copy.doubt, dead_copy.previous_id) == (pb.DOUBT_COPY, "")
    assert get(dlo, original.id) == original
    assert at_rest(dlo, job.id).died_again == 0
    assert "a copy that died" in dlo.cli("show", dead_copy.id).stdout
    assert left_out(dlo, include=[pb.INCLUSION_DOUBTFUL]) == {pb.OMISSION_REASON_DEAD_COPY: 1}

    run_job(dlo, f"id:{dead_copy.id}", to=staging, include=[pb.INCLUSION_DEAD_COPY])
    amqp.reject(staging)
    again = await_letters(dlo, 3)[2]
    assert (again.doubt, again.previous_id) == (pb.DOUBT_COPY, dead_copy.id)


@pytest.mark.parametrize("has_headers", [True, False])
def test_a_reported_copy_is_no_duplicate_and_no_second_death(amqp, dlo, work, has_headers):
    original = report(dlo, work, key="k", **PAYMENT).id
    run_job(dlo, copy=True, to=work, include=TO_ORIGIN)
    headers = [{"name": name, "text": text} for name, text in amqp.take(work).headers.items()]
    real = run_job(dlo)
    before = get(dlo, original)
    fields = PAYMENT | {"message": {"id": "m-1", "headers": headers if has_headers else []}}

    first, retry = (report(dlo, work, "it failed anew", key="k", **fields) for _ in range(2))

    assert (first.duplicate, retry.duplicate, retry.id) == (False, True, first.id)
    assert (get(dlo, first.id).doubt, get(dlo, first.id).previous_id) == (pb.DOUBT_COPY, "")
    assert get(dlo, original) == before and at_rest(dlo, real.id).died_again == 0


def test_a_copy_that_was_parked_without_headers_does_not_merge_with_its_original(
    amqp, dlo, dead, work, staging
):
    original = get(dlo, report(dlo, work, **PAYMENT).id)
    run_job(dlo, copy=True, to=staging)

    amqp.send(dead, amqp.take(staging).body, message_id="m-1")

    assert await_letters(dlo, 2)[1].doubt == pb.DOUBT_COPY
    assert get(dlo, original.id) == original


def test_the_halves_of_a_dead_copy_are_one_letter_and_other_messages_are_no_copies(
    amqp, dlo, work, staging
):
    report(dlo, work, **PAYMENT)
    run_job(dlo, copy=True, to=staging)
    amqp.reject(staging)
    drained = await_letters(dlo, 2)[1]

    assert report(dlo, staging, **PAYMENT).id == drained.id
    assert not get(dlo, report(dlo, staging, body=PAYMENT["body"], message={"id": "m-2"}).id).doubt


def test_dead_copies_pause_a_copy_job_only_if_it_asks(amqp, dlo, work, staging):
    report_orders(dlo, work, 30)
    assert plan(dlo, "state:open", copy=True, to=staging, dry_run=True).pace.max_deaths == 100
    job_id = start(dlo, "state:open", copy=True, to=staging, pace={"canary": 10})

    for _ in range(10):
        amqp.reject(staging)

    job = at_rest(dlo, job_id)
    assert (job.pause_reason, job.published, job.died_again) == (pb.PAUSE_REASON_DEATHS, 10, 0)
    assert count(dlo, f"queue:{work} state:open") == 30


def test_a_copy_job_outlives_a_kill_and_leaves_no_doubt(amqp, work, staging, start_dlo):
    config = rabbit_config(amqp.node.url())
    dlo = start_dlo(config, env={"DLO_FAILPOINTS": "replay.confirm=kill@1"})
    report_orders(dlo, work, 20)
    before = search(dlo)
    job_id = plan(dlo, "state:open", copy=True, to=staging).job_id
    dlo.future("StartReplay", job_id=job_id).exception()
    dlo.wait_for_kill()
    dlo.database.sql("UPDATE job SET lease_ends_at = NULL")

    dlo = start_dlo(config, database=dlo.database)

    job = job_when(dlo, job_id, lambda job: job.HasField("end_time"))
    assert job.published == 20 and job.resent > 0
    assert {order_of(each.body) for each in amqp.take_all(staging)} == set(range(20))
    assert search(dlo) == before


def test_a_copy_to_another_broker_with_the_same_queue_name_has_no_hazard(amqp, work, start_dlo):
    brokers = {"staging": {"url": amqp.node.url()}, "live": {"url": amqp.node.url("live")}}
    dlo = start_dlo({"brokers": brokers})
    report(dlo, work, origin={"broker": "live", "queue": work})
    report(dlo, work)  # It names no broker, so it may be from either.

    job = run_job(dlo, copy=True, broker="staging", to=work)

    assert job.total == job.published == amqp.depth(work) == 1
