"""dlo reads what Apache's `avro` package writes, and that package reads what dlo has patched.

DLO_TEST_SEED chooses other schemas and values.
"""

import base64
import io
import json
import os
import random
import struct
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import avro.datafile
import avro.io
import avro.schema
import pytest

from harness.bodies import as_json, fields_of, reading_of, replay_patched, report_bodies
from harness.draining import rabbit_config
from harness.letters import count
from harness.server import run_dlo

CODECS = ["null", "deflate", "snappy", "zstandard"]
UUID = {"type": "string", "logicalType": "uuid"}


@dataclass(frozen=True)
class Kind:
    schema: object
    sample: Callable[[], tuple[object, object]]  # A value, and what dlo shows for it.


def same(value):
    return value, value


def in_base64(data):
    return data, base64.b64encode(data).decode()


def clock_text(moment):
    whole_ms = moment.microsecond % 1000 == 0 and moment.microsecond > 0
    return moment.isoformat(timespec="milliseconds" if whole_ms else "auto").replace("+00:00", "Z")


class Kinds(random.Random):
    """Makes random schemas."""

    def named(self, kind, **attributes):
        space = self.choice(["shop", "shop.money"])
        return {"type": kind, "name": f"T{self.getrandbits(60)}", "namespace": space, **attributes}

    def text(self):
        return "".join(self.choices('ab /~"\\\n\0\x7fé订😀', k=self.randrange(20)))

    def integer(self, name, bits):
        def sample():
            limit = 1 << self.randrange(bits)
            return same(self.choice([-limit, limit - 1, self.randrange(-limit, limit)]))

        return Kind(name, sample)

    def double(self):
        def sample():
            value = round(self.uniform(-1, 1), self.randrange(20)) * 10 ** self.randrange(-9, 25)
            return value, Decimal(repr(value))

        return Kind("double", sample)

    def float(self):
        def sample():
            shown = Decimal(self.randrange(-999_999, 999_999)).scaleb(self.randrange(-12, 2))
            return struct.unpack("f", struct.pack("f", shown))[0], shown

        return Kind("float", sample)

    def decimal(self):
        precision = self.randrange(1, 39)
        scale = self.randrange(precision + 1)
        stored = self.choice([{"type": "bytes"}, self.named("fixed", size=16)])
        return Kind(
            {**stored, "logicalType": "decimal", "precision": precision, "scale": scale},
            lambda: same(Decimal(f"{self.randrange(1 - 10**precision, 10**precision)}e-{scale}")),
        )

    def time(self):
        stored, name, unit_us, part = self.choice(
            [
                ("int", "date", 1, datetime.date),
                ("int", "time-millis", 1000, datetime.time),
                ("long", "time-micros", 1, datetime.time),
                ("long", "timestamp-millis", 1000, lambda moment: moment),
                ("long", "timestamp-micros", 1, lambda moment: moment),
            ]
        )

        def sample():
            since = timedelta(microseconds=self.randrange(0, 3 * 10**17, unit_us))
            value = part(datetime(1, 1, 1, tzinfo=UTC) + since)
            return value, value.isoformat() if name == "date" else clock_text(value)

        return Kind({"type": stored, "logicalType": name}, sample)

    def number(self):
        integers = [self.integer("int", 32), self.integer("long", 64)]
        return self.choice([*integers, self.float(), self.double(), self.decimal()])

    def string(self):
        symbols = ["NEW", "PAID", "SENT"]
        return self.choice(
            [
                Kind("string", lambda: same(self.text())),
                Kind("bytes", lambda: in_base64(self.randbytes(self.randrange(200)))),
                Kind(self.named("fixed", size=5), lambda: in_base64(self.randbytes(5))),
                Kind(self.named("enum", symbols=symbols), lambda: same(self.choice(symbols))),
                Kind(UUID, lambda: same(str(uuid.UUID(bytes=self.randbytes(16), version=4)))),
                self.time(),
            ]
        )

    def array(self, depth):
        items = self.any(depth - 1)

        def sample():
            pairs = [items.sample() for _ in range(self.randrange(4))]
            return [value for value, _ in pairs], [shown for _, shown in pairs]

        return Kind({"type": "array", "items": items.schema}, sample)

    def map(self, depth):
        values = self.any(depth - 1)
        return Kind(
            {"type": "map", "values": values.schema},
            lambda: sample_of({self.text(): values for _ in range(self.randrange(4))}),
        )

    def record(self, depth, size=3):
        kinds = {f"f{number}": self.any(depth - 1) for number in range(size)}
        fields = [{"name": name, "type": kind.schema} for name, kind in kinds.items()]
        return Kind(self.named("record", fields=fields), lambda: sample_of(kinds))

    def any(self, depth):
        """A union's branches differ in JSON, so that a patch's value has only one to go to."""
        makers = [lambda: Kind("null", lambda: same(None)), self.number, self.string]
        makers += [lambda: Kind("boolean", lambda: same(self.random() < 0.5))]
        if depth > 0:
            makers += [
                lambda: self.array(depth),
                lambda: self.choice([self.map, self.record])(depth),
            ]
        if self.random() < 0.7:
            return self.choice([*makers, self.number, self.string])()
        branches = [make() for make in self.sample(makers, self.randrange(1, 4))]
        # The package takes two branches that are stored alike for one, and fails on a uuid's.
        by_storage = {stored_as(each.schema): each for each in branches if each.schema != UUID}
        branches = list(by_storage.values()) or [self.number()]
        return Kind([each.schema for each in branches], lambda: self.choice(branches).sample())


