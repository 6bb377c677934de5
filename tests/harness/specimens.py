"""Dead letters as each framework's source writes them, with what dlo must read and send back."""

import json
from base64 import b64encode, encodebytes
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

NOON = datetime(2026, 11, 3, 12, tzinfo=UTC)


@dataclass
class Specimen:
    """`reads` has attributes of the letter. `sends` has what differs from the dead letter, except
    that its headers are all that a replay has besides dlo's own."""

    name: str
    dead: str
    origin: str
    reads: dict[str, Any]
    headers: dict[str, Any] = field(default_factory=dict)
    body: str | bytes | None = "{}"
    properties: dict[str, Any] = field(default_factory=dict)
    key: str | None = None  # The routing key with which it arrives, or a record's key.
    other_queues: tuple[str, ...] = ()
    sends: dict[str, Any] = field(default_factory=dict)
    warns: str = ""


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def death(queue: str, reason: str = "rejected", exchange: str = "", key: str = "") -> Any:
    route = {"exchange": exchange, "routing-keys": [key or queue]}
    return {"count": 1, "reason": reason, "queue": queue, "time": NOON, **route}


def celery() -> list[Specimen]:
    task = {"lang": "py", "task": "pay", "id": "t-1", "retries": 0, "eta": None, "expires": None}
    late = task | {"expires": "2020-01-01T10:00:00+00:00"}
    text = {"content_type": "application/json", "content_encoding": "utf-8"}
    rejected = {"dialect": "celery", "reason": "REJECTED"}
    old = {"task": "pay", "id": "t-1", "args": [], "retries": 3, "utc": True, "expires": None}
    return [
        Specimen(
            "celery after its last retry",
            "c1.dead",
            "c1",
            rejected,
            task | {"retries": 3, "x-death": [death("c1", exchange="shop", key="order.pay")]},
            sends={"headers": task, "routing_key": "order.pay"},
        ),
        Specimen(
            "celery after a countdown on quorum queues",
            "c2.dead",
            "c2",
            rejected,
            task | {"x-death": [death("c2"), death("celery_delayed_0", "expired")]},
            sends={"headers": task},
        ),
        Specimen(
            "celery past its deadline",
            "c3.dead",
            "c3",
            {"reason": "EXPIRED"},
            late | {"x-death": [death("c3", "expired")]},
            sends={"headers": late},
            warns="expires",
        ),
        Specimen(
            "celery's protocol 1",
            "c4.dead",
            "c4",
            rejected,
            {"x-death": [death("c4")]},
            json.dumps(old),
            text,
            warns="/retries",
        ),
    ]


def dramatiq() -> list[Specimen]:
    def body(queue: str, **options: Any) -> str:
        return compact({"queue_name": queue, "actor_name": "pay", "args": [], "options": options})

    trace = 'Traceback (most recent call last):\n  File "/app/a.py", line 3, in pay\nKeyError: 7\n'
    return [
        Specimen(
            "dramatiq after its last retry",
            "d1.XQ",
            "d1",
            {"dialect": "dramatiq", "type": "KeyError", "text": "7"},
            {"x-death": [death("d1")]},
            body("d1", retries=2, traceback=trace),
            warns="/options/retries",
        ),
        Specimen(
            "dramatiq without retries",
            "d2.XQ",
            "d2",
            {"dialect": "dramatiq", "reason": "REJECTED", "type": ""},
            {"x-death": [death("d2")]},
            body("d2"),
        ),
        Specimen(
            "dramatiq in its delay queue",
            "d3.XQ",
            "d3",
            {"dialect": "dramatiq"},
            {"x-death": [death("d3.DQ")]},
            body("d3.DQ", eta=1),
            other_queues=("d3.DQ",),
        ),
    ]


DOTNET_FRAME = "   at Shop.Payer.Handle(Order order) in /src/Payer.cs:line 31"
DOTNET_TRACE = f"System.InvalidOperationException: no account: 7\r\n{DOTNET_FRAME}"
DOTNET_FAILURE = {"type": "System.InvalidOperationException", "text": "no account: 7"}


