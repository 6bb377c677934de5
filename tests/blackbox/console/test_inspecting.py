"""Looking closer in the console: explain, splits, totals, hints, trials, and roles."""

import json

import pytest
from playwright.sync_api import expect

from harness.access import token_entry
from harness.browser import button, review
from harness.letters import report, report_all, report_request, search

pytestmark = pytest.mark.slow

CARD = "4111111111111111"
TENANT = '<b id="planted">a b</b>'
OWN = """dialects:
  own: {when: header.oops, origin: header.oops, text: header.oops.why, strip: [oops]}
"""


def payment(number):
    """The first 30 are of a bad build, and fail in their own way."""
    is_bad = number < 30
    body = {
        "order": f"A-{7300 + number}",
        "card": CARD,
        "currency": "USD" if number % 3 else "EUR",
    }
    body |= {"amount": "n/a" if number == 1 else "0.10"}
    headers = [{"name": "build", "text": "2.4.1" if is_bad and number % 10 else "2.3.0"}]
    headers += [{"name": "tenant", "text": TENANT}] * (number % 2)
    text = "no currency rate" if is_bad else "declined"
    return report_request("pay", text, body=json.dumps(body).encode(), message={"headers": headers})


@pytest.fixture(scope="module")
def server(start_module_dlo):
    config = {
        "keys": {"order": "body./order", "card": "body./card"},
        "masks": [{"field": "body./card"}],
        "rules": [{"name": "junk", "match": "queue:telemetry", "discard": True}],
        "tokens": [token_entry(role, role) for role in ("viewer", "support", "operator", "admin")],
    }
    dlo = start_module_dlo(config, token="admin")
    report_all(dlo, [payment(number * 7 % 60) for number in range(60)])
    return dlo


@pytest.fixture
def cause(server):
    return f"/causes/{search(server, 'rate')[0].cause_id}"


@pytest.fixture
def open_as(server, open_console):
    def sign_in(role, route):
        page = open_console(server, route)
        page.get_by_label("Token").fill(role)
        button(page, "Sign in").click()
        return page

    return sign_in


def card(page, name):
    return page.get_by_role("region", name=name, exact=True)


def test_a_cause_is_explained_and_a_finding_narrows_the_query(open_as, cause):
    page = open_as("operator", cause)
    finding = page.get_by_role("link", name="header.build is 2.4.1 90% of these 0% of the others")
    expect(finding).to_be_visible()
    expect(page.get_by_text("Compared 30 letters with 30 other letters.")).to_be_visible()
    review(page, "explain")
    finding.press("Enter")
    expect(page.get_by_text("27 letters, newest first")).to_be_visible()
    expect(page.get_by_text("Compared 27 letters with 33 other letters.")).to_be_visible()

    page.get_by_label("Baseline").fill("queue:none")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Too few other letters match the baseline")).to_be_visible()
    page.get_by_label("Baseline").fill("qeue:pay")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text('did you mean "queue:"')


def test_a_cause_is_split_and_each_value_finds_its_letters(open_as, cause):
    page = open_as("operator", cause)
    button(page, "Split").click()
    expect(page.locator("datalist option[value='header.tenant']")).to_have_count(1)
    page.get_by_label("Split by").fill("header.tenant")
    page.keyboard.press("Enter")
    for value in (TENANT, "(missing)"):
        expect(page.get_by_role("row", name=f"{value} 15 15")).to_be_visible()
        page.get_by_role("link", name=value, exact=True).click()
        expect(page.get_by_text("15 letters, newest first")).to_be_visible()
        page.go_back()
    expect(page.get_by_label("Split by")).to_have_value("header.tenant")
    expect(page.locator("#planted")).to_have_count(0)
    review(page, "split")

    page = open_as("operator", "/letters?q=queue:pay&view=Split&split=header.build")
    expect(card(page, "Split").locator("tbody tr")).to_have_count(3)
    card(page, "Split").get_by_role("row", name="3 3").get_by_role("link", name="2.3.0").click()
    expect(page.get_by_text("3 letters, newest first")).to_be_visible()


