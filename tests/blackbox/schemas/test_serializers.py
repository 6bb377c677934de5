"""Bodies that Confluent's own serializers made, with a real Apicurio where that can serve them."""

import json
import sys
from decimal import Decimal

import pytest
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, message_factory

from harness.api import pb
from harness.letters import report, search_ids
from harness.orders import ORDER, await_schemas, counted, kept_schemas, orders_config
from harness.process import run
from harness.waiting import wait_until

pytestmark = pytest.mark.slow

AMOUNT = {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}
PAYMENT = ORDER | {"fields": [*ORDER["fields"], {"name": "amount", "type": AMOUNT}]}
STOCK = 'syntax = "proto3"; message Shelf {} message Item { string sku = 1; }'


class TextClient(SchemaRegistryClient):
    """Registers a .proto file's text, since this Apicurio refuses the serializer's descriptor."""

    def register_schema_full_response(self, subject, _schema, *arguments, **options):
        return super().register_schema_full_response(
            subject, Schema(STOCK, "PROTOBUF"), *arguments, **options
        )


def send(dlo, serializer, topic, value):
    body = serializer(value, SerializationContext(topic, MessageField.VALUE))
    return report(dlo, topic, body=body).id


def item_class(folder):
    (folder / "stock.proto").write_text(STOCK)
    run([sys.executable, "-m", "grpc_tools.protoc", "-I.", "-oset", "stock.proto"], cwd=folder)
    files = descriptor_pb2.FileDescriptorSet.FromString((folder / "set").read_bytes()).file
    return message_factory.GetMessages(files)["Item"]


def avro_serializer(url, schema):
    return AvroSerializer(SchemaRegistryClient({"url": url}), json.dumps(schema))


def test_letters_outlive_apicurios_loss_and_its_reuse_of_their_ids(start_dlo, apicurio, tmp_path):
    dlo = start_dlo(orders_config(apicurio.url))
    payment = {"order": "o-1", "customer": "ann", "amount": Decimal("12.50")}
    old = send(dlo, avro_serializer(apicurio.url, PAYMENT), "orders", payment)
    item = item_class(tmp_path)
    protobuf = ProtobufSerializer(item, TextClient({"url": apicurio.url}))
    stock = send(dlo, protobuf, "orders.stock", item(sku="s-1"))
    await_schemas(dlo)

    apicurio.stop()
    dlo.restart()
    assert search_ids(dlo, "key.order:o-1 body./amount:12.50") == [old]
    assert search_ids(dlo, "body./sku:s-1") == [stock]

    apicurio.start()
    new = send(dlo, avro_serializer(apicurio.url, ORDER), "orders", payment | {"order": "o-2"})
    wait_until(lambda: kept_schemas(dlo) == 3)
    wait_until(lambda: search_ids(dlo, "key.order:o-1,o-2") == [new, old])


def test_protobuf_with_imports_and_json_schema(start_dlo, registry):
    dlo = start_dlo(orders_config(registry.url))
    client = SchemaRegistryClient({"url": registry.url})
    request = pb.ReportDeadLetterRequest(letter={"origin": {"queue": "refunds"}})
    send(dlo, ProtobufSerializer(pb.ReportDeadLetterRequest, client), "orders", request)
    schema = json.dumps({"title": "Order", "type": "object"})
    send(dlo, JSONSerializer(schema, client), "orders.json", {"order": "o-1"})

    assert counted(dlo, "body./letter/origin/queue:refunds") == (1, 0)
    assert counted(dlo, "key.order:o-1") == (1, 0)