def easynetq() -> list[Specimen]:
    def error(
        name: str, queue: str, inner: Any, sends: Any, message: str = '{"Id":7}', **other: Any
    ) -> Specimen:
        envelope = {
            "RoutingKey": "order.pay",
            "Exchange": "Shop.Order, Shop",
            "Queue": queue,
            "Exception": DOTNET_TRACE,
            "Message": message,
            "DateTime": "2026-11-03T12:00:00.0000000Z",
            "BasicProperties": inner,
        }
        if other.pop("camel_case", False):
            envelope = {key[0].lower() + key[1:]: value for key, value in envelope.items()}
        return Specimen(
            name,
            other.pop("dead", f"{queue}.errors"),
            queue,
            {"dialect": "easynetq", "reason": "ERROR", "time": NOON, **DOTNET_FAILURE},
            body=compact(envelope),
            properties={"type": other.pop("type", "EasyNetQ.SystemMessages.Error, EasyNetQ")},
            sends={"body": b'{"Id":7}', "routing_key": "order.pay", "type": None} | sends,
        )

    def typed(kind: int, value: object) -> Any:
        return {"Type": kind, "Value": value}

    eu = b64encode(b"eu").decode()
    as_bytes = {"$type": "System.Byte[], System.Private.CoreLib", "$value": eu}
    as_list = {"$type": "System.Collections.Generic.List`1[[System.Object]]", "$values": [as_bytes]}
    own = {"Type": "Shop.Order, Shop", "CorrelationId": "c-1", "DeliveryMode": 2}
    restored = {"type": "Shop.Order, Shop", "correlation_id": "c-1", "delivery_mode": 2}
    headers = {"headers": {"region": "eu", "regions": ["eu"], "shard": 3, "note": "abcd"}}
    return [
        error(
            "easynetq 8",
            "e1",
            own
            | {"MessageId": "m-1", "Priority": 4, "Timestamp": 1793707200, "ReplyTo": "r"}
            | {
                "Headers": {
                    "region": typed(14, eu),
                    "regions": typed(15, [typed(14, eu)]),
                    "shard": typed(6, 3),
                    "note": typed(13, "abcd"),
                    "x-death": typed(15, [typed(16, {"queue": typed(14, eu)})]),
                }
            },
            restored
            | headers
            | {"message_id": "m-1", "priority": 4, "timestamp": 1793707200, "reply_to": "r"},
            dead="EasyNetQ_Default_Error_Queue",
        ),
        error(
            "easynetq 7",
            "e2",
            own
            | {"ContentType": None, "MessageId": None, "Priority": 0, "Timestamp": 0}
            | {"Headers": {"region": "eu", "regions": as_list, "shard": 3, "note": "abcd"}},
            restored | headers | dict.fromkeys(["content_type", "message_id", "timestamp"]),
        ),
        error(
            "easynetq with legacy type names",
            "e3",
            own,
            restored,
            type="EasyNetQ.SystemMessages.Error:EasyNetQ",
        ),
        error("easynetq in base64", "e4", own, restored, b64encode(b'{"Id":7}').decode()),
        error(
            "easynetq with a binary message",
            "e5",
            {"ContentType": "application/x-protobuf"},
            {"body": b"\x08\xff\x01"},
            b64encode(b"\x08\xff\x01").decode(),
        ),
        error("easynetq with text that looks like base64", "e6", {}, {"body": b"abcd"}, "abcd"),
        error("easynetq with an empty message", "e7", {}, {"body": b""}, ""),
        error("easynetq in camel case", "e8", {"type": "T"}, {"type": "T"}, camel_case=True),
    ]


