"""dlo reads what Google's library writes, and that library reads what dlo has patched.

The schemas are random, and dlo gets each both as text and as protoc's descriptor set.
DLO_TEST_SEED chooses other schemas and messages.
"""

import json
import os
import random
import struct
from pathlib import Path

import grpc_tools
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.unknown_fields import UnknownFieldSet
from grpc_tools import protoc

from harness.bodies import fields_of, reading_of, replay_patched, report_bodies, unknown
from harness.draining import rabbit_config
from harness.letters import search_ids
from harness.server import run_dlo

INTEGERS = [
    f"{kind}{bits}" for kind in ("int", "uint", "sint", "fixed", "sfixed") for bits in (32, 64)
]
NUMBERS = [*INTEGERS, "bool", "float", "double"]
WELL_KNOWN = {
    "any": ["Any"],
    "duration": ["Duration"],
    "struct": ["Struct", "Value", "ListValue"],
    "timestamp": ["Timestamp"],
    "wrappers": ["BytesValue", "DoubleValue", "Int64Value", "StringValue", "UInt32Value"],
}
HEADS = {
    "proto2": 'syntax = "proto2";',
    "proto3": 'syntax = "proto3";',
    "2023": 'edition = "2023";',
}
# No schema may use this number, so it is unknown in every message.
UNKNOWN_NAME, UNKNOWN_FIELD = "19000", b"\xc0\xa3\x09\x07"


def compile_set(folder, name, *options):
    include = Path(grpc_tools.__file__).parent / "_proto"
    output = folder / f"{name}.binpb"
    arguments = [f"-I{folder}", f"-I{include}", f"-o{output}", *options, f"{name}.proto"]
    assert protoc.main(["protoc", *arguments]) == 0
    return output


def load(descriptors, name):
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(descriptors.read_bytes()).file:
        pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))


class Schemas(random.Random):
    """Writes random .proto files, whose main type is shop.Order."""

    def file(self, syntax):
        self.syntax = syntax
        self.numbers = iter([*self.sample(range(1, 200), 199), *range(2**29 - 999, 2**29)])
        features = ["field_presence = IMPLICIT", "repeated_field_encoding = EXPANDED"]
        extension = "extensions 300 to 400;" if syntax != "proto3" else ""
        lines = [
            f"{HEADS[syntax]} package shop; // A comment with a {{",
            *(f'import "google/protobuf/{name}.proto";' for name in WELL_KNOWN),
            *(
                f"option features.{f};"
                for f in features
                if syntax == "2023" and self.random() < 0.5
            ),
            "enum State { NEW = 0; PAID = 1; LOST = -7; }",
            f"message Order {{ message Line {{ {self.fields(8)} }} {self.fields(40)}",
            f"{extension} }}",
            f"message Other {{ message Line {{ {self.fields(3)} }} {self.fields(5)} }}",
            "extend Order { repeated sint64 tags = 300; repeated Other more = 301; }"
            * bool(extension),
        ]
        return "\n".join(lines)

    def fields(self, count):
        makers = [self.plain] * 5 + [self.repeated] * 2 + [self.map, self.oneof, self.special]
        return "\n".join(self.choice(makers)() for _ in range(count))

    def type(self):
        known = [f"google.protobuf.{name}" for names in WELL_KNOWN.values() for name in names]
        own = ["State", "Line", "Order.Line", ".shop.Order", "shop.Other"]
        return self.choice(self.choice([NUMBERS, NUMBERS, ["string", "bytes"], own, known]))

    def field(self, kind, option=""):
        number = next(self.numbers)
        return f"{kind} snake_Case{number} = {number} {option and f'[{option}]'};"

    def plain(self):
        labels = {"proto2": ["optional"], "proto3": ["", "", "optional"], "2023": [""]}
        return self.field(f"{self.choice(labels[self.syntax])} {self.type()}")

    def repeated(self):
        return self.field(f"repeated {self.type()}")

    def map(self):
        key = self.choice([self.choice(INTEGERS), "string", "bool"])
        return self.field(f"map<{key}, {self.type()}>")

    def oneof(self):
        members = " ".join(self.field(self.type()) for _ in range(3))
        return f"oneof choice{next(self.numbers)} {{ {members} }}"

    def special(self):
        """What only this syntax has."""
        number = next(self.numbers)
        choices = {
            "proto2": [
                self.field(f"repeated {self.choice(NUMBERS)}", "packed = true"),
                self.field("optional string", 'default = "a;]"'),
                f"repeated group Part{number} = {number} {{ optional int32 size = 1; }}",
            ],
            "proto3": [self.field(f"repeated {self.choice(NUMBERS)}", "packed = false")],
            "2023": [
                self.field("Order.Line", "features.message_encoding = DELIMITED"),
                self.field("int32", "features.field_presence = EXPLICIT"),
            ],
        }
        return self.choice(choices[self.syntax])


