"""What a plan counts, leaves out, warns of and refuses."""

import datetime

import grpc
import pytest

from harness.amqp import Amqp
from harness.api import pb
from harness.letters import count, get, report
from harness.ports import free_port
from harness.replays import Consumer, at_rest, order_of, plan, report_orders, start
from harness.waiting import wait_until

pytestmark = pytest.mark.quick


@pytest.fixture(scope="module")
def drained(rabbitmq):
    with Amqp(rabbitmq, "plans") as channel:
        return channel.queue("dead")


@pytest.fixture(scope="module")
def server(start_module_dlo, rabbitmq, drained):
    return start_module_dlo(
        {
            "brokers": {
                "rabbit": {"url": rabbitmq.url(), "drain": [drained]},
                "strict": {"url": rabbitmq.url(), "replay_to": ["allowed.*"]},
                "gone": {"url": rabbitmq.url(port=free_port())},
            },
            "keys": {"order": "body./order"},
            "limits": {"replays_per_letter": 1},
        }
    )


def at(queue, broker="rabbit", **fields):
    return {"origin": {"broker": broker, "queue": queue, **fields}}


def omissions(shown):
    return {each.reason: each.count for each in shown.omissions}


def warnings(shown):
    return {each.kind: each.text for each in shown.warnings}


def test_it_counts_by_target_and_cause_and_says_what_it_leaves_out(server, amqp):
    big, small = amqp.queue("big"), amqp.queue("small")
    ids = report_orders(server, big, 5, **at(big))
    odd = report(server, small, "another bug", failure={"type": "OddError"}, **at(small))
    server.call("ReportDeadLetter", letter=at(big))
    report(server, big, **at(big, "unheard-of"))
    report(server, big, **at(big, "strict"))
    server.call("DiscardLetters", query=f"id:{ids[0]}")
    at_rest(server, start(server, f"id:{ids[1]}"))
    query = f"queue:{amqp.prefix}.*"

    shown = plan(server, query, dry_run=True)

    assert shown.total == 4
    assert [(each.queue, each.count) for each in shown.targets] == [(big, 3), (small, 1)]
    assert [each.count for each in shown.causes] == [3, 1]
    assert shown.causes[1].id == odd.cause_id
    assert "OddError" in shown.causes[1].title
    assert omissions(shown) == {
        pb.OMISSION_REASON_DISCARDED: 1,
        pb.OMISSION_REASON_REPLAYED: 1,
        pb.OMISSION_REASON_NO_MESSAGE: 1,
        pb.OMISSION_REASON_UNKNOWN_BROKER: 1,
        pb.OMISSION_REASON_TARGET_NOT_ALLOWED: 1,
    }
    (included,) = server.json("replay", query, "--dry-run", "--include", "replayed,Discarded")
    assert included["total"] == 6
    text = server.cli("replay", query, "--dry-run").stdout
    assert "4 letters to replay" in text
    assert "already replayed (--include replayed)" in text


def test_a_dry_run_and_an_unconfirmed_plan_change_nothing(server, amqp):
    queue = amqp.queue("q")
    (letter,) = report_orders(server, queue, 1, **at(queue))
    tables = "SELECT (SELECT count(*) FROM job), (SELECT count(*) FROM audit)"
    # Reading the letter leaves an entry of its own, but only the first time.
    before = get(server, letter), server.database.sql(tables)

    server.cli("replay", f"queue:{queue}", "--dry-run")
    refused = server.cli("replay", f"queue:{queue}", status=2)

    assert "--yes" in refused.stderr
    assert (get(server, letter), server.database.sql(tables)) == before
    assert server.database.sql("SELECT count(*) FROM plan_letter") == [(0,)]


def test_only_what_was_shown_is_sent(server, amqp):
    queue = amqp.queue("q")
    ids = report_orders(server, queue, 3, **at(queue))
    shown = plan(server, f"queue:{queue}")
    report(server, queue, body=b'{"order": 99}', **at(queue))
    server.call("DiscardLetters", query=f"id:{ids[1]}")

    server.call("StartReplay", job_id=shown.job_id)
    job = at_rest(server, shown.job_id)

    assert (job.total, job.published, job.skipped) == (3, 2, 1)
    assert [order_of(each.body) for each in amqp.take_all(queue)] == [0, 2]
    assert server.call("StartReplay", job_id=shown.job_id).job == job