def rebus() -> list[Specimen]:
    def poisoned(name: str, queue: str, details: str, **reads: Any) -> Specimen:
        own = {"rbs2-msg-id": "m-1", "rbs2-return-address": "shop", "rbs2-intent": "p2p"}
        counters = {"rbs2-delivery-count": "6", "rbs2-defer-count": "5"}
        return Specimen(
            name,
            f"{queue}.error",
            queue,
            {"dialect": "rebus", "reason": "ERROR", **DOTNET_FAILURE, **reads},
            own | counters | {"rbs2-source-queue": queue, "rbs2-error-details": details},
            sends={"headers": own},
        )

    def attempts(count: int, time: str, line_end: str) -> str:
        one = f"{time}: {DOTNET_TRACE}".replace("\r\n", line_end)
        return f"{count} unhandled exceptions: " + (line_end * 2).join([one] * count)

    inner_end = "\r\n   --- End of inner exception stack trace ---"
    aggregate = (
        "System.AggregateException: 2 unhandled exceptions (no account: 7) (no account: 7)\r\n"
        f" ---> {DOTNET_TRACE}{inner_end}\r\n ---> (Inner Exception #1) {DOTNET_TRACE}<---\r\n"
    )
    return [
        poisoned("rebus 8", "r1", attempts(5, "11/03/2026 12:00:00 +00:00", "\n"), attempts=5),
        poisoned("rebus 8 on Windows", "r2", attempts(2, "11/3/2026 1:00:00 PM -05:00", "\r\n")),
        poisoned("rebus 8 failing fast", "r3", attempts(1, "03.11.2026 12:00:00 +01:00", "\n")),
        poisoned("rebus 7", "r4", aggregate),
        poisoned("rebus with a plain exception", "r5", DOTNET_TRACE),
        poisoned(
            "rebus by hand",
            "r6",
            "refused: Rebus.Exceptions.RebusApplicationException: refused",
            type="Rebus.Exceptions.RebusApplicationException",
            text="refused",
        ),
        poisoned("rebus 7 by hand", "r7", "not for us", type="", text="not for us"),
    ]


WOLVERINE_OWN = {"source": "shop", "accepted-content-types": "application/json", "attempts": "0"}
WOLVERINE_FAILURE = WOLVERINE_OWN | {
    "attempts": "3",
    "exception-type": DOTNET_FAILURE["type"],
    "exception-message": DOTNET_FAILURE["text"],
    "exception-stack": DOTNET_FRAME,
    "failed-at": "1793707200000",
}
WOLVERINE_READS = {"dialect": "wolverine", "time": NOON, "attempts": 3, **DOTNET_FAILURE}


def wolverine() -> list[Specimen]:
    late = WOLVERINE_OWN | {"deliver-by": "2020-01-01 10:00:00:000000 Z"}
    return [
        Specimen(
            "wolverine's copy",
            "wolverine-dead-letter-queue",
            "w1",
            WOLVERINE_READS,
            WOLVERINE_FAILURE | {"original-destination": "rabbitmq://queue/w1?consumer=9"},
            sends={"headers": WOLVERINE_OWN},
        ),
        Specimen(
            "wolverine's rejection",
            "w2.dead",
            "w2",
            {"dialect": "wolverine", "reason": "REJECTED"},
            late | {"attempts": "2", "x-death": [death("w2")]},
            sends={"headers": late},
            warns="deliver-by",
        ),
        Specimen(
            "wolverine before it named the origin",
            "w3",
            "",
            WOLVERINE_READS | {"attempts": None},
            WOLVERINE_FAILURE,
        ),
    ]


STAMP = "Symfony\\Component\\Messenger\\Stamp\\"


def php(value: Any) -> str:
    """As serialize() writes it. A pair is a class and its private properties."""
    if isinstance(value, tuple):
        name, properties = value
        private = {f"\0{name}\0{key}": each for key, each in properties.items()}
        return f'O:{len(name)}:"{name}"{php(private)[1:]}'
    if isinstance(value, list | dict):
        pairs = list(value.items() if isinstance(value, dict) else enumerate(value))
        return f"a:{len(pairs)}:{{{''.join(php(key) + php(each) for key, each in pairs)}}}"
    return f"i:{value};" if isinstance(value, int) else f's:{len(value)}:"{value}";'


