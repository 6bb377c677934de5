"""Redirects: a standing --to for plans and rules."""

import json
from contextlib import closing

import pytest
import yaml
from confluent_kafka import TopicPartition

from harness.api import pb
from harness.draining import await_letters, fan_out, left_out, rabbit_config, run_job
from harness.letters import get, report
from harness.replays import at_rest, plan
from harness.server import run_dlo
from harness.waiting import wait_until


def config(amqp, redirects, drains=(), **more):
    return rabbit_config(amqp.node.url(), list(drains)) | {"redirects": redirects} | more


def fail(dlo, queue, body=b"{}", consumer="", **fields):
    origin = {"broker": "rabbit", "queue": queue, "consumer": consumer}
    return report(dlo, queue, origin=origin, body=body, **fields).id


def applied(shown):
    return [(each.number, each.match, each.to, each.count) for each in shown.redirects]


def test_the_first_match_wins_and_the_plan_shows_it(amqp, start_dlo):
    old, new, retry, other, chosen = map(amqp.queue, ["old", "new", "retry", "other", "chosen"])
    narrow, wide = f"queue:{old} consumer:ledger", f"queue:{old}"
    dlo = start_dlo(config(amqp, [{"match": narrow, "to": retry}, {"match": wide, "to": new}]))
    ledger = fail(dlo, old, b"1", "ledger")
    fail(dlo, old, b"2", "mail")
    fail(dlo, old, b"3")
    fail(dlo, other, b"4")

    text = dlo.cli("replay", "state:open", "--dry-run").stdout
    (shown,) = dlo.json("replay", "state:open", "--dry-run")
    assert any(retry in line and narrow in line for line in text.splitlines())
    assert [each["to"] for each in shown["redirects"]] == [retry, new]
    assert applied(plan(dlo, "state:open", limit=1)) == [(1, narrow, retry, 1)]
    explicit = plan(dlo, "state:open", to=chosen)
    assert ([each.queue for each in explicit.targets], applied(explicit)) == ([chosen], [])

    job = run_job(dlo)

    assert applied(job) == [(1, narrow, retry, 1), (2, wide, new, 2)]
    assert [amqp.depth(each) for each in (old, retry, new, other)] == [0, 1, 2, 1]
    assert amqp.take(retry).body == b"1"
    assert retry in get(dlo, ledger).timeline[-1].detail
    assert dlo.database.sql("SELECT FROM job_redirect WHERE job = %s", [job.id]) == []


def test_each_letter_goes_where_its_plan_said_under_another_config(amqp, start_dlo):
    a, b, c = map(amqp.queue, "abc")
    planner = start_dlo(config(amqp, [{"match": f"queue:{a}", "to": b}], roles=["api"]))
    fail(planner, a, b"from a")
    fail(planner, c, b"from c")
    job_id = plan(planner, "state:open").job_id
    swapped = [{"match": f"queue:{a}", "to": c}, {"match": f"queue:{c}", "to": b}]
    worker = start_dlo(config(amqp, swapped), database=planner.database)

    worker.call("StartReplay", job_id=job_id)

    assert at_rest(worker, job_id).published == 2
    assert (amqp.take(b).body, amqp.take(c).body) == (b"from a", b"from c")


def test_an_undecided_letter_stays_and_one_without_an_origin_goes(amqp, start_dlo):
    orders, large, strays, parked = map(amqp.queue, ["orders", "large", "strays", "misc"])
    redirects = [
        {"match": 'queue:""', "to": strays, "broker": "rabbit"},
        {"match": "type:TraceOnlyError", "to": strays},
        {"match": "body./amount:>500", "to": large},
    ]
    dlo = start_dlo(config(amqp, redirects, [parked]))
    for body in (b'{"amount": 900}', b'{"amount": 9}', b"\x1f\x8b\x08\x00 cut short"):
        fail(dlo, orders, body)
    fail(dlo, orders, failure={"stack_trace": "TraceOnlyError: no\n\tat a.B.run(B.java:1)"})
    amqp.send(parked, b"stray")
    await_letters(dlo, 5)

    assert left_out(dlo) == {pb.OMISSION_REASON_REDIRECT_UNDECIDED: 1}
    assert run_job(dlo).published == 4
    assert [amqp.depth(each) for each in (orders, large, strays)] == [1, 1, 2]


