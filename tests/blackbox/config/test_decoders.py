"""`decoders`: which entry a letter gets, and the mistakes that are refused."""

import gzip
import json
import zlib

import pytest

from harness.bodies import fields_of, report_bodies, unknown
from harness.letters import search_ids
from harness.server import run_dlo

SCHEMA = {"type": "record", "name": "Order", "fields": [{"name": "customer", "type": "long"}]}
AVRO_7 = b"\x0e"
MSGPACK_7 = b"\x81\xa8customer\x07"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "order.avsc").write_text(json.dumps(SCHEMA))
    (tmp_path / "broken.avsc").write_text('{"type": "record"')
    (tmp_path / "two.proto").write_text('syntax = "proto3"; message Order {} message Refund {}')
    return tmp_path


def test_an_entry_reads_the_letters_that_were_stored_before_it(start_dlo, folder):
    keys = {"customer": "body./customer"}
    before = start_dlo({"keys": keys})
    framed = b"\0\0\0\0\x01" + AVRO_7
    ids = report_bodies(before, "avro", [AVRO_7, gzip.compress(AVRO_7), framed, b'{"customer":7}'])
    ids += report_bodies(before, "packed", [zlib.compress(MSGPACK_7, wbits=-15)])
    assert (search_ids(before, "key.customer:7"), unknown(before, "key.customer:7")) == (
        [ids[3]],
        4,
    )
    before.stop()
    decoders = [
        {"match": "queue:avro", "schema": str(folder / "order.avsc")},
        {"match": "queue:*", "format": "MsgPack", "compression": "deflate"},
    ]

    dlo = start_dlo({"keys": keys, "decoders": decoders}, database=before.database)

    assert [fields_of(dlo, each) for each in ids] == [{"customer": 7}] * 5
    assert sorted(search_ids(dlo, "key.customer:7")) == ids


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("match: 'body./a:1', format: cbor", "match: body./a:1 cannot be used here"),
        ("match: 'is:undecoded', format: cbor", "match: is:undecoded cannot be used here"),
        ("match: orders, format: cbor", "choose by queue:NAME"),
        ("match: 'queue:a', schema: order.binpb", "goes under `descriptors`"),
        ("match: 'queue:a'", "say how to read the bodies"),
        ("match: 'queue:a', format: avr", 'format: unknown format; did you mean "avro"?'),
        ("match: 'queue:a', format: json", "JSON needs no entry"),
        ("match: 'queue:a', format: avro", "format: this format needs schema"),
        ("match: 'queue:a', format: xml, schema: order.avsc", "this format has no schemas"),
        ("match: 'queue:a', compression: rar", "compression: expected gzip"),
        ("match: 'queue:a', schema: missing.avsc", "missing.avsc"),
        ("match: 'queue:a', schema: broken.avsc", "broken.avsc"),
        ("match: 'queue:a', schema: order.avsc, message: Order", "message: it is for protobuf"),
        ("match: 'queue:a', schema: two.proto, message: Ordr", "Order"),
        ("match: 'queue:a', schema: order.avsc, registry: 'http://127.0.0.1:1'", "only one of"),
        ("match: 'queue:a', format: cbor, user: ann", "are for a registry"),
    ],
)
def test_a_mistake_is_refused_with_its_line(folder, entry, said):
    config = folder / "dlo.yaml"
    config.write_text(f"decoders:\n  - {{{entry}}}\n")

    refused = run_dlo("migrate", "--config", config, status=2).stderr

    assert "dlo.yaml:2" in refused
    assert said in refused
