"""A store that the program of release 0.1.0 fills with every kind of thing that it can hold."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from google.protobuf.json_format import MessageToDict

from compatibility.record import TRACE
from harness.amqp import Amqp, Taken
from harness.api import Client, pb
from harness.cold import APRIL, MARCH, as_lines, old_letter
from harness.draining import await_letters, rabbit_config
from harness.letters import count, get, report_all, report_request, search
from harness.postgres import Database
from harness.replays import at_rest, job_when, start
from harness.server import Dlo
from harness.waiting import wait_until

# The conversion's first step takes 1,000 letters. So one of each kind comes before the bulk and one
# after it, and in the middle of the conversion one is in a block and the other is not.
SIDES = ["early", "late"]
BULK = 1000
PAUSED = 20  # On each side.
OLD = 12  # In each of three months.
FEBRUARY = MARCH.replace(month=2)

QUERIES = [
    *(f"state:{state}" for state in ("open", "replaying", "replayed", "died_again", "discarded")),
    *(
        f"message-id:{kind}-{side}"
        for kind in ("paired", "died", "drained", "damaged")
        for side in SIDES
    ),
    *(f"{term}:reported-{side}" for term in ("key.order", "correlation-id") for side in SIDES),
    "",
    "is:doubtful",
    "message-id:m-3",
    "key.order:3",
    "key.order:bulk-999",
    "body./orderId:bulk-7",
    "header.tenant:アクメ",
    "label.version:2.4.1",
    "type:java.lang.IllegalStateException",
    '"has no amount"',
    "received-until:2024-04-01",
]


def body_of(name: str) -> bytes:
    return json.dumps({"orderId": name}).encode()


def failure_of(queue: str, name: str, key: str | None = None) -> Any:
    """A consumer's report of the message with that name."""
    headers = [{"name": "tenant", "text": "アクメ"}]
    return report_request(
        queue,
        f"order {name} has no amount",
        key=name if key is None else key,
        body=body_of(name),
        message={"id": name, "correlation_id": name, "headers": headers},
        failure={"type": "java.lang.IllegalStateException", "stack_trace": TRACE},
        labels={"version": "2.4.1"},
    )


def reject(amqp: Amqp, queue: str, name: str) -> None:
    """Makes the message with that name die in the broker."""
    headers = {"tenant": "アクメ"}
    amqp.send(queue, body_of(name), message_id=name, correlation_id=name, headers=headers)
    amqp.reject(queue)


def view(dlo: Client) -> dict[str, Any]:
    """All that the API shows of the store."""

    def every(method: str, items: str, **fields: Any) -> list[Any]:
        pages = dlo.pages(method, **fields)
        return [MessageToDict(each) for page in pages for each in getattr(page, items)]

    listed = every("SearchLetters", "letters", page_size=500)
    rare = [each["id"] for each in listed if each["origin"]["queue"] != "bulk"]
    # One bucket is a week, so that the turn of an hour changes nothing.
    trends = dlo.call("GetTrends", bucket_hours=168, bucket_count=2)
    shown = {
        "list": listed,
        "bulk": every("ExportLetters", "letters", query="queue:bulk", page_size=500),
        "letters": [MessageToDict(dlo.call("GetLetter", id=each)) for each in rare],
        "causes": sorted(every("ListCauses", "causes"), key=lambda cause: cause["id"]),
        "counts": {query: count(dlo, query) for query in QUERIES},
        "trends": {each.reason: sum(each.counts) for each in trends.reasons},
        "jobs": every("ListJobs", "jobs"),
        "audit": every("ListAuditEntries", "entries", only_changes=True),
        "archive": [MessageToDict(each) for each in dlo.call("ListArchivedMonths").months],
    }
    # How a version words the damage is no part of the store.
    return dict(json.loads(re.sub(r'(is damaged): [^"]*', r"\1", json.dumps(shown))))


