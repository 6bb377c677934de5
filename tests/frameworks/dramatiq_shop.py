"""The shop of README.md, with Dramatiq. Its dead letters are in PREFIX.work.XQ."""

import os
import signal
from pathlib import Path

import dramatiq
from dramatiq.brokers.rabbitmq import RabbitmqBroker

broker = RabbitmqBroker(url=os.environ["SHOP_BROKER"], confirm_delivery=True)
dramatiq.set_broker(broker)
stumbled = set()


@dramatiq.actor(queue_name=f"{os.environ['SHOP_PREFIX']}.work", max_retries=2, min_backoff=10)
def pay(order):
    if Path(os.environ["SHOP_BUG"]).exists() or order == "bad":
        raise LookupError(f"no account for {order}")
    if order not in stumbled:
        stumbled.add(order)
        raise TimeoutError("the bank is busy")
    print(f"PAID {order}", flush=True)


pay.send("good")
pay.send("bad")
dramatiq.Worker(broker, worker_threads=1, worker_timeout=50).start()
print("READY", flush=True)
signal.pause()
