"""The API as grpcio sees it: every message in `pb`, and every method on a `Client`."""

import importlib
from collections.abc import Iterator, Mapping
from types import SimpleNamespace
from typing import Any

import grpc
from google.protobuf import json_format, message_factory
from google.protobuf.message import Message
from grpc_health.v1 import health_pb2, health_pb2_grpc

from harness.paths import ROOT
from harness.waiting import PATIENCE_S

_MODULES = [
    importlib.import_module(f"dlo.v1.{proto.stem}_pb2")
    for proto in sorted((ROOT / "proto/dlo/v1").glob("*.proto"))
]
_SERVICES = [each for module in _MODULES for each in module.DESCRIPTOR.services_by_name.values()]
METHODS = {method.name: method for service in _SERVICES for method in service.methods}

# pb.Letter, pb.STATE_OPEN and so on, whichever file defines them.
pb: Any = SimpleNamespace(
    **{name: value for module in _MODULES for name, value in vars(module).items() if name[0] != "_"}
)


class Client:
    """A gRPC channel to one dlo."""

    def __init__(self, address: str, token: str | None = None) -> None:
        self.metadata = [("authorization", f"Bearer {token}")] if token else []
        self.channel = grpc.insecure_channel(
            address,
            options=[
                ("grpc.enable_http_proxy", 0),
                ("grpc.use_local_subchannel_pool", 1),
                ("grpc.initial_reconnect_backoff_ms", 100),
                ("grpc.max_reconnect_backoff_ms", 200),
            ],
        )

    def stub(self, service: str) -> Any:
        """The generated stub of a service, such as "DeadLetterService"."""
        (module,) = (each for each in _MODULES if service in each.DESCRIPTOR.services_by_name)
        stubs = importlib.import_module(f"{module.__name__}_grpc")
        return getattr(stubs, f"{service}Stub")(self.channel)

    def call(self, method: str, request: Any = None, /, **fields: Any) -> Any:
        """Calls a method with a request message, a proto3 JSON dict, or the request's fields."""
        return self.future(method, request, **fields).result()

    def future(self, method: str, request: Any = None, /, **fields: Any) -> Any:
        """Like `call`, without waiting."""
        descriptor = METHODS[method]
        if not isinstance(request, Message):
            empty = message_factory.GetMessageClass(descriptor.input_type)(**fields)
            request = json_format.ParseDict(request or {}, empty)
        invoke = self.channel.unary_unary(
            f"/{descriptor.containing_service.full_name}/{method}",
            type(request).SerializeToString,
            message_factory.GetMessageClass(descriptor.output_type).FromString,
        )
        return invoke.future(request, timeout=PATIENCE_S, metadata=self.metadata)

    def raw(self, path: str, payload: bytes, **options: Any) -> Any:
        """Like `future`, with any path and any bytes."""
        return self.channel.unary_unary(path).future(payload, **{"timeout": PATIENCE_S} | options)

    def pages(self, method: str, **fields: Any) -> Iterator[Any]:
        """Every page of a list method."""
        page = self.call(method, **fields)
        yield page
        while page.next_page_token:
            page = self.call(method, **fields, page_token=page.next_page_token)
            yield page

    def refusal(
        self, method: str, request: Message | Mapping[str, Any] | None = None, /, **fields: Any
    ) -> Any:
        """The error of a call that must fail, with its `code()` and `details()`."""
        error = self.future(method, request, **fields).exception()
        assert error is not None, f"{method} succeeded"
        return error

    def is_serving(self) -> bool:
        health = health_pb2_grpc.HealthStub(self.channel)
        try:
            answer = health.Check(health_pb2.HealthCheckRequest(), timeout=10)
        except grpc.RpcError:
            return False
        return bool(answer.status == health_pb2.HealthCheckResponse.SERVING)

    def close(self) -> None:
        self.channel.close()