def symfony() -> list[Specimen]:
    def as_headers(stamps: Any) -> dict[str, str]:
        written = {f"X-Message-Stamp-{STAMP}{name}": compact(each) for name, each in stamps.items()}
        return {"type": "App\\Pay"} | written

    def as_body(stamps: Any, order: str) -> bytes:
        objects = {STAMP + name: [(STAMP + name, x) for x in each] for name, each in stamps.items()}
        parts = {"stamps": objects, "message": ("App\\Pay", {"order": order})}
        text = php(("Symfony\\Component\\Messenger\\Envelope", parts))
        slashed = text.translate({0: "\\0"} | {ord(each): f"\\{each}" for each in "\\'\""})
        return slashed.encode() if order.isascii() else b64encode(slashed.encode("latin-1"))

    def failed(transport: str, code: int = 404) -> Any:
        errors = [("TimeoutException", "too slow"), ("DomainException", "no account")]
        return own | {
            "ErrorDetailsStamp": [
                {"exceptionClass": name, "exceptionCode": code, "exceptionMessage": text}
                for name, text in errors
            ],
            "DelayStamp": [{"delay": 1000}, {"delay": 0}],
            "RedeliveryStamp": [{"retryCount": 1}, {"retryCount": 0}],
            "SentToFailureTransportStamp": [{"originalReceiverName": transport}],
        }

    # Without its HandledStamp, a handler that succeeded would run again.
    own = {"BusNameStamp": [{"busName": "bus"}], "HandledStamp": [{"handlerName": "Mailer"}]}
    reads = {"dialect": "symfony", "type": "DomainException", "text": "no account", "code": "404"}
    delayed = {"x-death": [death("delay_shop_s_1000_retry", "expired", "delays")]}
    old_error = {"exceptionMessage": "no account", "flattenException": {"class": "DomainException"}}
    signed = as_headers(failed("s8")) | {"Body-Sign": "v2:5f", "Sign-Algo": "sha256"}
    sends = {"headers": as_headers(own)}
    return [
        Specimen(
            "symfony names the queue in the routing key",
            "s1.failed",
            "s1",
            reads | {"consumer": "s1-async"},
            as_headers(failed("s1-async")) | delayed,
            key="s1",
            other_queues=("s1-async",),
            sends=sends,
        ),
        Specimen(
            "symfony with a transport named like its queue",
            "failed",
            "s2",
            reads | {"consumer": "s2", "code": ""},
            as_headers(failed("s2", code=0)) | delayed,
            sends=sends,
        ),
        Specimen(
            "symfony with a transport that is no queue",
            "s3",
            "",
            reads | {"consumer": "async"},
            as_headers(failed("async")) | delayed,
        ),
        Specimen(
            "symfony's default serializer",
            "s4.failed",
            "s4",
            reads | {"consumer": "async"},
            body=as_body(failed("async"), "O'Brien \\ 7"),
            key="s4",
            sends={"body": as_body(own, "O'Brien \\ 7")},
        ),
        Specimen(
            "symfony's default serializer with binary data",
            "s5.failed",
            "s5",
            reads,
            body=as_body(failed("s5"), "\xff"),
            sends={"body": as_body(own, "\xff")},
        ),
        Specimen(
            "symfony 4.4",
            "s6.failed",
            "s6",
            reads | {"code": ""},
            as_headers(
                own
                | {"RedeliveryStamp": [{"retryCount": 0} | old_error]}
                | {"SentToFailureTransportStamp": [{"originalReceiverName": "s6"}]}
            ),
            sends=sends,
        ),
        Specimen(
            "symfony without a failure transport",
            "s7.dead",
            "s7",
            {"dialect": "symfony", "reason": "REJECTED"},
            as_headers(own | {"RedeliveryStamp": [{"retryCount": 3}]}) | {"x-death": [death("s7")]},
            sends=sends,
        ),
        Specimen(
            "symfony with a signature over its stamps",
            "s8.failed",
            "s8",
            reads,
            signed,
            sends={"headers": signed},
            warns="a signed message",
        ),
    ]


