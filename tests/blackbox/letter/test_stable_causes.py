"""A failure that release 0.1.0 grouped rightly keeps its cause id."""

import json
from collections import defaultdict
from pathlib import Path

from google.protobuf.json_format import ParseDict

from harness.api import pb
from harness.letters import report_all, report_request
from harness.waiting import wait_until

DATA = Path(__file__).parents[2] / "letter/cause"


def labelled_failures():
    """Gives (queue, bug, failure)."""
    paragraphs = (DATA / "messages.txt").read_text().split("\n\n")[1:]
    for bug, paragraph in enumerate(paragraphs):
        for text in paragraph.splitlines():
            yield "messages", bug, {"text": text}
    for path in sorted((DATA / "failures").glob("*.jsonl")):
        for row in map(json.loads, path.read_text().rstrip("\n").split("\n")):
            if not row.get("splits"):  # Such a bug is known to have several causes today.
                failure = ParseDict(row["failure"], pb.Failure())
                yield f"{path.stem}.{row['queue']}", row["bug"], as_fields(failure)


def as_fields(failure):
    return {field.name: value for field, value in failure.ListFields()}


def causes_by_bug(dlo, failures):
    requests = [report_request(queue, "", failure=failure) for queue, _, failure in failures]
    causes = defaultdict(set)
    for (queue, bug, _), result in zip(failures, report_all(dlo, requests), strict=True):
        causes[queue, bug].add(result.cause_id)
    return causes


def test_what_the_release_grouped_rightly_keeps_its_id(release, start_dlo):
    failures = list(labelled_failures())
    old = start_dlo(program=release)
    before = causes_by_bug(old, failures)
    old.stop()
    dlo = start_dlo(database=old.database)
    unexamined = "SELECT 1 FROM cause WHERE algorithm < 3"
    wait_until(lambda: not dlo.database.sql(unexamined), "every cause to be examined")

    now = causes_by_bug(dlo, failures)

    right = [
        bug
        for bug, ids in before.items()
        if len(ids) == 1 and sum(bool(ids & others) for others in before.values()) == 1
    ]
    assert 120 < len(right) < len(before)
    assert [bug for bug in right if now[bug] != before[bug]] == []
    pages = dlo.pages("RegroupLetters", query="queue:*", dry_run=True)
    left = {move.from_cause_id for page in pages for move in page.moves}
    assert left
    assert [bug for bug in right if before[bug] & left] == []


def test_its_note_and_mute_outlast_the_upgrade_and_a_regroup(release, start_dlo):
    # The release saw no frame in Ruby's traces, and now the frame is a part of the id.
    ruby = {"type": "KeyError", "stack_trace": "/app/pay.rb:3:in `fetch'\n/app/pay.rb:3:in `pay'"}
    requests = [report_request("orders", f"order {n} has no amount", failure=ruby) for n in (7, 8)]
    old = start_dlo(program=release)
    cause_id = report_all(old, requests[:1])[0].cause_id
    old.call("UpdateCause", id=cause_id, cause_note="known", muted=True)
    old.stop()

    dlo = start_dlo(database=old.database)
    report_all(dlo, requests[1:])

    assert dlo.json("causes", "regroup", "queue:*", "--yes")[0]["unchangedCount"] == 2
    (cause,) = dlo.call("ListCauses").causes
    assert (cause.id, cause.note, cause.muted, cause.open_count) == (cause_id, "known", True, 2)
