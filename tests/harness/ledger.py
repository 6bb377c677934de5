"""What senders were told about each message, kept outside dlo and compared with what arrived.

ledger = Ledger()
ledger.report(dlo, "orders", ledger.issue(100))
... faults ...
ledger.compare(bodies(kept(dlo, archive_folder))).check(max_duplicates=0)
ledger.replay_of(kept(dlo)).compare(bodies_in_the_target).check(max_duplicates=job.resent)
"""

import hashlib
import json
import random
import re
import threading
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Any

import grpc
from google.protobuf import json_format

from harness.api import Client, pb
from harness.letters import report_request
from harness.process import run
from harness.tools import require_tool

_NUMBER = re.compile(rb'\{"order": (\d{1,12}),')


class Outcome(IntEnum):
    """Of several attempts to send one message, the highest counts."""

    FAILED = 1  # Refused, so it must not turn up.
    UNKNOWN = 2  # No answer, so it may.
    OK = 3  # Acknowledged, so it must.


@dataclass
class Verdict:
    """The lists hold numbers of messages, or the body where it has none."""

    acknowledged: int
    recovered: int = 0  # Their outcome was unknown, and they turned up.
    lost: list[int] = field(default_factory=list)
    unexpected: list[int | bytes] = field(default_factory=list)
    corrupted: list[int] = field(default_factory=list)
    duplicates: list[int] = field(default_factory=list)  # Once for each copy after the first.

    def problems(self, max_duplicates: int = 0) -> list[str]:
        limits = {"lost": 0, "unexpected": 0, "corrupted": 0, "duplicates": max_duplicates}
        return [
            f"{len(found)} {name} where {limit} may be, such as {found[:10]}"
            for name, limit in limits.items()
            if len(found := getattr(self, name)) > limit
        ]

    def check(self, max_duplicates: int = 0) -> "Verdict":
        if problems := self.problems(max_duplicates):
            raise AssertionError(f"of {self.acknowledged} acknowledged: {'; '.join(problems)}")
        return self


class Ledger:
    """Nine bytes for each message. Any thread may use it."""

    def __init__(self, seed: object = None) -> None:
        self._random = random.Random(None if seed is None else str(seed))
        self._hashes = array("Q")
        self._outcomes = bytearray()  # 0 until recorded, which counts as unknown.
        self._lock = threading.Lock()

    def issue(self, count: int, noise_bytes: int = 8) -> list[bytes]:
        """The bodies of new messages, each as {"order": NUMBER, "noise": "HEX"}."""
        with self._lock:
            first = len(self._hashes)
            issued = [
                b'{"order": %d, "noise": "%s"}'
                % (number, self._random.randbytes(noise_bytes).hex().encode())
                for number in range(first, first + count)
            ]
            self._hashes.extend(map(_hash, issued))
            self._outcomes.extend(bytes(count))
        return issued

    def record(self, sent: Iterable[bytes], outcome: Outcome) -> None:
        with self._lock:
            for number in map(number_of, sent):
                self._outcomes[number] = max(self._outcomes[number], outcome)

    @property
    def acknowledged(self) -> int:
        return self._outcomes.count(Outcome.OK)

    def report(self, client: Client, queue: str, sent: Sequence[bytes], **fields: Any) -> bool:
        """Reports them in one call, and records its outcomes. A repeat has the same keys.

        True when all were acknowledged. `fields` are those of `report_request`.
        """
        requests = [report_request(queue, key=body.decode(), body=body, **fields) for body in sent]
        try:
            results = client.call("ReportDeadLetters", requests=requests).results
        except grpc.RpcError:
            self.record(sent, Outcome.UNKNOWN)
            return False
        outcomes = list(map(_outcome_of_report, results))
        for body, outcome in zip(sent, outcomes, strict=True):
            self.record([body], outcome)
        return all(outcome == Outcome.OK for outcome in outcomes)

    def replay_of(self, letters: Iterable[Any]) -> "Ledger":
        """The ledger of a replay's target: the same messages, with the outcomes that dlo claims."""
        target = Ledger()
        target._hashes = self._hashes[:]
        target._outcomes = bytearray([Outcome.FAILED]) * len(target._hashes)
        for letter in letters:
            target.record([letter.message.body], outcome_of_replay(letter))
        return target

    def compare(self, found: Iterable[bytes]) -> Verdict:
        """Call it once the faults are over. A message whose only copy is corrupted is also lost."""
        verdict = Verdict(self.acknowledged)
        seen = bytearray(len(self._hashes))
        for body in found:
            match = _NUMBER.match(body)
            if not match or (number := int(match[1])) >= len(seen):
                verdict.unexpected.append(body[:100])
            elif _hash(body) != self._hashes[number]:
                verdict.corrupted.append(number)
            elif self._outcomes[number] == Outcome.FAILED:
                verdict.unexpected.append(number)
            elif seen[number]:
                verdict.duplicates.append(number)
            else:
                seen[number] = True
                verdict.recovered += self._outcomes[number] != Outcome.OK
        verdict.lost = [
            number
            for number, outcome in enumerate(self._outcomes)
            if outcome == Outcome.OK and not seen[number]
        ]
        return verdict

    def save(self, path: Path) -> None:
        """A line for each message: its number, hash and outcome."""
        with path.open("w") as file:
            for number, outcome in enumerate(self._outcomes):
                name = Outcome(outcome or Outcome.UNKNOWN).name.lower()
                print(number, f"{self._hashes[number]:016x}", name, file=file)


