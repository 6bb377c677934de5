"""Runs the chosen measures and prints their medians, spread and ratios."""

import argparse
import importlib
import json
import os
import pkgutil
import signal
import sys
import tempfile
from pathlib import Path

from bench import measures
from bench.results import Result, as_json, as_table, peak_memory
from bench.runner import POSTGRES_SETTINGS, Bench
from harness.postgres import Postgres
from harness.release import NoReleaseError


def parse_options() -> argparse.Namespace:
    known = [module.name for module in pkgutil.iter_modules(measures.__path__)]
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("measures", nargs="*", metavar="MEASURE", help=f"of: {', '.join(known)}")
    parser.add_argument("--runs", type=int, default=3, help="of each contender (default 3)")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the letters in a run")
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    options = parser.parse_args()
    if unknown := set(options.measures) - set(known):
        parser.error(f"no measure {', '.join(unknown)}; there are: {', '.join(known)}")
    if options.runs < 1 or options.scale <= 0:
        parser.error("--runs and --scale must be positive")
    options.measures = options.measures or known
    return options


def main() -> None:
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    results: list[Result] = []
    with (
        tempfile.TemporaryDirectory(prefix="dlo-bench-") as folder,
        Postgres(POSTGRES_SETTINGS) as postgres,
    ):
        bench = Bench(postgres, Path(folder), options.runs, options.scale)
        for name in options.measures:
            try:
                measured = list(importlib.import_module(f"bench.measures.{name}").measure(bench))
            except NoReleaseError as error:
                if os.environ.get("CI") == "true":
                    raise
                print(f"NOT MEASURED: {name}: {error}", file=sys.stderr)
                continue
            results += [*measured, peak_memory(name, measured)]
        setup = bench.describe()
    if options.json:
        print(json.dumps({"setup": setup, "results": list(map(as_json, results))}, indent=2))
    else:
        print(", ".join(f"{name}: {value}" for name, value in setup.items()), end="\n\n")
        print(as_table(results))


if __name__ == "__main__":
    main()
