"""dlo undoes what each library compresses, and that library undoes what dlo has patched.

DLO_TEST_SEED chooses other bodies.
"""

import gzip
import json
import os
import random
import zlib
from functools import partial

import cramjam
import kombu.compression
import lz4.block
import lz4.frame
import pytest
import zstandard

from harness.bodies import fields_of, reading_of, replay_patched, report_bodies
from harness.draining import rabbit_config
from harness.letters import count


def in_two(compress):
    return lambda plain: compress(plain[:9]) + compress(plain[9:])


def zstd_stream(plain):
    """It states no size, and asks for a window of a gigabyte."""
    stream = zstandard.ZstdCompressor(write_content_size=False).compressobj()
    packed = stream.compress(plain) + stream.flush()
    return packed[:5] + bytes([20 << 3]) + packed[6:]


def celery(name):
    return lambda plain: kombu.compression.compress(plain, name)[0]


# The content encoding, and how to compress and undo it.
SENDERS = [
    ("", gzip.compress, gzip.decompress),
    ("x-gzip", in_two(gzip.compress), gzip.decompress),
    ("utf-8", celery("gzip"), zlib.decompress),
    ("", partial(zlib.compress, level=3), zlib.decompress),
    ("deflate", partial(zlib.compress, wbits=10), zlib.decompress),
    ("deflate", partial(zlib.compress, wbits=-15), partial(zlib.decompress, wbits=-15)),
    ("", in_two(zstandard.compress), zstandard.decompress),
    ("zstd", zstd_stream, zstandard.decompress),
    ("", partial(lz4.frame.compress, content_checksum=True), lz4.frame.decompress),
    ("lz4", lz4.block.compress, lz4.block.decompress),
    (
        "LZ4",
        partial(lz4.block.compress, store_size=False),
        partial(lz4.block.decompress, uncompressed_size=1 << 20),
    ),
    ("", cramjam.snappy.compress, cramjam.snappy.decompress),
    ("snappy", cramjam.snappy.compress_raw, cramjam.snappy.decompress_raw),
]


@pytest.fixture(scope="module")
def server(start_module_dlo, rabbitmq):
    return start_module_dlo(rabbit_config(rabbitmq.url()))


@pytest.mark.quick
def test_each_library_is_read_and_reads_what_was_patched(server, amqp):
    seed = os.environ.get("DLO_TEST_SEED", "1")
    print(f"DLO_TEST_SEED={seed}")
    chance, queue = random.Random(seed), amqp.queue("q")
    sent = []
    for number, (encoding, compress, undo) in enumerate(SENDERS):
        for size in (0, chance.randrange(2000), chance.randrange(70_000, 150_000)):
            note = chance.choice([chance.randbytes(size).hex(), "ab" * size])
            order = {"note": note, "paid": False}
            body = bytes(compress(json.dumps(order).encode()))
            name = f"{number}-{len(sent)}"
            (letter,) = report_bodies(server, queue, [body], id=name, content_encoding=encoding)
            assert fields_of(server, letter) == order, name
            sent.append((undo, json.dumps(order | {"paid": True}).encode()))

    patch = [{"op": "replace", "path": "/paid", "value": True}]
    bodies, reasons = replay_patched(server, amqp, queue, patch)

    assert reasons == []
    for body, (undo, expected) in zip(bodies, sent, strict=True):
        assert bytes(undo(body)) == expected


def test_a_bomb_that_states_no_size_is_undecoded(server, unique_name):
    zeros = bytes(65 << 20)
    bombs = {"zstd": zstd_stream(zeros), "lz4": lz4.block.compress(zeros, store_size=False)}
    for name, body in bombs.items():
        (letter,) = report_bodies(server, unique_name, [body], id=name, content_encoding=name)
        assert "more than the limit of 64 MiB" in reading_of(server, letter).problem, name


def test_text_that_seems_compressed_is_text_unless_it_says_that_it_is(server, unique_name):
    report_bodies(server, unique_name, [b"x^2 + 1"])
    report_bodies(server, unique_name, [b"x^2 + 2"], id="declared", content_encoding="gzip")

    assert count(server, f"queue:{unique_name} body:x^2") == 2
    assert count(server, f'queue:{unique_name} body:"+ 1" -is:undecoded') == 1
    assert count(server, f"queue:{unique_name} message-id:declared is:undecoded") == 1
