"""Letters with a schema from Pulsar's registry: their fields, their replays and their exports."""

import base64
import io
import json

import fastavro
import pytest
from google.protobuf import descriptor_pb2, duration_pb2
from pulsar.schema import AvroSchema

from harness.access import token_entry
from harness.cold import archived, export, folder_config, load, old_letter, parse
from harness.draining import await_letters
from harness.letters import count, report


def record(*names):
    fields = [{"name": name, "type": "long", "default": -1} for name in names]
    return {"type": "record", "name": "Order", "doc": "An order. " * 20, "fields": fields}


OLD, NEW = record("amount"), record("fee", "amount")


def typed(definition, kind="AVRO"):
    return {"schema": {"type": kind, "definition": definition}}


def encoded(definition, **values):
    out = io.BytesIO()
    fastavro.schemaless_writer(out, definition, values)
    return out.getvalue()


def decoded(dlo, letter):
    return json.loads(dlo.cli("show", letter.id, "--decoded").stdout)


def values(messages):
    """Java's generic consumer reads each with the version that it names."""
    return [json.loads(each["value"]) for each in messages]


def versions(pulsar, topic):
    path = topic.removeprefix("persistent://")
    return len(pulsar.admin("GET", f"schemas/{path}/schemas")["getSchemaResponses"])


@pytest.fixture
def evolved(pulsar_java, orders):
    """The topic has OLD as version 0, and NEW as version 1."""
    for definition in (OLD, NEW):
        pulsar_java.send(orders, [], **typed(definition))
    return orders


def test_each_letter_is_read_and_replayed_under_its_own_version(
    pulsar, pulsar_java, office, evolved
):
    pulsar_java.send(evolved, [{"content": encoded(NEW, fee=1, amount=20)}], **typed(NEW))
    pulsar_java.send(evolved, [{"content": encoded(OLD, amount=30)}], **typed(OLD))
    letters = office.drain(pulsar_java.fail(evolved, "billing", 2, **typed(NEW)), 2)
    fields = sorted((decoded(office.dlo, each) for each in letters), key=len)
    assert fields == [{"amount": 30}, {"fee": 1, "amount": 20}]
    assert count(office.dlo, f'queue:"{evolved}" body./amount:>25') == 1

    office.replay(evolved)

    seen = values(pulsar_java.receive(evolved, "billing", 2, **typed(NEW)))
    assert sorted(seen, key=str) == [{"amount": 30}, {"fee": 1, "amount": 20}]
    assert versions(pulsar, evolved) == 2


@pytest.mark.parametrize("is_typed", [True, False])
def test_python_files_a_letter_under_its_consumer_s_schema_and_dlo_finds_the_writer_s(
    pulsar, pulsar_java, office, evolved, is_typed
):
    def reading():
        return {"schema": AvroSchema(None, schema_definition=NEW)}

    pulsar_java.send(evolved, [{"content": encoded(OLD, amount=30)}], **typed(OLD))
    office.drain(pulsar.fail(evolved, "billing", 1, **reading() if is_typed else {}), 1)

    office.replay(evolved)

    (seen,) = pulsar.receive(evolved, "billing", 1, **reading())
    assert seen.value() == {"fee": -1, "amount": 30}


def test_a_patch_is_written_in_the_letter_s_schema(pulsar_java, office, evolved, tmp_path):
    pulsar_java.send(evolved, [{"content": encoded(OLD, amount=30)}], **typed(OLD))
    office.drain(pulsar_java.fail(evolved, "billing", 1, **typed(OLD)), 1)
    patch = tmp_path / "patch.json"
    patch.write_text('[{"op": "replace", "path": "/amount", "value": 3000}]')

    office.replay(evolved, "--patch", patch)

    seen = pulsar_java.receive(evolved, "billing", 1, **typed(NEW))
    assert values(seen) == [{"amount": 3000}]


def test_another_topic_takes_the_schema_as_its_policy_says(
    pulsar, pulsar_java, office, namespace, evolved
):
    newer, other, plain = (f"{namespace}/{name}" for name in ("newer", "other", "plain"))
    pulsar.create(newer, other, plain, subscriptions=["billing"])
    pulsar_java.send(newer, [], **typed(NEW))
    pulsar_java.send(other, [], schema={"type": "STRING"})
    pulsar_java.send(evolved, [{"content": encoded(OLD, amount=30)}], **typed(OLD))
    office.drain(pulsar_java.fail(evolved, "billing", 1, **typed(OLD)), 1)

    refused = office.replay(evolved, "--to", other, status=3)
    for topic in (newer, plain):
        office.replay(evolved, "--copy", "--to", topic)

    assert "has no version of the letter's schema" in office.failures(refused)[0]
    seen = pulsar_java.receive(newer, "billing", 1, **typed(NEW))
    assert values(seen) == [{"amount": 30}]
    assert versions(pulsar, plain) == 0


