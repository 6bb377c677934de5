"""Consumers misbehave on real brokers while operators and rules act, and no payment suffers.

tests/habits/payments.py has the habits, and the combinations that no evidence could decide.
DLO_HABIT_SEEDS names other seeds, such as "7" or "1-50". A seed fixes the payments and their
habits, but not how the threads meet.
"""

import os
from contextlib import ExitStack
from functools import partial

import pytest

from habits.refunds import Refunds
from habits.shop import open_shops
from harness.threads import in_background
from harness.waiting import PATIENCE_S

PAYMENTS = 100  # In each shop.


def seeds():
    first, _, last = os.environ.get("DLO_HABIT_SEEDS", "1-3").partition("-")
    return range(int(first), int(last or first) + 1)


def do_business(shop):
    shop.trade(PAYMENTS)
    shop.settle(2 * PATIENCE_S)
    return shop.audit()


@pytest.mark.parametrize("seed", seeds())
def test_each_payment_is_processed_once_or_is_still_in_dlo(
    start_dlo, rabbitmq, kafka, activemq5, unique_name, seed
):
    with ExitStack() as stack:
        refunds = stack.enter_context(Refunds(seed))
        shops = open_shops(stack, seed, unique_name, (rabbitmq, kafka, activemq5), unique_name)
        brokers = {
            "rabbitmq": {"url": rabbitmq.url()},
            "kafka": {"url": kafka.url(), "options": {"group.id": unique_name}},
            "activemq": {"url": activemq5.url()},
        }
        for shop in shops:
            brokers[shop.broker].setdefault("drain", []).append(shop.queue.dead)
        rules = [rule for shop in shops for rule in shop.rules(refunds)]
        notifiers = {"refunds": refunds.notifier}
        dlo = start_dlo({"brokers": brokers, "rules": rules, "notifiers": notifiers})
        for shop in shops:
            shop.use(lambda: dlo.call)

        business = [in_background(partial(do_business, shop)) for shop in shops]
        audits = [each.result() for each in business]

    for shop, (balance, _) in zip(shops, audits, strict=True):
        print(f"seed {seed}, {shop.name}: {balance}")
    if problems := [problem for _, found in audits for problem in found]:
        pytest.fail("\n".join(problems), pytrace=False)
    idle = {rule.name for rule in dlo.call("ListRules").rules if not rule.done_count}
    assert idle <= {"retry-kafka-shared"}, "only fan-out keeps a rule from acting"
