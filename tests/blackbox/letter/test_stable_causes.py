"""A failure that release 0.1.0 grouped rightly keeps its cause id."""

import json
from collections import defaultdict
from pathlib import Path

from harness.letters import report_all, report_request

DATA = Path(__file__).parents[2] / "letter/cause"
# The release saw no frame in the other languages, so it told their bugs apart only by luck.
READ_BY_THE_RELEASE = ["java-*", "python-*", "node-*", "written-for-0.1.0*"]


def labelled_failures():
    """Gives (queue, bug, failure)."""
    paragraphs = (DATA / "messages.txt").read_text().split("\n\n")[1:]
    for bug, paragraph in enumerate(paragraphs):
        for text in paragraph.splitlines():
            yield "messages", bug, {"text": text}
    for pattern in [*READ_BY_THE_RELEASE, "clojure-*"]:
        (path,) = (DATA / "failures").glob(pattern)
        for row in map(json.loads, path.read_text().rstrip("\n").split("\n")):
            failure = row["failure"]
            if pattern in READ_BY_THE_RELEASE or row["queue"] == "jvm":
                trace = {"stack_trace": failure["stackTrace"]}
                yield f"{path.stem}.{row['queue']}", row["bug"], trace


def causes_by_bug(dlo, failures):
    requests = [report_request(queue, "", failure=failure) for queue, _, failure in failures]
    causes = defaultdict(set)
    for (queue, bug, _), result in zip(failures, report_all(dlo, requests), strict=True):
        causes[queue, bug].add(result.cause_id)
    return causes


def test_what_the_release_grouped_rightly_keeps_its_id(release, start_dlo, shared_dlo):
    failures = list(labelled_failures())
    before = causes_by_bug(start_dlo(program=release), failures)

    now = causes_by_bug(shared_dlo, failures)

    right = [
        bug
        for bug, ids in before.items()
        if len(ids) == 1 and sum(bool(ids & others) for others in before.values()) == 1
    ]
    assert 120 < len(right) < len(before)
    assert [bug for bug in right if now[bug] != before[bug]] == []


def test_its_note_and_mute_outlast_the_upgrade_and_a_regroup(release, start_dlo):
    requests = [report_request("orders", f"order {n} has no amount") for n in (7, 8)]
    old = start_dlo(program=release)
    cause_id = report_all(old, requests[:1])[0].cause_id
    old.call("UpdateCause", id=cause_id, cause_note="known", muted=True)
    old.stop()

    dlo = start_dlo(database=old.database)
    report_all(dlo, requests[1:])

    assert dlo.json("causes", "regroup", "queue:*", "--yes")[0]["unchangedCount"] == 2
    (cause,) = dlo.call("ListCauses").causes
    assert (cause.id, cause.note, cause.muted, cause.open_count) == (cause_id, "known", True, 2)