def laravel() -> list[Specimen]:
    deaths = [death("l1"), death("l1.delay.5000", "expired")]
    return [
        Specimen(
            "laravel after its last try",
            "l1.failed",
            "l1",
            {"dialect": "laravel", "reason": "REJECTED"},
            {"laravel": {"attempts": 2}, "x-death": deaths},
            compact({"displayName": "App\\Jobs\\Pay", "retryUntil": None}),
            sends={"headers": {"laravel": {"attempts": 0}}},
        ),
        Specimen(
            "laravel past its deadline",
            "l2.failed",
            "l2",
            {"dialect": "laravel"},
            {"laravel": {"attempts": 0}, "x-death": [death("l2")]},
            compact({"displayName": "App\\Jobs\\Pay", "retryUntil": 1577872800}),
            sends={"headers": {"laravel": {"attempts": 0}}},
            warns="/retryUntil",
        ),
    ]


def sneakers() -> list[Specimen]:
    def info(queue: str) -> Any:
        deaths = [{"queue": "retry", "reason": "expired"}, {"queue": queue, "reason": "rejected"}]
        return failure | {"properties": own | {"headers": {"region": "eu", "x-death": deaths}}}

    def envelope(properties: str) -> str:
        parts = {"payload": long_body, "properties": properties.encode()}
        encoded = {name: encodebytes(part).decode() for name, part in parts.items()}
        return compact(failure | encoded | {"backtrace": ", ".join(frames)})

    frames = ["/app/payer.rb:9:in `charge'", "/app/payer.rb:4:in `work'"]
    error = {"error_class": "ArgumentError", "error_message": "no account"}
    failure = {"error": "no account", "num_attempts": 6, "failed_at": "2026-11-03T13:00:00+01:00"}
    failure |= error | {"backtrace": frames}
    own = {"content_type": "application/json", "message_id": "m-1"}
    reads = {"type": "ArgumentError", "text": "no account", "attempts": 6, "time": NOON}
    reads |= {"stack_trace": "\n".join(frames)}
    restored = own | {"headers": {"region": "eu"}, "routing_key": "order.pay"}
    long_body = b"\xff" * 100
    inspected = '{:content_type=>"application/json", :message_id=>"m-1"}'
    old = [
        Specimen(
            f"sneakers 2.11 {name}",
            f"{queue}-error",
            queue,
            reads | {"dialect": "sneakers-2.11", "stack_trace": ", ".join(frames)},
            body=envelope(properties),
            key="order.pay",
            sends=own | {"body": long_body, "routing_key": "order.pay"},
        )
        for name, queue, properties in [
            ("in plain Ruby", "k6", compact(inspected)),
            ("in Ruby 3.4", "k8", compact('{content_type: "application/json", message_id: "m-1"}')),
            ("in Rails", "k7", compact(list(own.items()))),
        ]
    ]
    return [
        Specimen(
            "sneakers",
            "k1-error",
            "k1",
            reads | {"dialect": "sneakers"},
            {"retry_info": compact(info("k1"))},
            key="order.pay",
            sends=restored,
        ),
        Specimen(
            "sneakers with one error queue for all",
            "all-error",
            "k2",
            reads,
            {"retry_info": compact(info("k2"))},
            key="order.pay",
            sends=restored,
        ),
        Specimen(
            "sneakers after an earlier failure",
            "k3-error",
            "k3",
            reads,
            {"retry_info": compact([info("k3"), ["error", "older"]])},
            key="order.pay",
            sends=restored,
        ),
        Specimen(
            "sneakers with only an error",
            "k4-error",
            "k4",
            {"type": "ArgumentError", "text": "no account"},
            {"retry_info": compact(error), "region": "eu"},
            sends={"headers": {"region": "eu"}, "routing_key": "k4"},
        ),
        Specimen(
            "sneakers after reject!",
            "k5-error",
            "k5",
            {"reason": "REJECTED", "text": ""},
            {"retry_info": compact({"error": "reject", "num_attempts": 6})},
        ),
        *old,
    ]


