"""A RabbitMQ consumer with bugs, which reports its failures to dlo and confirms replays.

Without --dlo it only rejects what it fails on, like an application that has never heard of dlo,
and a drain has to collect it.
"""

import argparse
import json
from decimal import Decimal
from pathlib import Path
from typing import Any, TextIO

import grpc
import pika

from dlo.v1.dead_letter_service_pb2_grpc import DeadLetterServiceStub
from dlo.v1.replay_service_pb2_grpc import ReplayServiceStub
from examples.python.confirm import confirm
from examples.python.report import report


class CardDeclinedError(Exception):
    pass


def process(order: dict[str, Any], fixed: bool, ledger: TextIO) -> None:
    vat: Any = order.get("vat", 0 if fixed else None)
    total = Decimal(order["amount"]) * (100 + vat) / 100
    country = order["address"]["country"]
    if order["card"] == "expired":
        raise CardDeclinedError(f"the card for order {order['orderId']} has expired")
    print(order["orderId"], total, country, file=ledger, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rabbitmq", required=True, metavar="URL")
    parser.add_argument("--queue", required=True)
    parser.add_argument("--ledger", required=True, type=Path, help="gets a line for each order")
    parser.add_argument("--dlo", metavar="HOST:PORT")
    parser.add_argument("--fixed", action="store_true", help="accept an order without VAT")
    options = parser.parse_args()

    server = grpc.insecure_channel(options.dlo) if options.dlo else None
    channel = pika.BlockingConnection(pika.URLParameters(options.rabbitmq)).channel()
    channel.basic_qos(prefetch_count=100)
    with options.ledger.open("a") as ledger:
        for delivery, properties, body in channel.consume(options.queue):
            try:
                process(json.loads(body), options.fixed, ledger)
            except Exception as error:
                if not server:
                    channel.basic_reject(delivery.delivery_tag, requeue=False)
                    continue
                # Should this fail too, the consumer exits and the broker keeps the message.
                dlo = DeadLetterServiceStub(server)
                report(dlo, options.queue, delivery, properties, body, error)
            else:
                if server:
                    confirm(ReplayServiceStub(server), properties)
            channel.basic_ack(delivery.delivery_tag)


if __name__ == "__main__":
    main()
