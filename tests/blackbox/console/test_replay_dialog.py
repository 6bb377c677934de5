"""The replay dialog has every option of `dlo replay`, and sends what it shows."""

import json
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from harness.browser import button, review
from harness.draining import rabbit_config
from harness.letters import count, report, report_all, report_request
from harness.replays import at_rest, job_of, order_of, report_orders

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(start_module_dlo, rabbitmq):
    return start_module_dlo(rabbit_config(rabbitmq.url()))


@pytest.fixture
def open_dialog(server, open_console, work):
    """For the letters of `work`, or for one, with these sections open."""

    def open_with(*sections, letter=None):
        page = open_console(server, f"/letters/{letter}" if letter else f"/letters?q=queue:{work}")
        button(page, "Replay…" if letter else "Replay all…").click()
        dialog = page.get_by_role("dialog")
        for section in sections:
            dialog.get_by_text(section).click()
        return dialog

    return open_with


def started(dialog, label):
    """Presses the button, and gives the id of the job."""
    button(dialog, label).click()
    dialog.page.wait_for_url("**/#/jobs/*")
    return dialog.page.url.rsplit("/", 1)[1]


def test_an_edit_changes_only_what_was_typed(server, open_dialog, amqp, work):
    letter = report(server, work, body=b"\xef\xbb\xbfa\r\nb\nc\rd\r\n\ne\r\n").id
    dialog = open_dialog("Repair the messages", letter=letter)
    body, keyboard = dialog.get_by_label("Body", exact=True), dialog.page.keyboard
    body.fill(body.input_value().replace("a", "A").replace("e", "E"))
    keyboard.press("Control+End")
    for key in ("ArrowUp", "Backspace", "Control+Home", "End", "Enter", "x"):
        keyboard.press(key)
    dialog.get_by_label("Set headers").fill("tenant = acme \n\nregion: eu")
    button(dialog, "Update the plan").click()
    started(dialog, "Replay 1 letter")

    taken = amqp.take(work)
    assert taken.body == b"\xef\xbb\xbfA\r\nx\r\nb\nc\rd\r\nE\r\n"
    assert (taken.headers["tenant"], taken.headers["region"]) == ("acme", "eu")


def test_a_file_replaces_a_binary_body(server, open_dialog, amqp, work):
    dialog = open_dialog("Repair the messages", letter=report(server, work, body=b"\xff").id)
    file = {"name": "body.bin", "mimeType": "application/octet-stream", "buffer": b"\x00\xfe\r"}
    dialog.get_by_label("Send a file instead").set_input_files(file)
    button(dialog, "Update the plan").click()
    started(dialog, "Replay 1 letter")
    assert amqp.take(work).body == b"\x00\xfe\r"


def test_the_number_leaves_out_what_a_patch_skips_or_holds_back(server, open_dialog, amqp, work):
    rows = [(5, "a", True), (4, "a", True), (3, "b", True), (2, "b", False), (1, "b", True)]
    bodies = (json.dumps({"order": n, "account": name, "ok": ok}).encode() for n, name, ok in rows)
    report_all(server, (report_request(work, body=body) for body in bodies))
    dialog = open_dialog("Repair the messages", "Order and schedule")
    dialog.get_by_label("JSON Patch").fill('[{"op": "test", "path": "/ok", "value": true}]')
    button(dialog, "Update the plan").click()
    expect(dialog).to_contain_text("4 letters will be sent")
    expect(button(dialog, "Replay 4 letters")).to_be_enabled()

    dialog.get_by_label("Order by").fill("body./order")
    dialog.get_by_label("Within each").fill("body./account")
    button(dialog, "Update the plan").click()
    expect(dialog).to_contain_text("1 letter held back")
    review(dialog.page, "plan-ordered")
    job = at_rest(server, started(dialog, "Replay 3 letters"))

    assert (job.published, job.skipped) == (3, 2)
    assert [order_of(each.body) for each in amqp.take_all(work)] in ([1, 4, 5], [4, 1, 5])
    expect(dialog.page.get_by_text("by body./order, within each body./account")).to_be_visible()
    expect(dialog.page.get_by_role("table", name="Failures")).to_contain_text("held back")


