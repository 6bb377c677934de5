"""One incident on real servers, from the first look to closed books. Run it with scripts/demo."""

import argparse
import os
import shlex
import signal
import sys
import tempfile
import textwrap
from collections import Counter
from contextlib import ExitStack, suppress
from decimal import Decimal
from pathlib import Path

from examples.shop import Flaw, Order, OrderQueue, make_orders
from harness.paths import DLO
from harness.process import Process
from harness.rabbitmq import RabbitMQ
from harness.server import Dlo
from harness.waiting import wait_until

BUSY_MACHINE_S = 900
AMOUNT = "body./amount"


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


def having(orders: list[Order], *flaws: Flaw) -> list[Order]:
    return [order for order in orders if order.flaw in flaws]


def ids_of(orders: list[Order]) -> list[int]:
    return sorted(order.id for order in orders)


def worth(orders: list[Order]) -> tuple[int, Decimal]:
    return len(orders), sum((order.amount for order in orders), Decimal())


def wait_for_consumer(consumer: Process, queue: OrderQueue, processed: int) -> None:
    consumer.wait_until(
        lambda: len(queue.processed_ids()) >= processed and queue.is_empty(),
        f"the consumer to empty {queue.name}",
        BUSY_MACHINE_S,
    )


def start_consumer(dlo: Dlo, queue: OrderQueue, *options: str) -> Process:
    """One whose queue has no dead-letter queue reports to dlo."""
    return queue.start_consumer(*options, *([] if queue.dead_letters else ["--dlo", dlo.address]))


def fail_on_orders(dlo: Dlo, queue: OrderQueue, orders: list[Order]) -> None:
    good = ids_of(having(orders, Flaw.NONE))
    failures = len(orders) - len(good)
    queue.publish(orders)
    with start_consumer(dlo, queue) as consumer:
        wait_for_consumer(consumer, queue, len(good))
    check(f"it processed {len(good):,} of {len(orders):,} orders", queue.processed_ids(), good)
    query = f"queue:{queue.name} state:open"
    wait_until(lambda: count(dlo, query) >= failures, "the failures to be stored")
    check(f"dlo holds the other {failures:,}", count(dlo, query), failures)


def see(dlo: Dlo) -> str:
    """Returns a query for the largest cause."""
    say("See: thousands of failures, but how many bugs?")
    show(dlo, "causes")
    causes = {cause["type"]: cause for cause in dlo.json("causes")}
    check(
        "there are three causes, one for each bug",
        Counter({kind: cause["openCount"] for kind, cause in causes.items()}),
        Counter(TypeError=2000, KeyError=700, CardDeclinedError=300),
    )
    return f"cause:{causes['TypeError']['id']}"


def explain(dlo: Dlo, cause: str) -> None:
    say("Explain: why these orders, and not the others?")
    show(dlo, "explain", cause)
    findings = dlo.json("explain", cause)[:2]
    check(
        "they lack the VAT, and come from build 77a",
        {each["field"]: each.get("value") or each["missing"] for each in findings},
        {"body./vat": True, "header.build": "77a"},
    )


def total(dlo: Dlo, cause: str, orders: list[Order]) -> None:
    say("Total: how much money is it?")
    command = ("totals", cause, "--by", "body./currency", "--sum", AMOUNT)
    show(dlo, *command)
    check(
        "the sums are the shop's own, to the cent",
        {group["value"]: (group["count"], Decimal(group["sum"])) for group in dlo.json(*command)},
        {
            currency: worth([order for order in orders if order.currency == currency])
            for currency in ("EUR", "USD")
        },
    )


def try_on_staging(dlo: Dlo, cause: str, staging: OrderQueue, orders: list[Order]) -> None:
    say("Try on staging: does the fix work?")
    with start_consumer(dlo, staging, "--fixed") as consumer:
        consumer.wait_until(staging.has_consumer, "the consumer to connect")
        show(dlo, "replay", cause, "--copy", "--to", staging.name, "--limit", "20", "--yes")
        wait_for_consumer(consumer, staging, 20)
    check("the fixed consumer processed the copies", staging.processed_ids(), ids_of(orders[:20]))
    check("the letters are as they were", count(dlo, f"{cause} state:open replays:0"), len(orders))


def confirm_from_list(dlo: Dlo, query: str, file: Path, order_ids: list[int]) -> None:
    # As a spreadsheet saves it.
    file.write_text("Order\r\n" + "".join(f"{each}\r\n" for each in order_ids), "utf-8-sig")
    show(dlo, "confirm", query, "--field", "key.order", "--values", str(file), "--yes")
    check("those orders have succeeded", count(dlo, f"{query} is:succeeded"), len(order_ids))


