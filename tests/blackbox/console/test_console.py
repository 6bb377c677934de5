"""The console without a broker: searching, triage, roles, and what it makes of odd letters."""

import gzip
import hashlib
import json
import struct
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from harness.api import pb
from harness.browser import button, review
from harness.letters import count, report, report_all, report_request, search_ids
from harness.web import fetch

pytestmark = pytest.mark.slow

MARKUP = '<img src="/x" onerror="alert(1)"><b id="planted">bold</b>'


def test_an_empty_install_says_what_to_do(dlo, open_console):
    page = open_console(dlo)
    for section, text in [
        ("Letters", "No letter matches"),
        ("Jobs", "No jobs"),
        ("Drains", "No drains"),
        ("Rules", "No rules"),
        ("Archive", "No archive is configured"),
        ("Audit", "No entries"),
        ("Causes", "dlo report --queue"),
    ]:
        page.get_by_role("navigation").get_by_role("link", name=section).click()
        expect(page.get_by_text(text)).to_be_visible()
        review(page, f"empty-{section.lower()}")
    report(dlo, "orders")
    expect(page.get_by_text("1 open letter in 1 cause")).to_be_visible()

    dlo.stop()
    expect(page.get_by_role("alert").first).to_contain_text("dlo does not answer")
    review(page, "unreachable")
    dlo.start()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_only_embedded_files_are_served(shared_dlo):
    for path in ("/assets/", "/assets/missing.js", "/assets/../index.html"):
        assert fetch(shared_dlo, path).status == 404


def test_a_query_is_completed_shared_and_paged(shared_dlo, open_console):
    report_all(shared_dlo, (report_request("paged orders", f"order {n}") for n in range(70)))
    page = open_console(shared_dlo, "/letters")
    box = page.get_by_role("combobox")
    expect(box).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("qu")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.keyboard.type("pag")
    expect(page.get_by_role("option")).to_have_text(['"paged orders"'])
    review(page, "completion")
    for key in ("ArrowDown", "Tab", "Enter"):
        page.keyboard.press(key)
    page.wait_for_url("**q=queue*")

    shared = open_console(shared_dlo, page.url.split("#")[1])
    expect(shared.get_by_role("combobox")).to_have_value('queue:"paged orders"')
    expect(shared.get_by_text("70 letters, newest first")).to_be_visible()
    expect(shared.locator("tbody tr")).to_have_count(50)
    button(shared, "Load more").click()
    expect(shared.locator("tbody tr")).to_have_count(70)

    box.fill("超时 qeue:orders since:2h")
    box.press("Enter")
    expect(page.locator("mark")).to_have_text("qeue:orders")
    expect(page.get_by_role("alert")).to_contain_text('did you mean "queue:"')
    review(page, "query-error")


def test_markup_in_a_letter_stays_text(shared_dlo, open_console):
    letter = report(
        shared_dlo,
        MARKUP,
        MARKUP,
        body=MARKUP.encode(),
        message={"id": MARKUP, "headers": [{"name": MARKUP, "text": MARKUP}]},
        failure={"type": MARKUP, "code": MARKUP, "stack_trace": MARKUP},
        labels={"note": MARKUP},
    )
    for route in ("/", f"/causes/{letter.cause_id}", "/letters", f"/letters/{letter.id}"):
        page = open_console(shared_dlo, route)
        expect(page.get_by_role("main")).to_contain_text("<img src=")
        assert page.locator("main img, #planted").count() == 0
    review(page, "markup")
    page.get_by_role("definition").get_by_role("link", name=MARKUP, exact=True).last.click()
    expect(page.get_by_text("1 letter, newest first")).to_be_visible()


def test_a_link_finds_a_value_that_looks_like_a_range(shared_dlo, open_console, unique_name):
    letter = report(shared_dlo, unique_name, labels={"pages": "10..20"})
    page = open_console(shared_dlo, f"/letters/{letter.id}")
    page.get_by_role("link", name="10..20", exact=True).click()
    expect(page.get_by_text("1 letter, newest first")).to_be_visible()