def test_each_hazard_has_its_remedy_and_its_own_tick(server, open_dialog, amqp, work):
    ids = report_orders(server, work, 3)
    server.cli("replay", f"id:{ids[0]}", "--yes")
    server.call("DiscardLetters", query=f"id:{ids[1]}")
    amqp.take(work)
    dialog = open_dialog()
    hazards = dialog.get_by_role("group", name="Hazards")
    expect(hazards.get_by_role("checkbox")).to_have_count(2)
    for hazard in server.call("PlanReplay", query=f"queue:{work}", dry_run=True).plan.hazards:
        expect(hazards).to_contain_text(f"1 letter left out. {hazard.risk}{hazard.remedy}")

    hazards.get_by_label("Include discarded").check()
    expect(dialog).to_contain_text("2 letters will be sent")
    expect(hazards.get_by_label("Include discarded")).to_be_focused()
    review(dialog.page, "plan-hazards")
    at_rest(server, started(dialog, "Replay 2 letters"))
    assert [order_of(each.body) for each in amqp.take_all(work)] == [1, 2]


def test_copies_leave_the_letters_open(server, open_dialog, amqp, work):
    staging = amqp.queue("staging")
    report_orders(server, work, 2)
    dialog = open_dialog("Choose letters and target")
    dialog.get_by_label("Send copies there").check()
    dialog.get_by_label("To queue").fill(staging)
    button(dialog, "Update the plan").click()
    job = at_rest(server, started(dialog, "Copy 2 letters"))

    expect(dialog.page.get_by_role("heading", name="Copy of 2 letters")).to_be_visible()
    assert (amqp.depth(staging), count(server, f"queue:{work} state:open")) == (2, 2)
    assert job.pace.max_deaths == 100


def test_advice_names_the_fields_of_the_dialog_and_no_flags(server, open_dialog, work):
    report_all(server, (report_request(work, message={"id": "same"}) for _ in range(2)))
    dialog = open_dialog("Choose letters and target")
    dialog.get_by_label("Once per").fill("message")
    button(dialog, "Update the plan").click()
    expect(dialog).to_contain_text("an older letter has the same “Once per” value")
    dialog.get_by_label("Send copies there").check()
    button(dialog, "Update the plan").click()
    expect(dialog.get_by_role("alert")).to_contain_text("“Send copies” needs “To queue”, the queue")


def test_back_closes_the_dialog(server, open_console, work):
    report_orders(server, work, 2)
    page = open_console(server, f"/letters?q=queue:{work}")
    expect(page.get_by_text("2 letters, newest first")).to_be_visible()
    page.goto(f"{page.url}+state:open")
    button(page, "Replay all…").click()
    expect(button(page, "Replay 2 letters")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_a_job_is_scheduled(server, open_dialog, work):
    report_orders(server, work, 1)
    dialog = open_dialog("Order and schedule")
    button(dialog, "After a while").click()
    expect(button(dialog, "Replay")).to_be_disabled()
    dialog.get_by_label("Minutes to wait").fill("90")
    button(dialog, "Update the plan").click()
    job = job_of(server, started(dialog, "Replay 1 letter"))
    assert job.start_time.seconds - job.create_time.seconds in range(5400, 6000)

    dialog = open_dialog("Order and schedule")
    button(dialog, "At a time").click()
    dialog.get_by_label("Start at").fill("2099-01-02T03:04")
    button(dialog, "Update the plan").click()
    expect(dialog).to_contain_text("Starts at 2099-01-02T03:04:00")
    job = job_of(server, started(dialog, "Replay 1 letter"))
    assert job.start_time.ToDatetime(UTC) == datetime(2099, 1, 2, 3, 4).astimezone()
    expect(dialog.page.get_by_text("scheduled for 2099")).to_be_visible()
    expect(dialog.page.get_by_text("scheduled", exact=True)).to_be_visible()

    server.cli("jobs", "cancel", job.id)
    expect(dialog.page.get_by_text("cancelled", exact=True)).to_be_visible()
    expect(dialog.page.locator("time[datetime^='2099']")).to_have_count(0)


@pytest.mark.parametrize(
    "expiry",
    ["UPDATE job SET expires_at = now() WHERE state = 1", "DELETE FROM job WHERE state = 1"],
)
def test_an_expired_plan_is_made_again_with_the_same_choices(server, open_dialog, work, expiry):
    report_orders(server, work, 3)
    dialog = open_dialog("Choose letters and target")
    dialog.get_by_label("At most").fill("2")
    button(dialog, "Update the plan").click()
    dialog.get_by_label("Rate").fill("50")
    dialog.get_by_label("Note").fill("after lunch")
    expect(button(dialog, "Replay 2 letters")).to_be_enabled()
    server.database.sql(expiry)

    button(dialog, "Replay 2 letters").click()
    expect(dialog.get_by_role("alert")).to_contain_text("This plan has expired")
    button(dialog, "Plan again").dblclick()
    job = at_rest(server, started(dialog, "Replay 2 letters"))
    assert (job.published, job.pace.rate, job.note) == (2, 50, "after lunch")