def rascal() -> list[Specimen]:
    def table(queue: str, recovery: Any) -> tuple[Any, Any]:
        route = {"originalExchange": "shop", "originalRoutingKey": "order.pay"}
        own = route | {"originalQueue": queue, "encryption": {"name": "cards", "iv": "00ff"}}
        error = {"message": "no account", "code": "E_ACCOUNT"}
        return own | {"error": error, "recovery": {queue: recovery}}, {"headers": {"rascal": own}}

    reads = {"dialect": "rascal", "text": "no account", "code": "E_ACCOUNT"}
    nacked, after_nack = table("a1", {"immediateNack": True, "xDeath": {"count": 0}})
    forwarded, after_forward = table("a2", {"forwarded": 1, "republished": 3})
    inherited, after_inherited = table("a3-upstream", {"republished": 1})
    return [
        Specimen(
            "rascal's immediate nack",
            "a1.dead",
            "a1",
            reads,
            {"rascal": nacked, "x-death": [death("a1")]},
            sends=after_nack,
        ),
        Specimen(
            "rascal's forward",
            "a2.parked",
            "a2",
            reads,
            {"rascal": forwarded, "CC": ["a2.order.pay"]},
            sends=after_forward | {"routing_key": "order.pay"},
        ),
        Specimen(
            "rascal with the error of an earlier queue",
            "a3.dead",
            "a3",
            {"reason": "REJECTED", "text": ""},
            {"rascal": inherited, "x-death": [death("a3")]},
            other_queues=("a3-upstream",),
            sends=after_inherited,
        ),
    ]


def poisoned_by_watermill(topic: str, subscriber: str, reason: str = "no account") -> Any:
    return {
        "_watermill_message_uuid": "w-1",
        "reason_poisoned": reason,
        "topic_poisoned": topic,
        "handler_poisoned": "pay",
        "subscriber_poisoned": f"{subscriber}.Subscriber",
    }


def others_on_rabbitmq() -> list[Specimen]:
    own = {"MT-Fault-Address": "rabbitmq://host/faults", "MT-Host-Info": "{}"}
    fault = {
        "MT-Reason": "fault",
        "MT-Fault-ExceptionType": DOTNET_FAILURE["type"],
        "MT-Fault-Message": DOTNET_FAILURE["text"],
        "MT-Fault-RetryCount": 2,
        "MT-Redelivery-Count": 3,
    }
    sender = {"NServiceBus.MessageId": "m-1", "NServiceBus.ReplyToAddress": "shop"}
    return [
        Specimen(
            "masstransit with a counter in its envelope",
            "m1_error",
            "m1",
            {"dialect": "masstransit", "attempts": 3, **DOTNET_FAILURE},
            own | fault,
            compact({"message": {}, "headers": {"MT-Redelivery-Count": 3}}),
            sends={"headers": own},
            warns="/headers/MT-Redelivery-Count",
        ),
        Specimen(
            # It grants no delayed retry to a message whose first was over a day ago.
            "nservicebus after delayed retries",
            "error",
            "n1",
            {"dialect": "nservicebus"},
            sender
            | {"NServiceBus.FailedQ": "n1", "NServiceBus.Retries": "3"}
            | {"NServiceBus.Retries.Timestamp": "2020-01-01 10:00:00:000000 Z"},
            sends={"headers": sender},
        ),
        Specimen(
            "watermill whose topic is an exchange",
            "poison",
            "",
            {"dialect": "watermill", "text": "no account"},
            poisoned_by_watermill("orders", "amqp"),
        ),
    ]


