"""A RabbitMQ consumer that tells dlo of the payments that it fails on, and of replays it makes."""

import os

import grpc
import pika

from dlo.v1.dead_letter_service_pb2_grpc import DeadLetterServiceStub
from dlo.v1.replay_service_pb2_grpc import ReplayServiceStub
from examples.python.confirm import confirm
from examples.python.report import report


def pay(body: bytes) -> None:
    print("paid", int(body), flush=True)


def main() -> None:
    server = grpc.insecure_channel(os.environ["DLO_SERVER"])
    dlo, replays = DeadLetterServiceStub(server), ReplayServiceStub(server)
    channel = pika.BlockingConnection(pika.URLParameters(os.environ["AMQP_URL"])).channel()
    channel.basic_qos(prefetch_count=100)
    queue = os.environ["QUEUE"]
    for delivery, properties, body in channel.consume(queue):
        try:
            pay(body)
        except Exception as error:
            # Should this fail too, the consumer exits and the broker keeps the message.
            report(dlo, queue, delivery, properties, body, error)
        else:
            confirm(replays, properties)
        channel.basic_ack(delivery.delivery_tag)


if __name__ == "__main__":
    main()
