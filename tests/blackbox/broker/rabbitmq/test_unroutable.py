"""What no queue took, and an alternate exchange caught, goes back to its exchange."""

from dataclasses import dataclass

import pytest

from harness.amqp import Amqp
from harness.api import pb
from harness.draining import (
    await_letters,
    failure_reasons,
    fan_out,
    left_out,
    rabbit_config,
    run_job,
)
from harness.letters import get
from harness.server import Dlo

KEY = "order.paid"


@dataclass
class Shop:
    dlo: Dlo
    amqp: Amqp
    dead: str
    alternate: str

    def storefront(self, kind="direct", **settings):
        """Sends a message that it cannot route."""
        name = f"{self.amqp.prefix}.storefront"
        settings.setdefault("arguments", {"alternate-exchange": self.alternate})
        self.amqp.channel.exchange_declare(name, kind, **settings)
        self.amqp.send(KEY, b"order 7", exchange=name)
        return name

    def bind(self, name, exchange, key=KEY):
        queue = self.amqp.queue(name, self.dead)
        self.amqp.channel.queue_bind(queue, exchange, key)
        return queue


@pytest.fixture
def shop(any_rabbitmq, unique_name, start_dlo):
    with Amqp(any_rabbitmq, unique_name) as amqp:
        dead = amqp.queue("unrouted")
        alternate = amqp.exchange("alternate", "fanout", {dead: ""})
        yield Shop(start_dlo(rabbit_config(any_rabbitmq.url(), [dead])), amqp, dead, alternate)


def test_it_is_caught_again_until_a_queue_is_bound_and_then_reaches_all_that_are(shop):
    dlo, amqp = shop.dlo, shop.amqp
    storefront = shop.storefront()
    (first,) = await_letters(dlo, 1)
    assert first.origin == pb.Origin(broker="rabbit", exchange=storefront, routing_key=KEY)
    assert first.failure.reason == pb.REASON_UNDELIVERABLE
    assert f"{storefront} is an exchange" in dlo.cli("replay", "state:open", "--yes").stderr
    second = await_letters(dlo, 2)[1]
    assert (second.previous_id, get(dlo, first.id).state) == (first.id, pb.STATE_DIED_AGAIN)

    ledger, mail = shop.bind("ledger", storefront), shop.bind("mail", storefront)
    other = shop.bind("other", storefront, "order.placed")
    assert run_job(dlo).published == 1

    got = amqp.take(mail)
    assert (got.exchange, got.routing_key, got.body) == (storefront, KEY, b"order 7")
    assert amqp.depth(other) == 0
    amqp.reject(ledger)
    third = await_letters(dlo, 3)[2]
    assert (third.origin.queue, third.previous_id, third.replay_count) == (ledger, second.id, 2)


def test_without_a_sign_of_an_alternate_exchange_it_is_a_hazard(shop):
    """Here the other queue has had the message already."""
    dlo, amqp = shop.dlo, shop.amqp
    other = amqp.queue("other")
    exchange = amqp.exchange("storefront", "topic", {shop.dead: "#", other: KEY})
    amqp.send(KEY, exchange=exchange)
    await_letters(dlo, 1)

    assert "cannot see that this exchange has an alternate exchange" in fan_out(dlo)
    assert left_out(dlo, to=other) == {}

    amqp.channel.queue_unbind(shop.dead, exchange, "#")
    amqp.channel.queue_unbind(other, exchange, KEY)
    unbound = run_job(dlo, include=[pb.INCLUSION_FAN_OUT])
    amqp.channel.exchange_delete(exchange)
    deleted = run_job(dlo, include=[pb.INCLUSION_FAN_OUT])

    assert failure_reasons(dlo, unbound) == [f"exchange {exchange} has no queue for its key"]
    assert failure_reasons(dlo, deleted) == [f"exchange {exchange} does not exist"]
    assert amqp.depth(other) == 1


def test_the_alternate_exchange_is_seen_whatever_the_other_settings(shop):
    shop.storefront("fanout", auto_delete=True)
    await_letters(shop.dlo, 1)

    assert left_out(shop.dlo) == {}
