"""Random messages go from a real broker through the store and the archive, and come back the same.

DLO_TEST_SEED chooses other messages.
"""

import os
import random
import struct
from datetime import timedelta

import pika
import pytest

from harness.amqp import Amqp
from harness.cold import MARCH, export, folder_config, load, parse
from harness.draining import await_letters, run_job
from harness.letters import count

MESSAGE_COUNT = 100
OLD = "received-until:2025-01-01"
NAMES = ["a", "A", "tenant", "订单", "a.b"]
PIECES = [
    "a",
    "7",
    " ",
    "\0",
    "\n",
    '"',
    "\\",
    "\x7f",
    "é",
    "订",
    "😀",
    "\u2028",
    "\ufffd",
    "\ufeff",
]
BAD_BYTES = [b"\xff", b"\xc0\x80", b"\xed\xa0\x80", b"\xe8\xae"]

# The bits of AMQP's property flags. user_id is left out: RabbitMQ takes only the sender's own.
HEADERS, DELIVERY_MODE, PRIORITY, EXPIRATION, TIMESTAMP = 13, 12, 11, 8, 6
TEXT_PROPERTIES = [15, 14, 10, 9, 7, 5, 3, 2]


class Chance(random.Random):
    def some(self, make, most):
        return [make() for _ in range(self.randint(0, most))]

    def text(self):
        return "".join(self.some(lambda: self.choice(PIECES), 4))

    def data(self):
        """Often empty, often text, and sometimes text but for one byte."""
        almost = self.text().encode() + self.choice(BAD_BYTES) + self.text().encode()
        return self.choice([b"", self.text().encode(), almost, self.randbytes(self.randint(1, 40))])

    def maybe(self, value):
        return self.choice([None, value, value])

    def number(self, size):
        """Its bytes, often those of a limit."""
        edges = [b"\0" * size, b"\xff" * size, b"\x80".ljust(size, b"\0")[:size]]
        return self.choice([*edges, self.randbytes(size), self.randbytes(size)])

    def real(self):
        return self.choice([-0.0, 0.1, 1e-45, 3.4e38, self.uniform(-1e9, 1e9)])


@pytest.fixture
def chance():
    seed = os.environ.get("DLO_TEST_SEED", "1")
    print(f"DLO_TEST_SEED={seed}")
    return Chance(seed)


@pytest.fixture
def round_trip(start_dlo, tmp_path):
    """Drains, archives, restores and replays the messages, and gives the replay mark of each."""

    def run(broker, expected):
        dlo = start_dlo(folder_config(tmp_path) | {"brokers": {"main": broker}})
        await_letters(dlo, expected)
        # Only a finished month is archived, and only an import can put letters there.
        aged = [
            letter | {"id": "", "receiveTime": (MARCH + timedelta(seconds=at)).isoformat()}
            for at, letter in enumerate(parse(export(dlo)))
        ]
        load(dlo, aged)
        dlo.cli("discard", OLD, "--yes")
        assert dlo.json("archive", "run")[0]["moved"] == expected
        assert count(dlo, OLD) == 0

        dlo.cli("archive", "restore", OLD, "--yes")
        dlo.cli("reopen", OLD, "--yes")
        job = run_job(dlo, OLD)

        assert job.published == expected
        letters = await_letters(dlo, expected, OLD)
        return [f"letter={letter.id};job={job.id};count=1".encode() for letter in letters]

    return run


def short(content):
    return bytes([len(content)]) + content


def long(content):
    return struct.pack(">I", len(content)) + content


def amqp_value(chance, depth):
    widths = {"b": 1, "B": 1, "s": 2, "u": 2, "I": 4, "i": 4, "l": 8, "T": 8, "D": 5, "V": 0}
    others = {
        "t": lambda: bytes([chance.randint(0, 1)]),
        "f": lambda: struct.pack(">f", chance.real()),
        "d": lambda: struct.pack(">d", chance.real()),
        "S": lambda: long(chance.data()),
        "x": lambda: long(chance.data()),
        "F": lambda: long(amqp_entries(chance, depth + 1)),
        "A": lambda: long(b"".join(chance.some(lambda: amqp_value(chance, depth + 1), 3))),
    }
    tag = chance.choice([*widths, *"tfdSSSx", *("FFAA" if depth < 4 else "")])
    if tag in others:
        return tag.encode() + others[tag]()
    return tag.encode() + chance.number(widths[tag])


