"""Each action does what it says, also while a colleague is at work on the same letters."""

import re

import pytest
from playwright.sync_api import expect

from harness.access import token_entry
from harness.api import pb
from harness.browser import button, review
from harness.draining import rabbit_config
from harness.letters import count, report, search_ids
from harness.replays import job_of, report_orders, start

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def server(start_module_dlo, rabbitmq):
    tokens = [token_entry(name, "operator") for name in ("ann", "bob")]
    tokens.append(token_entry("desk", "support"))
    return start_module_dlo(rabbit_config(rabbitmq.url()) | {"tokens": tokens}, token="ann")


@pytest.fixture
def sign_in(server, open_console):
    def as_operator(name, route):
        page = open_console(server, route)
        page.get_by_label("Token").fill(name)
        button(page, "Sign in").click()
        return page

    return as_operator


def actions_on(dlo, job_id):
    entries = dlo.call("ListAuditEntries", only_changes=True).entries
    return [entry.action for entry in entries if entry.job_id == job_id][::-1]


def test_each_operator_undoes_only_one_discard(server, sign_in, unique_name):
    query = f"queue:{unique_name}"
    ids = report_orders(server, unique_name, 4)
    ann = sign_in("ann", f"/letters?q={query}")
    button(ann, "Discard all…").click()
    button(ann, "Discard 4 letters").dblclick()
    expect(ann.get_by_text("Discarded 4 letters.")).to_be_visible()

    server.call("ReopenLetters", query=f"id:{ids[0]}")
    ids += report_orders(server, unique_name, 1)
    bob = sign_in("bob", f"/letters?q={query}")
    button(bob, "Discard all…").click()
    bob.get_by_label("Note").fill(MARKUP)
    button(bob, "Discard 2 letters").click()
    expect(bob.get_by_text("Discarded 2 letters.")).to_be_visible()

    button(ann, "Undo").dblclick()
    expect(
        ann.get_by_text("Reopened 3 letters. Passed over 1 letter: discarded again")
    ).to_be_visible()
    assert set(search_ids(server, f"{query} state:discarded")) == {ids[0], ids[4]}

    ann.get_by_role("link", name="Audit").click()
    ann.get_by_label("Action").select_option("discard")
    ann.get_by_label("Actor").fill("bob")
    ann.keyboard.press("Enter")
    expect(ann).to_have_url(re.compile(r"#/audit\?action=discard&actor=bob$"))
    ann.reload()
    expect(ann.get_by_label("Action")).to_have_value("discard")
    offered = ["any", *server.call("ListAuditActions").actions]
    expect(ann.get_by_label("Action").get_by_role("option")).to_have_text(offered)
    review(ann, "audit-discards")
    button(ann, "Undo…").click()
    expect(ann.get_by_role("dialog")).to_contain_text(MARKUP)
    review(ann, "undo")
    button(ann, "Reopen 2 letters").click()
    expect(ann.get_by_text("Reopened 2 letters.")).to_be_visible()
    assert count(server, f"{query} state:open") == 5

    ann.get_by_label("Before").fill("2001-01-01T00:00")
    button(ann, "Filter").click()
    expect(ann.get_by_text("No entries")).to_be_visible()
    ann.go_back()
    expect(ann.get_by_label("Before")).to_have_value("")
    expect(button(ann, "Undo…")).to_be_visible()


def test_a_note_does_not_overwrite_a_colleagues(server, sign_in, unique_name):
    cause = report(server, unique_name).cause_id
    ann, bob = (sign_in(name, f"/causes/{cause}") for name in ("ann", "bob"))
    for page, note in ((ann, "ticket 7"), (bob, MARKUP)):
        button(page, "Note").click()
        expect(page.get_by_role("dialog").get_by_role("textbox")).to_be_focused()
        page.keyboard.type(note)
    bob.keyboard.press("Enter")
    expect(button(bob, "Note")).to_be_focused()

    ann.keyboard.press("Enter")
    expect(ann.get_by_role("dialog").get_by_role("alert")).to_contain_text(MARKUP)
    assert server.call("ListCauses", query=f"cause:{cause}").causes[0].note == MARKUP
    review(ann, "note-overtaken")
    button(ann, "Keep both").click()
    button(ann, "Save").click()
    expect(ann.get_by_role("dialog")).to_have_count(0)
    expect(ann.get_by_text(f"{MARKUP} · ticket 7")).to_be_visible()