def test_binary_bodies_typed_headers_and_traces(start_dlo, open_console):
    dlo = start_dlo({"trace_url": "https://traces.example.com/{trace}"})
    body, trace = b"\x00\xffdlo", "4bf92f3577b34da6a3ce929d0e0e4736"
    headers = [
        {"name": "big", "int64": 2**63 - 1},
        {"name": "price", "decimal": {"scale": 2, "digits": 1990}},
        {"name": "ratio", "double_bits": struct.unpack("Q", struct.pack("d", 0.1))[0]},
        {"name": "traceparent", "text": f"00-{trace}-00f067aa0ba902b7-01"},
    ]
    letter = report(dlo, "binary", body=body, message={"headers": headers})
    page = open_console(dlo, f"/letters/{letter.id}")
    expect(page.get_by_role("region", name="Body")).to_contain_text("00 ff 64 6c 6f")
    for row in ("big int64 9223372036854775807", "price decimal 19.90", "ratio double 0.1"):
        expect(page.get_by_role("row", name=row)).to_be_visible()
    link = page.get_by_role("link", name=trace)
    expect(link).to_have_attribute("href", f"https://traces.example.com/{trace}")
    with page.expect_download() as download:
        button(page, "Download").click()
    assert download.value.path().read_bytes() == body
    review(page, "letter-binary")


def test_a_body_is_shown_decoded_or_says_why_not(shared_dlo, open_console, unique_name):
    packed = gzip.compress(b'{"id":730100200300400517,"note":%s}' % json.dumps(MARKUP).encode())
    decoded = report(shared_dlo, unique_name, body=packed).id
    undecoded = report(shared_dlo, unique_name, body=packed[:-9]).id

    page = open_console(shared_dlo, f"/letters/{decoded}")
    expect(page.locator("pre.body")).to_contain_text('"id": 730100200300400517')
    expect(page.get_by_text("Decoded from gzip, json.")).to_be_visible()
    expect(page.locator("#planted")).to_have_count(0)
    review(page, "decoded")
    page.get_by_text("Hex", exact=True).click()
    expect(page.locator("pre.body")).to_contain_text("1f 8b")

    page = open_console(shared_dlo, f"/letters/{undecoded}")
    expect(page.get_by_text("Undecoded:")).to_contain_text("gzip")

    page = open_console(shared_dlo, f"/letters?q=queue:{unique_name} has:body./id")
    expect(page.get_by_text("Left out as unknown: 1 letter")).to_be_visible()
    review(page, "unknown")


def test_a_jms_map_is_shown_by_its_entries(shared_dlo, open_console):
    jms = {"kind": pb.JMS_KIND_MAP, "entries": [{"name": "cents", "type": "long", "value": "1990"}]}
    letter = report(shared_dlo, "maps", message={"jms": jms})
    page = open_console(shared_dlo, f"/letters/{letter.id}")
    expect(page.get_by_role("row", name="cents long 1990")).to_be_visible()


@pytest.mark.parametrize("earlier", [0, 2])
def test_undo_reopens_only_what_was_just_discarded(shared_dlo, open_console, unique_name, earlier):
    query = f"queue:{unique_name}"
    results = report_all(shared_dlo, [report_request(unique_name)] * (120 + earlier))
    duplicates = {result.id for result in results[:earlier]}
    for letter_id in duplicates:
        shared_dlo.call("DiscardLetters", query=f"id:{letter_id}")
    page = open_console(shared_dlo, f"/letters?q={query}+state:open")
    button(page, "Discard all…").click()
    review(page, "discard")
    button(page, "Discard 120 letters").click()
    expect(page.get_by_text("No letter matches")).to_be_visible()
    assert count(shared_dlo, f"{query} state:open") == 0

    button(page, "Undo").click()
    expect(page.get_by_text("Reopened 120 letters.")).to_be_visible()
    assert set(search_ids(shared_dlo, f"{query} state:discarded")) == duplicates


def test_a_discard_says_what_it_passes_over(dlo, start_dlo, clock, open_console):
    clock.set(1)
    report(start_dlo(database=dlo.database, env=clock.env), "ahead")
    page = open_console(dlo, "/letters?q=queue:ahead")
    button(page, "Discard all…").click()
    expect(page.get_by_text("Passes over 1 matching letter: received after")).to_be_visible()