def amqp_entries(chance, depth=0):
    def entry():
        name = chance.choice([chance.choice(NAMES).encode(), chance.data()])
        return short(name) + amqp_value(chance, depth)

    return b"".join(chance.some(entry, 3 if depth else 8))


def amqp_properties(chance):
    """By flag, in their order on the wire. A missing one is None."""
    properties = {flag: chance.maybe(short(chance.data())) for flag in TEXT_PROPERTIES} | {
        HEADERS: chance.maybe(long(amqp_entries(chance))),
        DELIVERY_MODE: chance.maybe(bytes([chance.randint(1, 2)])),
        PRIORITY: chance.maybe(chance.number(1)),
        EXPIRATION: chance.maybe(short(b"3600000")),
        TIMESTAMP: chance.maybe(chance.number(8)),
    }
    return dict(sorted(properties.items(), reverse=True))


class WireProperties(pika.BasicProperties):
    """As they are on the wire, where pika would lose types and repeats."""

    def __init__(self, by_flag=None):
        super().__init__()
        present = {flag: wire for flag, wire in (by_flag or {}).items() if wire is not None}
        self.wire = struct.pack(">H", sum(1 << flag for flag in present))
        self.wire += b"".join(present.values())

    def encode(self):
        return [self.wire]

    def decode(self, encoded, offset=0):
        self.wire = encoded[offset:]
        return self


def contents(amqp, queue):
    taken = amqp.take_all(queue)
    assert len(taken) == MESSAGE_COUNT
    return [(each.body, each.properties.wire) for each in taken]


def test_rabbitmq_gets_back_every_byte_but_the_expiration(
    any_rabbitmq, unique_name, chance, round_trip, monkeypatch
):
    monkeypatch.setitem(pika.spec.props, WireProperties.INDEX, WireProperties)
    sent = [(chance.data(), amqp_properties(chance)) for _ in range(MESSAGE_COUNT)]
    with Amqp(any_rabbitmq, unique_name) as amqp:
        dead, work, twin = map(amqp.queue, ["dead", "work", "twin"])
        for body, properties in sent:
            amqp.channel.basic_publish("", dead, body, WireProperties(properties))

        drain = {"from": dead, "origin": work}
        marks = round_trip({"url": any_rabbitmq.url(), "drain": [drain]}, len(sent))

        # RabbitMQ 4 sorts headers, so what is expected passes through the broker too.
        for (body, properties), mark in zip(sent, marks, strict=True):
            headers = (properties[HEADERS] or b"")[4:] + short(b"x-dlo-replay") + b"S" + long(mark)
            expected = properties | {HEADERS: long(headers), EXPIRATION: None}
            amqp.channel.basic_publish("", twin, body, WireProperties(expected))

        assert contents(amqp, work) == contents(amqp, twin)


def test_kafka_gets_back_every_key_value_and_header(kafka, unique_name, chance, round_trip):
    def header():
        return chance.choice([*NAMES, "", "message-id"]), chance.maybe(chance.data())

    def record():
        key, value = chance.maybe(chance.data()), chance.maybe(chance.data())
        return {"key": key, "value": value, "headers": chance.some(header, 6)}

    sent = [record() for _ in range(MESSAGE_COUNT)]
    dead = f"{unique_name}-dlt"
    kafka.create(unique_name, dead)
    kafka.produce(dead, sent)

    marks = round_trip(kafka.broker({"from": dead, "origin": unique_name}), len(sent))

    assert [(got.key(), got.value(), got.headers()) for got in kafka.read(unique_name)] == [
        (each["key"], each["value"], [*each["headers"], ("x-dlo-replay", mark)])
        for each, mark in zip(sent, marks, strict=True)
    ]


def java_text(chance):
    return chance.text() + chance.choice(["", "", "\ud83d"])