def test_once_per_is_judged_at_the_redirected_target(amqp, start_dlo):
    old, new = amqp.queue("old"), amqp.queue("new")
    dlo = start_dlo(config(amqp, [{"match": f"queue:{old}", "to": new}]))
    for queue in (old, new):
        fail(dlo, queue, json.dumps({"order": 7, "in": queue}).encode())

    assert run_job(dlo, once_per="body./order").published == amqp.depth(new) == 1


def test_a_rule_follows_a_redirect_and_counts_second_deaths_there(amqp, dead, start_dlo):
    old, new = amqp.queue("old", dead), amqp.queue("new", dead)
    rule = {"name": "retry", "match": "queue:*", "replay": {"after": "0s", "attempts": 2}}
    dlo = start_dlo(config(amqp, [{"match": f"queue:{old}", "to": new}], [dead], rules=[rule]))
    amqp.send(old, b"order 7")

    for queue in (old, new, new):
        amqp.reject(queue)

    wait_until(lambda: dlo.call("ListRules").rules[0].exhausted_count == 1, "the last attempt")
    letters = sorted(await_letters(dlo, 3), key=lambda letter: letter.id)
    assert [each.origin.queue for each in letters] == [old, new, new]
    assert [each.state for each in letters] == [pb.STATE_DIED_AGAIN] * 2 + [pb.STATE_OPEN]


def test_a_return_ignores_redirects(amqp, dead, start_dlo):
    old, new = amqp.queue("old", dead), amqp.queue("new")
    redirects = [{"match": f"queue:{old}", "to": new}]
    drainer = start_dlo(config(amqp, redirects, [dead]))
    amqp.send(old, b"order 7")
    amqp.reject(old)
    await_letters(drainer, 1)
    drainer.stop()
    dlo = start_dlo(config(amqp, redirects), database=drainer.database)

    assert run_job(dlo, return_to_source=True).published == 1
    assert (amqp.depth(dead), amqp.depth(new)) == (1, 0)


@pytest.mark.parametrize(
    ("redirect", "complaint"),
    [
        ({"match": "queue:a", "to": "dead"}, "redirects[0]: to: dlo itself drains dead on rabbit"),
        ({"match": "queue:a", "to": "secret"}, "replay_to list of broker rabbit does not allow"),
        ({"match": "queue:a", "to": "b", "broker": "nope"}, "no broker has that name"),
        ({"match": "state:open", "to": "b"}, "state:open cannot be used here"),
        ({"match": " ", "to": "b"}, "name the letters"),
        ({"match": "queue:a", "to": "b" * 256}, "1 to 255 bytes"),
        ({"match": "queue:a"}, "`to` is missing"),
    ],
)
def test_a_bad_redirect_stops_the_start(tmp_path, database, rabbitmq, redirect, complaint):
    broker = rabbit_config(rabbitmq.url(), ["dead"], replay_to=["b*", "dead"])
    path = tmp_path / "dlo.yaml"
    path.write_text(yaml.safe_dump(broker | {"database": database.url, "redirects": [redirect]}))

    assert complaint in run_dlo("serve", "--config", path, status=2).stderr


def test_doctor_finds_a_missing_target_and_a_redirect_that_never_applies(amqp, doctor):
    new = amqp.queue("new")
    redirects = [
        {"match": "queue:a", "to": new},
        {"match": "consumer:x queue:a", "to": new},
        {"match": "queue:b", "to": f"{new}-misspelt"},
    ]

    found = [each for each in doctor(config(amqp, redirects), 1) if each["check"] == "redirect"]

    assert [each["text"] for each in found] == [
        f"replays go to {new} on rabbit",
        "it never applies: the redirect for queue:a comes first",
        f"its target {new}-misspelt does not exist",
    ]


def test_a_consumers_own_topic_cures_fan_out(kafka, unique_name, start_dlo):
    orders, retry = f"{unique_name}.orders", f"{unique_name}.retry"
    kafka.create(orders, retry)
    for group in ("ledger", "mail"):
        with closing(kafka.consumer(f"{unique_name}.{group}")) as reader:
            reader.commit(offsets=[TopicPartition(orders, 0, 0)], asynchronous=False)
    redirect = {"match": f"queue:{orders} consumer:ledger", "to": retry}
    dlo = start_dlo({"brokers": {"events": kafka.broker()}, "redirects": [redirect]})
    for consumer in ("ledger", "mail"):
        report(dlo, orders, origin={"broker": "events", "queue": orders, "consumer": consumer})

    assert "`redirects`" in fan_out(dlo)
    assert run_job(dlo).published == 1
    assert [kafka.ends(topic)[0] for topic in (orders, retry)] == [0, 1]