def test_a_topic_that_insists_on_its_schema_takes_only_what_that_reads(pulsar, pulsar_java, office):
    topic = f"{pulsar.namespace(schema_validation_enforced=True)}/orders"
    pulsar_java.receive(topic, "billing", 0, **typed(OLD))
    for body in (b"not an order", encoded(OLD, amount=5)):
        report(office.dlo, "", body=body, origin={"broker": "bus", "queue": topic})

    job = office.replay(topic, status=3)

    assert "schema" in office.failures(job)[0].lower()
    assert values(pulsar_java.receive(topic, "billing", 1, **typed(OLD))) == [{"amount": 5}]


def test_a_mask_reaches_a_typed_body_and_the_keys(pulsar, pulsar_java, start_dlo, orders):
    card, schema = b"4111111111111111", typed(record("card", "amount"))
    content = encoded(record("card", "amount"), card=int(card), amount=5)
    sent = {"content": content, "key_bytes": card, "ordering_key": card}
    pulsar_java.send(orders, [sent], **schema)
    config = {
        "brokers": {"bus": pulsar.broker(orders)},
        "tokens": [token_entry(role, role) for role in ("admin", "support")],
        "masks": [{"field": "body./card"}],
    }
    dlo = start_dlo(config, token="admin")
    (letter,) = await_letters(dlo, 1)

    shown = dlo.cli("show", letter.id, env={"DLO_TOKEN": "support"}).stdout

    assert dlo.cli("show", letter.id).stdout.count(card.decode()) == 3
    assert (shown.count("[masked]"), card.decode() in shown, "amount" in shown) == (
        3,
        False,
        True,
    ), shown


def native_protobuf():
    files = descriptor_pb2.FileDescriptorSet()
    duration_pb2.DESCRIPTOR.CopyToProto(files.file.add())
    files.file[0].name, files.file[0].package = "wait.proto", "shop"
    return {
        "fileDescriptorSet": base64.b64encode(files.SerializeToString()).decode(),
        "rootMessageTypeName": "shop.Duration",
        "rootFileDescriptorName": "wait.proto",
    }


@pytest.mark.parametrize(
    ("schema", "content", "fields"),
    [
        ({"type": "JSON", "definition": OLD}, b'{"amount": 5}', {"amount": 5}),
        ({"type": "INT64"}, (-7).to_bytes(8, signed=True), -7),
        (
            {"type": "PROTOBUF_NATIVE", "definition": native_protobuf()},
            b"\x08\x04\x10\x05",
            {"seconds": 4, "nanos": 5},
        ),
    ],
    ids=["json", "int64", "protobuf"],
)
def test_other_types_are_read_and_keep_their_version(
    pulsar_java, office, orders, schema, content, fields
):
    pulsar_java.send(orders, [{"content": content}], schema=schema)
    automatic = {"schema": {"type": "AUTO_CONSUME"}}
    (letter,) = office.drain(pulsar_java.fail(orders, "billing", 1, **automatic), 1)
    assert decoded(office.dlo, letter) == fields

    office.replay(orders)

    (seen,) = pulsar_java.receive(orders, "billing", 1, **automatic)
    assert (seen["content"], seen["schema_version"]) == (content, bytes(8))


def test_the_schema_is_stored_once_and_goes_into_exports_and_the_archive(
    pulsar, pulsar_java, start_dlo, evolved, tmp_path
):
    sent = [{"content": encoded(OLD, amount=amount)} for amount in range(5)]
    pulsar_java.send(evolved, sent, **typed(OLD))
    dead_letters = pulsar_java.fail(evolved, "billing", 5, **typed(OLD))
    first = start_dlo({"brokers": {"bus": pulsar.broker(dead_letters)}})
    await_letters(first, 5)
    assert first.database.sql("SELECT count(*) FROM dictionary") == [(1,)]
    first.cli("erase", "body./amount:0", "--yes", "--note", "asked")
    carried = [
        {name: each[name] for name in ("origin", "message", "bodySchema")}
        for each in parse(export(first))
    ]
    broker = pulsar.broker(management=pulsar.admin_url)
    second = start_dlo(folder_config(tmp_path) | {"brokers": {"bus": broker}})

    load(second, [old_letter(number, **letter) for number, letter in enumerate(carried)])
    second.cli("archive", "run", "--yes")

    assert len(archived(second, "body./amount:>0")) == 4
    second.cli("archive", "restore", "body./amount:3", "--yes")
    second.cli("replay", "body./amount:3", "--include", "discarded", "--yes")
    seen = pulsar_java.receive(evolved, "billing", 1, **typed(NEW))
    assert values(seen) == [{"amount": 3}]
