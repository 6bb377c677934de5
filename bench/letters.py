"""Realistic letters: a 1 KB JSON body, 8 headers, and a 3.5 KB Java trace whose text varies.

They come from 200 origins and 1,000 bugs, and are the same in every run.
"""

import json
import random
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from harness.api import pb

ORIGINS = 200
CAUSES = 1000

_NOUNS = [
    "Order",
    "Payment",
    "Invoice",
    "Refund",
    "Stock",
    "Parcel",
    "Coupon",
    "Ledger",
    "Tax",
    "Cart",
]
_VERBS = [
    "load",
    "check",
    "price",
    "reserve",
    "charge",
    "settle",
    "convert",
    "merge",
    "sign",
    "save",
]
_ROLES = [
    "Service",
    "Handler",
    "Client",
    "Mapper",
    "Policy",
    "Gateway",
    "Store",
    "Router",
    "Job",
    "Rule",
]
_PACKAGES = ["amqp.rabbit.listener", "messaging.handler", "aop.framework", "transaction.support"]
_ERRORS = [
    ("java.lang.IllegalStateException", "order {order} has no amount"),
    ("java.net.SocketTimeoutException", "read timed out after {number} ms for request {request}"),
    ("java.lang.IllegalArgumentException", "订单{order}的金额{number}.00无效"),
    ("java.sql.SQLException", "duplicate key ({order}) violates the constraint orders_pkey"),
]


@dataclass(frozen=True)
class SampleLetter:
    queue: str
    cause: int
    message_id: str
    correlation_id: str
    headers: dict[str, str]
    body: bytes
    error_type: str
    error_text: str
    stack_trace: str

    def as_report(self) -> Any:
        """A ReportDeadLetterRequest."""
        return pb.ReportDeadLetterRequest(
            idempotency_key=self.message_id,
            letter={
                "origin": {"broker": "rabbit", "queue": self.queue},
                "message": {
                    "id": self.message_id,
                    "correlation_id": self.correlation_id,
                    "content_type": "application/json",
                    "body": self.body,
                    "headers": [
                        {"name": name, "text": text} for name, text in self.headers.items()
                    ],
                },
                "failure": {
                    "reason": pb.REASON_ERROR,
                    "type": self.error_type,
                    "text": self.error_text,
                    "stack_trace": self.stack_trace,
                },
            },
        )


def sample_letters(count: int) -> Iterator[SampleLetter]:
    chance = random.Random(1)
    for number in range(count):
        cause, order = chance.randrange(CAUSES), 730_100_000_000 + number
        request = _uuid(chance)
        error_type, template = _ERRORS[cause % len(_ERRORS)]
        text = template.format(order=order, number=chance.randrange(1, 9999), request=request)
        yield SampleLetter(
            queue=f"shop.{_NOUNS[cause % 10].lower()}.{cause % ORIGINS}",
            cause=cause,
            message_id=_uuid(chance),
            correlation_id=request,
            headers=_headers(chance),
            body=_body(chance, order),
            error_type=error_type,
            error_text=text,
            stack_trace=f"{error_type}: {text}\n{_frames(cause)}",
        )


def _uuid(chance: random.Random) -> str:
    return str(uuid.UUID(int=chance.getrandbits(128), version=4))


def _headers(chance: random.Random) -> dict[str, str]:
    return {
        "traceparent": f"00-{chance.getrandbits(128):032x}-{chance.getrandbits(64):016x}-01",
        "tenant": f"tenant-{chance.randrange(50)}",
        "__TypeId__": "com.shop.events.OrderPlaced",
        "x-request-id": _uuid(chance),
        "x-producer": f"checkout-7f9c6d-{chance.randrange(12)}",
        "x-schema-version": "3",
        "x-region": chance.choice(["eu-west", "us-east", "ap-northeast"]),
        "x-sent-at": str(1_790_000_000_000 + chance.getrandbits(30)),
    }


def _body(chance: random.Random, order: int) -> bytes:
    items = [
        {
            "sku": f"SKU-{chance.getrandbits(32):08X}",
            "name": f"{chance.choice(_NOUNS)} {chance.choice(_ROLES).lower()}",
            "quantity": chance.randrange(1, 6),
            "price": f"{chance.randrange(100, 50_000) / 100:.2f}",
        }
        for _ in range(9)
    ]
    customer = {"id": _uuid(chance), "email": f"user{chance.getrandbits(24)}@example.com"}
    address = {"street": f"{chance.randrange(1, 400)} Harbour Road", "zip": chance.getrandbits(16)}
    document = {"orderId": order, "currency": "EUR", "customer": customer, "address": address}
    return json.dumps({**document, "items": items}).encode()


@cache
def _frames(cause: int) -> str:
    """A few frames of the bug's own, above a framework's that one in fifty bugs shares."""
    own, shared = random.Random(cause), random.Random(-1 - cause % 50)

    def frame(chance: random.Random, package: str, number: int) -> str:
        name = _NOUNS[number % 10] + _ROLES[number // 10 % 10]
        method = _VERBS[number // 100 % 10]
        return f"\tat {package}.{name}.{method}({name}.java:{chance.randrange(20, 900)})\n"

    frames = [frame(own, "com.shop.core", cause)]
    frames += [frame(own, "com.shop.core", own.randrange(1000)) for _ in range(4)]
    for _ in range(36):
        package = f"org.springframework.{shared.choice(_PACKAGES)}"
        frames.append(frame(shared, package, shared.randrange(1000)))
    return "".join(frames)
