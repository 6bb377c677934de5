"""A RabbitMQ consumer with bugs, which reports the orders that it fails on to dlo.

Without --dlo it only rejects what it fails on, like an application that has never heard of dlo,
and a drain has to collect it.
"""

import argparse
import json
from pathlib import Path
from typing import Any, TextIO

import grpc
import pika

from dlo.v1.dead_letter_service_pb2_grpc import DeadLetterServiceStub
from examples.python.report import report


class CardDeclinedError(Exception):
    pass


def amount_in_cents(amount: str, fixed: bool) -> int:
    # The bug: the shop began to write large amounts as "1,299.00".
    return round(float(amount.replace(",", "") if fixed else amount) * 100)


def process(order: dict[str, Any], fixed: bool, ledger: TextIO) -> None:
    cents = amount_in_cents(order["amount"], fixed)
    country = order["address"]["country"]
    if order["card"] == "expired":
        raise CardDeclinedError(f"the card for order {order['orderId']} has expired")
    print(order["orderId"], cents, country, file=ledger, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rabbitmq", required=True, metavar="URL")
    parser.add_argument("--queue", required=True)
    parser.add_argument("--ledger", required=True, type=Path, help="gets a line for each order")
    parser.add_argument("--dlo", metavar="HOST:PORT")
    parser.add_argument("--fixed", action="store_true", help="understand amounts like 1,299.00")
    options = parser.parse_args()

    dlo = DeadLetterServiceStub(grpc.insecure_channel(options.dlo)) if options.dlo else None
    channel = pika.BlockingConnection(pika.URLParameters(options.rabbitmq)).channel()
    channel.basic_qos(prefetch_count=100)
    with options.ledger.open("a") as ledger:
        for delivery, properties, body in channel.consume(options.queue):
            try:
                process(json.loads(body), options.fixed, ledger)
            except Exception as error:
                if not dlo:
                    channel.basic_reject(delivery.delivery_tag, requeue=False)
                    continue
                # Should this fail too, the consumer exits and the broker keeps the message.
                report(dlo, options.queue, delivery, properties, body, error)
            channel.basic_ack(delivery.delivery_tag)


if __name__ == "__main__":
    main()
