"""Has several bugs. Prints "bug, newline, trace, NUL" for each failure."""

import asyncio
import json
import traceback
import uuid
from concurrent.futures import ThreadPoolExecutor


def pay(order):
    raise ValueError(f"order {order} of {uuid.uuid4()} has no amount")


def refund(order):
    raise ValueError(f"order {order} of {uuid.uuid4()} has no amount")


def parse(order):
    json.loads(" " * order + "{")


def ship(order):
    raise LookupError(f"订单{order}没有收货地址")


def wrapped(work, order):
    try:
        work(order)
    except Exception as error:
        raise RuntimeError(f"cannot handle {order}") from error


def in_thread(work, order):
    with ThreadPoolExecutor() as pool:
        pool.submit(work, order).result()


def in_group(work, order):
    async def task():
        work(order)

    async def group():
        async with asyncio.TaskGroup() as tasks:
            for _ in range(1 + order % 3):
                tasks.create_task(task())

    asyncio.run(group())


for order in (7, 38, 1500):
    for bug in (pay, refund, parse, ship):
        for way in (wrapped, in_thread, in_group):
            try:
                way(bug, order)
            except Exception:
                print(f"{bug.__name__}\n{traceback.format_exc()}", end="\0")