def stored_as(schema):
    name = schema if isinstance(schema, str) else schema["type"]
    return "number" if name in ("boolean", "int", "long", "float", "double") else name


def sample_of(kinds):
    pairs = {name: kind.sample() for name, kind in kinds.items()}
    values = {name: value for name, (value, _) in pairs.items()}
    return values, {name: shown for name, (_, shown) in pairs.items()}


def parsed(schema):
    return avro.schema.parse(json.dumps(schema))


def encode(schema, value):
    out = io.BytesIO()
    avro.io.DatumWriter(parsed(schema)).write(value, avro.io.BinaryEncoder(out))
    return out.getvalue()


def decode(schema, body):
    rest = io.BytesIO(body)
    value = avro.io.DatumReader(parsed(schema)).read(avro.io.BinaryDecoder(rest))
    assert rest.read() == b""
    return value


def container(schema, values, codec):
    """With two records in each block."""
    out = io.BytesIO()
    with avro.datafile.DataFileWriter(out, avro.io.DatumWriter(), parsed(schema), codec) as writer:
        for number, value in enumerate(values):
            writer.append(value)
            if number % 2:
                writer.sync()
        writer.flush()
        return out.getvalue()


def config_with(rabbitmq, queue, path):
    decoder = {"match": f"queue:{queue}", "format": "avro", "schema": str(path)}
    return rabbit_config(rabbitmq.url()) | {"decoders": [decoder]}


@pytest.fixture
def kinds():
    seed = os.environ.get("DLO_TEST_SEED", "1")
    print(f"DLO_TEST_SEED={seed}")
    return Kinds(seed)


def test_container_files_of_any_schema_need_no_config(dlo, kinds):
    bodies, expected = [], []
    for _ in range(150):
        kind = kinds.any(depth=3)
        pairs = [kind.sample() for _ in range(kinds.choice([0, 1, 1, 5]))]
        bodies.append(container(kind.schema, [value for value, _ in pairs], kinds.choice(CODECS)))
        expected.append(pairs[0][1] if len(pairs) == 1 else [shown for _, shown in pairs])

    for letter, shown in zip(report_bodies(dlo, "orders", bodies), expected, strict=True):
        assert fields_of(dlo, letter) == shown


def test_a_patch_sets_any_value_and_keeps_the_rest(start_dlo, rabbitmq, amqp, kinds, tmp_path):
    kind, queue, path = kinds.record(depth=4, size=300), amqp.queue("orders"), tmp_path / "a.avsc"
    path.write_text(json.dumps(kind.schema))
    dlo = start_dlo(config_with(rabbitmq, queue, path))
    pairs = [kind.sample() for _ in range(5)]
    letters = report_bodies(dlo, queue, [encode(kind.schema, value) for value, _ in pairs])
    assert [fields_of(dlo, letter) for letter in letters] == [shown for _, shown in pairs]
    kept = kind.schema | {"fields": kind.schema["fields"][:50]}
    names = [field["name"] for field in kind.schema["fields"][50:]]
    new, shown = kind.sample()
    patch = [{"op": "replace", "path": f"/{name}", "value": shown[name]} for name in names]

    bodies, reasons = replay_patched(dlo, amqp, queue, as_json(patch))

    assert reasons == []
    for body, (old, _) in zip(bodies, pairs, strict=True):
        assert decode(kind.schema, body) == old | {name: new[name] for name in names}
        assert body.startswith(encode(kept, {name: old[name] for name in list(old)[:50]}))