def test_a_job_is_steered_once_for_each_gesture(server, sign_in, work):
    report_orders(server, work, 3)
    job_id = start(server, f"queue:{work}", pace={"rate": 0.001})
    ann, bob = (sign_in(name, f"/jobs/{job_id}") for name in ("ann", "bob"))

    # The second click of a slow double click, which comes once the button has turned.
    button(ann, "Pause").click()
    expect(button(ann, "Resume")).to_be_enabled()
    ann.mouse.down(click_count=2)
    ann.mouse.up(click_count=2)
    expect(button(ann, "Resume")).to_be_focused()
    ann.keyboard.down("Enter")
    expect(button(ann, "Pause")).to_be_enabled()
    ann.keyboard.down("Enter")  # It repeats.
    ann.keyboard.up("Enter")
    button(ann, "Pause").dblclick()
    expect(button(ann, "Resume")).to_be_enabled()

    rate = "Letters a second"
    button(ann, "Rate…").click()
    ann.get_by_label(rate).fill("999")
    ann.keyboard.press("Escape")
    button(bob, "Rate…").click()
    expect(bob.get_by_label(rate)).to_have_value("0.001")
    expect(bob.get_by_label(rate)).to_be_focused()
    bob.get_by_label(rate).fill("0.002")
    bob.keyboard.press("Enter")
    expect(bob.get_by_role("dialog")).to_have_count(0)
    button(ann, "Rate…").click()
    expect(ann.get_by_label(rate)).to_have_value("0.002")

    assert actions_on(server, job_id) == ["replay", "pause", "resume", "pause", "rate"]
    assert job_of(server, job_id).state == pb.JOB_STATE_PAUSED


def test_letters_are_confirmed_from_a_file_and_unconfirmed(server, sign_in, unique_name):
    query = f"queue:{unique_name}"
    ids = report_orders(server, unique_name, 4)
    page = sign_in("ann", f"/letters?q={query}")
    button(page, "Confirm all…").click()
    dialog = page.get_by_role("dialog")
    expect(button(dialog, "Confirm 4 letters")).to_be_visible()

    def choose(content):
        file = {"name": "paid.csv", "mimeType": "text/csv", "buffer": content}
        dialog.get_by_label("Only those in a file").set_input_files(file)
        expect(dialog.get_by_role("button", name="Confirm")).to_have_count(0)
        dialog.get_by_label("Field").fill("body./order")
        button(dialog, "Count again").click()

    choose(b"1,19.90\n")
    expect(dialog.get_by_role("alert")).to_contain_text("line 1: it has several columns")
    choose(f'Order\r\n"1"\r\n3\r\n3\r\n{MARKUP}\r\n'.encode("utf-16"))
    expect(dialog).to_contain_text("Line 1 was taken for a header.")
    expect(dialog.get_by_label("Unmatched lines")).to_have_text(f"line 5: {MARKUP}")
    review(page, "confirm")
    button(dialog, "Confirm 2 letters").click()
    expect(page.get_by_text("Confirmed 2 letters.")).to_be_visible()
    assert set(search_ids(server, f"{query} is:succeeded")) == {ids[1], ids[3]}

    page.goto(f"{server.http_url}/#/letters/{ids[1]}")
    button(page, "Unconfirm…").click()
    button(page, "Unconfirm 1 letter").click()
    expect(page.get_by_text("Unconfirmed 1 letter.")).to_be_visible()
    assert search_ids(server, f"{query} is:succeeded") == [ids[3]]


def test_support_gets_the_counts_from_a_link_to_a_balance_with_sums(server, sign_in, work):
    report(server, work)
    plan = server.call("PlanReplay", query=f"queue:{work}").plan
    server.call("StartReplay", job_id=plan.job_id)
    page = sign_in("desk", f"/jobs/{plan.job_id}?sum=body./amount")
    balance = page.get_by_role("region", name="Balance")
    expect(balance.get_by_role("row", name="Total 1", exact=True)).to_be_visible()
    expect(button(balance, "Add up")).to_have_count(0)
