"""A rule's loop ends within its attempts, though the consumer hides that it is one."""

import json
import time
import uuid
from collections import Counter

import pytest

from harness.letters import count, report
from harness.rules import rule, wait_for_rule
from harness.waiting import wait_until

ATTEMPTS = 3
RETRY = {"name": "retry", "match": "queue:*", "replay": {"after": "0s", "attempts": ATTEMPTS}}


class CopyingConsumer:
    """Answers a replay of a poisoned message with a changed copy, and rejects that copy."""

    def __init__(self, amqp, queue, name, fresh_ids):
        self.amqp, self.queue, self.name, self.fresh_ids = amqp, queue, name, fresh_ids
        self.replays = Counter()

    def publish(self, message):
        message_id = str(uuid.uuid4()) if self.fresh_ids else None
        body = json.dumps(message | {"currency": "EUR", "shop": "s1"}).encode()
        self.amqp.send(self.queue, body, message_id=message_id, timestamp=int(time.time()))

    def work(self):
        channel = self.amqp.channel
        while (got := channel.basic_get(self.queue))[0]:
            method, properties, body = got
            message = json.loads(body)
            if "x-dlo-replay" not in (properties.headers or {}):
                channel.basic_reject(method.delivery_tag, requeue=False)
                continue
            self.replays[message[self.name]] += 1
            assert self.replays[message[self.name]] <= ATTEMPTS
            if message[self.name].startswith("bad"):
                self.publish(message | {"n": message["n"] + 1})
            channel.basic_ack(method.delivery_tag)


@pytest.mark.parametrize(
    ("name", "fresh_ids", "looping", "background"), [("order", False, 1, 0), ("user", True, 50, 30)]
)
def test_a_consumer_that_retries_with_changed_copies_makes_no_loop(
    start_rules, amqp, name, fresh_ids, looping, background
):
    dlo = start_rules(RETRY)
    consumer = CopyingConsumer(amqp, start_rules.queue, name, fresh_ids)
    for number in range(looping):
        consumer.publish({name: f"bad{number}", "n": 0})
    good = [f"good{number}" for number in range(background)]
    unborn = list(good)

    def has_ended():
        if unborn:
            consumer.publish({name: unborn.pop(), "n": 0})
        consumer.work()
        return rule(dlo, "retry").exhausted_count >= looping and not unborn

    wait_until(has_ended, "the loops to end")
    wait_until(lambda: consumer.work() or all(map(consumer.replays.get, good)), "the background")
    wait_for_rule(dlo, "retry", exhausted=looping)
    assert [consumer.replays[each] for each in good] == [1] * background
    assert max(consumer.replays.values()) == ATTEMPTS
    assert count(dlo, "state:open") == looping


def test_different_messages_that_fail_one_after_another_are_all_sent(start_rules, amqp):
    dlo = start_rules(RETRY | {"replay": {"after": "0s", "attempts": 1}})
    for order in range(4):
        body = json.dumps({"order": order, "currency": "EUR"}).encode()
        report(dlo, start_rules.queue, body=body)
        assert amqp.take(start_rules.queue).body == body


def test_what_rules_remember_is_bounded_outlasts_a_restart_and_expires(start_rules, amqp):
    dlo = start_rules(RETRY | {"replay": {"after": "0s", "attempts": 1}})
    body = json.dumps({f"field{number}": number for number in range(1000)}).encode()
    report(dlo, start_rules.queue, body=body)
    wait_for_rule(dlo, "retry", done=1)
    remembered = "SELECT key FROM rule_trait"
    assert 0 < len(dlo.database.sql(remembered)) <= 12

    dlo.restart()
    report(dlo, start_rules.queue, body=body + b"\n")
    wait_for_rule(dlo, "retry", done=1, exhausted=1)
    dlo.database.sql("UPDATE rule_trait SET expires_at = now()")
    dlo.restart()
    wait_until(lambda: not dlo.database.sql(remembered), "the sweep")
