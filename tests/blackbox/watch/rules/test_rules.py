"""Rules heal known failures, once each, and never for ever."""

import json
from datetime import UTC, datetime, timedelta

import pytest
import yaml

from harness.api import pb
from harness.letters import count, get, report, report_all, report_request, search
from harness.rules import rule, wait_for_rule
from harness.server import run_dlo
from harness.waiting import wait_until

AT_ONCE = {"after": "0s"}


@pytest.mark.quick
def test_a_message_is_retried_with_backoff_and_then_left_open_and_told_of(
    start_rules, amqp, endpoint
):
    dlo = start_rules(
        {"name": "retry", "match": "reason:rejected", "replay": {"after": "1s", "attempts": 2}},
        alerts=[{"name": "gave-up", "on": "rule_exhausted", "wait": "0s", "notify": "hook"}],
        notifiers={"hook": {"type": "webhook", "url": endpoint.url}},
    )
    amqp.send(start_rules.queue, b"pay")
    for _ in range(3):
        assert amqp.reject(start_rules.queue).body == b"pay"
    wait_for_rule(dlo, "retry", done=2, exhausted=1)

    last, second, first = (get(dlo, letter.id) for letter in search(dlo))
    assert (last.state, last.replay_count) == (pb.STATE_OPEN, 2)
    for letter, delay_s in (first, 1), (second, 2):
        (sent,) = (each for each in letter.timeline if each.step == pb.STEP_REPLAYED)
        assert sent.actor == "rule:retry"
        assert sent.time.ToDatetime() - letter.receive_time.ToDatetime() >= timedelta(0, delay_s)
    assert endpoint.wait_for(kind="rule_exhausted")[0]["subject"] == last.cause_id
    assert amqp.depth(start_rules.queue) == 0


def test_the_first_match_wins_and_a_long_delay_holds_up_no_short_one(start_rules, amqp):
    dlo = start_rules(
        {"name": "slow", "match": "maintenance", "replay": {"after": "2h"}},
        {"name": "junk", "match": "junk", "discard": True},
        {"name": "quick", "match": "queue:*", "replay": AT_ONCE},
    )
    slow = report(dlo, start_rules.queue, "junk during maintenance", body=b"slow")
    junk = report(dlo, start_rules.queue, "junk", body=b"junk")
    report(dlo, start_rules.queue, "timeout", body=b"quick")

    assert amqp.take(start_rules.queue).body == b"quick"
    wait_for_rule(dlo, "junk", done=1)
    assert get(dlo, slow.id).state == pb.STATE_OPEN
    assert rule(dlo, "slow").waiting_count == 1
    entry = get(dlo, junk.id).timeline[-1]
    assert (entry.step, entry.actor) == (pb.STEP_DISCARDED, "rule:junk")
    assert [each["action"] for each in dlo.json("audit", "--actor", "rule:junk")] == ["discard"]


def test_a_flood_makes_few_jobs_and_two_replicas_send_each_letter_once(
    start_rules, start_dlo, amqp
):
    retry = {"name": "retry", "match": "timeout", "replay": AT_ONCE}
    dlo = start_rules(retry, roles=["api"])
    bodies = [b"%d" % number for number in range(1500)]
    for first in range(0, len(bodies), 50):
        batch = bodies[first : first + 50]
        report_all(dlo, (report_request(start_rules.queue, "timeout", body=body) for body in batch))
    dlo.kill()

    config = dlo.config | {"roles": ["api", "replay", "housekeeping"]}
    replica, _ = (start_dlo(config, database=dlo.database) for _ in range(2))
    wait_until(lambda: count(replica, "state:replayed") == len(bodies), "the replays")
    assert [taken.body for taken in amqp.take_all(start_rules.queue)] == bodies
    assert rule(replica, "retry").job_count == 1


def test_old_undated_and_unsendable_letters_are_left_open(start_rules, amqp):
    dlo = start_rules({"name": "retry", "match": "queue:*", "replay": AT_ONCE})
    last_month = datetime.now(UTC) - timedelta(days=30)
    report(dlo, start_rules.queue, failure={"time": last_month})
    origin = {"x-original-exchange": "", "x-original-routingKey": start_rules.queue}
    amqp.send(start_rules.dead, b"undated", headers=origin)
    amqp.send(start_rules.dead, b"old", headers=origin, timestamp=int(last_month.timestamp()))
    dlo.call("ReportDeadLetter", letter={"origin": {"queue": start_rules.queue}})

    wait_for_rule(dlo, "retry", too_old=3, unsendable=1, done=0)
    assert count(dlo, "state:open") == 4


