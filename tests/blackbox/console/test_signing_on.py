"""Single sign-on in the console, against a real provider."""

import hashlib
import json
import re

import pytest
from playwright.sync_api import expect

from harness.browser import button, open_tab, review
from harness.letters import report

STATIC = [{"name": "spare", "role": "admin", "sha256": hashlib.sha256(b"static").hexdigest()}]
CHANGES = re.compile(r"^(Replay|Discard|Confirm|Regroup|Mute)\b")
SIGN_ON = "Sign on with 127.0.0.1"


@pytest.fixture
def server(start_dlo, provider, clock):
    dlo = start_dlo(provider.config() | {"tokens": STATIC}, token="static", env=clock.env)
    dlo.process.wait_for_log("read the sign-on provider's keys")
    return dlo


def answer(page, person):
    with page.expect_request(lambda request: "/?code=" in request.url or "error=" in request.url):
        page.get_by_label("Person").fill(person)
        button(page, "Go on").click()


def sign_on(page, person):
    """This provider gives a refresh token only when it is asked again, with consent."""
    button(page, SIGN_ON).click()
    with page.expect_request(lambda request: "prompt=consent" in request.url):
        answer(page, person)
    answer(page, person)


def login_of(page):
    return json.loads(page.evaluate("sessionStorage['dlo.login'] ?? localStorage['dlo.login']"))


def test_a_person_signs_on_comes_back_to_the_page_and_signs_out(server, provider, open_console):
    report(server, "pay.in", "card declined")
    page = open_console(server, "/letters?q=declined", provider.issuer)
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    expect(button(page, SIGN_ON)).to_be_visible()
    review(page, "sign-on")
    sign_on(page, "id-ann")
    expect(page.get_by_text("sso:ann · operator · pay")).to_be_visible()
    expect(page.get_by_text("card declined")).to_be_visible()
    assert page.url == f"{server.http_url}/#/letters?q=declined"
    outside = [url for url in urls if url.startswith(provider.issuer)]
    assert "code_challenge_method=S256" in outside[0]
    assert not any("declined" in url for url in outside)
    assert page.evaluate("localStorage.length") == 0

    button(page, "Sign out").click()
    expect(button(page, SIGN_ON)).to_be_visible()
    kept = page.evaluate("Object.keys({...sessionStorage, ...localStorage})")
    assert kept == ["dlo.signedOut"]
    assert provider.asked("/token/revocation") == 1


def test_signing_out_ends_the_login_of_each_tab(server, provider, open_console):
    report(server, "pay.in", "card declined")
    page = open_console(server, "/letters", provider.issuer)
    other = open_tab(page)
    sign_on(page, "id-ann")
    expect(page.get_by_text("card declined")).to_be_visible()
    other.get_by_label("Token").fill("static")
    button(other, "Sign in with the token").click()

    button(other, "Sign out").click()
    for tab in (page, other):
        expect(button(tab, SIGN_ON)).to_be_visible()
        assert tab.evaluate("sessionStorage.length") == 0
    assert provider.asked("/token/revocation") == 1


def test_open_tabs_outlive_their_token(server, provider, clock, open_console):
    page = open_console(server, "/", provider.issuer)
    page.get_by_label("Stay signed in on this browser").check()
    sign_on(page, "id-ann")
    expect(page.get_by_text("sso:ann")).to_be_visible()
    other = open_tab(page)
    expect(other.get_by_text("sso:ann")).to_be_visible()
    first, before = login_of(page), provider.asked("/token")

    provider.change(daysAhead=1)
    clock.set(1)
    report(server, "pay.in", "a day later")
    for tab in (page, other):
        tab.evaluate("location.hash = '#/letters'")
    for tab in (page, other):
        expect(tab.get_by_text("a day later")).to_be_visible()
    assert login_of(page)["token"] != first["token"]
    assert provider.asked("/token") == before + 1
    other.close()

    # The provider forgets every login.
    provider.stop()
    provider.start()
    clock.set(2)
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("Sign on again: the token expired")


def test_a_token_is_the_way_in_while_the_provider_is_down(server, provider, clock, open_console):
    page = open_console(server, "/", provider.issuer)
    sign_on(page, "id-ann")
    expect(page.get_by_text("sso:ann")).to_be_visible()
    provider.change(isDown=True)
    page.reload()
    expect(page.get_by_text("sso:ann")).to_be_visible()
    clock.set(1)
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("provider does not answer")
    page.get_by_label("Token").fill("static")
    button(page, "Sign in with the token").click()
    expect(page.get_by_text("spare · admin")).to_be_visible()


def test_a_sign_on_that_fails_says_why(server, provider, open_console):
    page = open_console(server, "/", provider.issuer)
    button(page, SIGN_ON).click()
    answer(page, "stranger")
    expect(page.get_by_role("alert")).to_contain_text("no such person")

    button(page, SIGN_ON).click()
    expect(page.get_by_label("Person")).to_be_visible()
    page.goto(f"{server.http_url}/?code=planted&state=planted")
    expect(page.get_by_role("alert")).to_contain_text("not started in this tab")
    assert provider.asked("/token") == 0

    sign_on(page, "id-bob")
    expect(page.get_by_role("alert")).to_contain_text("bob may not use dlo")


def test_support_reads_and_is_offered_no_change(server, provider, open_console):
    letter = report(server, "pay.in", "card declined", body=b'{"order": "A-17"}')
    page = open_console(server, "/", provider.issuer)
    sign_on(page, "id-sue")
    expect(page.get_by_text("sso:sue · support")).to_be_visible()
    refused = []
    page.on("response", lambda response: response.ok or refused.append(response.url))
    sections = [link.get_attribute("href") for link in page.locator("nav a").all()]
    assert "#/letters" in sections and "#/audit" not in sections
    for route in (*sections, f"#/causes/{letter.cause_id}", f"#/letters/{letter.id}"):
        page.goto(f"{server.http_url}/{route}")
        expect(page.locator(".skeleton")).to_have_count(0)
        expect(page.get_by_role("button", name=CHANGES)).to_have_count(0)
    expect(page.get_by_text("A-17")).to_be_visible()
    assert refused == []