def inherited() -> list[Specimen]:
    def spring(exchange: str, key: str) -> Any:
        route = {"x-original-exchange": exchange, "x-original-routingKey": key}
        return route | {"x-exception-message": "no account"}

    def upstream(queue: str) -> list[Any]:
        return [death(f"{queue}.wait", "expired"), death(queue)]

    return [
        Specimen(
            "spring-amqp with the deaths of an earlier queue",
            "i1.dlq",
            "i1",
            {"dialect": "spring-amqp", "text": "no account"},
            spring("", "i1") | {"x-death": upstream("i1-upstream")},
            other_queues=("i1-upstream", "i1-upstream.wait"),
        ),
        Specimen(
            "an expiry after a rejection in an earlier queue",
            "i2.dead",
            "i2",
            {"reason": "EXPIRED"},
            {"x-death": [death("i2", "expired"), *upstream("i2-upstream")]},
            other_queues=("i2-upstream", "i2-upstream.wait"),
        ),
        Specimen(
            "spring-cloud-stream with a dead-letter queue of another name",
            "i3.dlq",
            "i3.billing",
            {"text": "no account"},
            spring("i3", "order.pay"),
            key="i3.billing",
        ),
    ]


def karafka() -> list[Specimen]:
    def headers(prefix: str, topic: str, **more: str) -> Any:
        place = {"topic": topic, "partition": "0", "offset": "8", "consumer_group": "payer"}
        return own | {f"{prefix}_{name}": value for name, value in (place | more).items()}

    own = {"source_system": "shop", "original_price": "7"}
    reads = {"consumer": "payer", "offset": 8, "reason": "ERROR"}
    return [
        Specimen(
            "karafka",
            "kf1.dead",
            "kf1",
            reads | {"dialect": "karafka", "attempts": 3},
            headers("source", "kf1", attempts="3", trace_id="t"),
            key="ann",
            sends={"headers": own},
        ),
        Specimen(
            "karafka 2.4 with a key",
            "kf2.dead",
            "kf2",
            reads | {"dialect": "karafka-2.4", "attempts": 3},
            headers("original", "kf2", attempts="3", key="ann"),
            key="0",
            sends={"headers": own, "key": b"ann"},
        ),
        Specimen(
            "karafka 2.4 without a key",
            "kf3.dead",
            "kf3",
            reads,
            headers("original", "kf3", attempts="3", key=""),
            key="0",
            sends={"headers": own, "key": None},
        ),
        Specimen(
            "karafka 2.3",
            "kf4.dead",
            "kf4",
            reads,
            headers("original", "kf4"),
            key="0",
            sends={"headers": own},
        ),
        Specimen(
            "karafka's pipe is no failure",
            "kf5",
            "",
            {"dialect": ""},
            headers("source", "kf5-upstream"),
            other_queues=("kf5-upstream",),
        ),
    ]


