"""A large replay waits for a second person."""

import gzip
import json
import time
from contextlib import ExitStack, closing

import pytest
from grpc import StatusCode

from harness.access import token_entry
from harness.api import Client, pb
from harness.draining import await_letters, rabbit_config
from harness.letters import count, report, report_all, report_request
from harness.metrics import series
from harness.replays import at_rest, job_of, job_when, plan, report_orders, start
from harness.server import run_dlo
from harness.waiting import wait_until

WAITING = pb.JOB_STATE_AWAITING_APPROVAL
SUM = {"sum": "body./amount", "above_sum": "100.30"}


@pytest.fixture
def serve(start_dlo, amqp):
    """`serve(approval)` is a server that Ann calls."""

    def serve_with(approval, more=None, **options):
        tokens = [token_entry(name, "operator") for name in ("ann", "bob", "cy")]
        tokens += [token_entry("ann2", "admin") | {"name": "ANN"}, token_entry("vic", "viewer")]
        tokens += [token_entry("root", "admin"), token_entry("shipper", "operator", ["ship"])]
        teams = {"ship": {"origins": ["rabbit/*.ship"]}}
        config = {"approval": approval, "tokens": tokens, "teams": teams}
        return start_dlo(
            rabbit_config(amqp.node.url()) | config | (more or {}), token="ann", **options
        )

    return serve_with


@pytest.fixture
def caller():
    with ExitStack() as stack:
        yield lambda dlo, token: stack.enter_context(closing(Client(dlo.address, token)))


def started(client, query, **fields):
    return job_of(client, start(client, query, **fields))


def pay(dlo, queue, *bodies):
    """A query for letters with these bodies, or these amounts."""
    encoded = [b if isinstance(b, bytes) else b'{"amount": %s}' % b.encode() for b in bodies]
    results = report_all(dlo, [report_request(queue, body=body) for body in encoded])
    return "id:" + ",".join(each.id for each in results)


def test_nothing_is_sent_until_another_operator_approves(serve, caller, amqp, work, endpoint):
    alerts = {
        "notifiers": {"hook": {"type": "webhook", "url": endpoint.url}},
        "alerts": [{"name": "approvers", "on": "approval_needed", "notify": ["hook"]}],
    }
    dlo = serve({"above": 3}, alerts)
    replica = serve({"above": 3}, alerts, database=dlo.database)
    report_orders(dlo, work, 4)
    patch = '[{"op": "add", "path": "/secret", "value": 1}]'

    preview = dlo.cli("replay", f"queue:{work}", "--dry-run")
    assert "approval: its 4 letters are above the limit of 3" in preview.stderr
    asked = dlo.cli("replay", f"queue:{work}", "--patch", patch, "--rate", 50, "--yes", status=3)
    (job,) = dlo.json("jobs", "--state", "awaiting_approval")
    job_id = job["id"]
    assert f"dlo jobs approve {job_id}" in asked.stderr
    assert endpoint.wait_for(kind="approval_needed")[0]["subject"] == job_id
    wait_until(lambda: series(dlo, "dlo_jobs", state="awaiting_approval") == [1], "the gauge")
    assert patch in dlo.cli("jobs", "show", job_id, env={"DLO_TOKEN": "bob"}).stdout
    assert "secret" not in str(job_of(caller(dlo, "vic"), job_id))

    for name in ("ann", "ann2", "vic"):
        for method in ("ApproveJob", "RejectJob"):
            refusal = caller(replica, name).refusal(method, id=job_id)
            assert refusal.code() == StatusCode.PERMISSION_DENIED
    assert caller(dlo, "shipper").refusal("ApproveJob", id=job_id).code() == StatusCode.NOT_FOUND
    for method in ("ResumeJob", "PauseJob", "SetJobRate"):
        assert "is awaiting approval" in dlo.refusal(method, id=job_id).details()
    again = replica.call("StartReplay", job_id=job_id, pace={"rate": 900}).job
    assert (again.state, again.pace.rate) == (WAITING, 50)
    # A later job has come and gone, so both replicas have looked for work.
    late = report_orders(dlo, work, 1)[0]
    at_rest(dlo, start(replica, f"id:{late}"))
    assert len(amqp.take_all(work)) == 1
    report_orders(dlo, work, 2)

    dlo.cli("jobs", "approve", job_id, "--note", "looks right", env={"DLO_TOKEN": "bob"})

    (done,) = dlo.json("jobs", "wait", job_id)
    assert (done["approval"]["approver"], done["approval"]["note"]) == ("bob", "looks right")
    assert [json.loads(each.body)["secret"] for each in amqp.take_all(work)] == [1] * 4
    assert count(dlo, "state:open") == 2
    entries = [each for each in dlo.json("audit") if each.get("jobId") == job_id]
    assert sorted(
        (each["action"], each["actor"]) for each in entries if each["action"] != "read"
    ) == [
        ("approve", "bob"),
        ("replay", "ann"),
        ("request", "ann"),
    ]


