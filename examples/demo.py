"""The main job from end to end, on real servers, checking each step. Run it with scripts/demo."""

import argparse
import os
import shlex
import signal
import sys
import tempfile
import textwrap
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

from examples.shop import Flaw, Order, OrderQueue, make_orders
from harness.paths import DLO
from harness.process import Process
from harness.rabbitmq import RabbitMQ
from harness.server import Dlo
from harness.waiting import wait_until

BUSY_MACHINE_S = 900


def say(text: str) -> None:
    print(f"\n== {text}", flush=True)


def check(claim: str, actual: object, expected: object) -> None:
    if actual != expected:
        sys.exit(f"   FAILED: {claim}\n   expected {expected!s:.300}\n   but found {actual!s:.300}")
    print(f"   ok: {claim}", flush=True)


def show(dlo: Dlo, *arguments: str) -> None:
    print(f"\n   $ dlo {shlex.join(arguments)}", flush=True)
    done = dlo.cli(*arguments)
    print(textwrap.indent(done.stderr + done.stdout, "   "), flush=True)


def count(dlo: Dlo, query: str) -> int:
    return int(dlo.cli("search", query, "--count").stdout)


def ids_of(orders: list[Order], *flaws: Flaw) -> list[int]:
    return [order.id for order in orders if order.flaw in flaws]


def wait_for_consumer(consumer: Process, queue: OrderQueue, processed: int) -> None:
    consumer.wait_until(
        lambda: len(queue.processed_ids()) >= processed and queue.is_empty(),
        f"the consumer to empty {queue.name}",
        BUSY_MACHINE_S,
    )


def fail_on_orders(dlo: Dlo, queue: OrderQueue, orders: list[Order], *options: str) -> None:
    good = ids_of(orders, Flaw.NONE)
    failures = len(orders) - len(good)
    queue.publish(orders)
    with queue.start_consumer(*options) as consumer:
        wait_for_consumer(consumer, queue, len(good))
    check(f"it processed {len(good):,} of {len(orders):,} orders", queue.processed_ids(), good)
    query = f"queue:{queue.name} state:open"
    wait_until(lambda: count(dlo, query) >= failures, "the failures to be stored")
    check(f"dlo holds the other {failures:,}", count(dlo, query), failures)


def replay_to_fixed_consumer(dlo: Dlo, queue: OrderQueue, orders: list[Order], query: str) -> None:
    replayed = len(ids_of(orders, Flaw.LARGE_AMOUNT))
    expected = ids_of(orders, Flaw.NONE, Flaw.LARGE_AMOUNT)
    with queue.start_consumer("--fixed") as consumer:
        consumer.wait_until(queue.has_consumer, "the consumer to connect")
        show(dlo, "replay", query, "--yes", "--note", "amounts with commas are fixed")
        wait_for_consumer(consumer, queue, len(expected))
    check(
        f"the consumer processed each of those {replayed:,} orders once, and no other",
        queue.processed_ids(),
        expected,
    )
    check("dlo shows them as replayed", count(dlo, f"{query} state:replayed"), replayed)


def reported_failures(dlo: Dlo, queue: OrderQueue) -> None:
    mix = {Flaw.NONE: 1000, Flaw.LARGE_AMOUNT: 2000, Flaw.NO_ADDRESS: 700, Flaw.EXPIRED_CARD: 300}
    orders = make_orders(100_000, mix)

    say("A consumer with bugs works through a queue, and reports each failure to dlo")
    fail_on_orders(dlo, queue, orders, "--dlo", dlo.address)

    say("Thousands of failures, but how many bugs?")
    show(dlo, "causes")
    causes = {cause["type"]: cause for cause in dlo.json("causes")}
    check(
        "there are three causes, one for each bug",
        Counter({kind: cause["openCount"] for kind, cause in causes.items()}),
        Counter(ValueError=2000, KeyError=700, CardDeclinedError=300),
    )

    say("One letter of the largest cause, found by its order number")
    (letter,) = dlo.json("search", f"key.order:{ids_of(orders, Flaw.LARGE_AMOUNT)[0]}")
    show(dlo, "show", letter["id"])
    check("it belongs to that cause", letter["causeId"], causes["ValueError"]["id"])

    say("The consumer is fixed to read amounts like 1,299.00, and that one cause is sent back")
    replay_to_fixed_consumer(dlo, queue, orders, f"cause:{letter['causeId']}")
    check("the other two causes are still open", count(dlo, "state:open"), 1000)


def drained_failures(dlo: Dlo, queue: OrderQueue) -> None:
    orders = make_orders(200_000, {Flaw.NONE: 200, Flaw.LARGE_AMOUNT: 300})

    say(
        "Another consumer knows nothing of dlo: it rejects into a dead-letter queue that dlo drains"
    )
    fail_on_orders(dlo, queue, orders)
    show(dlo, "causes", f"queue:{queue.name}")

    say("It is fixed too, and its letters go back to the queue where they failed")
    replay_to_fixed_consumer(dlo, queue, orders, f"queue:{queue.name} reason:rejected")


def keep_running(dlo: Dlo, rabbitmq: RabbitMQ, queue: OrderQueue) -> None:
    program = os.path.relpath(DLO)
    say("Everything is still running, the fixed consumer too. In another terminal, try:")
    print(f"""
   export DLO_SERVER={dlo.address}
   {program} causes
   {program} search 'type:KeyError' --limit 5
   {program} replay 'type:CardDeclinedError' --limit 10
   {program} audit

   The console is at {dlo.http_url}/ and RabbitMQ at {rabbitmq.url()}
   Ctrl-C here stops it all and removes its data.""", flush=True)  # fmt: skip
    with queue.start_consumer("--fixed", "--dlo", dlo.address), suppress(KeyboardInterrupt):
        signal.pause()


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/demo", description=__doc__)
    parser.add_argument("--keep", action="store_true", help="leave it running to play with")
    options = parser.parse_args()
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)

    with ExitStack() as stack:
        say("Starting RabbitMQ, and dlo with its own PostgreSQL")
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="dlo-demo-")))
        rabbitmq = stack.enter_context(RabbitMQ())
        orders = OrderQueue(rabbitmq, "orders", folder)
        wholesale = OrderQueue(rabbitmq, "wholesale", folder, dead_letters="wholesale.dead")
        config = {
            "brokers": {"rabbit": {"url": rabbitmq.url(), "drain": ["wholesale.dead"]}},
            "keys": {"order": "body./orderId"},
        }
        dlo = stack.enter_context(Dlo(None, config, arguments=["--data-dir", folder / "data"]))
        dlo.start()

        reported_failures(dlo, orders)
        drained_failures(dlo, wholesale)
        if options.keep:
            keep_running(dlo, rabbitmq, orders)
    say("Every step passed. The servers are stopped and their data is removed.")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("interrupted")
