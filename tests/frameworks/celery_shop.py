"""A Celery worker with one task. While the file SHOP_BUG exists, it uses up its one retry and
rejects. After that each payment needs that retry, with a countdown, and is then paid or, when it
is bad, rejected again."""

import os
from pathlib import Path

from celery import Celery
from celery.exceptions import Reject
from kombu import Exchange, Queue

PREFIX = os.environ["SHOP_PREFIX"]
ARGUMENTS = {"x-dead-letter-exchange": f"{PREFIX}.dlx", "x-queue-type": os.environ["SHOP_TYPE"]}

app = Celery(broker=os.environ["SHOP_BROKER"])
app.conf.update(
    task_queues=[
        Queue(
            f"{PREFIX}.work",
            Exchange(f"{PREFIX}.tasks", "topic"),
            "order.pay",
            queue_arguments=ARGUMENTS,
        )
    ],
    task_default_queue=f"{PREFIX}.work",
    task_acks_late=True,
    worker_enable_remote_control=False,
    worker_redirect_stdouts=False,
)
stumbled = set()


@app.task(bind=True, name="pay", max_retries=1)
def pay(task, order):
    if Path(os.environ["SHOP_BUG"]).exists():
        raise task.retry(countdown=0) if task.request.retries == 0 else Reject(requeue=False)
    if order not in stumbled:
        stumbled.add(order)
        raise task.retry(countdown=1)
    if order == "bad":
        raise Reject(requeue=False)
    print(f"PAID {order}", flush=True)
