"""Reports a pika message's final failure to dlo."""

import calendar
import hashlib
import os
import time
import traceback
import uuid
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from typing import Any

import grpc

from dlo.v1 import letter_pb2 as model
from dlo.v1.dead_letter_service_pb2 import ReportDeadLetterRequest
from dlo.v1.dead_letter_service_pb2_grpc import DeadLetterServiceStub

ATTEMPTS = 5
DEADLINE_S = 10
PASSING = ("UNAVAILABLE", "UNKNOWN", "CANCELLED", "DEADLINE_EXCEEDED", "RESOURCE_EXHAUSTED")


def report(
    dlo: DeadLetterServiceStub,
    queue: str,
    delivery: Any,
    properties: Any,
    body: bytes,
    error: Exception,
) -> None:
    """Returns once the letter is stored. Only then acknowledge the delivery."""
    headers = properties.headers or {}
    letter = model.Letter(
        origin=model.Origin(
            queue=queue, exchange=delivery.exchange, routing_key=delivery.routing_key
        ),
        message=model.Message(
            id=properties.message_id,
            correlation_id=properties.correlation_id,
            reply_to=properties.reply_to,
            type=properties.type,
            content_type=properties.content_type,
            content_encoding=properties.content_encoding,
            body=body,
            headers=[each for name in headers for each in flatten(name, headers[name], 0)],
        ),
        failure=model.Failure(
            reason=model.REASON_ERROR,
            type=type(error).__name__,
            text=str(error),
            stack_trace="".join(traceback.format_exception(error)),
        ),
    )
    key = idempotency_key(properties.message_id, headers.get("x-dlo-replay", ""), body)
    request = ReportDeadLetterRequest(letter=letter, idempotency_key=key)
    metadata = [("authorization", f"Bearer {os.environ.get('DLO_TOKEN', 'none')}")]
    for attempt in range(1, ATTEMPTS + 1):
        try:
            dlo.ReportDeadLetter(request, timeout=DEADLINE_S, metadata=metadata)
            return
        except grpc.RpcError as refusal:
            if attempt == ATTEMPTS or refusal.code().name not in PASSING:
                raise
            time.sleep(0.25 * 2**attempt)


def idempotency_key(message_id: str | None, replay: str, body: bytes) -> str:
    """A redelivery repeats it. A failed replay, or a message with no id, has a new one."""
    if not message_id:
        return str(uuid.uuid4())
    return f"{message_id}/{replay}/{hashlib.sha256(body).hexdigest()}"


def flatten(name: str, value: Any, depth: int) -> Iterator[model.Header]:
    """The members of a table or an array follow it, one level deeper."""
    header = model.Header(name=name, depth=depth)
    members: list[tuple[str, Any]] = []
    match value:
        case str():
            header.text = value
        case bytes():
            header.bytes = value
        case bool():
            header.boolean = value
        case int() if -(2**31) <= value < 2**31:
            header.int32 = value
        case int():  # pika reads a negative 64-bit number as unsigned.
            header.int64 = value - 2**64 if value >= 2**63 else value
        case datetime():
            header.timestamp = calendar.timegm(value.utctimetuple())
        case Decimal():
            header.decimal.scale = -int(value.as_tuple().exponent)
            header.decimal.digits = int(value.scaleb(header.decimal.scale)) % 2**32
        case dict():
            header.container, members = model.CONTAINER_TABLE, list(value.items())
        case list():
            header.container, members = model.CONTAINER_ARRAY, [("", each) for each in value]
    yield header
    for key, member in members:
        yield from flatten(key, member, depth + 1)
