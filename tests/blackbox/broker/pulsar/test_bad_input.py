"""Entries that no client would write, on a real Pulsar: each becomes a letter that says so."""

import zlib

import pulsar as official
import pytest

from harness import pulsar_wire as wire
from harness.draining import await_letters
from harness.letters import count
from harness.process import run
from harness.pulsar_wire import entry, send_entries
from harness.server import run_dlo
from harness.waiting import wait_until

ZLIB = 2
BOMB = zlib.compress(bytes(5 << 20))


def chunk(uuid, index, payload, of=3):
    place = {wire.CHUNK_COUNT: of, wire.TOTAL_SIZE: of * len(payload), wire.CHUNK_INDEX: index}
    return entry(payload, {wire.UUID: uuid} | place)


@pytest.fixture(scope="module")
def shared(pulsar, start_module_dlo):
    topic = f"{pulsar.namespace()}/dead"
    pulsar.create(topic)
    broker = pulsar.broker(topic, options={"timeout": "2s"})
    return start_module_dlo({"brokers": {"bus": broker}}), topic


@pytest.fixture
def drained(pulsar, shared):
    """Sends entries, and gives the letters that they became once all are acknowledged."""
    dlo, topic = shared
    before = count(dlo)

    def drain(entries, expected):
        send_entries(pulsar.port, topic, entries)
        letters = await_letters(dlo, before + expected)[before:]
        wait_until(lambda: pulsar.backlog(topic, "dlo") == 0, "the acknowledgements")
        assert count(dlo) == before + expected
        return letters

    return drain


@pytest.mark.parametrize(
    ("payload", "metadata", "defect"),
    [
        (BOMB, {wire.COMPRESSION: ZLIB, wire.UNCOMPRESSED_SIZE: 2**31 - 1}, "more than 64 MiB"),
        (BOMB, {wire.COMPRESSION: ZLIB, wire.UNCOMPRESSED_SIZE: 10}, "not as long as it says"),
        (b"\0\0\0\2\x18\1x", {wire.BATCH_SIZE: 2}, "does not hold the messages that it says"),
        (b"typed", {wire.SCHEMA_VERSION: (9).to_bytes(8)}, "does not have the schema"),
        (b"typed", {wire.SCHEMA_VERSION: b"odd"}, "does not have the schema"),
    ],
    ids=["bomb", "lying-bomb", "short-batch", "missing-schema", "odd-schema"],
)
def test_an_odd_entry_is_kept_and_its_neighbour_is_drained(drained, payload, metadata, defect):
    odd, neighbour = drained([entry(payload, metadata), entry(b"next")], 2)

    assert defect in odd.source.defect
    assert odd.message.body == payload
    assert (neighbour.message.body, neighbour.source.defect) == (b"next", "")


def test_chunks_that_interleave_or_were_sent_twice_are_joined(drained):
    order = [("a", 0), ("b", 0), ("a", 1), ("a", 0), ("b", 1), ("a", 1), ("b", 2), ("a", 2)]

    letters = drained([chunk(uuid, index, f"{uuid}{index}".encode()) for uuid, index in order], 2)

    assert [each.message.body for each in letters] == [b"b0b1b2", b"a0a1a2"]


def test_chunks_of_a_message_that_never_completes_are_kept_one_by_one(pulsar, shared, drained):
    entries = [chunk("cut", 0, b"c0"), chunk("cut", 1, b"c1"), chunk("headless", 2, b"h2")]

    letters = drained([*entries, entry(b"next")], 4)

    defects = {each.message.body: each.source.defect for each in letters}
    assert {body for body, defect in defects.items() if defect} == {b"c0", b"c1", b"h2"}
    assert defects[b"c1"] == (
        "it is chunk 2 of 3 of a message whose other chunks did not all come, "
        "so it is kept as it came"
    )
    assert f"Read {count(shared[0])} messages" in run_dlo("peek", pulsar.url(), shared[1]).stderr


def test_an_encrypted_batch_is_one_letter_that_keeps_its_keys(pulsar, shared, drained, tmp_path):
    private, public = tmp_path / "private.pem", tmp_path / "public.pem"
    run(["openssl", "genrsa", "-traditional", "-out", private, "2048"])
    run(["openssl", "rsa", "-in", private, "-pubout", "-out", public])
    keys = official.CryptoKeyReader(str(public), str(private))
    settings = {"batching_enabled": True, "batching_max_publish_delay_ms": 60_000}
    settings |= {"encryption_key": "payments-key", "crypto_key_reader": keys}
    pulsar.produce(shared[1], [{"content": b"card number"}] * 2, **settings)

    (letter,) = drained([], 1)

    assert letter.source.defect == "its payload is encrypted, so it is kept as it came"
    assert letter.message.pulsar.encrypted
    assert b"card number" not in letter.message.body
    assert b"payments-key" in letter.message.pulsar.metadata_bytes
