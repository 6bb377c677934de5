"""An undo reopens the letters of one discard, and a note replaces only the one that was read."""

from contextlib import closing

import grpc
import pytest

from harness.access import token_entry
from harness.api import Client, pb
from harness.cold import folder_config, load, old_letter
from harness.letters import count, get, report, report_all, report_request, search_ids
from harness.locks import blocked_statements
from harness.waiting import wait_until

CONFIG = {
    "teams": {"pay": {"origins": ["*/pay.*"]}},
    "tokens": [token_entry("ann", "admin"), token_entry("pat", "operator", ["pay"])],
}


@pytest.fixture(scope="module")
def server(start_module_dlo):
    return start_module_dlo(CONFIG, token="ann")


def store(dlo, queue, number):
    return [each.id for each in report_all(dlo, [report_request(queue)] * number)]


def discard(dlo, query):
    (discard_id,) = {page.discard_id for page in dlo.pages("DiscardLetters", query=query)} - {""}
    return discard_id


def undo(dlo, discard_id, **fields):
    """How many it reopened, and how many it passed over for each reason."""
    pages = list(dlo.pages("UndoDiscard", discard_id=discard_id, **fields))
    passed = {}
    for each in (each for page in pages for each in page.passed_over):
        passed[each.reason] = passed.get(each.reason, 0) + each.count
    return sum(page.count for page in pages), passed


@pytest.mark.quick
def test_only_letters_that_the_discard_still_holds_are_reopened(server, unique_name):
    query = f"queue:{unique_name}"
    earlier, again, reopened, confirmed, withdrawn, erased, plain = store(server, unique_name, 7)
    discard(server, f"id:{earlier}")
    mine = discard(server, query)
    (later,) = store(server, unique_name, 1)
    server.call("ReopenLetters", query=f"id:{again},{reopened}")
    theirs = discard(server, f"id:{again},{later}")
    server.call("ConfirmLetters", query=f"id:{confirmed},{withdrawn}")
    server.call("ReopenLetters", query=f"id:{withdrawn} is:succeeded")
    server.cli("erase", f"id:{erased}", "--yes")
    reasons = ["OPEN", "SUCCEEDED", "DISCARDED_AGAIN", "GONE"]
    expected = (2, {getattr(pb, f"PASS_REASON_{each}"): 1 for each in reasons})

    assert undo(server, mine, dry_run=True) == expected
    assert search_ids(server, f"{query} state:open") == [reopened]
    assert undo(server, mine, note="oops") == expected

    assert set(search_ids(server, f"{query} state:open")) == {reopened, withdrawn, plain}
    step = get(server, plain).timeline[-1]
    assert (step.step, step.actor, step.note) == (pb.STEP_REOPENED, "ann", "oops")
    entry = server.call("ListAuditEntries", action="reopen").entries[0]
    assert (entry.count, entry.detail, entry.undoable) == (2, f"undoes discard {mine}", False)
    assert undo(server, mine)[0] == 0
    assert undo(server, theirs) == (2, {})


def test_a_discard_of_many_transactions_is_undone_from_the_command_line(server, unique_name):
    query = f"queue:{unique_name}"
    ids = store(server, unique_name, 2100)
    discard(server, f"id:{ids[1000]}")
    told = server.cli("discard", query, "--yes").stderr
    discard_id = server.json("audit", "--action", "discard")[0]["id"]

    assert f"dlo undo {discard_id}" in told
    assert discard_id in server.cli("audit", "--action", "discard").stdout
    assert "--yes" in server.cli("undo", discard_id, status=2).stderr
    assert server.json("undo", discard_id, "--dry-run") == [{"count": 2099, "dryRun": True}]
    assert server.cli("undo", discard_id, "--yes").stdout == "Reopened 2,099 letters.\n"
    assert search_ids(server, f"{query} state:discarded") == [ids[1000]]


def test_a_letter_that_changes_while_the_undo_waits_is_passed_over(server, unique_name):
    (letter,) = store(server, unique_name, 1)
    mine = discard(server, f"id:{letter}")
    with server.database.connect(autocommit=False) as holder:
        holder.execute("UPDATE letter SET revision = revision + 2 WHERE id = %s", [letter])
        undoing = server.future("UndoDiscard", discard_id=mine)
        wait_until(lambda: blocked_statements(server.database), "the undo to wait")
        holder.commit()
    assert [each.reason for each in undoing.result().passed_over] == [pb.PASS_REASON_CHANGED]
    assert get(server, letter).state == pb.STATE_DISCARDED


def test_a_team_undoes_only_discards_that_are_all_its_own(server):
    for queue in ("pay.a", "pay.b", "ship.b"):
        store(server, queue, 1)
    own, shared = discard(server, "queue:pay.a"), discard(server, "queue:*.b")
    server.call("UpdateCause", id=report(server, "ship.c").cause_id, muted=True)
    with closing(Client(server.address, "pat")) as pat:
        assert pat.refusal("UndoDiscard", discard_id=shared).code() == grpc.StatusCode.NOT_FOUND
        assert undo(pat, own) == (1, {})
        assert pat.call("ListAuditActions").actions == ["discard", "reopen"]
    assert "mute" in server.call("ListAuditActions").actions
    assert count(server, "queue:*.b state:discarded") == 2


def test_what_is_no_recorded_discard_is_refused(server, unique_name):
    (letter,) = store(server, unique_name, 1)
    old = discard(server, f"id:{letter}")
    assert server.call("ListAuditEntries", action="discard").entries[0].undoable
    server.database.sql("DELETE FROM discard_chunk WHERE discard = %s", [old])

    assert not server.call("ListAuditEntries", action="discard").entries[0].undoable
    assert "kept no list" in server.refusal("UndoDiscard", discard_id=old).details()
    assert "there is no discard" in server.refusal("UndoDiscard", discard_id=letter).details()
    assert "the discard's id" in server.cli("undo", "last", status=2).stderr


def test_a_rules_discard_is_undone(start_dlo):
    dlo = start_dlo({"rules": [{"name": "junk", "match": "queue:telemetry", "discard": True}]})
    store(dlo, "telemetry", 1)
    (entry,) = wait_until(lambda: dlo.call("ListAuditEntries", action="discard").entries, "a rule")
    assert undo(dlo, entry.id) == (1, {})


def test_an_archived_letter_is_reopened_once_it_is_restored(start_dlo, tmp_path):
    dlo = start_dlo(folder_config(tmp_path))
    load(dlo, [old_letter(1, "OPEN")])
    (letter,) = search_ids(dlo)
    mine = discard(dlo, "state:open")
    dlo.cli("archive", "run")
    assert undo(dlo, mine) == (0, {pb.PASS_REASON_GONE: 1})

    dlo.cli("archive", "restore", f"id:{letter}", "--yes")

    assert undo(dlo, mine) == (1, {})


def test_a_note_replaces_only_the_one_that_was_read(server, unique_name):
    cause = report(server, unique_name).cause_id
    for _ in range(2):
        server.call("UpdateCause", id=cause, cause_note="theirs", previous_note="")

    refusal = server.refusal("UpdateCause", id=cause, cause_note="x", previous_note="", muted=True)
    assert refusal.code() == grpc.StatusCode.FAILED_PRECONDITION
    refused = server.cli("causes", "note", cause, "mine", "--replacing", "", status=1)
    assert "somebody has changed the note" in refused.stderr
    (noted,) = server.json("causes", "note", cause, "mine", "--replacing", "theirs")
    assert (noted["note"], noted["muted"]) == ("mine", False)
