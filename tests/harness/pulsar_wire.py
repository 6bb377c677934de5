"""Pulsar's binary protocol by hand, for what no client sends and what no standalone broker does.

A protobuf message is a dict by field number. A value is a number, bytes, text, a dict or a list.
"""

import socket
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

CONNECT, CONNECTED, SUBSCRIBE, PRODUCER, SEND, SEND_RECEIPT = 2, 3, 4, 5, 6, 7
MESSAGE, ACK, FLOW, SUCCESS, ERROR, CLOSE_CONSUMER, PRODUCER_SUCCESS = 9, 10, 11, 13, 14, 16, 17
PING, PONG, PARTITIONS, LOOKUP, STATS, TOPICS, GET_SCHEMA = 18, 19, 21, 23, 25, 32, 34
# Fields of a message's metadata.
COMPRESSION, UNCOMPRESSED_SIZE, BATCH_SIZE, SCHEMA_VERSION = 8, 9, 11, 16
UUID, CHUNK_COUNT, TOTAL_SIZE, CHUNK_INDEX = 26, 27, 28, 29

Fields = Mapping[int, Any]


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def pack(fields: Fields) -> bytes:
    packed = b""
    for number, values in fields.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, int):
                packed += _varint(number << 3) + _varint(value % 2**64)
                continue
            data = pack(value) if isinstance(value, dict) else value
            data = data.encode() if isinstance(data, str) else data
            packed += _varint(number << 3 | 2) + _varint(len(data)) + data
    return packed


def unpack(packed: bytes) -> dict[int, list[Any]]:
    """One level, of numbers and bytes."""
    rest = iter(packed)

    def varint(first: int) -> int:
        return first if first < 128 else first & 127 | varint(next(rest)) << 7

    fields: dict[int, list[Any]] = {}
    for first in rest:
        tag, number = varint(first), varint(next(rest))
        value = bytes(next(rest) for _ in range(number)) if tag & 7 == 2 else number
        fields.setdefault(tag >> 3, []).append(value)
    return fields


def _crc32c(data: bytes) -> int:
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return crc ^ 0xFFFFFFFF


def _sized(data: bytes) -> bytes:
    return len(data).to_bytes(4) + data


def entry(payload: bytes, metadata: Fields | None = None) -> bytes:
    checked = _sized(pack({1: "by-hand", 2: 0, 3: 1_700_000_000_000, **(metadata or {})})) + payload
    return b"\x0e\x01" + _crc32c(checked).to_bytes(4) + checked


def frame(kind: int, fields: Fields, after: bytes = b"") -> bytes:
    return _sized(_sized(pack({1: kind, kind: dict(fields)})) + after)


def commands(link: socket.socket) -> Iterator[tuple[int, dict[int, list[Any]]]]:
    with link.makefile("rb") as stream:
        while data := stream.read(int.from_bytes(stream.read(4))):
            command = unpack(data[4 : 4 + int.from_bytes(data[:4])])
            yield command[1][0], unpack(command[command[1][0]][0])


def send_entries(port: int, topic: str, entries: Sequence[bytes]) -> None:
    """To a real broker, which has to be the topic's owner. It stores them without a look inside."""
    with socket.create_connection(("127.0.0.1", port)) as link:
        answers = commands(link)

        def call(request: bytes, expected: int) -> None:
            link.sendall(request)
            kind, fields = next(answers)
            assert kind == expected, fields

        call(frame(CONNECT, {1: "by-hand", 4: 19}), CONNECTED)
        call(frame(LOOKUP, {1: topic, 2: 1}), LOOKUP + 1)
        call(frame(PRODUCER, {1: topic, 2: 1, 3: 2}), PRODUCER_SUCCESS)
        for number, each in enumerate(entries):
            call(frame(SEND, {1: 1, 2: number}, each), SEND_RECEIPT)


Answer = Callable[[dict[int, list[Any]]], bytes]


class PulsarPeer:
    """A broker on loopback whose every topic holds `entries`, from `with` to its end.

    Each of those is a function of how often it was delivered before. `answers` replace its own, by
    the kind of command. `heard` has every command, and `acknowledged` the entries' numbers.
    """

    def __init__(self, *entries: Callable[[int], bytes]) -> None:
        self.entries = entries
        self.deliveries = [0] * len(entries)
        self.acknowledged: set[int] = set()
        self.heard: list[tuple[int, dict[int, list[Any]]]] = []
        self._flowing: set[int] = set()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"pulsar://127.0.0.1:{self._listener.getsockname()[1]}"
        self.answers: dict[int, Answer] = {
            CONNECT: lambda _: frame(CONNECTED, {1: "peer", 2: 19, 4: {5: 1}}),
            PING: lambda _: frame(PONG, {}),
            PARTITIONS: lambda asked: frame(PARTITIONS + 1, {1: 0, 2: asked[2]}),
            LOOKUP: lambda asked: frame(LOOKUP + 1, {1: self.url, 3: 1, 4: asked[2]}),
            SUBSCRIBE: self._subscribe,
            CLOSE_CONSUMER: lambda asked: frame(SUCCESS, {1: asked[2]}),
            STATS: lambda asked: frame(STATS + 1, {1: asked[1], 15: len(self._waiting())}),
            FLOW: self._deliver,
            ACK: self._acknowledge,
        }

    def __enter__(self) -> "PulsarPeer":
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def asked(self, kind: int) -> list[dict[int, list[Any]]]:
        return [fields for heard, fields in self.heard if heard == kind]

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                link, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[link], daemon=True).start()

    def _serve(self, link: socket.socket) -> None:
        with suppress(OSError), link:
            for kind, fields in commands(link):
                self.heard.append((kind, fields))
                link.sendall(self.answers.get(kind, lambda _: b"")(fields))

    def _waiting(self) -> list[int]:
        return [each for each in range(len(self.entries)) if each not in self.acknowledged]

    def _subscribe(self, asked: dict[int, list[Any]]) -> bytes:
        self._flowing.discard(asked[4][0])
        return frame(SUCCESS, {1: asked[5]})

    def _deliver(self, asked: dict[int, list[Any]]) -> bytes:
        (consumer,), frames = asked[1], []
        for number in [] if consumer in self._flowing else self._waiting():
            data = self.entries[number](self.deliveries[number])
            frames.append(frame(MESSAGE, {1: consumer, 2: {1: 7, 2: number}}, data))
            self.deliveries[number] += 1
        self._flowing.add(consumer)
        return b"".join(frames)

    def _acknowledge(self, asked: dict[int, list[Any]]) -> bytes:
        self.acknowledged |= {unpack(each)[2][0] for each in asked[3]}
        return b""