def test_neither_the_planner_nor_the_starter_approves(serve, caller, work):
    dlo = serve({"above": 0})
    report_orders(dlo, work, 1)
    job_id = plan(dlo, "state:open").job_id
    assert "does not await" in caller(dlo, "cy").refusal("ApproveJob", id=job_id).details()
    caller(dlo, "bob").call("StartReplay", job_id=job_id)
    for name in ("ann", "bob"):
        assert "somebody else" in caller(dlo, name).refusal("ApproveJob", id=job_id).details()
    caller(dlo, "cy").call("ApproveJob", id=job_id)
    assert at_rest(dlo, job_id).published == 1


def test_a_job_that_is_rejected_withdrawn_or_unanswered_sends_nothing(serve, caller, amqp, work):
    dlo = serve({"above": 0})
    report_orders(dlo, work, 2)
    rejected, withdrawn = start(dlo, "state:open"), start(dlo, "state:open")
    dlo.cli("jobs", "reject", rejected, "--note", "wrong day", env={"DLO_TOKEN": "bob"})
    dlo.call("CancelJob", id=withdrawn)
    dlo.reload(dlo.config | {"approval": {"above": 0, "expiry": "1s"}})
    unanswered = start(dlo, "state:open")

    assert "nobody approved it in time" in dlo.cli("jobs", "wait", unanswered, status=3).stdout
    shown = dlo.cli("jobs", "show", rejected).stdout
    assert "bob rejected it" in shown and "wrong day" in shown
    ends = [pb.APPROVAL_STATE_REJECTED, pb.APPROVAL_STATE_WITHDRAWN, pb.APPROVAL_STATE_EXPIRED]
    for job_id, end in zip((rejected, withdrawn, unanswered), ends, strict=True):
        assert "is cancelled" in caller(dlo, "cy").refusal("ApproveJob", id=job_id).details()
        job = job_of(dlo, job_id)
        assert (job.state, job.cancelled, job.approval.state) == (pb.JOB_STATE_CANCELLED, 2, end)
    assert (amqp.depth(work), count(dlo, "state:open")) == (0, 2)
    assert {"reject", "cancel", "expire"} < {each["action"] for each in dlo.json("audit")}


def test_copies_returns_and_scheduled_jobs_add_up(serve, caller, amqp, work, dead):
    dlo = serve({"above": 5}, rabbit_config(amqp.node.url(), [{"from": dead, "origin": work}]))
    amqp.send_many(dead, [(b"%d" % number, {}) for number in range(9)])
    ids = [f"id:{each.id}" for each in await_letters(dlo, 9)]
    dlo.reload(dlo.config | rabbit_config(amqp.node.url()))
    staging = amqp.queue("staging")

    dlo.call("CancelJob", id=start(dlo, "state:open", limit=5, after={"seconds": 3600}))
    later = start(dlo, ids[0], after={"seconds": 36000})
    for job_id in (
        start(dlo, "state:open", limit=2, copy=True, to=staging),
        start(caller(dlo, "ann2"), ids[1], return_to_source=True),
        start(dlo, ids[2]),
    ):
        assert at_rest(dlo, job_id).state == pb.JOB_STATE_DONE

    assert plan(dlo, ids[3]).needs_approval
    assert "together with the 5" in started(dlo, ids[3]).approval.reason
    assert not started(caller(dlo, "bob"), ids[4]).HasField("approval")
    # Once the window has passed, only the job that is yet to run counts.
    dlo.database.sql("UPDATE unapproved SET begins_at = begins_at - interval '2 hours'")
    needs = [plan(dlo, "state:open", limit=limit).needs_approval for limit in (4, 5)]
    assert needs == [False, True]
    assert job_of(dlo, later).pending == 1


@pytest.mark.parametrize("approval", [{"above": 5}, {"sum": "body./amount", "above_sum": 50}])
def test_starts_at_one_moment_on_two_replicas_add_up(serve, amqp, work, approval):
    dlo = serve(approval)
    replicas = [dlo, serve(approval, database=dlo.database)]
    plans = [plan(dlo, pay(dlo, work, "10")).job_id for _ in range(24)]

    calls = [replicas[n % 2].future("StartReplay", job_id=each) for n, each in enumerate(plans)]

    running = [job.id for job in (call.result().job for call in calls) if job.state != WAITING]
    assert [at_rest(dlo, each).published for each in running] == [1] * 5
    assert amqp.depth(work) == 5


