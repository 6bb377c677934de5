"""`dlo show` has all that is stored of a message."""

import struct

from harness.api import pb
from harness.letters import report

SAMPLES = {str: ("text", "text"), bytes: (b"\xff", "0xff"), int: (7, "7"), bool: (True, "yes")}


def rows(dlo, queue, message):
    letter = report(dlo, queue, message=message)
    return [" ".join(line.split()) for line in dlo.cli("show", letter.id).stdout.splitlines()]


def test_every_property_of_every_broker_is_shown(shared_dlo, unique_name):
    fields = pb.Message.DESCRIPTOR.fields
    brokers = [each for each in fields if each.message_type and "Prop" in each.message_type.name]
    assert len(brokers) >= 3
    for broker in brokers:
        properties, expected = {}, []
        for field in broker.message_type.fields:
            if field.message_type:
                continue
            is_list = isinstance(field.default_value, list)
            value, text = SAMPLES[str if is_list else type(field.default_value)]
            if field.enum_type:
                value, text = 1, field.enum_type.values[1].name.rsplit("_", 1)[1].lower()
            properties[field.name] = [value] if is_list else value
            expected.append(f"{field.name.replace('_', ' ')} {text}")
        assert set(expected) <= set(rows(shared_dlo, unique_name, {broker.name: properties}))


def test_a_float_has_the_digits_that_it_was_written_with(shared_dlo, unique_name):
    header = {"name": "ratio", "float_bits": struct.unpack("I", struct.pack("f", 0.1))[0]}
    assert "ratio float 0.1" in rows(shared_dlo, unique_name, {"headers": [header]})