def test_totals_are_exact_and_say_what_they_leave_out(open_as):
    page = open_as("operator", "/letters?q=queue:pay")
    button(page, "Totals").click()
    page.get_by_label("Sum of").fill("body./amount")
    page.get_by_label("By", exact=True).fill("body./currency")
    button(page, "Add up").click()
    expect(card(page, "Totals")).to_contain_text("Messages60Sum5.90")
    for row in ("USD 40 3.90 1", "EUR 20 2.00 0"):
        expect(page.get_by_role("row", name=row)).to_be_visible()
    review(page, "totals")
    page.get_by_text("The sum leaves out").get_by_role("link", name="1 letter").click()
    expect(page.get_by_text("1 letter, newest first")).to_be_visible()


def test_an_order_number_alone_offers_what_finds_it(open_as):
    page = open_as("support", "/letters?q=A-7305")
    expect(page.locator(".suggestions a")).to_have_text(["key.order:A-7305", "mentions:A-7305"])
    review(page, "suggestions")
    page.get_by_role("link", name="key.order:A-7305").click()
    expect(page.get_by_text("1 letter, newest first")).to_be_visible()


@pytest.mark.parametrize(
    ("role", "offered"),
    [
        ("viewer", "Split"),
        ("support", "Explain Split Totals"),
        ("operator", "Explain Split Totals Export… Report… Regroup…"),
        ("admin", "Explain Split Totals Export… Import… Report… Regroup… Erase…"),
    ],
)
def test_a_role_gets_only_the_tools_that_it_may_use(open_as, role, offered):
    page = open_as(role, "/letters?q=queue:pay&view=Split")
    expect(page.locator(".tools button")).to_have_text(offered.split())
    expect(card(page, "Split").locator("tbody tr").first).to_be_visible()
    page.get_by_role("link", name="Rules").click()
    expect(card(page, "junk")).to_be_visible()
    expect(button(page, "Try rules")).to_have_count(int("Export" in offered))
    expect(page.get_by_role("alert")).to_have_count(0)


def test_support_sees_masked_letters_and_nothing_to_change_them(open_as, cause):
    page = open_as("support", cause)
    expect(page.get_by_role("link", name="header.build is 2.4.1")).to_be_visible()
    button(page, "Split").click()
    page.get_by_label("Split by").fill("body./card")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("body./card is masked")

    page.locator("a.row-link").first.click()
    expect(card(page, "Body")).to_contain_text('"card": "[masked]"')
    expect(page.get_by_role("main").get_by_role("button")).to_have_text(
        ["JSON", "Text", "Download"]
    )
    expect(card(page, "Details")).to_contain_text("key.card[masked]")
    expect(page.get_by_role("link", name="[masked]")).to_have_count(0)
    assert CARD not in page.content()
    review(page, "masked")


def test_rules_are_tried_as_they_are_and_as_drafts(open_as):
    page = open_as("operator", "/rules")
    button(page, "Try rules").click()
    page.get_by_label("Letters", exact=True).fill("queue:pay")
    button(page, "Try").click()
    expect(page.get_by_role("row", name="junk 0 0 0 0 0")).to_be_visible()
    for name, match in (("rates", "rate"), ("rest", "qeue:pay")):
        button(page, "Add a rule").click()
        page.get_by_label("Name").last.fill(name)
        page.get_by_label("Match", exact=True).last.fill(match)
    button(page, "Try").click()
    expect(page.get_by_role("alert")).to_contain_text('did you mean "queue:"')
    page.get_by_label("Match", exact=True).last.fill("queue:pay")
    button(page, "Try").click()
    for row in ("rates 30 30 0 0 0", "rest 30 30 0 30 0"):
        expect(page.get_by_role("row", name=row)).to_be_visible()
    review(page, "try-rules")
    page.get_by_role("link", name="the newest").first.click()
    expect(page.get_by_role("heading", name="no currency rate")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Name").last).to_have_value("rest")


def test_a_draft_of_a_dialect_is_tried(server, open_as, unique_name):
    headers = [{"name": "oops", "text": "elsewhere"}]
    odd = report(server, unique_name, body=b'{"why":"no token"}', message={"headers": headers})
    page = open_as("operator", f"/rules?q=id:{odd.id}&view=Try+dialects")
    page.get_by_label("Dialects", exact=True).fill("dialects: {own: {wehn: x}}")
    button(page, "Try").click()
    expect(page.get_by_role("alert")).to_contain_text("wehn")
    page.get_by_label("Dialects", exact=True).fill(OWN)
    button(page, "Try").click()
    result = card(page, "What they would read")
    for text in ("Tried 1 letter", "elsewhere", "- header oops", "Did you mean header.oops./why?"):
        expect(result).to_contain_text(text)
    review(page, "try-dialects")
