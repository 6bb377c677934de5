"""What the console shows is current or says how old it is, and its lists keep still."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from harness.browser import button, catch_up, review
from harness.letters import report, report_all, report_request, search_ids
from harness.locks import locked

pytestmark = pytest.mark.slow


def orders(dlo, queue, numbers):
    return report_all(dlo, [report_request(queue, f"order {n}") for n in numbers])


def row(page, text):
    return page.locator("tbody tr").filter(has=page.get_by_text(text, exact=True))


def top(locator):
    return locator.bounding_box()["y"]


def reads(dlo, query):
    entries = dlo.call("ListAuditEntries", action="read").entries
    return [each.count for each in entries if each.query == query]


def test_a_frozen_server_is_noticed_and_the_page_recovers(shared_dlo, open_console, unique_name):
    report(shared_dlo, unique_name, "first")
    page = open_console(shared_dlo, f"/causes?q=queue:{unique_name}")
    expect(page.get_by_text("1 open letter in 1 cause")).to_be_visible()
    expect(page.locator(".skeleton")).to_have_count(0)
    place = top(row(page, "first"))
    began = datetime.now(UTC)

    with shared_dlo.frozen():
        alert = page.get_by_role("alert")
        expect(alert).to_contain_text("dlo does not answer. Nothing new since")
        since = datetime.fromisoformat(alert.locator("time").inner_text())
        assert began - timedelta(minutes=1) < since < datetime.now(UTC) - timedelta(seconds=4)
        assert top(row(page, "first")) == place
        expect(page.get_by_text("Live", exact=True)).to_have_count(0)
        review(page, "frozen")
    report(shared_dlo, unique_name, "first")
    expect(page.get_by_text("2 open letters in 1 cause")).to_be_visible()
    expect(alert).to_have_count(0)


def test_a_change_without_an_answer_is_not_called_failed(shared_dlo, open_console, unique_name):
    page = open_console(shared_dlo, f"/causes/{report(shared_dlo, unique_name).cause_id}")
    expect(button(page, "Mute")).to_be_visible()
    page.clock.install()
    with shared_dlo.frozen():
        with page.expect_request("**/UpdateCause") as call:
            button(page, "Mute").click()
        page.clock.fast_forward(int(call.value.headers["connect-timeout-ms"]))
        expect(page.get_by_text("may or may not have been done")).to_be_visible()


def test_a_page_that_the_store_holds_up_says_its_age(shared_dlo, open_console):
    page = open_console(shared_dlo, "/jobs")
    expect(page.get_by_text("No jobs")).to_be_visible()
    with locked(shared_dlo.database, "job"):
        page.clock.set_system_time(datetime.now(UTC) + timedelta(minutes=3))
        expect(page.get_by_text(re.compile(r"^Up to \d+ (s|min) old$"))).to_be_visible()
    expect(page.get_by_text("Live", exact=True)).to_be_visible()


def test_a_store_that_is_down_is_named(start_dlo, private_postgres, open_console):
    dlo = start_dlo(database=private_postgres.create_database())
    page = open_console(dlo, "/jobs")
    expect(page.get_by_text("No jobs")).to_be_visible()
    private_postgres.stop()
    expect(page.get_by_text("dlo is not ready:")).to_be_visible()
    private_postgres.start()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_letters_stay_current_in_place_and_keep_their_ticks(shared_dlo, open_console, unique_name):
    query = f"queue:{unique_name} state:open"
    first = orders(shared_dlo, unique_name, range(3))
    page = open_console(shared_dlo, f"/letters?q={query}")
    row(page, "order 0").get_by_role("checkbox").check()
    place = top(row(page, "order 0"))

    shared_dlo.call("DiscardLetters", query=f"id:{first[1].id}")
    orders(shared_dlo, unique_name, range(3, 15))
    expect(button(page, "12 new letters")).to_be_visible()
    expect(row(page, "order 1")).to_contain_text("discarded")
    expect(page.get_by_text("14 letters, newest first")).to_be_visible()
    assert top(row(page, "order 0")) == place
    assert reads(shared_dlo, query) == [3]
    review(page, "new-letters")

    orders(shared_dlo, unique_name, range(15, 315))
    catch_up(page)
    page.get_by_role("button", name=re.compile(r"^At least \d+ new letters")).press("Enter")
    expect(row(page, "order 314")).to_be_visible()
    expect(page.locator("tbody tr")).to_have_count(51)
    expect(row(page, "order 0").get_by_role("checkbox")).to_be_checked()
    expect(page.get_by_text("1 letter ticked")).to_be_visible()


def test_an_empty_list_fills_and_an_erased_letter_goes(shared_dlo, open_console, unique_name):
    page = open_console(shared_dlo, f"/letters?q=queue:{unique_name}")
    expect(page.get_by_text("No letter matches")).to_be_visible()
    letter = report(shared_dlo, unique_name, "ann's order")
    catch_up(page)
    expect(row(page, "ann's order")).to_be_visible()
    alone = open_console(shared_dlo, f"/letters/{letter.id}")
    expect(alone.get_by_text("open", exact=True)).to_be_visible()

    shared_dlo.call("DiscardLetters", query=f"id:{letter.id}")
    catch_up(alone)
    expect(button(alone, "Reopen…")).to_be_visible()
    assert reads(shared_dlo, f"id:{letter.id}") == [1]

    shared_dlo.cli("erase", f"id:{letter.id}", "--yes")
    for each in (page, alone):
        catch_up(each)
        expect(each.get_by_text("ann's order")).to_have_count(0)
    expect(page.get_by_text("No longer in the store")).to_be_visible()


def test_many_causes_refresh_but_not_under_the_pointer(dlo, open_console):
    def bug(name):
        return report_request(f"pay.{len(name)}", name, failure={"fingerprint": name})

    report_all(dlo, [bug(f"bug {n}") for n in range(1100)] + [bug("largest")] * 3)
    page = open_console(dlo)
    expect(page.get_by_text("50 of 1,101 causes")).to_be_visible()
    first = page.locator("tbody tr").first
    first.hover()

    report_all(dlo, [bug("largest")] + [bug("larger still")] * 9)
    catch_up(page)
    expect(page.get_by_text("1,113 open letters in 1,102 causes")).to_be_visible()
    expect(first).to_contain_text("largest")
    expect(first.locator("td b")).to_have_text("4")
    button(page, "1 new cause").click()
    expect(first).to_contain_text("larger still")

    report_all(dlo, [bug("the latest")])
    button(page, "Newest").click()
    expect(first).to_contain_text("the latest")
    for shown in range(100, 300, 50):
        button(page, "Load more").click()
        expect(page.locator("tbody tr")).to_have_count(shown)


def test_load_more_says_why_not_and_then_loads(shared_dlo, open_console, unique_name):
    orders(shared_dlo, unique_name, range(60))
    page = open_console(shared_dlo, f"/letters?q=queue:{unique_name}")
    expect(page.locator("tbody tr")).to_have_count(50)
    page.route("**/SearchLetters", lambda route: route.abort())
    button(page, "Load more").click()
    expect(page.get_by_text("Could not load more: dlo does not answer")).to_be_visible()
    page.unroute("**/SearchLetters")
    button(page, "Load more").click()
    expect(page.locator("tbody tr")).to_have_count(60)


def test_back_returns_to_the_same_rows_ticks_and_place(shared_dlo, open_console, unique_name):
    orders(shared_dlo, unique_name, range(90))
    page = open_console(shared_dlo, f"/letters?q=queue:{unique_name}")
    button(page, "Load more").click()
    row(page, "order 21").get_by_role("checkbox").check()
    link = page.get_by_role("link", name="order 20", exact=True)
    link.focus()
    place = top(link)
    link.press("Enter")
    expect(page.get_by_role("heading", name="order 20")).to_be_visible()
    assert page.evaluate("scrollY") == 0

    orders(shared_dlo, unique_name, [90])
    page.go_back()
    expect(button(page, "1 new letter")).to_be_visible()
    expect(link).to_be_focused()
    assert top(link) == pytest.approx(place, abs=1)
    expect(row(page, "order 21").get_by_role("checkbox")).to_be_checked()


def test_filters_are_in_the_address(shared_dlo, open_console, unique_name):
    cause = report(shared_dlo, unique_name).cause_id
    page = open_console(shared_dlo)
    for route, choices in [
        ("causes", ["7d", "Last seen"]),
        (f"causes/{cause}", ["30d"]),
        ("jobs", ["Paused"]),
    ]:
        page.goto(f"{shared_dlo.http_url}/#/{route}")
        expect(page.locator(".skeleton")).to_have_count(0)
        for choice in choices:
            button(page, choice).click()
        page.get_by_role("link", name="Rules").click()
        page.go_back()
        page.reload()
        for choice in choices:
            expect(button(page, choice)).to_have_attribute("aria-pressed", "true")


@pytest.mark.parametrize("zone", ["Asia/Kathmandu", "America/St_Johns"])
def test_a_time_copied_from_the_page_finds_the_letter(shared_dlo, open_console, unique_name, zone):
    failed = datetime.now(UTC) - timedelta(days=2, hours=23)
    for text, time in [("just before", failed - timedelta(seconds=2)), ("the one", failed)]:
        letter = report(shared_dlo, unique_name, text, failure={"time": time})
    page = open_console(shared_dlo, f"/letters/{letter.id}", timezone_id=zone)
    shown = page.locator(".heading time").inner_text()
    assert shown == failed.astimezone(ZoneInfo(zone)).isoformat(timespec="seconds")

    page.get_by_role("link", name="Letters").click()
    box = page.get_by_role("combobox")
    box.fill(f"queue:{unique_name} since:{shown}")
    box.press("Enter")
    expect(page.get_by_text("1 letter, newest first")).to_be_visible()
    expect(row(page, "the one")).to_contain_text("3 d ago")
    expect(page.get_by_text("is read as UTC")).to_have_count(0)

    box.fill(f"since:{shown[:19]}")
    box.press("Enter")
    expect(page.get_by_text("is read as UTC")).to_contain_text(shown[19:])


def test_so_does_the_time_of_a_letter_from_a_fast_clock(shared_dlo, open_console, unique_name):
    ahead = datetime.now(UTC) + timedelta(hours=1)
    letter = report(shared_dlo, unique_name, failure={"time": ahead})
    shown = open_console(shared_dlo, f"/letters/{letter.id}").locator(".heading time").inner_text()
    assert search_ids(shared_dlo, f"queue:{unique_name} since:{shown}") == [letter.id]