def test_a_doubtful_letter_is_never_sent(start_rules, amqp):
    dlo = start_rules({"name": "retry", "match": "queue:*", "replay": AT_ONCE})
    report(dlo, start_rules.queue, body=b"pay")
    mark = {"name": "x-dlo-replay", "text": amqp.take(start_rules.queue).headers["x-dlo-replay"]}
    twice = report_request(start_rules.queue, body=b"pay", message={"headers": [mark]})
    report_all(dlo, [twice, twice])

    wait_for_rule(dlo, "retry", done=2, unsendable=1)
    assert count(dlo, "state:open is:doubtful") == 1


@pytest.mark.parametrize("repair", ["none", "patch", "fixer"])
def test_a_consumer_that_drops_every_trace_of_a_replay_makes_no_loop(
    start_rules, amqp, tmp_path, endpoint, repair
):
    (tmp_path / "grow.json").write_text('[{"op": "add", "path": "/-", "value": 1}]')
    repairs = {"none": {}, "patch": {"patch": str(tmp_path / "grow.json")}}
    replay = AT_ONCE | {"attempts": 2} | repairs.get(repair, {"fixer": "grow"})
    dlo = start_rules(
        {"name": "retry", "match": "queue:*", "replay": replay}, fixers={"grow": endpoint.url}
    )
    body = b"[]"
    for answer in "WzFd", "WzEsMV0=":
        endpoint.answer = json.dumps({"body": answer}).encode()
        report(dlo, start_rules.queue, body=body)
        body = amqp.take(start_rules.queue).body
    report(dlo, start_rules.queue, body=body)

    wait_for_rule(dlo, "retry", done=2, exhausted=1)
    assert json.loads(body) == ([] if repair == "none" else [1, 1])


@pytest.mark.parametrize("first", ["report", "copy"])
def test_a_report_and_its_drained_copy_fire_one_rule_once(start_rules, amqp, first):
    dlo = start_rules(
        {"name": "timeouts", "match": "timeout", "replay": {"after": "1h"}},
        {"name": "others", "match": "queue:*", "replay": {"after": "1h"}},
    )
    amqp.send(start_rules.queue, b"pay", message_id="m-1")
    steps = {
        "report": lambda: report(
            dlo, start_rules.queue, "timeout", body=b"pay", message={"id": "m-1"}
        ),
        "copy": lambda: amqp.reject(start_rules.queue),
    }
    steps.pop(first)()
    wait_until(lambda: count(dlo) == 1, "the first part")
    steps.popitem()[1]()
    waiting = 2 if first == "report" else 1
    wait_for_rule(dlo, "timeouts", waiting=waiting)
    dlo.database.sql("UPDATE rule_match SET due_at = now()")

    wait_until(lambda: count(dlo, "state:replayed") == 1, "the replay")
    wait_for_rule(dlo, "timeouts", done=1)
    wait_for_rule(dlo, "others")
    assert (count(dlo), amqp.depth(start_rules.queue), rule(dlo, "others").done_count) == (1, 1, 0)


def test_a_compensation_that_fails_is_not_compensated(start_rules, amqp):
    undo = amqp.queue("undo", dead_letters=start_rules.dead)
    dlo = start_rules({"name": "undo", "match": "queue:*", "compensate": {"to": undo}})
    first = report(dlo, start_rules.queue, body=b"book")

    assert amqp.reject(undo).body == b"book"
    wait_for_rule(dlo, "undo", done=1, exhausted=1)
    assert ("rule:undo", "compensation") in [(e.actor, e.note) for e in get(dlo, first.id).timeline]
    assert amqp.depth(start_rules.queue) == 0


def test_a_compensation_reaches_its_webhook_through_refusals_and_a_restart(start_dlo, endpoint):
    endpoint.status = 503
    dlo = start_dlo(
        {
            "rules": [{"name": "undo", "match": "queue:saga", "compensate": {"webhook": "undo"}}],
            "notifiers": {"undo": {"type": "webhook", "url": endpoint.url}},
        }
    )
    letter = report(dlo, "saga", body=b"book")
    wait_until(lambda: "503" in rule(dlo, "undo").last_error, "a refusal")
    assert count(dlo, "state:discarded") + count(dlo, "is:doubtful") == 0
    dlo.stop()
    endpoint.status = 200
    dlo.start()

    wait_for_rule(dlo, "undo", done=1)
    (posted,) = endpoint.accepted()
    assert (posted["rule"], posted["letter"]["message"]["body"]) == ("undo", "Ym9vaw==")
    assert {post.headers["webhook-id"] for post in endpoint.posts} == {letter.id}
    done = get(dlo, letter.id)
    assert (done.state, done.timeline[-1].step) == (pb.STATE_DISCARDED, pb.STEP_COMPENSATED)


