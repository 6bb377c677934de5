"""Causes and their counts, discarding and reopening, and the audit log of it all."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from harness.api import pb
from harness.letters import count, get, report, report_all, report_request

pytestmark = pytest.mark.quick


def causes(dlo, query, **fields):
    return [
        cause for page in dlo.pages("ListCauses", query=query, **fields) for cause in page.causes
    ]


def change(dlo, method, query, **fields):
    return sum(page.count for page in dlo.pages(method, query=query, **fields))


def audit(dlo, query, **fields):
    pages = dlo.pages("ListAuditEntries", **fields)
    return [entry for page in pages for entry in page.entries if entry.query == query]


@pytest.mark.parametrize("text", ["order {} has no amount", "订单{}没有金额"])
def test_ten_thousand_failures_of_one_bug_are_one_cause(shared_dlo, unique_name, text):
    requests = (report_request(unique_name, text.format(7919 * i)) for i in range(10_000))
    results = report_all(shared_dlo, requests)

    (cause,) = causes(shared_dlo, f"queue:{unique_name}")
    assert {result.cause_id for result in results} == {cause.id}
    assert (cause.open_count, cause.total_count) == (10_000, 10_000)


def test_causes_are_listed_largest_first_across_pages(shared_dlo, unique_name):
    sizes = {"KeyError": 2, "ValueError": 5, "TimeoutError": 3}
    for kind, size in sizes.items():
        report_all(shared_dlo, [report_request(unique_name, failure={"type": kind})] * size)

    listed = causes(shared_dlo, f"queue:{unique_name}", page_size=2)
    assert [(each.type, each.open_count) for each in listed] == [
        ("ValueError", 5),
        ("TimeoutError", 3),
        ("KeyError", 2),
    ]


def test_a_cause_tells_when_it_failed_and_keeps_personal_data_out_of_its_title(
    shared_dlo, unique_name
):
    first, last = datetime(2024, 1, 5, 10, 30, tzinfo=UTC), datetime(2024, 3, 1, 0, 7, tzinfo=UTC)
    for time in (last, first):
        failure = {"type": "KeyError", "time": time}
        report(shared_dlo, unique_name, "no account for Ada Lovelace", failure=failure)

    (cause,) = causes(shared_dlo, f"queue:{unique_name}")
    assert (cause.first_time.ToDatetime(UTC), cause.last_time.ToDatetime(UTC)) == (first, last)
    assert (cause.origin.queue, cause.reason) == (unique_name, pb.REASON_ERROR)
    assert "KeyError" in cause.title
    assert "Lovelace" not in cause.title


def test_a_cause_splits_by_a_label(shared_dlo, unique_name):
    labels = [{"version": "1"}, {"version": "2"}, {"version": "2"}, {}]
    report_all(shared_dlo, (report_request(unique_name, labels=each) for each in labels))

    answer = shared_dlo.call("ListCauses", query=f"queue:{unique_name}", by="label.version")
    splits = {(each.value, each.missing): each.open_count for each in answer.splits}
    assert splits == {("1", False): 1, ("2", False): 2, ("", True): 1}


def test_causes_past_the_cap_share_one_and_no_letter_is_lost(start_dlo):
    dlo = start_dlo({"limits": {"causes_per_origin": 5}})
    for number in range(20):
        report(dlo, "noisy", failure={"fingerprint": f"bug-{number}"})

    listed = causes(dlo, "")
    assert len(listed) <= 5 + 1
    assert sum(cause.total_count for cause in listed) == 20


def test_a_note_and_a_mute_change_nothing_else_and_are_audited(shared_dlo, unique_name):
    cause_id = report(shared_dlo, unique_name).cause_id
    shared_dlo.call("UpdateCause", id=cause_id, cause_note="fixed in 2.4.2")
    cause = shared_dlo.call("UpdateCause", id=cause_id, muted=True).cause

    assert (cause.note, cause.muted, cause.open_count) == ("fixed in 2.4.2", True, 1)
    entries = shared_dlo.call("ListAuditEntries").entries
    assert len([entry for entry in entries if entry.cause_id == cause_id]) == 2


def test_discard_and_reopen_move_letters_counts_timeline_and_audit_together(
    shared_dlo, unique_name
):
    junk = report(shared_dlo, unique_name, body=b"junk")
    report(shared_dlo, unique_name, body=b"payment")
    query = f"queue:{unique_name} body:junk"

    def observe():
        (cause,) = causes(shared_dlo, f"queue:{unique_name}")
        return get(shared_dlo, junk.id).state, cause.open_count, cause.total_count

    assert change(shared_dlo, "DiscardLetters", query, note="test data") == 1
    assert observe() == (pb.STATE_DISCARDED, 1, 2)
    assert change(shared_dlo, "ReopenLetters", query, note="it was not") == 1
    assert observe() == (pb.STATE_OPEN, 2, 2)

    assert [(entry.step, entry.note) for entry in get(shared_dlo, junk.id).timeline] == [
        (pb.STEP_REPORTED, ""),
        (pb.STEP_DISCARDED, "test data"),
        (pb.STEP_REOPENED, "it was not"),
    ]
    assert [(entry.action, entry.note, entry.count) for entry in audit(shared_dlo, query)] == [
        ("reopen", "it was not", 1),
        ("discard", "test data", 1),
    ]


def test_a_dry_run_changes_nothing_and_its_cutoff_spares_later_letters(shared_dlo, unique_name):
    query = f"queue:{unique_name}"
    report(shared_dlo, unique_name)
    preview = shared_dlo.call("DiscardLetters", query=query, dry_run=True)
    assert (preview.count, count(shared_dlo, f"{query} state:open")) == (1, 1)
    assert audit(shared_dlo, query) == []

    later = report(shared_dlo, unique_name)
    assert change(shared_dlo, "DiscardLetters", query, cutoff=preview.cutoff) == 1
    assert get(shared_dlo, later.id).state == pb.STATE_OPEN


def test_two_operators_discarding_at_once_count_each_letter_once(shared_dlo, unique_name):
    query = f"queue:{unique_name}"
    report_all(shared_dlo, [report_request(unique_name)] * 2500)

    with ThreadPoolExecutor() as pool:
        racers = [pool.submit(change, shared_dlo, "DiscardLetters", query) for _ in range(2)]

    assert sum(racer.result() for racer in racers) == 2500
    assert sum(entry.count for entry in audit(shared_dlo, query)) == 2500
    (cause,) = causes(shared_dlo, query)
    assert (cause.open_count, cause.total_count) == (0, 2500)


def test_a_change_whose_audit_entry_cannot_be_written_does_not_happen(dlo):
    letter = report(dlo, "orders")
    dlo.database.sql("ALTER TABLE audit ADD CHECK (action = 'read')")

    dlo.refusal("DiscardLetters", query="state:open")

    assert get(dlo, letter.id).state == pb.STATE_OPEN
    assert causes(dlo, "")[0].open_count == 1


def test_the_audit_log_filters_and_pages(shared_dlo, unique_name):
    query = f"queue:{unique_name}"
    report(shared_dlo, unique_name)
    for method in ("DiscardLetters", "ReopenLetters", "DiscardLetters"):
        change(shared_dlo, method, query)
    entries = audit(shared_dlo, query, page_size=1)
    hour_ago = datetime.now(UTC) - timedelta(hours=1)

    assert [entry.action for entry in entries] == ["discard", "reopen", "discard"]
    assert audit(shared_dlo, query, action="reopen") == [entries[1]]
    assert audit(shared_dlo, query, actor=entries[0].actor, since=hour_ago) == entries
    assert audit(shared_dlo, query, actor="nobody") == []
    assert audit(shared_dlo, query, until=hour_ago) == []