def replay(dlo: Dlo, queue: OrderQueue, expected: list[Order], *arguments: str) -> str:
    """Returns the job's id."""
    with start_consumer(dlo, queue, "--fixed") as consumer:
        consumer.wait_until(queue.has_consumer, "the consumer to connect")
        show(dlo, "replay", *arguments, "--yes", "--note", "the VAT is optional now")
        wait_for_consumer(consumer, queue, len(expected))
    check("no order was processed twice, and none lost", queue.processed_ids(), ids_of(expected))
    return str(dlo.json("jobs")[0]["id"])


def check_balance(dlo: Dlo, job: str, claim: str, **expected: list[Order]) -> None:
    command = ("jobs", "show", job, "--sum", AMOUNT)
    show(dlo, *command)
    lines = [line for line in dlo.json(*command)[0]["balance"]["lines"] if line["count"]]
    check(
        claim,
        {line["kind"]: (line["count"], Decimal(line["sum"])) for line in lines},
        {f"BALANCE_KIND_{kind.upper()}": worth(orders) for kind, orders in expected.items()},
    )


def reported_failures(dlo: Dlo, queue: OrderQueue, staging: OrderQueue, folder: Path) -> None:
    twice_flawed = Flaw.NO_VAT | Flaw.EXPIRED_CARD
    mix = {Flaw.NO_VAT: 1990, twice_flawed: 10, Flaw.NO_ADDRESS: 700, Flaw.EXPIRED_CARD: 300}
    orders = make_orders(100_000, {Flaw.NONE: 1000, **mix})
    without_vat, payable = having(orders, Flaw.NO_VAT, twice_flawed), having(orders, Flaw.NO_VAT)
    paid_by_hand, unpaid, declined = payable[:50], payable[50:], having(orders, twice_flawed)

    say("A consumer with bugs works through a queue, and reports each failure to dlo")
    fail_on_orders(dlo, queue, orders)
    cause = see(dlo)
    explain(dlo, cause)
    total(dlo, cause, without_vat)
    try_on_staging(dlo, cause, staging, without_vat)

    say("Confirm: support has paid 50 of them by hand, and those must not be paid again")
    confirm_from_list(dlo, cause, folder / "paid-by-hand.csv", ids_of(paid_by_hand))

    say("Replay with a canary: the consumer confirms each order that it processes")
    job = replay(dlo, queue, having(orders, Flaw.NONE) + unpaid, cause, "--canary", "10")

    say("Close the books: was every one paid in the end?")
    check_balance(dlo, job, "ten have failed again", succeeded=unpaid, died_again=declined)
    show(dlo, "causes", f"plan:{job}/died-again")
    show(dlo, "discard", f"plan:{job}/died-again", "--note", "asked for a new card", "--yes")
    check_balance(dlo, job, "nothing is unaccounted for", succeeded=unpaid, discarded=declined)


def drained_failures(dlo: Dlo, queue: OrderQueue, folder: Path) -> None:
    orders, query = make_orders(200_000, {Flaw.NONE: 200, Flaw.NO_VAT: 300}), f"queue:{queue.name}"
    failed = having(orders, Flaw.NO_VAT)

    say("Another consumer knows nothing of dlo. It rejects into a queue that dlo drains")
    fail_on_orders(dlo, queue, orders)
    job = replay(dlo, queue, orders, query)

    say("It confirms nothing, so its own list of what it paid closes the books")
    paid = sorted(set(queue.processed_ids()) & set(ids_of(failed)))
    confirm_from_list(dlo, query, folder / "paid.csv", paid)
    check_balance(dlo, job, "nothing is unaccounted for", succeeded=failed)


def keep_running(dlo: Dlo, rabbitmq: RabbitMQ, queue: OrderQueue) -> None:
    program = os.path.relpath(DLO)
    say("Everything is still running, the fixed consumer too. In another terminal, try:")
    print(f"""
   export DLO_SERVER={dlo.address}
   {program} causes
   {program} explain 'type:KeyError'
   {program} totals state:open --by cause --sum {AMOUNT}
   {program} replay 'type:CardDeclinedError' --limit 10
   {program} audit

   The console is at {dlo.http_url}/ and RabbitMQ at {rabbitmq.url()}
   Ctrl-C here stops it all and removes its data.""", flush=True)  # fmt: skip
    with start_consumer(dlo, queue, "--fixed"), suppress(KeyboardInterrupt):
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
        staging = OrderQueue(rabbitmq, "orders-staging", folder)
        wholesale = OrderQueue(rabbitmq, "wholesale", folder, dead_letters="wholesale.dead")
        config = {
            "brokers": {"rabbit": {"url": rabbitmq.url(), "drain": ["wholesale.dead"]}},
            "keys": {"order": "body./orderId"},
        }
        dlo = stack.enter_context(Dlo(None, config, arguments=["--data-dir", folder / "data"]))
        dlo.start()

        reported_failures(dlo, orders, staging, folder)
        drained_failures(dlo, wholesale, folder)
        if options.keep:
            keep_running(dlo, rabbitmq, orders)
    say("Every step passed. The servers are stopped and their data is removed.")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("interrupted")
