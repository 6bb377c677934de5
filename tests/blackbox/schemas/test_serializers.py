"""Bodies that Confluent's own serializers made, with a real Apicurio where that can serve them."""

import json
from decimal import Decimal

import pytest
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from harness.api import pb
from harness.letters import report, search_ids
from harness.orders import ORDER, await_schemas, counted, kept_schemas, orders_config
from harness.paths import ROOT
from harness.waiting import wait_until

pytestmark = pytest.mark.slow

AMOUNT = {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}
PAYMENT = ORDER | {"fields": [*ORDER["fields"], {"name": "amount", "type": AMOUNT}]}


class TextClient(SchemaRegistryClient):
    """Registers a .proto file's text, since this Apicurio refuses the serializer's descriptor."""

    def register_schema_full_response(self, subject, _schema, *arguments, **options):
        text = (ROOT / "proto/dlo/v1/letter.proto").read_text()
        return super().register_schema_full_response(
            subject, Schema(text, "PROTOBUF"), *arguments, **options
        )


def send(dlo, serializer, topic, value):
    body = serializer(value, SerializationContext(topic, MessageField.VALUE))
    return report(dlo, topic, body=body).id


def avro_serializer(url, schema):
    return AvroSerializer(SchemaRegistryClient({"url": url}), json.dumps(schema))


def test_letters_outlive_apicurios_loss_and_its_reuse_of_their_ids(start_dlo, apicurio):
    dlo = start_dlo(orders_config(apicurio.url))
    payment = {"order": "o-1", "customer": "ann", "amount": Decimal("12.50")}
    old = send(dlo, avro_serializer(apicurio.url, PAYMENT), "orders", payment)
    protobuf = ProtobufSerializer(pb.Origin, TextClient({"url": apicurio.url}))
    origin = send(dlo, protobuf, "orders.origins", pb.Origin(queue="refunds"))
    await_schemas(dlo)

    apicurio.stop()
    dlo.restart()
    assert search_ids(dlo, "key.order:o-1 body./amount:12.50") == [old]
    assert search_ids(dlo, "body./queue:refunds") == [origin]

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
