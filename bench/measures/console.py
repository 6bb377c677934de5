"""How long Chromium waits for the first rows of each list, with a million letters stored."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from playwright.sync_api import Browser

from bench.flood import Flood
from bench.letters import SampleLetter
from bench.results import Bound, Sample
from bench.runner import Bench, check_stored
from harness.browser import chromium
from harness.draining import rabbit_config
from harness.ports import free_port
from harness.server import Dlo

EDITIONS = 50  # Of 20,000 letters.
CAUSES, BUGS_PER_QUEUE = 10_000, 50
DRAINS = 1000
AT_MOST_MS = 1000

# From the change of address to the frame that has the list's first rows.
OPEN_LIST = """route => new Promise((resolve, reject) => {
    const start = performance.now();
    location.hash = route;
    (function look() {
        if (document.querySelector("main > table tbody tr")) resolve(performance.now() - start);
        else if (performance.now() - start > 120000) reject(new Error(document.body.innerText));
        else requestAnimationFrame(look);
    })();
})"""
SLOWEST_CALLS = """performance.getEntriesByType("resource")
    .filter(call => call.name.includes("/dlo.v1."))
    .sort((a, b) => b.duration - a.duration).slice(0, 3)
    .map(call => `${call.name.split("/").at(-1)} ${Math.round(call.duration)} ms`).join(", ")"""


def _spread_over_causes(letters: list[SampleLetter]) -> Iterator[SampleLetter]:
    for number, letter in enumerate(letters):
        queue, bug = divmod(number % CAUSES, BUGS_PER_QUEUE)
        like, kind = letters[bug], f"com.shop.Bug{bug}Exception"
        yield replace(
            letter,
            queue=f"shop.{queue}",
            error_type=kind,
            error_text=like.error_text,
            stack_trace=like.stack_trace.replace(like.error_type, kind, 1),
        )


def _time_list(browser: Browser, dlo: Dlo, route: str) -> Sample:
    """In a new profile, so that no answer comes from the console's cache."""
    with browser.new_context() as profile:
        page = profile.new_page()
        page.goto(f"{dlo.http_url}/#/rules")
        page.get_by_text("No rules").wait_for()
        page.evaluate("performance.clearResourceTimings()")
        took_ms = page.evaluate(OPEN_LIST, route)
        print(f"slowest calls of {route}: {page.evaluate(SLOWEST_CALLS)}", file=sys.stderr)
        return Sample(took_ms, dlo.process.peak_rss_bytes())


def measure(bench: Bench) -> Iterator[Bound]:
    flood = Flood(bench, _spread_over_causes)
    # Without the role `drain`, these are listed and never connected to.
    queues = [f"shop.{number}.dlq" for number in range(DRAINS)]
    config = rabbit_config(f"amqp://127.0.0.1:{free_port()}", queues)
    with bench.dlo(config | {"roles": ["api", "housekeeping"]}) as dlo:
        for _ in range(EDITIONS):
            flood.next().send(dlo)
        check_stored(dlo.database, EDITIONS * flood.letters)
        dlo.database.sql("VACUUM ANALYZE")
        bench.checkpoint()
        listed = dlo.call("ListCauses", limit=1)
        if listed.summary.cause_count != min(CAUSES, flood.letters):
            raise RuntimeError(f"the letters have {listed.summary.cause_count} causes")
        routes = {
            "causes": "/causes",
            "causes by when they were last seen": "/causes?order=Last+seen",
            "a queue's causes": "/causes?q=queue:shop.0",
            "causes by a scan of every letter": "/causes?q=since:1d",
            "a cause's letters": f"/causes/{listed.causes[0].id}",
            "letters": "/letters",
            "a queue's open letters": "/letters?q=queue:shop.0+state:open",
            "letters by a header": "/letters?q=header.x-region:eu-west",
            f"{DRAINS:,} drains": "/drains",
            "the audit log": "/audit",
        }
        dlo.call("SearchLetters")  # So that the audit log has an entry.
        with chromium() as browser:
            contenders = {
                f"first page of {name}": partial(_time_list, browser, dlo, route)
                for name, route in routes.items()
            }
            for series in bench.interleave("ms", contenders):
                yield Bound(series, AT_MOST_MS)
