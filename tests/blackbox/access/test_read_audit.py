"""Who was shown the content of which letters."""

from contextlib import closing

import pytest

from harness.access import every_token
from harness.api import Client, pb
from harness.letters import count, get, report, report_all, report_request, search


@pytest.fixture
def server(start_dlo):
    config = {"teams": {"pay": {"origins": ["*/pay.*"]}}, "tokens": every_token("pay")}
    return start_dlo(config, token="admin")


def entries(dlo, **fields):
    listed = dlo.call("ListAuditEntries", **fields).entries
    return [(each.actor, each.action, each.query, each.detail, each.count) for each in listed][::-1]


def test_each_way_to_content_leaves_who_what_and_how_many(server):
    letters = report_all(server, (report_request("pay.a", body=b'{"n": 1}') for _ in range(25)))
    with closing(Client(server.address, "pay-support")) as support:
        get(support, letters[0].id)
        search(support, "queue:pay.a", page_size=10)
        support.call("ListTotals", by="body./n")
    list(server.pages("ExportLetters", query="state:open", page_size=10, columns=["id", "body./n"]))
    assert entries(server) == [
        ("pay-support", "read", f"id:{letters[0].id}", "GetLetter", 1),
        ("pay-support", "read", "queue:pay.a", "SearchLetters", 25),
        ("pay-support", "read", "", "ListTotals, by body./n", 25),
        ("admin", "export", "state:open", "ExportLetters, columns id,body./n", 25),
    ]
    assert server.json("audit", "--changes") == []


def test_what_shows_no_content_leaves_nothing(server):
    letter = report(server, "pay.a")
    with closing(Client(server.address, "viewer")) as viewer:
        get(viewer, letter.id)
        search(viewer)
    count(server, "body./n:1")
    search(server, "queue:other")
    server.call("ListCauses", by="consumer")
    server.call("PlanReplay", query="state:open", dry_run=True)
    assert entries(server) == []


@pytest.mark.parametrize("query", ["", "body./n:1"])
def test_a_search_for_states_shows_nothing_else_and_leaves_nothing(server, query):
    ours, theirs = (report(server, queue, body=b'{"n": 1}').id for queue in ("pay.a", "other"))
    states = {each: pb.Letter(id=each, state=pb.STATE_OPEN, revision=1) for each in (theirs, ours)}
    assert search(server, query, only_states=True, page_size=1) == list(states.values())
    with closing(Client(server.address, "pay-support")) as support:
        assert search(support, query, only_states=True) == [states[ours]]
    assert entries(server) == []


def test_polling_adds_only_what_is_new_and_each_export_counts(server, start_dlo):
    replica = start_dlo(server.config, database=server.database, token="admin")
    report(server, "pay.a")
    for _ in range(20):
        search(server, "state:open")
        search(replica, "state:open")
    assert entries(server) == [("admin", "read", "state:open", "SearchLetters", 1)]
    report(server, "pay.a")
    search(server, "state:open")
    assert entries(server) == [("admin", "read", "state:open", "SearchLetters", 3)]
    server.cli("export")
    server.cli("export")
    assert [each[4] for each in entries(server, action="export")] == [2, 2]


def test_nothing_is_shown_that_could_not_be_recorded(server):
    letter = report(server, "pay.a")
    server.database.sql("ALTER TABLE audit ADD CONSTRAINT no_entry CHECK (false)")
    assert "recording the read" in server.refusal("GetLetter", id=letter.id).details()


def test_an_erasure_clears_what_a_read_quotes(server):
    report(server, "pay.a", body=b'{"email": "ann@example.com"}')
    search(server, "mentions:ann@example.com")
    server.cli("export", "body./email:ann@example.com")
    server.cli("erase", "body./email:ann@example.com", "--yes")
    assert [each[1] for each in entries(server)] == ["read", "export", "erase"]
    assert "ann@" not in str(entries(server))