PAYMENT = {
    "type": "record",
    "name": "Payment",
    "namespace": "shop",
    "doc": "Neither this nor a default is part of the fingerprint.",
    "fields": [
        {"name": "cents", "type": "long"},
        {"name": "state", "type": {"type": "enum", "name": "State", "symbols": ["NEW", "PAID"]}},
        {"name": "cards", "type": {"type": "map", "values": {"type": "array", "items": "State"}}},
        {"name": "key", "type": ["null", {"type": "fixed", "name": "keys.Key", "size": 2}]},
        {"name": "previous", "type": ["null", "Payment"], "default": None},
    ],
}


def payment(cents):
    return {"cents": cents, "state": "NEW", "cards": {}, "key": None, "previous": None}


def single_object(schema, value):
    return b"\xc3\x01" + parsed(schema).fingerprint() + encode(schema, value)


def test_a_patch_keeps_each_framing_or_says_what_does_not_fit(start_dlo, rabbitmq, amqp, tmp_path):
    queue, path = amqp.queue("payments"), tmp_path / "payment.avsc"
    path.write_text(json.dumps(PAYMENT, indent=2), encoding="utf-8-sig", newline="\r\n")
    dlo = start_dlo(config_with(rabbitmq, queue, path))

    def framings(cents):
        bare = encode(PAYMENT, payment(cents))
        return [bare, single_object(PAYMENT, payment(cents)), b"\0\0\0\0\x07" + bare]

    files = [container(PAYMENT, [payment(1)], codec) for codec in CODECS]
    report_bodies(dlo, queue, framings(1) + files)
    assert count(dlo, "body./cents:1") == 7

    def set_cents(value):
        return replay_patched(dlo, amqp, queue, [{"op": "add", "path": "/cents", "value": value}])

    bodies, reasons = set_cents(2**63)
    assert bodies == []
    assert ["/cents must be a whole number from" in reason for reason in reasons] == [True] * 7

    bodies, _ = set_cents(2**63 - 1)
    assert bodies[:3] == framings(2**63 - 1)
    for body, codec in zip(bodies[3:], CODECS, strict=True):
        with avro.datafile.DataFileReader(io.BytesIO(body), avro.io.DatumReader()) as reader:
            assert (reader.codec, list(reader)) == (codec, [payment(2**63 - 1)])


def test_an_undecoded_body_says_why(start_dlo, tmp_path):
    path = tmp_path / "payment.avsc"
    path.write_text(json.dumps(PAYMENT))
    dlo = start_dlo({"decoders": [{"match": "queue:known", "format": "avro", "schema": str(path)}]})
    snappy = container(PAYMENT, [payment(1)], "snappy")
    rows = [
        ("other", encode(PAYMENT, payment(1)), "name a schema file or a registry"),
        ("known", encode(PAYMENT, payment(1))[:2], "does not fit its schema at the field cards"),
        (
            "known",
            single_object(PAYMENT | {"name": "Payment2", "fields": []}, {}),
            "another schema",
        ),
        ("other", snappy[:-17] + bytes([snappy[-17] ^ 1]) + snappy[-16:], "fails its checksum"),
        ("other", container("bytes", [bytes(17 << 20)] * 4, "deflate"), "the limit of 64 MiB"),
    ]
    for number, (queue, body, problem) in enumerate(rows):
        (letter,) = report_bodies(dlo, queue, [body], id=str(number), content_type="avro/binary")
        assert problem in reading_of(dlo, letter).problem


def test_a_mistake_in_a_schema_file_is_named_with_its_line(tmp_path):
    path, config = tmp_path / "payment.avsc", tmp_path / "dlo.yaml"
    path.write_text('{"type": "array",\n "items": "Money"}')
    config.write_text("decoders: [{match: 'queue:a', format: avro, schema: payment.avsc}]")

    done = run_dlo("migrate", "--config", config, "--data-dir", tmp_path / "data", status=2)

    assert "line 2: the type Money is not defined" in done.stderr