def others_on_kafka() -> list[Specimen]:
    def throwable(code: str) -> Any:
        parts = {"message": "no account", "code": code, "class_name": "App\\NoAccount"}
        return {f"kafka_throwable_{name}": value for name, value in parts.items()} | {"id": "1"}

    def shared(topic: str, message: str) -> Any:
        parts = {"topic": topic, "partition": "0", "offset": "0", "group": "payer"}
        parts |= {"delivery.count": "5", "message": message}
        return {f"__dlq.errors.{name}": value for name, value in parts.items()}

    laravel_reads = {"dialect": "laravel-kafka", "type": "App\\NoAccount", "text": "no account"}
    share_reads = {"dialect": "kafka-share-group", "consumer": "payer", "attempts": 5}
    stack = "goroutine 7 [running]:\nmain.pay()\n\t/app/pay.go:9 +0x1d\n"
    position = {"original-partition": "0", "original-offset": "8"}
    smallrye = {"dead-letter-topic": "sr1", "dead-letter-reason": "no account"}
    return [
        Specimen(
            "laravel-kafka",
            "lk1-dlq",
            "lk1",
            laravel_reads | {"code": "404"},
            throwable("404"),
            sends={"headers": {"id": "1"}},
        ),
        Specimen(
            "laravel-kafka with a topic of its own",
            "lk2",
            "",
            laravel_reads | {"code": ""},
            throwable("0"),
        ),
        Specimen(
            "watermill",
            "wm1.poison",
            "wm1",
            {"dialect": "watermill", "text": "no account", "consumer": ""},
            poisoned_by_watermill("wm1", "kafka") | {"_watermill_requeuer_retries": "2"},
            sends={"headers": {"_watermill_message_uuid": "w-1"}},
        ),
        Specimen(
            "watermill after a panic",
            "wm2.poison",
            "wm2",
            {"text": 'panic occurred: "boom"', "stack_trace": stack},
            poisoned_by_watermill("wm2", "kafka", f'panic occurred: "boom", stacktrace: \n{stack}'),
            sends={"headers": {"_watermill_message_uuid": "w-1"}},
        ),
        Specimen(
            "wolverine on kafka",
            "wk1.dead",
            "wk1",
            WOLVERINE_READS | {"offset": 8},
            WOLVERINE_FAILURE | position | {"original-destination": "kafka://topic/wk1"},
            sends={"headers": WOLVERINE_OWN},
        ),
        Specimen(
            "wolverine after its retry topics",
            "wk2.dead",
            "wk2",
            WOLVERINE_READS | {"offset": 0, "attempts": 4},
            WOLVERINE_FAILURE
            | position
            | {"original-destination": "kafka://topic/wk2.retry.5m"}
            | {"wolverine-kafka-retry-source": "wk2", "wolverine-kafka-retry-attempt": "4"},
            other_queues=("wk2.retry.5m",),
            sends={"headers": WOLVERINE_OWN},
        ),
        Specimen(
            "a share group's rejection",
            "dlq.sg1",
            "sg1",
            share_reads | {"reason": "REJECTED"},
            shared("sg1", "Offset rejected by client."),
            body=None,
            sends={"body": b"fetched", "headers": {"id": "1"}},
        ),
        Specimen(
            "a share group's delivery limit",
            "dlq.sg2",
            "sg2",
            share_reads | {"reason": "DELIVERY_LIMIT"},
            shared("sg2", "Offset delivery count exceeded the threshold."),
            body=None,
            sends={"body": b"fetched", "headers": {"id": "1"}},
        ),
        Specimen(
            "spring-kafka with the origin of an earlier topic",
            "sk1-dlt",
            "",
            {"dialect": "spring-kafka-retry"},
            {"kafka_original-topic": "sk1-upstream"},
            other_queues=("sk1", "sk1-upstream"),
        ),
        Specimen(
            "an application's own headers",
            "own1_dlq",
            "own1",
            {"dialect": "own", "text": "no account"},
            {"why": "no account", "whence": "own1"},
        ),
        Specimen(
            "smallrye leaves the sender's headers",
            "dead-letter-topic-sr1",
            "sr1",
            {"dialect": "smallrye", "text": "no account"},
            smallrye | {"dead-letter-policy": "keep"},
            sends={"headers": {"dead-letter-policy": "keep"}},
        ),
    ]


OWN_DIALECTS = {
    "own": {
        "when": "header.why",
        "origin": "header.whence",
        "text": "header.why",
        "strip": ["why", "whence"],
    }
}
ON_RABBITMQ = [
    *celery(),
    *dramatiq(),
    *easynetq(),
    *rebus(),
    *wolverine(),
    *symfony(),
    *laravel(),
    *sneakers(),
    *rascal(),
    *inherited(),
    *others_on_rabbitmq(),
]
ON_KAFKA = [*karafka(), *others_on_kafka()]


def as_bytes(body: Any) -> Any:
    return body.encode() if isinstance(body, str) else body


def queues_of(specimens: list[Specimen]) -> set[str]:
    names = {name for each in specimens for name in (each.dead, each.origin, *each.other_queues)}
    return names - {""}


def park_specimens(amqp: Any) -> None:
    """Declares the queues of ON_RABBITMQ, and puts each specimen into its dead-letter queue."""
    for queue in queues_of(ON_RABBITMQ):
        amqp.channel.queue_declare(queue, durable=True)
    for each in ON_RABBITMQ:
        exchange = amqp.exchange(each.dead, "fanout", {each.dead: ""}) if each.key else ""
        properties = {"headers": each.headers, **each.properties}
        amqp.send(each.key or each.dead, as_bytes(each.body), exchange, **properties)
