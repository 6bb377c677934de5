"""Signing out with several tabs open, on a console that is served over TLS."""

import pytest
from playwright.sync_api import expect

from harness.access import token_entry
from harness.browser import button, open_tab
from harness.letters import report


@pytest.fixture(scope="module")
def server(start_module_dlo, certificates):
    plain = start_module_dlo()
    report(plain, "pay.in", "card declined")
    plain.stop()
    tls = {"cert_file": str(certificates.server), "key_file": str(certificates.server_key)}
    config = {"tls": tls, "tokens": [token_entry("ann", "operator")]}
    dlo = start_module_dlo(config, database=plain.database, wait=False)
    dlo.process.wait_for_log('"listening"')
    dlo.http_url = dlo.http_url.replace("http:", "https:")
    return dlo


@pytest.fixture
def page(server, open_console):
    return open_console(server, "/letters", ignore_https_errors=True)


def sign_in(tab, stay=False):
    tab.get_by_label("Token").fill("ann")
    tab.get_by_label("Stay signed in").set_checked(stay)
    button(tab, "Sign in").click()
    expect(tab.get_by_text("card declined")).to_be_visible()


@pytest.mark.parametrize("stay", [False, True])
def test_signing_out_clears_every_tab_even_while_dlo_is_frozen(server, page, stay):
    sign_in(page, stay)
    other = open_tab(page)
    if not stay:
        sign_in(other)
    expect(other.get_by_text("card declined")).to_be_visible()

    # Playwright cannot look into a tab that waits for its reload, so the tabs tell what they show.
    for tab in (page, other):
        tab.evaluate(
            """new MutationObserver(() => console.info(document.body.innerText))
                .observe(document.body, {childList: true, subtree: true})"""
        )
    cleared = set()
    page.context.on("console", lambda said: said.text == "Signed out" and cleared.add(said.page))
    with server.frozen():
        button(page, "Sign out").click(no_wait_after=True)
        if len(cleared) < 2:
            page.context.wait_for_event("console", lambda _: len(cleared) == 2)

    for tab in (page, other):
        expect(tab.get_by_label("Token")).to_be_visible()
        assert tab.evaluate("Object.keys({...sessionStorage, ...localStorage})") == [
            "dlo.signedOut"
        ]
    sign_in(other)


def test_a_tab_that_was_elsewhere_is_signed_out_when_it_returns(server, page):
    sign_in(page)
    away = open_tab(page)
    sign_in(away)
    away.goto(f"{server.http_url}/healthz")
    button(page, "Sign out").click()
    expect(page.get_by_label("Token")).to_be_visible()
    away.go_back()
    expect(away.get_by_label("Token")).to_be_visible()