def number_of(body: bytes) -> int:
    match = _NUMBER.match(body)
    assert match, f"no ledger issued {body[:100]!r}"
    return int(match[1])


def _hash(body: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(body, digest_size=8).digest())


def _outcome_of_report(result: Any) -> Outcome:
    if not result.HasField("error"):
        return Outcome.OK
    may_be_stored = [grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED]
    in_doubt = result.error.code in [code.value[0] for code in may_be_stored]
    return Outcome.UNKNOWN if in_doubt else Outcome.FAILED


def outcome_of_replay(letter: Any) -> Outcome:
    """What a letter's state says about its target."""
    if letter.state in (pb.STATE_REPLAYED, pb.STATE_DIED_AGAIN):
        return Outcome.OK
    if letter.state == pb.STATE_REPLAYING or letter.doubt == pb.DOUBT_UNCONFIRMED_PUBLISH:
        return Outcome.UNKNOWN
    return Outcome.FAILED


def stored(client: Client, query: str = "") -> Iterator[Any]:
    for page in client.pages("ExportLetters", query=query, page_size=1000):
        yield from page.letters


def archived(folder: Path) -> Iterator[Any]:
    """The letters of the files that the manifests list, read and checked without dlo."""
    for manifest in sorted(folder.glob("month=*/manifest.json")):
        for entry in json.loads(manifest.read_text()).get("files", []):
            path = manifest.with_name(entry["letters"]["name"])
            digest = hashlib.sha256(path.read_bytes()).hexdigest()
            assert digest == entry["letters"]["sha256"], f"{path} differs from its manifest"
            lines = run([require_tool("zstd"), "-dcq", path]).split("\n")[:-1]
            assert len(lines) == int(entry["letterCount"]), f"{path} has {len(lines)} letters"
            yield from (json_format.Parse(line, pb.Letter(archived=True)) for line in lines)


def kept(client: Client, archive: Path | None = None) -> Iterator[Any]:
    """The letters of the store, then those that only the archive has. No run may be going on."""
    in_store = set()
    for letter in stored(client):
        if archive:
            in_store.add(letter.id)
        yield letter
    if archive:
        yield from (letter for letter in archived(archive) if letter.id not in in_store)


def bodies(letters: Iterable[Any]) -> Iterator[bytes]:
    return (letter.message.body for letter in letters)
