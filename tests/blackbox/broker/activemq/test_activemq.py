"""Drains and replays on real ActiveMQ brokers, with a Java JMS client at both ends."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.api import pb
from harness.draining import await_drain, await_letters, failure_reasons, fan_out, run_job
from harness.letters import count, get, report
from harness.waiting import wait_until

TEXT = "订单 ✓ 😀 nul \0 lone \ud83d and \udc00 end"
PROPERTIES = {
    "flag": ["Boolean", "true"],
    "tiny": ["Byte", "-7"],
    "small": ["Short", "-300"],
    "number": ["Integer", "1"],
    "wide": ["Long", "730100200300400517"],
    "single": ["Float", "-0.0"],
    "price": ["Double", "19.9"],
    "digit": ["String", "1"],
    "note": ["String", "订单 ✓"],
    "empty": ["String", ""],
    "long": ["String", "x" * 70_000],
}
ENTRIES = {"order": ["Integer", "7"], "raw": ["byte[]", "00ff"], "grade": ["Character", "é"]}
KINDS = [
    {"kind": "text", "body": TEXT},
    {"kind": "bytes", "body": "0001"},
    {"kind": "map", "body": ENTRIES | {"payer": ["String", "Zoë"]}},
    {"kind": "object", "body": "an order"},
    {"kind": "stream", "body": [*ENTRIES.values(), ["String", "Zoë"]]},
    {"kind": "plain"},
    {"kind": "text", "body": ""},
    {"kind": "text"},
    {"kind": "bytes", "body": ""},
]
ENVELOPE = {
    "correlation_id": "c-😀",
    "type": "",
    "reply_to": "topic://replies",
    "priority": 7,
    "properties": PROPERTIES | {"JMSXGroupID": ["String", "g"], "JMSXGroupSeq": ["Integer", "3"]},
}


def kill(broker, queue, messages, **how):
    broker.send(queue, messages, compress=how.pop("compress", False))
    return broker.fail(queue, len(messages), **how)


def unmarked(seen):
    """Without the replay mark, and the name that Artemis gives to the sender's connection."""
    for message in seen:
        message["properties"].pop("dloReplay", None)
        message["properties"].pop("__AMQ_CID", None)
    return seen


def warnings(dlo, **plan):
    plan = dlo.call("PlanReplay", query="state:open", dry_run=True, **plan).plan
    return "\n".join(warning.text for warning in plan.warnings)


def test_a_canary_passes_only_once_its_step_is_consumed(any_activemq, start_dlo, unique_name):
    dlo = start_dlo(any_activemq.config())
    for _ in range(3):
        report(dlo, unique_name)
    pace = {"canary": 1, "watch": {"seconds": 1}}

    unread = run_job(dlo, pace=pace)
    dlo.call("CancelJob", id=unread.id)
    with ThreadPoolExecutor() as thread:
        taken = thread.submit(any_activemq.receive, unique_name, 3)
        consumed = run_job(dlo, pace=pace | {"watch": {"seconds": 3}})

    assert (unread.pause_reason, unread.published) == (pb.PAUSE_REASON_UNVERIFIED, 1)
    assert "still holds" in unread.detail
    assert (consumed.state, len(taken.result())) == (pb.JOB_STATE_DONE, 3)


@pytest.mark.parametrize("compress", [False, True])
def test_every_kind_reaches_its_consumer_as_it_did_before(
    any_activemq, start_dlo, unique_name, compress
):
    broker = any_activemq
    before = kill(broker, unique_name, [kind | ENVELOPE for kind in KINDS], compress=compress)
    dlo = start_dlo(broker.config(broker.dead_letters(unique_name)))

    letters = await_letters(dlo, len(KINDS))
    job = run_job(dlo)

    assert before[0]["body"] == TEXT
    assert [(each.origin.queue, each.source.defect) for each in letters] == [
        (unique_name, "")
    ] * len(KINDS)
    assert [each.message.id for each in letters] == [each["id"] for each in before]
    assert count(dlo, 'body:"订单 ✓ 😀"') == 1
    assert job.published == len(KINDS)
    assert unmarked(broker.take(unique_name)) == unmarked(before)


def test_exhausted_redeliveries_name_the_exception_and_the_count(classic, start_dlo, unique_name):
    queue = f"shared.{unique_name}"
    classic.send(queue, [{"body": "{}"}])
    (seen,) = classic.fail(queue, 1, "order 7: no amount", redeliveries=3)
    dlo = start_dlo(classic.config("ActiveMQ.DLQ"))

    (letter,) = await_letters(dlo, 1)

    failure = letter.failure
    assert (letter.origin.queue, letter.source.queue) == (queue, "ActiveMQ.DLQ")
    assert failure.reason == pb.REASON_DELIVERY_LIMIT
    assert (failure.type, failure.text) == ("java.lang.IllegalStateException", "order 7: no amount")
    assert [death.count for death in letter.deaths] == [4]
    assert seen["timestamp"] < failure.time.ToMilliseconds() <= time.time() * 1000


