"""dlo reads what the packages `msgpack` and `cbor2` write, and a patch gives what they would write.

DLO_TEST_SEED chooses other values.
"""

import base64
import os
import random
import struct
import uuid
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import cbor2
import msgpack
import pytest

from harness.bodies import as_json, fields_of, replay_patched, report_bodies
from harness.draining import rabbit_config
from harness.letters import count

pytestmark = pytest.mark.quick


class Values(random.Random):
    """Each maker gives a value, and what dlo shows for it."""

    def __init__(self, seed):
        super().__init__(seed)
        self.like_json = [self.constant, self.integer, self.real, self.text]
        self.scalars = [*self.like_json, self.binary, self.time]

    def size(self):
        return self.choice([0, 1, 5, 15, 16, 23, 24, 31, 32, 255, 256])

    def constant(self):
        return (self.choice([None, True, False]),) * 2

    def integer(self):
        edge = 2 ** self.choice([0, 5, 7, 8, 15, 16, 31, 32, 63, 64]) - self.randrange(2)
        return (self.choice([min(edge, 2**64 - 1), -min(edge, 2**63), self.getrandbits(40)]),) * 2

    def real(self):
        (value,) = struct.unpack(">d", bytes([self.randrange(0x7F)]) + self.randbytes(7))
        value = self.choice([value, -value, self.randrange(10**6) / 100 + 0.001])
        shown = Decimal(repr(value))
        # With neither a point nor an exponent, a patch would spell an integer.
        return (value, shown) if shown.as_tuple().exponent else self.real()

    def text(self):
        return ("".join(self.choices('ab /~"\\\n\0é订😀', k=self.size())),) * 2

    def binary(self):
        data = self.randbytes(self.size())
        return data, base64.b64encode(data).decode()

    def moment(self):
        seconds = self.choice([self.randrange(-(2**32), 2**32), self.getrandbits(31)])
        micros = self.choice([0, self.randrange(1000) * 1000 + 1])
        moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(0, seconds, micros)
        return moment, moment.isoformat().replace("+00:00", "Z")

    def any(self, depth, scalars):
        if depth == 0 or self.random() < 0.5:
            return self.choice(scalars)()
        pairs = [self.any(depth - 1, scalars) for _ in range(self.choice([0, 1, 3, 17]))]
        values, shown = [value for value, _ in pairs], [shown for _, shown in pairs]
        if self.random() < 0.5:
            return values, shown
        has_numbers = scalars is self.scalars and self.random() < 0.3
        keys = [n - 2 if has_numbers else f"{n}{self.text()[0]}." for n in range(len(pairs))]
        return dict(zip(keys, values, strict=True)), dict(zip(map(str, keys), shown, strict=True))


class Msgpack(Values):
    content_type = "application/x-msgpack"

    def __init__(self, seed):
        super().__init__(seed)
        self.scalars.append(self.extension)

    def dumps(self, value):
        return msgpack.packb(value, datetime=True)

    def time(self):
        return self.moment()

    def extension(self):
        code, (data, shown) = self.randrange(98), self.binary()
        return msgpack.ExtType(code, data), {"type": code, "data": shown}


class Cbor(Values):
    content_type = "application/cbor"

    def __init__(self, seed):
        super().__init__(seed)
        self.scalars += [self.bignum, self.decimal, self.day, self.uuid, self.tagged]

    def dumps(self, value):
        return cbor2.dumps(value, datetime_as_timestamp=True)

    def time(self):
        """Always with a fraction, since a patch keeps a time's being a double."""
        moment, shown = self.moment()
        return (moment, shown) if moment.microsecond else self.time()

    def bignum(self):
        return (self.choice([1, -1]) * (2**65 + self.getrandbits(200)),) * 2

    def decimal(self):
        return (Decimal(f"{self.randrange(-(10**30), 10**30)}e-4"),) * 2

    def day(self):
        day = date.fromordinal(self.randrange(1, 3_000_000))
        return day, day.isoformat()

    def uuid(self):
        value = uuid.UUID(bytes=self.randbytes(16))
        return value, str(value)

    def tagged(self):
        text, _ = self.text()
        return cbor2.CBORTag(4711, text), text


@pytest.fixture(scope="module")
def server(start_module_dlo, rabbitmq):
    return start_module_dlo(rabbit_config(rabbitmq.url()))


@pytest.fixture(params=[Msgpack, Cbor])
def values(request):
    seed = os.environ.get("DLO_TEST_SEED", "1")
    print(f"DLO_TEST_SEED={seed}")
    return request.param(seed)


def test_any_value_is_read_exactly(server, values, unique_name):
    pairs = [values.any(3, values.scalars) for _ in range(100)]
    bodies = [values.dumps({"n": n, "value": value}) for n, (value, _) in enumerate(pairs)]

    letters = report_bodies(server, unique_name, bodies, content_type=values.content_type)

    for letter, (_, shown) in zip(letters, pairs, strict=True):
        assert fields_of(server, letter)["value"] == shown
    assert count(server, f"queue:{unique_name} body./n:<10") == 10


def random_edit(values, name):
    """An operation on a list of that name, with the list before and after it."""
    make = values.choice(values.scalars)
    old, other, (new, shown) = make()[0], values.any(2, values.scalars)[0], make()
    plain, plain_shown = values.any(2, values.like_json)
    first, end = f"/{name}/0", f"/{name}/-"
    operation, after = values.choice(
        [
            ({"op": "replace", "path": first, "value": shown}, [new, other]),
            ({"op": "replace", "path": first, "value": shown}, [new, other]),
            ({"op": "add", "path": end, "value": plain_shown}, [old, other, plain]),
            ({"op": "remove", "path": first}, [other]),
            ({"op": "move", "from": first, "path": end}, [other, old]),
            ({"op": "copy", "from": f"/{name}/1", "path": first}, [other, old, other]),
        ]
    )
    return operation, [old, other], after


def test_a_patch_gives_the_bytes_that_the_library_would(server, values, amqp):
    queue = amqp.queue("q")
    edits = {f"f{n}": random_edit(values, f"f{n}") for n in range(400)}
    body = values.dumps({name: before for name, (_, before, _) in edits.items()})
    report_bodies(server, queue, [body], content_type=values.content_type)

    patch = as_json([operation for operation, _, _ in edits.values()])
    bodies, reasons = replay_patched(server, amqp, queue, patch)

    assert reasons == []
    assert bodies == [values.dumps({name: after for name, (_, _, after) in edits.items()})]


def test_a_value_that_does_not_fit_leaves_the_letter_unrepaired(server, values, amqp):
    queue = amqp.queue("q")
    report_bodies(server, queue, [values.dumps({"key": b"1"})], content_type=values.content_type)

    patch = [{"op": "replace", "path": "/key", "value": "not base64"}]

    assert replay_patched(server, amqp, queue, patch) == ([], ["/key must be a string in base64"])
