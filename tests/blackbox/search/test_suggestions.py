"""A word searches only the failure, so dlo says which keys, ids and mentions would find it."""

import pytest

from harness.access import token_entry
from harness.api import Client
from harness.cold import folder_config, load, old_letter
from harness.letters import report, search_ids

CARD = "4111111111111111"


@pytest.fixture(scope="module")
def server(start_module_dlo, tmp_path_factory):
    config = folder_config(tmp_path_factory.mktemp("archive")) | {
        "keys": {"order": "body./orderId", "card": "body./card", "shop": "header.shop"},
        "masks": [{"field": "body./card"}],
        "tokens": [token_entry(role, role) for role in ("support", "admin")],
    }
    return start_module_dlo(config, token="admin")


def suggested(client, query, **fields):
    answer = client.call("SuggestQueries", query=query, **fields)
    assert all(each.found for each in answer.suggestions)
    return [each.query for each in answer.suggestions]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("A-730", ["key.order:A-730", "mentions:A-730"]),
        ("a-730", ["mentions:a-730"]),
        ('"Ann 10..20"', ['message-id:"Ann 10..20"', 'mentions:"Ann 10..20"']),
        ("nowhere", []),
        ("-A-730", []),
    ],
)
def test_only_queries_that_find_the_letter_are_offered(server, unique_name, typed, expected):
    letter = report(server, unique_name, body=b'{"orderId":"A-730"}', message={"id": "Ann 10..20"})
    found = suggested(server, f"queue:{unique_name} {typed} failed")
    assert [each for each in found if "mentions:failed" not in each] == [
        f"queue:{unique_name} {term} failed" for term in expected
    ]
    assert all(search_ids(server, each) == [letter.id] for each in found)


def test_the_command_line_gives_the_hint_for_the_store_and_the_archive(server):
    load(server, [old_letter(4711, failure={"text": "no funds"})])
    assert "\n  key.order:4711\n  mentions:4711\n" in server.cli("search", "4711").stderr
    server.cli("archive", "run")
    assert "key.order" not in server.cli("search", "4711").stderr
    for flags in ([], ["--count"]):
        assert "  key.order:4711\n" in server.cli("archive", "search", "4711", *flags).stderr


def test_a_masked_value_cannot_be_probed(server, unique_name):
    report(server, unique_name, body=f'{{"card":"{CARD}"}}'.encode())
    assert suggested(server, CARD) == [f"key.card:{CARD}", f"mentions:{CARD}"]
    support = Client(server.address, "support")
    assert suggested(support, CARD) == []
    support.close()