def test_a_cause_is_noted_muted_and_regresses(shared_dlo, open_console, unique_name):
    cause = report(shared_dlo, unique_name).cause_id
    shared_dlo.call("DiscardLetters", query=f"cause:{cause}")
    report(shared_dlo, unique_name)
    page = open_console(shared_dlo, f"/causes/{cause}")
    button(page, "Note").click()
    page.get_by_role("textbox").fill("see the runbook")
    button(page, "Save").click()
    button(page, "Mute").click()
    expect(button(page, "Unmute")).to_be_visible()
    page.get_by_role("link", name="Causes").click()
    row = page.get_by_role("row").filter(has_text=unique_name)
    for mark in ("regressed", "muted", "see the runbook"):
        expect(row.get_by_text(mark, exact=True)).to_be_visible()


def test_a_cause_is_regrouped(dlo, start_dlo, open_console):
    (cause,) = {report(dlo, "tasks", labels={"task": task}).cause_id for task in "aab"}
    grouped = start_dlo({"grouping": [{"by": ["label.task"]}]}, database=dlo.database)
    page = open_console(grouped, f"/causes/{cause}")
    button(page, "Regroup…").click()
    expect(page.get_by_role("row", name="[label.task=a] it failed 2")).to_be_visible()
    review(page, "regroup")
    button(page, "Move 3 letters").click()
    expect(page.get_by_text("Moved 3 letters.")).to_be_visible()
    assert [each.open_count for each in dlo.call("ListCauses").causes] == [2, 1]


def test_rules_and_archived_months(start_dlo, open_console, tmp_path):
    rule = {"name": "junk", "match": "queue:telemetry", "discard": True}
    dlo = start_dlo({"rules": [rule], "archive": {"url": tmp_path.as_uri(), "after": "30d"}})
    received = datetime.now(UTC) - timedelta(days=100)
    old = report_request("orders", "long ago", state="STATE_DISCARDED", receive_time=received)
    dlo.call("ImportLetters", letters=[old.letter])
    dlo.call("RunArchive")
    report(dlo, "telemetry")

    page = open_console(dlo, "/rules")
    expect(page.get_by_role("region", name="junk")).to_contain_text("Done1")
    review(page, "rules")
    page.get_by_role("link", name="Archive").click()
    expect(page.get_by_role("row", name=f"{received:%Y-%m} 1")).to_be_visible()
    expect(page.get_by_role("link", name="long ago")).to_be_visible()
    review(page, "archive")
    page.get_by_role("link", name="long ago").click()
    expect(page.get_by_text("archived", exact=True)).to_be_visible()
    page.get_by_role("link", name="Letters").click()
    expect(page.get_by_text(f"letters of {received:%Y-%m} were not searched")).to_be_visible()


def test_a_role_is_offered_only_what_it_may_do(start_dlo, open_console):
    tokens = [
        {"name": role, "role": role, "sha256": hashlib.sha256(role.encode()).hexdigest()}
        for role in ("reporter", "viewer", "operator")
    ]
    dlo = start_dlo({"tokens": tokens}, token="operator")
    letter = report(dlo, "orders", "a secret", body=b"a secret")
    page = open_console(dlo, f"/causes/{letter.cause_id}")

    def sign_in(token):
        page.get_by_label("Token").fill(token)
        button(page, "Sign in").click()

    for token, refusal in [("wrong", "does not know"), ("reporter", "may only report")]:
        sign_in(token)
        expect(page.get_by_role("alert")).to_contain_text(refusal)
    review(page, "sign-in")
    sign_in("operator")
    actions = page.locator(".heading").get_by_role("button")
    expect(actions).to_have_text(["Note", "Mute", "Discard…", "Replay…"])
    expect(page.get_by_role("link", name="Audit")).to_be_visible()
    button(page, "Sign out").click()

    sign_in("viewer")
    for route in ("/", f"/causes/{letter.cause_id}", "/letters", f"/letters/{letter.id}"):
        page.goto(f"{dlo.http_url}/#{route}")
        expect(page.get_by_text("orders", exact=True).first).to_be_visible()
        expect(page.locator(".skeleton")).to_have_count(0)
        for absent in (actions, page.get_by_role("checkbox"), page.get_by_role("alert")):
            expect(absent).to_have_count(0)
        for absent in ("Replay…", "Audit", "a secret"):
            expect(page.get_by_text(absent)).to_have_count(0)
    review(page, "viewer")