def test_an_abandoned_plan_holds_no_letter_and_expires(start_dlo, rabbitmq, amqp):
    dlo = start_dlo({"brokers": {"rabbit": {"url": rabbitmq.url()}}, "plan_lifetime": "1s"})
    queue = amqp.queue("q")
    report_orders(dlo, queue, 2)
    shown = plan(dlo, f"queue:{queue}")

    assert count(dlo, "state:open") == 2
    wait_until(lambda: dlo.database.sql("SELECT expires_at < now() FROM job") != [(False,)])
    refusal = dlo.refusal("StartReplay", job_id=shown.job_id)
    assert "expired" in refusal.details() or refusal.code() == grpc.StatusCode.NOT_FOUND
    dlo.restart()
    wait_until(lambda: not dlo.call("ListJobs").jobs, "the plan to be forgotten")
    assert dlo.database.sql("SELECT count(*) FROM job_chunk") == [(0,)]


def test_a_limit_takes_the_oldest(server, amqp):
    queue = amqp.queue("q")
    report_orders(server, queue, 5, **at(queue))

    shown, job = server.json("replay", f"queue:{queue}", "--limit", 2, "--yes")

    assert (shown["total"], shown["limited"], job["published"]) == (2, True, 2)
    assert [order_of(each.body) for each in amqp.take_all(queue)] == [0, 1]


def test_listed_letters_are_planned_once_each(server, amqp):
    queue = amqp.queue("q")
    ids = report_orders(server, queue, 3, **at(queue))
    unknown = ids[0][:-12] + "0" * 12

    shown = plan(server, "", letter_ids=[ids[2], ids[0], ids[2], unknown], dry_run=True)

    assert (shown.total, omissions(shown)) == (2, {pb.OMISSION_REASON_NOT_STORED: 1})


def test_letters_that_look_like_one_message_are_flagged_and_sent_once(server, amqp):
    queue = amqp.queue("q")
    for order, message_id in [(1, "a"), (1, "a"), (2, "a"), (1, ""), (1, "")]:
        body = b'{"order": %d}' % order
        report(server, queue, body=body, message={"id": message_id.encode()}, **at(queue))
    for _ in range(2):
        report(server, queue, body=b"no key", **at(queue, partition=3, offset=17))
    query = f"queue:{queue}"

    twins = warnings(plan(server, query, dry_run=True))[pb.WARNING_KIND_SAME_MESSAGE]
    by_message = plan(server, query, once_per="message", dry_run=True)
    by_key = plan(server, query, once_per="key.order", dry_run=True)

    assert twins.startswith("2 of these letters")
    assert (by_message.total, omissions(by_message)) == (5, {pb.OMISSION_REASON_ONCE_PER: 2})
    assert pb.WARNING_KIND_SAME_MESSAGE not in warnings(by_message)
    assert by_key.total == 4
    assert plan(server, query, once_per="KEY.order", dry_run=True).total == 4
    assert "missing from 2" in warnings(by_key)[pb.WARNING_KIND_KEY_MISSING]
    server.cli("replay", query, "--once-per", "key.order", "--limit", 2, "--yes")
    assert [order_of(each.body) for each in amqp.take_all(queue)] == [1, 2]


def test_it_warns_of_what_would_go_wrong(server, amqp, rabbitmq):
    idle, busy = amqp.queue("idle"), amqp.queue("busy")
    counter = {"headers": [{"name": b"X-Retry-Count", "int32": 3}]}
    report(server, idle, message=counter, failure={"reason": pb.REASON_OVERFLOW}, **at(idle))
    report(server, idle, failure={"reason": pb.REASON_EXPIRED}, **at(idle))
    report(server, idle, **at(f"{amqp.prefix}.deleted"))
    report(server, idle, **at(idle, "gone"))
    report(server, busy, **at(busy))
    wait_until(lambda: server.call("ListDrains").drains[0].state == pb.DRAIN_STATE_RUNNING)

    with Consumer(rabbitmq, busy):
        found = warnings(plan(server, f"queue:{amqp.prefix}.* -queue:{busy}", dry_run=True))
        assert warnings(plan(server, f"queue:{busy}", dry_run=True)) == {}

    assert f"{amqp.prefix}.deleted" in found.pop(pb.WARNING_KIND_TARGET_MISSING)
    assert "X-Retry-Count" in found.pop(pb.WARNING_KIND_RETRY_COUNTER)
    assert "gone" in found.pop(pb.WARNING_KIND_BROKER_UNREACHABLE)
    assert "gone" in found.pop(pb.WARNING_KIND_NO_DRAIN)
    assert set(found) == {
        pb.WARNING_KIND_NO_CONSUMER,
        pb.WARNING_KIND_OVERFLOWED,
        pb.WARNING_KIND_EXPIRED,
    }