def test_an_expired_or_transient_message_returns_persistent_and_without_expiry(
    classic, start_dlo, unique_name
):
    kept, choosy = f"expiring.{unique_name}", f"choosy.{unique_name}"
    for queue in (choosy, kept):
        kill(classic, queue, [{"body": "transient", "persistent": False}, {"body": "lasting"}])
        classic.send(queue, [{"body": "late", "ttl_ms": 1}])
    dlo = start_dlo(classic.config(f"DLQ.*.{unique_name}"))
    wait_until(lambda: classic.depth(choosy) == 0, "the message to expire")

    letters = await_letters(dlo, 4)
    run_job(dlo, f"queue:{kept}")

    assert {(each.origin.queue, each.message.body, each.failure.reason) for each in letters} == {
        (kept, b"transient", pb.REASON_DELIVERY_LIMIT),
        (kept, b"lasting", pb.REASON_DELIVERY_LIMIT),
        (kept, b"late", pb.REASON_EXPIRED),
        (choosy, b"lasting", pb.REASON_DELIVERY_LIMIT),
    }
    seen = classic.receive(kept, 3)
    assert {(each["persistent"], each["expiration"], *each["properties"]) for each in seen} == {
        (True, 0, "dloReplay")
    }


def test_a_wildcard_drains_queues_made_later_and_is_never_a_target(classic, start_dlo, unique_name):
    kill(classic, f"{unique_name}.early", [{"body": "1"}])
    dlo = start_dlo(classic.config(f"DLQ.{unique_name}.>"))
    await_letters(dlo, 1)

    kill(classic, f"{unique_name}.made.later", [{"body": "2"}])

    assert [(each.source.queue, each.origin.queue) for each in await_letters(dlo, 2)] == [
        (f"DLQ.{unique_name}.{name}", f"{unique_name}.{name}") for name in ("early", "made.later")
    ]
    refused = dlo.cli("replay", "state:open", "--to", f"DLQ.{unique_name}.x", "--yes", status=None)
    assert "dlo itself drains" in refused.stderr
    dlo.stop()
    assert classic.depth(f"DLQ.{unique_name}.made.later") == 0


def test_doctor_tells_of_a_second_store_on_a_queue_and_of_a_topic_of_its_name(
    any_activemq, start_dlo, database, unique_name
):
    if not any_activemq.is_artemis:
        any_activemq.send(f"topic://{unique_name}", [{"body": "dead"}])
    dlo = start_dlo(any_activemq.config(unique_name))
    await_drain(dlo, state=pb.DRAIN_STATE_RUNNING)

    own, second = (
        dlo.cli("doctor", "--config", dlo.config_path, "--database", url).stdout
        for url in (dlo.database_url, database.url)
    )

    assert "other consumers" not in own
    assert "has other consumers (1)" in second
    assert any_activemq.is_artemis or f"{unique_name} is also a topic" in own


@pytest.mark.quick
def test_a_message_dies_again_and_again_under_its_own_id(any_activemq, start_dlo, unique_name):
    (first,) = kill(any_activemq, unique_name, [{"body": "pay 7"}])
    dlo = start_dlo(any_activemq.config(any_activemq.dead_letters(unique_name)))

    for deaths in (1, 2):
        await_letters(dlo, deaths)
        assert run_job(dlo).published == 1
        any_activemq.fail(unique_name, 1)

    letters = await_letters(dlo, 3)
    assert [each.message.id for each in letters] == [first["id"]] * 3
    assert [each.previous_id for each in letters] == ["", letters[0].id, letters[1].id]


def test_the_queues_of_a_virtual_topic_each_get_their_letter(activemq5, start_dlo, unique_name):
    topic = f"VirtualTopic.{unique_name}"
    queues = [f"Consumer.{name}.{topic}" for name in "AB"]
    for queue in queues:
        activemq5.receive(queue, 0)
    activemq5.send(f"topic://{topic}", [{"body": "pay 7"}])
    for queue in queues:
        activemq5.fail(queue, 1)

    letters = await_letters(start_dlo(activemq5.config(f"DLQ.Consumer.*.{topic}")), 2)

    assert sorted(each.origin.queue for each in letters) == queues
    assert sorted(each.origin.consumer for each in letters) == ["A", "B"]
    assert letters[0].message.id == letters[1].message.id