def test_amounts_count_exactly_without_signs_and_as_they_will_be_sent(serve, work, endpoint):
    dlo = serve(SUM, {"fixers": {"fix": endpoint.url}})

    def patch(op, **fields):
        return {"repair": {"patch": json.dumps([{"op": op, "path": "/amount", **fields}])}}

    rows = [
        (["100.1", "0.2"], {}, None),
        (["100.1", '"0.2000000000000000001"'], {}, ("100.3000000000000000001", 0)),
        (["60", "-60"], {}, ("120", 0)),
        (["100", b"{}", "null"], {}, None),
        ([gzip.compress(b'{"amount": 101}')], {}, ("101", 0)),
        (["1", '"12 EUR"', "1e200", gzip.compress(b'{"amount": 1}')[:-9]], {}, ("1", 3)),
        (["1", "2"], patch("replace", value=70), ("140", 0)),
        (["500"], patch("replace", value=1), None),
        (["500"], patch("remove"), ("500", 0)),
        (["500", "1"], patch("test", value=1), None),
        (["1"], {"repair": {"body": b'{"amount": 1e3}'}}, ("1000", 0)),
        (["1"], {"repair": {"fixer": "fix"}}, ("0", 1)),
        (["100", "100"], {"limit": 1}, None),
        (["100", "100"], {"once_per": "body./amount"}, None),
        (["100", "100"], {"order_by": "body./amount"}, ("200", 0)),
    ]
    for bodies, fields, expected in rows:
        planned = plan(dlo, pay(dlo, work, *bodies), **fields)
        assert planned.needs_approval == bool(expected), (bodies, fields)
        if expected:
            approval = dlo.call("StartReplay", job_id=planned.job_id).job.approval
            assert (approval.sum, approval.unsummed_count) == expected


def test_a_plan_from_before_the_limit_waits(serve, work):
    dlo = serve({"above": 10})
    job_id = plan(dlo, pay(dlo, work, "500")).job_id
    dlo.reload(dlo.config | {"approval": SUM})
    assert "planned before" in dlo.call("StartReplay", job_id=job_id).job.approval.reason


def test_a_rule_counts_as_approved(serve, amqp, work):
    rule = {"name": "again", "match": f"queue:{work}", "replay": {"after": "0s"}}
    dlo = serve({"above": 0, **SUM}, {"rules": [rule]})
    report(dlo, work, body=b'{"amount": 900}', failure={"time": {"seconds": int(time.time())}})
    assert amqp.take(work).body == b'{"amount": 900}'


def test_an_erasure_cancels_a_waiting_job_whose_repair_quotes_it(serve, caller, work):
    dlo = serve({"above": 1})
    report(dlo, work, body=b'{"mail": "zaphod@example.com"}')
    report_orders(dlo, work, 2)
    patch = '[{"op": "add", "path": "/mail", "value": "zaphod@example.com"}]'
    job_id = start(dlo, "state:open", repair={"patch": patch})
    dlo.cli("erase", "mentions:zaphod@example.com", "--yes", env={"DLO_TOKEN": "root"})
    assert "zaphod" not in str(job_when(dlo, job_id, lambda job: job.cancelled == 3))


def test_a_replica_of_the_release_neither_starts_nor_releases_a_job(release, start_dlo, amqp, work):
    config = rabbit_config(amqp.node.url())
    old = start_dlo(config, program=release)
    report_orders(old, work, 2)
    earlier = plan(old, "state:open").job_id
    new = start_dlo(config | {"approval": {"above": 1}}, database=old.database)
    later, waiting = plan(new, "state:open").job_id, start(new, "state:open", pace={"rate": 9})

    for job_id in (earlier, later):
        old.refusal("StartReplay", job_id=job_id)
        assert job_of(new, job_id).state == pb.JOB_STATE_PLANNED
    old.call("StartReplay", job_id=waiting)
    for method in ("ResumeJob", "PauseJob", "CancelJob"):
        old.future(method, id=waiting).exception()
    assert (job_of(new, waiting).state, amqp.depth(work)) == (WAITING, 0)
    old.kill()

    # Without tokens, a caller is who they say they are.
    assert "somebody else" in new.refusal("ApproveJob", id=waiting).details()
    new.metadata = [("dlo-actor", "bob")]
    new.call("ApproveJob", id=waiting)
    assert at_rest(new, waiting).published == 2


@pytest.mark.parametrize(
    ("approval", "problem"),
    [
        ("{window: 1h}", "set `above`, or `sum` and `above_sum`"),
        ("{sum: body./amount}", "`above_sum` is missing"),
        ("{above_sum: 5}", "`sum` is missing"),
        ("{sum: body./amount, above_sum: '50,000'}", "write a number of 0 or more"),
        ("{sum: body./amount, above_sum: -1}", "write a number of 0 or more"),
        ("{sum: amount, above_sum: 1}", "approval.sum"),
        ("{above: -1}", "approval.above"),
    ],
)
def test_a_mistake_in_the_config_is_named(approval, problem, tmp_path):
    (path := tmp_path / "dlo.yaml").write_text(f"approval: {approval}\n")
    done = run_dlo("serve", "--config", path, "--data-dir", tmp_path / "data", status=None)
    assert done.returncode != 0 and problem in done.stderr
