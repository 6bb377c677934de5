"""Tells dlo that a pika message which it replayed has been processed."""

import logging
import os
from typing import Any

import grpc

from dlo.v1.replay_service_pb2 import ConfirmReplaysRequest
from dlo.v1.replay_service_pb2_grpc import ReplayServiceStub

DEADLINE_S = 10


def confirm(dlo: ReplayServiceStub, properties: Any) -> None:
    """Call it once the work is committed. It never raises: the message must not fail now."""
    mark = (properties.headers or {}).get("x-dlo-replay")
    if not isinstance(mark, str):
        return
    metadata = [("authorization", f"Bearer {os.environ.get('DLO_TOKEN', 'none')}")]
    try:
        request = ConfirmReplaysRequest(marks=[mark])
        dlo.ConfirmReplays(request, timeout=DEADLINE_S, metadata=metadata)
    except grpc.RpcError as refusal:
        logging.warning("not confirmed: %s: %s", mark, refusal.details())