def test_the_plan_warns_of_a_missing_queue_and_of_an_idle_one(classic, start_dlo, unique_name):
    dlo = start_dlo(classic.config(f"DLQ.{unique_name}"))
    report(dlo, unique_name)
    await_drain(dlo, state=pb.DRAIN_STATE_RUNNING)
    classic.receive(f"{unique_name}.idle", 0)

    for _ in range(2):  # Looking creates nothing.
        assert f"{unique_name}.typo does not exist" in warnings(dlo, to=f"{unique_name}.typo")
    assert warnings(dlo, to=f"{unique_name}.idle") == f"{unique_name}.idle on amq has no consumer"


def test_a_compressed_text_is_patched_and_a_map_is_shown(
    activemq5, start_dlo, unique_name, tmp_path
):
    messages = [{"body": '{"payer":"😀","amount":null}'}, {"kind": "map", "body": ENTRIES}]
    kill(activemq5, unique_name, messages, compress=True)
    dlo = start_dlo(activemq5.config(f"DLQ.{unique_name}"))
    text, entries = await_letters(dlo, 2)
    patch = tmp_path / "patch.json"
    patch.write_text(json.dumps([{"op": "replace", "path": "/amount", "value": 5}]))

    dlo.cli("replay", f"id:{text.id}", "--patch", patch, "--yes")

    assert activemq5.take(unique_name)[0]["body"] == '{"payer":"😀","amount":5}'
    shown = [line.split() for line in dlo.cli("show", entries.id).stdout.splitlines()]
    for row in (["order", "int", "7"], ["raw", "byte[]", "00ff"], ["grade", "char", "é"]):
        assert row in shown


def test_a_map_is_searched_and_patched_with_its_java_types(any_activemq, start_dlo, unique_name):
    entries = PROPERTIES | ENTRIES
    any_activemq.send(f"DLQ.{unique_name}", [{"kind": "map", "body": entries}])
    dlo = start_dlo(any_activemq.config(f"DLQ.{unique_name}"))
    await_letters(dlo, 1)
    changes = {
        "tiny": (8, ["Byte", "8"]),
        "wide": (1, ["Long", "1"]),
        "single": (0.1, ["Float", "0.1"]),
        "price": (20, ["Double", "20.0"]),
        "note": ("单", ["String", "单"]),
        "raw": ("AQI=", ["byte[]", "0102"]),
        "grade": ("ü", ["Character", "ü"]),
        "new": (5, ["Integer", "5"]),
    }
    patch = [{"op": "add", "path": f"/{name}", "value": new[0]} for name, new in changes.items()]

    assert count(dlo, "body./wide:730100200300400517 body./price:19.9 body./grade:é") == 1
    run_job(dlo, to=unique_name, repair={"patch": json.dumps(patch)})

    typed = {name: new[1] for name, new in changes.items()}
    assert any_activemq.take(unique_name)[0]["body"] == entries | typed


def test_a_bomb_is_kept_and_replayed_as_it_came(activemq5, start_dlo, unique_name):
    bomb = {"kind": "zeros", "body": (64 << 20) + 1}
    activemq5.send(f"DLQ.{unique_name}", [bomb, {"body": "next"}], compress=True)
    dlo = start_dlo(activemq5.config(f"DLQ.{unique_name}"))

    first, second = await_letters(dlo, 2)
    run_job(dlo, to=f"DLQ.{unique_name}.again")
    dlo.config = activemq5.config(f"DLQ.{unique_name}.again")
    again = await_letters(dlo.restart(), 4)[2]

    assert "inflates to more than 64 MiB" in first.source.defect
    assert second.message.body == b"next"
    assert get(dlo, again.id).message.body == get(dlo, first.id).message.body
    assert (again.message.jms.compressed, again.message.jms.undecoded) == (True, True)


def test_a_reported_letter_becomes_a_jms_message(any_activemq, start_dlo, unique_name):
    dlo = start_dlo(any_activemq.config())
    tenant = "acme ✓" if any_activemq.is_artemis else "acme ✓ 😀"
    headers = [{"name": "tenant", "text": tenant}, {"name": "count", "uint32": 2**32 - 1}]
    fields = {"id": "m-1", "correlation_id": "c-1", "reply_to": "answers", "headers": headers}
    report(dlo, unique_name, body='"😀"'.encode(), message=fields | {"key": b"order-7"})
    report(dlo, unique_name, body=b"\xff", message={"content_type": "image/png", "priority": 200})
    report(dlo, unique_name, body=b"{}", message={"jms": {"kind": "JMS_KIND_BYTES"}})

    assert "a priority above 9 becomes 9" in warnings(dlo)
    assert run_job(dlo).published == 3

    seen = {each["body"]: each for each in any_activemq.take(unique_name)}
    text, image = seen['"😀"'], seen["ff"]
    assert set(seen) == {'"😀"', "ff", b"{}".hex()}
    assert (text["correlation_id"], text["reply_to"]) == ("c-1", "queue://answers")
    assert (text["group"], text["priority"]) == ("order-7", 4)
    assert text["properties"]["tenant"] == ["String", tenant]
    assert text["properties"]["count"] == ["Long", str(2**32 - 1)]
    if any_activemq.is_artemis:
        assert text["properties"]["messageId"] == ["String", "m-1"]
    else:
        assert text["id"] == "ID:m-1"
    assert (image["priority"], image["properties"]["contentType"][1]) == (9, "image/png")