@dataclass
class ReleasedStore:
    database: Database
    archive: Path
    broker_url: str
    dead: str
    work: str  # It dead-letters into `dead`.
    slow: str  # Where the paused job sends.
    reports: dict[str, Any] = field(default_factory=dict)  # The answers, by message id.
    damaged: list[str] = field(default_factory=list)
    paused_job: str = ""
    sent_before_pause: list[Taken] = field(default_factory=list)
    archived: list[Any] = field(default_factory=list)
    shown: dict[str, Any] = field(default_factory=dict)  # By the release's `view`.

    def config(self, archive: Path) -> dict[str, Any]:
        return rabbit_config(self.broker_url, [self.dead]) | {
            "keys": {"order": "body./orderId"},
            "archive": {"url": archive.as_uri(), "automatic": False, "file_letters": 10},
        }

    def fill(self, release: Path, amqp: Amqp) -> None:
        with Dlo(self.database, self.config(self.archive), program=release) as dlo:
            self._fill_old_months(dlo.start(), release)
            self._add_one_of_each(dlo, amqp, "early")
            self._report(dlo, "bulk", *(f"bulk-{number}" for number in range(BULK)))
            self._add_one_of_each(dlo, amqp, "late")
            cause = self.reports["reported-early"].cause_id
            dlo.cli("causes", "note", cause, "fixed in 2.4.2", program=release)
            dlo.cli("causes", "mute", self.reports["bulk-0"].cause_id, program=release)
            self._pause_a_job(dlo, amqp)
            self.damaged = [self.reports[f"damaged-{side}"].id for side in SIDES]
            self.database.sql(
                "UPDATE part SET content = '\\x01ff' WHERE letter = ANY(%s)", [self.damaged]
            )
            self.shown = view(dlo)

    def _report(self, dlo: Dlo, queue: str, *names: str) -> None:
        results = report_all(dlo, (failure_of(queue, name) for name in names))
        self.reports.update(zip(names, results, strict=True))

    def _fill_old_months(self, dlo: Dlo, release: Path) -> None:
        """February goes to the archive. Half of March is due, and April is open."""
        letters = [old_letter(100 + number, start=FEBRUARY) for number in range(OLD)]
        letters += [old_letter(n, "OPEN" if n % 2 else "REPLAYED") for n in range(OLD)]
        letters += [old_letter(200 + number, "OPEN", APRIL) for number in range(OLD)]
        dlo.cli("import", "-", stdin=as_lines(letters), program=release)
        dlo.cli("archive", "run", "--before", "2024-03-01", program=release)
        self.archived = dlo.json("archive", "search", "--limit", 0, program=release)
        assert len(self.archived) == OLD

    def _add_one_of_each(self, dlo: Dlo, amqp: Amqp, side: str) -> None:
        kinds = ["reported", "paired", "discarded", "replayed", "died", "damaged"]
        self._report(dlo, self.work, *(f"{kind}-{side}" for kind in kinds))
        self._report(dlo, self.slow, *(f"paused-{side}-{number}" for number in range(PAUSED)))
        for kind in ("paired", "drained"):
            reject(amqp, self.work, f"{kind}-{side}")
        await_letters(dlo, 1, f"message-id:drained-{side}")
        assert get(dlo, self.reports[f"paired-{side}"].id).HasField("source")
        dlo.call("DiscardLetters", query=f"message-id:discarded-{side}", note="a test order")
        for kind, settle in (("replayed", amqp.take), ("died", amqp.reject)):
            at_rest(dlo, start(dlo, f"message-id:{kind}-{side}", note="try again"))
            settle(self.work)
        first, second = await_letters(dlo, 2, f"message-id:died-{side}")
        assert (first.state, second.previous_id) == (pb.STATE_DIED_AGAIN, first.id)

    def _pause_a_job(self, dlo: Dlo, amqp: Amqp) -> None:
        self.paused_job = start(dlo, f"queue:{self.slow}", pace={"rate": 1})
        job_when(dlo, self.paused_job, lambda job: job.published)
        dlo.call("PauseJob", id=self.paused_job)
        wait_until(lambda: not search(dlo, "state:replaying"), "the job to come to rest")
        self.sent_before_pause = amqp.take_all(self.slow)
        assert 0 < len(self.sent_before_pause) < PAUSED
