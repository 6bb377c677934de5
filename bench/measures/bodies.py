"""Orders in gzipped JSON, Avro and protobuf, beside the same orders in plain JSON: reports with a
business key in the body, and a count by a field of the body."""

import gzip
import io
import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import avro.io
import avro.schema
from google.protobuf import descriptor_pb2, message_factory

from bench.letters import SampleLetter
from bench.load import Load, batches_of
from bench.results import Comparison, Sample
from bench.runner import Bench, check_stored
from harness.letters import count
from harness.postgres import Database
from harness.process import run
from harness.server import Dlo

LETTERS = 100_000
BY_BODY = "body./items/4/quantity:3"
PLAIN = "plain JSON"


@dataclass(frozen=True)
class Encoding:
    encode: Callable[[bytes], bytes]  # From JSON.
    content_type: str
    content_encoding: str = ""
    decoder: dict[str, str] = field(default_factory=dict)

    @property
    def config(self) -> dict[str, Any]:
        decoders = {"decoders": [{"match": "queue:shop.*", **self.decoder}]} if self.decoder else {}
        return {"keys": {"order": "body./orderId"}, **decoders}

    def batches(self, letters: list[SampleLetter]) -> Iterator[Any]:
        for batch in batches_of(letters):
            for message in (request.letter.message for request in batch.requests):
                message.body = self.encode(message.body)
                message.content_type = self.content_type
                message.content_encoding = self.content_encoding
            yield batch


def _avro(folder: Path) -> Encoding:
    def record(type_name: str, **fields: object) -> dict[str, object]:
        listed = [{"name": name, "type": kind} for name, kind in fields.items()]
        return {"type": "record", "name": type_name, "fields": listed}

    item = record("Item", sku="string", name="string", quantity="int", price="string")
    order = record(
        "Order",
        orderId="long",
        currency="string",
        customer=record("Customer", id="string", email="string"),
        address=record("Address", street="string", zip="int"),
        items={"type": "array", "items": item},
    )
    path = folder / "order.avsc"
    path.write_text(json.dumps(order))
    writer = avro.io.DatumWriter(avro.schema.parse(path.read_text()))

    def encode(body: bytes) -> bytes:
        out = io.BytesIO()
        writer.write(json.loads(body), avro.io.BinaryEncoder(out))
        return out.getvalue()

    return Encoding(encode, "avro/binary", decoder={"format": "avro", "schema": str(path)})


def _protobuf(folder: Path) -> Encoding:
    path, source = folder / "order.binpb", Path(__file__).parents[1]
    run([sys.executable, "-m", "grpc_tools.protoc", f"-I{source}", f"-o{path}", "order.proto"])
    files = descriptor_pb2.FileDescriptorSet.FromString(path.read_bytes()).file
    order = message_factory.GetMessages(files)["shop.Order"]
    return Encoding(
        lambda body: order(**json.loads(body)).SerializeToString(),
        "application/x-protobuf",
        decoder={"format": "protobuf", "descriptors": str(path), "message": "shop.Order"},
    )


def measure(bench: Bench) -> Iterator[Comparison]:
    letters = bench.letters(bench.scaled(LETTERS))
    total = len(letters)
    matching = sum(json.loads(letter.body)["items"][4]["quantity"] == 3 for letter in letters)
    last_order = json.loads(letters[-1].body)["orderId"]
    encodings = {
        PLAIN: Encoding(bytes, "application/json"),
        "gzipped JSON": Encoding(gzip.compress, "application/json", "gzip"),
        "Avro": _avro(bench.folder),
        "protobuf": _protobuf(bench.folder),
    }
    loads = {
        name: Load(bench, "ReportDeadLetters", encoding.batches(letters))
        for name, encoding in encodings.items()
    }

    def report(name: str, dlo: Dlo) -> Sample:
        seconds = loads[name].send(dlo)
        check_stored(dlo.database, total)
        if count(dlo, f"key.order:{last_order}") != 1:
            raise RuntimeError(f"the key of the last letter in {name} was not indexed")
        return Sample(total / seconds, dlo.process.peak_rss_bytes())

    def report_to_empty_store(name: str) -> Sample:
        with bench.dlo(encodings[name].config) as dlo:
            return report(name, dlo)

    def scan(name: str, store: Database) -> Sample:
        with Dlo(store, encodings[name].config) as dlo:
            count(dlo.start(), "body./currency:XTS")  # Reads the store into PostgreSQL's memory.
            start = time.monotonic()
            found = count(dlo, BY_BODY)
            seconds = time.monotonic() - start
            if found != matching:
                raise RuntimeError(f"found {found} letters in {name}, not {matching}")
            return Sample(seconds / total * 1e6, dlo.process.peak_rss_bytes())

    plain, *others = bench.interleave(
        "letters/s",
        {f"reports with a key, in {name}": partial(report_to_empty_store, name) for name in loads},
    )
    yield from (Comparison(other, plain, target=0.8) for other in others)

    with ExitStack() as stack:
        stores = {name: stack.enter_context(bench.database()) for name in encodings}
        for name, store in stores.items():
            with Dlo(store, encodings[name].config) as dlo:
                report(name, dlo.start())
            store.sql("VACUUM ANALYZE")
        bench.checkpoint()
        plain, *others = bench.interleave(
            "µs a letter",
            {
                f"a count by a field, in {name}": partial(scan, name, stores[name])
                for name in stores
            },
        )
    yield from (Comparison(other, plain, target=3, lower_is_better=True) for other in others)
