"""A loopback peer that speaks just enough OpenWire to take a replay, and answers in a set order.

A real broker chooses the order by the timing of its threads, so it cannot be made to show each.
"""

import re
import socket
import struct
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

GREETING, BROKER_INFO, CONSUMER_INFO, TRANSACTION_INFO = 1, 2, 5, 7
CONNECTION_ERROR, TEXT_MESSAGE, RESPONSE, EXCEPTION_RESPONSE = 16, 28, 30, 31
BEGIN, COMMIT = 0, 2
FORBIDDEN = ("java.lang.SecurityException", "User guest is not authorized to write")
ROLLED_BACK = ("javax.transaction.xa.XAException", "Transaction marked rollback only")


def _frame(kind: int, fields: bytes) -> bytes:
    return struct.pack(">IB", len(fields) + 1, kind) + fields


def _command(kind: int, fields: bytes) -> bytes:
    return _frame(kind, bytes(5) + fields)


def _string(text: str) -> bytes:
    return struct.pack(">BH", 1, len(text)) + text.encode()


def _exception(exception: tuple[str, str]) -> bytes:
    return b"\1" + b"".join(map(_string, exception))


def ok(command: int) -> bytes:
    return _command(RESPONSE, command.to_bytes(4))


def refusal(command: int, exception: tuple[str, str] = FORBIDDEN) -> bytes:
    return _command(EXCEPTION_RESPONSE, command.to_bytes(4) + _exception(exception))


def connection_error() -> bytes:
    return _command(CONNECTION_ERROR, _exception(FORBIDDEN) + b"\0")


@dataclass
class Script:
    """What to send once a transaction's messages have come, and then at its commit.

    Each is given the commands' numbers: those of the last three sends, then the commit's.
    """

    after_sends: Callable[..., list[bytes]]
    at_commit: Callable[..., list[bytes]] = lambda *numbers: [ok(numbers[3])]
    commits: bool = False


@dataclass
class _Send:
    number: int
    asks: bool
    body: bytes


def _bursts(client: socket.socket) -> Iterator[list[bytes]]:
    """The frames of each write. dlo writes a transaction's messages at once."""
    frames, rest = [], b""
    while data := client.recv(1 << 20):
        rest += data
        while len(rest) >= (end := 4 + int.from_bytes(rest[:4])):
            frames.append(rest[4:end])
            rest = rest[end:]
        if not rest:
            yield frames
            frames = []


class OpenWirePeer:
    """`script` answers the first transaction with three messages or more, whose last but one is
    `refused` from then on. Bodies are "pay:NUMBER;", and `delivered` has those that were committed.
    """

    def __init__(self, script: Script, is_artemis: bool) -> None:
        self.delivered: list[bytes] = []
        self.refused: bytes | None = None
        self.scripted: list[bytes] = []
        self._script = script
        self._broker_id = str(uuid.uuid4()) if is_artemis else "ID:classic"
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"activemq://127.0.0.1:{self._listener.getsockname()[1]}"

    def __enter__(self) -> "OpenWirePeer":
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with suppress(OSError), client:
            client.sendall(_frame(GREETING, b"ActiveMQ" + struct.pack(">IBII", 12, 1, 4, 0)))
            client.sendall(_command(BROKER_INFO, b"\1\x7c" + _string(self._broker_id)))
            uncommitted: list[_Send] = []
            for frames in _bursts(client):
                sends, answers = [], []
                for frame in frames:
                    kind, number, asks = struct.unpack_from(">BI?", frame)
                    if kind == CONSUMER_INFO or b"activemq.management" in frame:
                        answers.append(refusal(number))
                    elif kind == TEXT_MESSAGE:
                        sends.append(_Send(number, asks, re.findall(rb"pay:\d+;", frame)[0]))
                    elif kind == TRANSACTION_INFO and frame[-1] == COMMIT:
                        answers += self._commit(uncommitted, number)
                    elif asks and kind != GREETING:
                        answers.append(ok(number))
                uncommitted = sends or uncommitted
                client.sendall(b"".join(answers + self._answer(sends)))

    def _answer(self, sends: list[_Send]) -> list[bytes]:
        if self.refused or len(sends) < 3:
            return [
                refusal(each.number) if each.body == self.refused else ok(each.number)
                for each in sends
                if each.asks
            ]
        self.refused, self.scripted = sends[-2].body, [each.body for each in sends]
        earlier = [ok(each.number) for each in sends[:-3] if each.asks]
        return earlier + self._script.after_sends(*(each.number for each in sends[-3:]))

    def _commit(self, sends: list[_Send], number: int) -> list[bytes]:
        is_scripted = [each.body for each in sends] == self.scripted
        if not is_scripted or self._script.commits:
            self.delivered += [each.body for each in sends if each.body != self.refused]
        if is_scripted:
            return self._script.at_commit(*(each.number for each in sends[-3:]), number)
        return [ok(number)]
