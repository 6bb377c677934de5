"""Prints every request and response of the API with all its fields set, as Google's library has it.

A line is: SERVICE/METHOD, "input" or "output", the packed bytes in base64, the canonical JSON, and
the JSON with zero values and the proto's own names; tabs are between them.
"""

import base64
import sys

from google.protobuf import json_format, message_factory
from google.protobuf.descriptor import FieldDescriptor as Field

from harness.api import METHODS

VARIANTS = 20  # More than the largest oneof has members.
SAMPLES = {
    Field.CPPTYPE_INT32: [-(2**31), 2**31 - 1, 0],
    Field.CPPTYPE_UINT32: [2**32 - 1, 1, 0],
    Field.CPPTYPE_INT64: [-(2**63), 2**63 - 1, 0],
    Field.CPPTYPE_UINT64: [2**64 - 1, 2**53 + 1, 0],
    Field.CPPTYPE_DOUBLE: [0.1, 1 / 3, -1e300, float("inf"), 0.0],
    Field.CPPTYPE_FLOAT: [0.1, -2.5, 0.0],
    Field.CPPTYPE_BOOL: [True, False],
    Field.CPPTYPE_STRING: ['订单 "7"\\\t\n\x1b\x9b😀', "plain", ""],
}


def sample(field, variant):
    if field.type == Field.TYPE_BYTES:
        values = [bytes(range(256)), b"\xfb\xff", b""]
    elif field.type == Field.TYPE_ENUM:
        values = [value.number for value in field.enum_type.values]
    else:
        values = SAMPLES[field.cpp_type]
    return values[variant % len(values)]


def fill_field(message, field, variant):
    value = getattr(message, field.name)
    if field.message_type and field.message_type.GetOptions().map_entry:
        key, mapped = field.message_type.fields
        if mapped.message_type:
            fill(value[sample(key, variant)], variant)
        else:
            value[sample(key, variant)] = sample(mapped, variant + 1)
    elif field.is_repeated and field.message_type:
        fill(value.add(), variant)
        value.add()
    elif field.is_repeated:
        value.extend([sample(field, variant), sample(field, variant + 1)])
    elif field.message_type:
        value.SetInParent()
        fill(value, variant)
    else:
        setattr(message, field.name, sample(field, variant))


def fill(message, variant):
    if message.DESCRIPTOR.file.package == "google.protobuf":
        message.seconds = 1793700000 + variant
        message.nanos = [0, 120000000, 123456000, 1][variant % 4]
        return
    for field in message.DESCRIPTOR.fields:
        rivals = field.containing_oneof.fields if field.containing_oneof else [field]
        assert len(rivals) <= VARIANTS
        if rivals[variant % len(rivals)] == field:
            fill_field(message, field, variant)


def line(method, side, variant):
    message = message_factory.GetMessageClass(getattr(method, f"{side}_type"))()
    fill(message, variant)
    verbose = {"always_print_fields_with_no_presence": True, "preserving_proto_field_name": True}
    return "\t".join(
        [
            f"{method.containing_service.full_name}/{method.name}",
            side,
            base64.b64encode(message.SerializeToString()).decode(),
            json_format.MessageToJson(message, indent=None),
            json_format.MessageToJson(message, indent=None, **verbose),
        ]
    )


if __name__ == "__main__":
    for method in METHODS.values():
        for side in ("input", "output"):
            sys.stdout.writelines(f"{line(method, side, each)}\n" for each in range(VARIANTS))
