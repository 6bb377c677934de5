"""Pages for a caller who is limited to one team of ten, beside the same for one who is not."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from bench.flood import Flood
from bench.results import Comparison, Sample
from bench.runner import Bench, check_stored
from harness.access import token_entry
from harness.api import METHODS, pb
from harness.server import Dlo

# In editions of 20,000 letters.
MIXED, FLOODED = 30, 20
CALLS = 40
PAGE = 50
PAGES = {
    "a page of letters": ("SearchLetters", pb.SearchLettersRequest(page_size=PAGE)),
    "a page of open letters": (
        "SearchLetters",
        pb.SearchLettersRequest(query="state:open", page_size=PAGE),
    ),
    "a page of causes": ("ListCauses", pb.ListCausesRequest(page_size=PAGE, limit=PAGE)),
    "a count": ("CountLetters", pb.CountLettersRequest(query="state:open")),
    "trends": ("GetTrends", pb.GetTrendsRequest()),
}


def _time_calls(dlo: Dlo, token: str, method: str, request: Any) -> Sample:
    """The mean milliseconds of a call. Answers are not parsed, which would hide a difference."""
    path = f"/{METHODS[method].containing_service.full_name}/{method}"
    call = partial(
        dlo.raw, path, request.SerializeToString(), metadata=[("authorization", f"Bearer {token}")]
    )
    if not call().result():
        raise RuntimeError(f"{method} gave {token} nothing")
    start = time.monotonic()
    for _ in range(CALLS):
        call().result()
    return Sample(1000 * (time.monotonic() - start) / CALLS, dlo.process.peak_rss_bytes())


def measure(bench: Bench) -> Iterator[Comparison]:
    floods = [
        ("", Flood(bench), MIXED),
        (
            " behind another team's flood",
            Flood(bench, lambda letters: (replace(each, queue="flooded") for each in letters)),
            FLOODED,
        ),
    ]
    queues = bench.letters(1)[0].queue.rpartition(".")[0]
    config = {
        "teams": {"one": {"origins": [f"rabbit/{queues}.*"]}},
        "tokens": [token_entry("all", "operator"), token_entry("limited", "operator", ["one"])],
    }
    stored = 0
    with bench.database() as store:
        for when, flood, editions in floods:
            with Dlo(store) as filler:
                filler.start()
                for _ in range(editions):
                    flood.next().send(filler)
            stored += editions * flood.letters
            check_stored(store, stored)
            store.sql("VACUUM ANALYZE")
            bench.checkpoint()
            with Dlo(store, config) as dlo:
                dlo.start()
                for name, (method, request) in PAGES.items():
                    contenders = {
                        label: partial(_time_calls, dlo, token, method, request)
                        for label, token in [(name + when, "limited"), ("with no team", "all")]
                    }
                    limited, unlimited = bench.interleave("ms", contenders)
                    yield Comparison(limited, unlimited, target=1.5, lower_is_better=True)