def is_map(field):
    return field.message_type and field.message_type.GetOptions().map_entry


def is_own(field):
    return field.message_type and field.message_type.file.package == "shop"


def value_in(message, field):
    return message.Extensions[field] if field.is_extension else getattr(message, field.name)


class Messages(random.Random):
    """Fills messages with random values."""

    def text(self):
        return "".join(self.choices('ab /~"\\\n\0\x7fé订😀', k=self.randrange(6)))

    def integer(self, low, high):
        return self.choice([low, high - 1, 0, 1, self.randrange(low, high)])

    def real(self):
        wide = self.choice([0, 0.1, -1e-40, 3e38, float("-inf"), self.uniform(-1e9, 1e9)])
        return struct.unpack("f", struct.pack("f", wide))[0] if self.random() < 0.5 else wide

    def scalar(self, field):
        return {
            FieldDescriptor.CPPTYPE_INT32: lambda: self.integer(-(2**31), 2**31),
            FieldDescriptor.CPPTYPE_INT64: lambda: self.integer(-(2**63), 2**63),
            FieldDescriptor.CPPTYPE_UINT32: lambda: self.integer(0, 2**32),
            FieldDescriptor.CPPTYPE_UINT64: lambda: self.integer(0, 2**64),
            FieldDescriptor.CPPTYPE_DOUBLE: self.real,
            FieldDescriptor.CPPTYPE_FLOAT: self.real,
            FieldDescriptor.CPPTYPE_BOOL: lambda: self.random() < 0.5,
            FieldDescriptor.CPPTYPE_ENUM: lambda: self.choice([0, 1, -7]),
            FieldDescriptor.CPPTYPE_STRING: lambda: (
                self.text()
                if field.type == field.TYPE_STRING
                else self.randbytes(self.randrange(5))
            ),
        }[field.cpp_type]()

    def json(self):
        return self.choice([None, True, 1.5, self.text(), [], [0, {}], {self.text(): [None]}])

    def fill_known(self, message, depth):
        name = message.DESCRIPTOR.name
        if name == "Any":
            held = self.choice(["shop.Other", "google.protobuf.Duration"])
            kind = message.DESCRIPTOR.file.pool.FindMessageTypeByName(held)
            message.Pack(self.fill(message_factory.GetMessageClass(kind)(), depth - 1))
        elif name in ("Timestamp", "Duration"):
            unit = self.choice([1, 10**3, 10**6, 10**9])
            # Durations of both signs would merge into one that the library cannot show.
            least = 0 if name == "Duration" else -(10**19)
            message.FromNanoseconds(self.randrange(least, 10**19) // unit * unit)
        elif name in WELL_KNOWN["struct"]:
            shown = {"Struct": {self.text(): self.json()}, "ListValue": [self.json()]}
            json_format.ParseDict(shown.get(name, self.json()), message)
        else:
            message.value = self.scalar(message.DESCRIPTOR.fields[0])

    def fill_field(self, message, field, depth):
        value = value_in(message, field)
        if is_map(field):
            key, item = field.message_type.fields
            for name in [self.scalar(key) for _ in range(self.randint(1, 3))]:
                if item.message_type:
                    self.fill(value[name], depth - 1)
                else:
                    value[name] = self.scalar(item)
        elif field.is_repeated and field.message_type:
            for _ in range(self.randint(1, 2)):
                self.fill(value.add(), depth - 1)
        elif field.is_repeated:
            value.extend(self.scalar(field) for _ in range(self.randint(1, 3)))
        elif field.message_type:
            self.fill(value, depth - 1)
        else:
            setattr(message, field.name, self.scalar(field))

    def fill(self, message, depth=2, share=0.5):
        kind = message.DESCRIPTOR
        message.SetInParent()
        if kind.file.package != "shop":
            self.fill_known(message, depth)
            return message
        for field in [*kind.fields, *kind.file.pool.FindAllExtensions(kind)]:
            if depth >= 0 and self.random() < share / (1 if depth == 2 else 2):
                self.fill_field(message, field, depth)
        message.MergeFromString(UNKNOWN_FIELD)
        return message


def official_json(message):
    return json_format.MessageToDict(
        message,
        always_print_fields_with_no_presence=True,
        preserving_proto_field_name=True,
        descriptor_pool=message.DESCRIPTOR.file.pool,
    )


def assert_shown(shown, official, place=""):
    """Google's JSON has 64-bit integers in quotes, and no unknown fields."""
    if isinstance(official, dict):
        assert shown.keys() - {UNKNOWN_NAME} == official.keys(), place
        for name, value in official.items():
            assert_shown(shown[name], value, f"{place}/{name}")
    elif isinstance(official, list):
        for index, pair in enumerate(zip(shown, official, strict=True)):
            assert_shown(*pair, f"{place}/{index}")
    elif isinstance(official, float):
        assert float(shown) == official, place
    else:
        is_quoted = isinstance(official, str) and type(shown) is int
        assert (str(shown) if is_quoted else shown) == official, place


def messages_within(message, pointer=""):
    """It and each of the schema's own messages in it, by their pointers."""
    yield pointer, message
    for field, value in message.ListFields():
        if field.is_extension or not is_own(field):
            continue
        if is_map(field):
            items = value.items() if is_own(field.message_type.fields[1]) else []
        else:
            items = enumerate(value) if field.is_repeated else [(None, value)]
        for key, item in items:
            step = json.dumps(key) if isinstance(key, bool) else str(key)
            inner = "" if key is None else "/" + step.replace("~", "~0").replace("/", "~1")
            yield from messages_within(item, f"{pointer}/{field.name}{inner}")


def change(chance, message):
    """Makes one change somewhere in the message, and gives the operations that do the same."""
    pointer, target = chance.choice(list(messages_within(message)))
    field = chance.choice(list(target.DESCRIPTOR.fields))
    donor, operations = type(target)(), []
    chance.fill_field(donor, field, depth=1)
    value = official_json(donor)[field.name]
    # What a patch spells out has no unknown fields.
    json_format.ParseDict(
        {field.name: value}, donor := type(target)(), descriptor_pool=field.file.pool
    )
    path = f"{pointer}/{field.name}"
    if field.is_repeated and not is_map(field) and chance.random() < 0.7:
        operations += [{"op": "add", "path": f"{path}/-", "value": item} for item in value]
    elif field.has_presence and target.HasField(field.name) and chance.random() < 0.3:
        target.ClearField(field.name)
        return [{"op": "remove", "path": path}]
    else:
        chosen = field.containing_oneof and target.WhichOneof(field.containing_oneof.name)
        operations += [{"op": "remove", "path": f"{pointer}/{chosen}"}] if chosen else []
        operations += [{"op": "add", "path": path, "value": value}]
        target.ClearField(field.name)
    target.MergeFrom(donor)
    return operations


@pytest.fixture
def seed():
    chosen = os.environ.get("DLO_TEST_SEED", "1")
    print(f"DLO_TEST_SEED={chosen}")
    return chosen


def write_schemas(seed, folder, queue_named):
    """Returns the decoders for each syntax as text and as a set, and the class for each queue."""
    decoders, classes = [], {}
    for syntax in HEADS:
        text = folder / f"shop_{syntax}.proto"
        text.write_text(Schemas(seed + syntax).file(syntax))
        descriptors = compile_set(folder, text.stem, "--include_imports")
        for key, path in [("schema", text), ("descriptors", descriptors)]:
            queue = queue_named(f"{syntax}-{key}")
            decoders.append({"match": f"queue:{queue}", key: str(path), "message": "shop.Order"})
            classes[queue] = load(descriptors, "shop.Order")
    return decoders, classes


@pytest.mark.quick
def test_random_messages_read_as_the_library_reads_them(start_dlo, seed, tmp_path):
    decoders, classes = write_schemas(seed, tmp_path, str)
    dlo, chance = start_dlo({"decoders": decoders}), Messages(seed)

    for queue, order in classes.items():
        # Messages that follow each other are merged.
        parts = [[chance.fill(order()) for _ in range(1 + number % 3)] for number in range(15)]
        bodies = [b"".join(part.SerializeToString() for part in each) for each in parts]
        for letter, body, each in zip(
            report_bodies(dlo, queue, bodies), bodies, parts, strict=True
        ):
            shown = fields_of(dlo, letter)
            assert shown[UNKNOWN_NAME] == [7] * len(each)
            assert_shown(shown, official_json(order.FromString(body)))


def comparable(message):
    """Its fields, and each message's unknown ones. Bytes would differ in their order."""
    inner = {place: len(UnknownFieldSet(each)) for place, each in messages_within(message)}
    return official_json(message), inner


def test_random_patches_do_what_the_library_does(start_dlo, rabbitmq, amqp, seed, tmp_path):
    decoders, classes = write_schemas(seed, tmp_path, amqp.queue)
    dlo, chance = start_dlo({**rabbit_config(rabbitmq.url()), "decoders": decoders}), Messages(seed)

    for queue, order in classes.items():
        body = b"".join(chance.fill(order()).SerializeToString() for _ in range(2))
        expected = order.FromString(body)
        patch = [operation for _ in range(40) for operation in change(chance, expected)]
        report_bodies(dlo, queue, [body])

        sent, reasons = replay_patched(dlo, amqp, queue, patch)

        assert reasons == []
        assert comparable(order.FromString(sent[0])) == comparable(expected)


ORDER = """syntax = "proto3";
package shop;
import "money.proto";
message Order { uint64 customer = 1; Money total = 2; int32 retries = 3; }
"""
MONEY = 'syntax = "proto3"; package shop; message Money { string currency = 1; sint64 cents = 2; }'


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "order.proto").write_text(ORDER)
    (tmp_path / "money.proto").write_text(MONEY)
    return tmp_path