def java_value(chance, *more_types):
    widths = {"Byte": 1, "Short": 2, "Integer": 4, "Long": 8}
    texts = {name: int.from_bytes(chance.number(n), signed=True) for name, n in widths.items()}
    texts |= {"Boolean": chance.choice(["true", "false"]), "String": chance.text()}
    texts |= {name: chance.choice([chance.real(), "NaN"]) for name in ("Float", "Double")}
    kinds = [*texts, *more_types]
    texts |= {"Character": chance.choice("a\0订\ud83d"), "byte[]": chance.data().hex()}
    kind = chance.choice(kinds)
    return [kind, str(texts[kind])]


def jms_message(chance):
    def named(*more_types):
        names = chance.sample(["a", "A", "tenant", "订单"], chance.randint(0, 4))
        return {name: java_value(chance, *more_types) for name in names}

    bodies = {
        "text": chance.maybe(java_text(chance)),
        "bytes": chance.data().hex(),
        "map": named("Character", "byte[]"),
        "stream": list(named("Character", "byte[]").values()),
        "object": chance.text(),
        "plain": None,
    }
    kind = chance.choice(list(bodies))
    return {
        "kind": kind,
        "body": bodies[kind],
        "properties": named(),
        "correlation_id": chance.maybe(java_text(chance)),
        "type": chance.maybe(java_text(chance)),
    }


def test_a_jms_consumer_sees_what_it_saw_before(activemq5, unique_name, chance, round_trip):
    sent = [jms_message(chance) for _ in range(MESSAGE_COUNT)]
    activemq5.send(unique_name, sent[::2])
    activemq5.send(unique_name, sent[1::2], compress=True)
    seen = activemq5.fail(unique_name, len(sent))

    broker = {"url": activemq5.url(), "drain": [activemq5.dead_letters(unique_name)]}
    marks = round_trip(broker, len(sent))

    for message, mark in zip(seen, marks, strict=True):
        message["properties"]["dloReplay"] = ["String", mark.decode()]
    assert activemq5.take(unique_name) == seen


def pulsar_message(chance, content):
    names = chance.sample(NAMES, chance.randint(0, 4))
    optional = chance.choice([{"partition_key": chance.text()}, {"key_bytes": chance.data()}]) | {
        "ordering_key": chance.data(),
        "event_timestamp": chance.choice([1, 2**63 - 1, chance.getrandbits(41)]),
    }
    message = {name: value for name, value in optional.items() if chance.maybe(True)}
    return message | {"content": content, "properties": {name: chance.text() for name in names}}


def avro_record(*fields):
    fields = [{"name": name, "type": "bytes", "default": ""} for name in fields]
    return {"type": "AVRO", "definition": {"type": "record", "name": "Order", "fields": fields}}


@pytest.mark.parametrize("is_typed", [False, True], ids=["bytes", "avro"])
def test_a_pulsar_consumer_sees_what_it_saw_before(
    pulsar, pulsar_java, namespace, chance, round_trip, is_typed
):
    def content():
        data = chance.data()
        return bytes([2 * len(data)]) + data if is_typed else chance.maybe(data)

    origin, dead = f"{namespace}/orders", f"{namespace}/dead"
    typed = {"schema": avro_record("data")} if is_typed else {}
    if is_typed:
        # The schema of the letters gets another number at the origin than where they died.
        pulsar_java.receive(origin, "billing", 0, schema=avro_record("older", "data"))
    pulsar_java.receive(origin, "billing", 0, **typed)
    packings = [{"compression": name} for name in ("NONE", "LZ4", "ZLIB", "ZSTD", "SNAPPY")]
    packings += [each | {"batched": True} for each in packings]
    for packing in packings:
        sent = [pulsar_message(chance, content()) for _ in range(MESSAGE_COUNT // len(packings))]
        pulsar_java.send(dead, sent, **packing, **typed)
    seen = pulsar_java.receive(dead, "witness", MESSAGE_COUNT, **typed)

    broker = pulsar.broker({"from": dead, "origin": origin}, management=pulsar.admin_url)
    marks = round_trip(broker, len(seen))

    version = (1).to_bytes(8) if is_typed else None
    for message, mark in zip(seen, marks, strict=True):
        message["properties"]["x-dlo-replay"] = mark.decode()
        message |= {"topic": origin, "schema_version": version}
    assert pulsar_java.receive(origin, "billing", len(seen), **typed) == seen