def test_a_letter_that_an_operator_touched_meanwhile_is_left_alone(start_dlo):
    config = {"rules": [{"name": "junk", "match": "junk", "discard": True}], "roles": ["api"]}
    dlo = start_dlo(config)
    kept = report(dlo, "a", "junk")
    report(dlo, "b", "junk")
    dlo.cli("discard", "queue:a", "--yes")
    dlo.cli("reopen", "queue:a", "--yes")
    start_dlo(config | {"roles": ["housekeeping"]}, database=dlo.database)

    wait_for_rule(dlo, "junk", done=1)
    assert get(dlo, kept.id).state == pb.STATE_OPEN


def test_an_imported_letter_fires_no_rule(start_dlo, tmp_path):
    dlo = start_dlo({"rules": [{"name": "junk", "match": "queue:*", "discard": True}]})
    (tmp_path / "letters.jsonl").write_text(json.dumps({"origin": {"queue": "imported"}}))
    dlo.cli("import", tmp_path / "letters.jsonl")
    report(dlo, "reported")

    wait_for_rule(dlo, "junk", done=1)
    assert [letter.origin.queue for letter in search(dlo, "state:open")] == ["imported"]


def test_sighup_changes_the_rules_and_a_bad_file_keeps_them(start_dlo):
    dlo = start_dlo({"rules": [{"name": "old", "match": "queue:a", "discard": True}]})
    earlier = report(dlo, "b")
    new = {"name": "new", "match": "queue:b", "discard": True}
    dlo.reload({"rules": [new]})
    dlo.reload({"rules": [new | {"match": "qeue:b"}]})
    dlo.process.wait_for_log("rules[0].match")

    report(dlo, "a")
    report(dlo, "b")
    wait_for_rule(dlo, "new", done=1)
    assert [each["name"] for each in dlo.json("rules")] == ["new"]
    assert (get(dlo, earlier.id).state, count(dlo, "state:open")) == (pb.STATE_OPEN, 2)


def test_rules_are_tried_on_stored_letters_without_changing_them(dlo, tmp_path):
    yesterday = {"time": datetime.now(UTC) - timedelta(days=1)}
    report(dlo, "pay", "timeout", failure=yesterday)
    newest = report_all(dlo, [report_request("pay", "timeout")] * 1200)[-1]
    report(dlo, "mail", "bounced")
    rules = [
        {"name": "retry", "match": "timeout", "replay": {}},
        {"name": "rest", "match": "queue:*", "discard": True},
    ]
    (tmp_path / "next.yaml").write_text(yaml.safe_dump({"rules": rules}))

    retry, rest = dlo.json("rules", "test", "--config", tmp_path / "next.yaml")
    assert (retry["matchCount"], retry["tooOldCount"], retry["exampleId"]) == (1201, 1, newest.id)
    assert (rest["matchCount"], rest["shadowedCount"]) == (1, 1201)
    table = dlo.cli("rules", "test", "queue:mail", "--config", tmp_path / "next.yaml").stdout
    assert [line.split()[:2] for line in table.splitlines()[1:]] == [["retry", "0"], ["rest", "1"]]
    assert count(dlo, "state:open") == 1202
    assert "has no rules" in dlo.cli("rules", "test", status=1).stderr


def test_a_rule_that_sends_to_a_drained_queue_is_refused(tmp_path, database):
    config = {
        "brokers": {"rabbit": {"url": "amqp://127.0.0.1", "drain": ["dead"]}},
        "rules": [{"name": "loop", "match": "x", "compensate": {"to": "dead"}}],
    }
    (tmp_path / "dlo.yaml").write_text(yaml.safe_dump(config))
    done = run_dlo(
        "migrate", "--database", database.url, "--config", tmp_path / "dlo.yaml", status=2
    )
    assert "rules[0]: to: dlo itself drains dead" in done.stderr


def test_a_rule_sends_despite_a_hazard_only_when_it_names_it(activemq5, start_dlo, unique_name):
    topic = f"topic://{unique_name}"
    subscribers = [f"ledger-{unique_name}", f"mail-{unique_name}"]
    for subscriber in subscribers:
        activemq5.receive(topic, 0, subscriber=subscriber)
    rules = [
        {"name": name, "match": name, "replay": AT_ONCE | {"to": topic, "include": include}}
        for name, include in [("careful", ["no-way-back"]), ("bold", ["fan-out"])]
    ]
    dlo = start_dlo(activemq5.config() | {"rules": rules})
    kept = report(dlo, "prices", "careful", body=b"careful")
    wait_for_rule(dlo, "careful", done=0, unsendable=1)
    report(dlo, "prices", "bold", body=b"bold")
    wait_for_rule(dlo, "bold", done=1)

    assert get(dlo, kept.id).state == pb.STATE_OPEN
    assert "the latest error of careful: fan-out:" in dlo.cli("rules").stderr
    assert activemq5.receive(topic, 1, subscriber=subscribers[1])[0]["body"] == "bold"
