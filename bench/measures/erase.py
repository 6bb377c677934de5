"""An erasure, beside one with ten times the letters, archive files and recorded queries."""

import json
import shutil
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial

from bench.results import Comparison, Result, Sample
from bench.runner import Bench
from harness.api import pb
from harness.server import Dlo

LETTERS = 100_000
FILE_LETTERS = 200
LETTERS_PER_QUERY = 50
MONTH = datetime(2024, 3, 1, tzinfo=UTC)


def measure(bench: Bench) -> Iterator[Result]:
    folder = bench.folder / "erase"
    archive = {"url": folder.as_uri(), "automatic": False, "file_letters": FILE_LETTERS}

    def erase(count: int) -> Sample:
        with bench.dlo({"archive": archive}) as dlo:
            _fill(dlo, count)
            start = time.monotonic()
            (receipt,) = dlo.json("erase", "label.shop:0", "--yes")
            sample = Sample(time.monotonic() - start, dlo.process.peak_rss_bytes())
        shutil.rmtree(folder)
        if receipt["count"] != (count + 1) // 2:
            raise RuntimeError(f"it did not erase every other letter: {receipt}")
        return sample

    count = bench.scaled(LETTERS)
    contenders = {
        f"erasing half of {size:,} letters": partial(erase, size) for size in (count, count // 10)
    }
    large, small = bench.interleave("s", contenders)
    yield Comparison(large, small, target=12, lower_is_better=True)


def _fill(dlo: Dlo, count: int) -> None:
    """Half of the letters go to the archive. Some were once asked for by their own values."""
    for first in range(0, count, 1000):
        numbers = range(first, min(first + 1000, count))
        dlo.call("ImportLetters", letters=[_letter(n, n < count // 2) for n in numbers])
    dlo.cli("archive", "run")
    dlo.database.sql(
        "INSERT INTO audit (id, actor, action, query, note, letters, job, cause, detail)"
        " SELECT gen_random_uuid(), 'ann', 'discard',"
        "        'body./order:' || n || ' user' || n || '@example', 'order ' || n, 1, '', '', ''"
        "   FROM generate_series(0, %s, %s) AS n",
        [count, LETTERS_PER_QUERY + 1],
    )
    dlo.database.sql("VACUUM ANALYZE")


def _letter(number: int, is_handled: bool) -> object:
    letter = pb.Letter(
        state=pb.STATE_DISCARDED if is_handled else pb.STATE_OPEN,
        origin={"queue": "orders"},
        message={"body": json.dumps({"order": number, "total": "19.90"}).encode()},
        failure={"type": "Declined", "text": f"no card for user{number}@example.com"},
        labels={"shop": str(number % 2)},
    )
    letter.receive_time.FromMilliseconds(int(MONTH.timestamp()) * 1000 + number)
    return letter