def test_what_cannot_be_sent_fails_alone(any_activemq, start_dlo, unique_name):
    dlo = start_dlo(any_activemq.config(url=any_activemq.url(user="guest")))
    queue = f"open.{unique_name}"
    for number, target in enumerate([queue, f"closed.{unique_name}", "open.>", "a,b", queue]):
        report(dlo, target, body=b"%d" % number)
    report(dlo, queue, body=b"\xff", message={"jms": {"kind": "JMS_KIND_TEXT"}})

    assert f"does not tell whether {queue} exists" in warnings(dlo)
    job = run_job(dlo)

    assert (job.published, job.failed, job.in_doubt) == (2, 4, 0)
    reasons = "\n".join(failure_reasons(dlo, job))
    for reason in ("SecurityException", "wildcard", "comma", "must be UTF-8"):
        assert reason in reasons
    assert [each["body"] for each in any_activemq.take(queue)] == ["0", "4"]


def test_artemis_names_the_one_subscription_that_failed(artemis, start_dlo, unique_name):
    topic = f"topic://{unique_name}"
    for subscriber in ("failing", "healthy"):
        artemis.receive(topic, 0, subscriber=subscriber)
    artemis.send(topic, [{"body": "price"}])
    artemis.fail(topic, 1, subscriber="failing")
    artemis.receive(topic, 1, subscriber="healthy")
    dlo = start_dlo(artemis.config(artemis.dead_letters(unique_name)))

    (letter,) = await_letters(dlo, 1)
    assert not fan_out(dlo)
    run_job(dlo)
    artemis.send(topic, [{"body": "next"}])

    assert letter.origin.queue == f"{unique_name}::failing.durable"
    assert letter.origin.consumer == "failing.durable"
    assert (letter.source.dialect, letter.failure.text) == ("artemis", "no amount")
    assert artemis.receive(topic, 1, subscriber="failing")[0]["body"] == "price"
    assert artemis.receive(topic, 1, subscriber="healthy")[0]["body"] == "next"


def test_artemis_tells_the_origin_of_what_its_own_client_sent(artemis, start_dlo, unique_name):
    artemis.fail_over_core(unique_name)
    dlo = start_dlo(artemis.config(artemis.dead_letters(unique_name)))

    letters = await_letters(dlo, 2)
    run_job(dlo)

    assert {(each.origin.queue, each.failure.reason) for each in letters} == {
        (unique_name, pb.REASON_DELIVERY_LIMIT)
    }
    assert sorted(
        (each["body"], each["properties"]["tenant"][1]) for each in artemis.take(unique_name)
    ) == [("pay 7", "acme"), ("pay 8", "acme")]


def test_artemis_tells_of_expiry_and_of_a_missing_queue(artemis, start_dlo, unique_name):
    dlo = start_dlo(artemis.config())
    artemis.send(unique_name, [{"body": "late", "ttl_ms": 300}])
    wait_until(lambda: artemis.depth(unique_name) == 0, "the message to expire")
    dlo.config = artemis.config(f"ExpiryQueue::EXP.{unique_name}")

    (letter,) = await_letters(dlo.restart(), 1)

    assert (letter.origin.queue, letter.failure.reason) == (unique_name, pb.REASON_EXPIRED)
    assert letter.failure.time.ToMilliseconds() > letter.message.time.ToMilliseconds()
    assert f"{unique_name}.typo does not exist" in warnings(dlo, to=f"{unique_name}.typo")


def test_without_the_right_to_manage_artemis_the_origin_is_unknown(artemis, start_dlo, unique_name):
    kill(artemis, unique_name, [{"body": "pay 7"}])

    dlo = start_dlo(
        artemis.config(artemis.dead_letters(unique_name), url=artemis.url(user="guest"))
    )

    (letter,) = await_letters(dlo, 1)
    assert (letter.origin.queue, letter.failure.text) == ("", "no amount")
    assert "MANAGE" in letter.source.defect
