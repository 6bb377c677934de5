"""Debian's Chromium on the console. A script error, a CSP violation or a foreign request fails."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pytest
from playwright.sync_api import Browser, Page, expect, sync_playwright

from harness.server import Dlo
from harness.tools import require_tool
from harness.waiting import PATIENCE_S

AXE = Path(__file__).parents[2] / "console/node_modules/axe-core/axe.min.js"
WIDE, NARROW = (1280, 800), (390, 800)
_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium() -> Iterator[Browser]:
    program = require_tool("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_QUIET)


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    expect.set_options(timeout=PATIENCE_S * 1000)
    with chromium() as launched:
        yield launched


@pytest.fixture
def open_console(browser: Browser) -> Iterator[Callable[..., Page]]:
    """`open_console(dlo, "/letters")` is a page in a profile of its own.

    It may call no other site than dlo and the URL `provider`. Other options, such as `timezone_id`,
    are Playwright's for the profile.
    """
    faults: list[str] = []

    def open_page(dlo: Dlo, route: str = "/", provider: str | None = None, **options: Any) -> Page:
        sites = (f"{dlo.http_url}/", f"{provider or dlo.http_url}/")

        def check_request(request: Any) -> None:
            if not request.url.removeprefix("blob:").startswith(sites):
                faults.append(f"a request left the origin: {request.url}")

        def check_log(entry: Any) -> None:
            # The browser logs every refused call, which is the console's to show.
            if entry.type == "error" and not entry.text.startswith("Failed to load resource"):
                faults.append(entry.text)

        profile = stack.enter_context(browser.new_context(reduced_motion="reduce", **options))
        profile.set_default_timeout(PATIENCE_S * 1000)
        profile.on("request", check_request)
        profile.on("console", check_log)
        profile.on("weberror", lambda error: faults.append(str(error.error)))
        page = profile.new_page()
        page.goto(f"{dlo.http_url}/#{route}")
        assert page.locator("#root").count() == 1, "this build has no console"
        return page

    with ExitStack() as stack:
        yield open_page
    assert faults == []


def open_tab(page: Page) -> Page:
    """Another tab of the same profile, at the same address."""
    tab = page.context.new_page()
    tab.goto(page.url)
    return tab


def catch_up(page: Page) -> None:
    """Has the page ask now for what it asks for every few seconds, as when its tab is shown."""
    page.evaluate("dispatchEvent(new Event('visibilitychange'))")


def button(within: Any, name: str) -> Any:
    return within.get_by_role("button", name=name, exact=True)


def review(page: Page, name: str) -> None:
    """Checks the page with axe-core, light and wide and then dark and narrow.

    With DLO_SCREENSHOTS naming a folder, it also leaves a picture of each there.
    """
    expect(page.locator(".skeleton")).to_have_count(0)
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    for scheme, (width, height) in (("dark", NARROW), ("light", WIDE)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": height})
        # Without `preload`, axe would fetch the style sheet in a way that the policy forbids.
        violations = page.evaluate("async () => (await axe.run({preload: false})).violations")
        if folder := os.environ.get("DLO_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}-{scheme}.png"))
        found = [(each["id"], each["nodes"][0]["html"]) for each in violations]
        assert found == [], f"{name}, {scheme}"
        assert page.evaluate("document.documentElement.scrollWidth") <= width, f"{name}, {scheme}"