def test_orders_are_found_and_repaired(start_dlo, rabbitmq, amqp, shop):
    queue, descriptors = amqp.queue("orders"), compile_set(shop, "order", "--include_imports")
    order = load(descriptors, "shop.Order")
    decoder = {"match": f"queue:{queue}", "descriptors": str(descriptors)}
    dlo = start_dlo({**rabbit_config(rabbitmq.url()), "decoders": [decoder]})
    # Fields that a newer producer added: a text, and a message with a number.
    newer, framing = b"\x4a\x0fann@example.com\x52\x04\x08\xc0\xc4\x07", b"\0\0\0\0\x2a\0"

    def body(customer, currency):
        return order(
            customer=customer, total={"currency": currency, "cents": -5}
        ).SerializeToString()

    bodies = [body(2**64 - 1, "EU") + newer, framing + body(2**64 - 2, "EU"), b"\x0a\x03ann"]
    ids = report_bodies(dlo, queue, bodies)

    assert search_ids(dlo, f"body./customer:{2**64 - 1}") == ids[:1]
    assert sorted(search_ids(dlo, "body./retries:0 body./total/cents:<0")) == ids[:2]
    assert search_ids(dlo, "mentions:ann@example.com mentions:123456") == ids[:1]
    assert unknown(dlo, "-body./retries:0") == 1
    assert "shop.Order.customer is not encoded as its type" in reading_of(dlo, ids[2]).problem

    patch = [{"op": "add", "path": "/retries", "value": 2**31}]
    sent, reasons = replay_patched(dlo, amqp, queue, patch)
    assert sent == []
    assert sum("/retries must be a whole number" in reason for reason in reasons) == 2
    patch = [{"op": "replace", "path": "/total/currency", "value": "EUR"}]
    sent, _ = replay_patched(dlo, amqp, queue, patch)
    assert sent == [body(2**64 - 1, "EUR") + newer, framing + body(2**64 - 2, "EUR")]


def test_a_set_without_its_imports_is_refused_with_the_remedy(shop):
    config = shop / "dlo.yaml"
    decoder = {"match": "queue:orders", "descriptors": str(compile_set(shop, "order"))}
    config.write_text(json.dumps({"decoders": [decoder]}))

    refused = run_dlo("migrate", "--config", config, status=2)

    assert "the import money.proto is missing" in refused.stderr
    assert "--include_imports" in refused.stderr