def test_a_letter_replayed_too_often_is_left_out_unless_asked_for(server, amqp, drained):
    queue = amqp.queue("q", dead_letters=drained)
    (first,) = report_orders(server, queue, 1, **at(queue))
    at_rest(server, start(server, f"id:{first}"))
    amqp.reject(queue)
    wait_until(lambda: get(server, first).state == pb.STATE_DIED_AGAIN, "the second death")

    shown = plan(server, f"queue:{queue}", dry_run=True)
    server.cli("replay", f"queue:{queue}", "--include", "over-limit,replayed", "--yes")

    assert shown.total == 0
    assert omissions(shown) == {pb.OMISSION_REASON_DIED_AGAIN: 1, pb.OMISSION_REASON_OVER_LIMIT: 1}
    assert [each.headers["x-dlo-replay"][-7:] for each in amqp.take_all(queue)] == ["count=2"]


def test_a_letter_of_unknown_origin_needs_a_target(server, amqp, drained):
    queue = amqp.queue("q")
    amqp.send(drained, b"stray", message_id=amqp.prefix)
    query = f"message-id:{amqp.prefix}"
    wait_until(lambda: count(server, query), "the drain")

    assert omissions(plan(server, query, dry_run=True)) == {pb.OMISSION_REASON_NO_ORIGIN: 1}
    server.cli("replay", query, "--to", queue, "--yes")
    assert amqp.take(queue).body == b"stray"


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--rate=-5"], "--rate takes a positive number"),
        (["--rate", "0"], "--rate must be above 0"),
        (["--limit", "0"], "--limit takes a whole number above 0"),
        (["--at", "2020-01-01"], "is in the past"),
        (["--at", "2999-01-01", "--after", "1h"], "not both"),
        (["--broker", "nowhere"], 'no broker named "nowhere"'),
        (["--to", "plans.dead"], "dlo itself drains plans.dead"),
        (["--to", "x", "--broker", "strict"], "does not allow x"),
        (["--to", ""], "--to is empty"),
        (["--max-deaths", "101"], "from 0 to 100"),
        (["--include", "all"], "--include takes"),
        (["--once-per", "key.colour"], "once_per: unknown key"),
        (["--once-per", "header.Misspelt"], "none of the letters has header.Misspelt"),
        (["--fixer", "none"], 'no fixer named "none"'),
        (["--set-header", "x-dlo-replay=1"], "dlo's own header"),
        (["--body", "-"], "is for one letter"),
        (["--patch", "-"], 'unknown "op"'),
    ],
)
def test_bad_input_is_refused_before_a_job_exists(server, unique_name, flags, complaint):
    report_orders(server, unique_name, 2, **at(unique_name))
    jobs = server.call("ListJobs").jobs
    patch = '[{"op": "frobnicate", "path": ""}]'

    refused = server.cli("replay", f"queue:{unique_name}", "--yes", *flags, stdin=patch, status=2)

    assert complaint in refused.stderr
    assert server.call("ListJobs").jobs == jobs


@pytest.mark.parametrize(
    "fields",
    [
        {"query": " "},
        {"pace": {"rate": -1}},
        {"pace": {"rate": float("nan")}},
        {"pace": {"watch": datetime.timedelta(seconds=-1)}},
        {"after": {"seconds": 2**62}},
        {"repair": {"patch": "{"}},
        {"query": "", "letter_ids": ["seven"]},
    ],
)
def test_the_api_refuses_bad_input_too(server, fields):
    refusal = server.refusal("PlanReplay", **{"query": "state:open", **fields})

    assert refusal.code() == grpc.StatusCode.INVALID_ARGUMENT
