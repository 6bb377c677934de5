"""Checks what the tests ran of src/: 90% of its lines, and all of those that guard a letter.

A line of those may go untested only if it ends in a comment that gives the reason.
"""

import json
import sys

from harness.paths import BUILD, ROOT
from harness.process import run

MINIMUM_PERCENT = 90
# The code that acknowledges, weighs evidence, changes a job's state, or swaps a month out.
GUARDS = (ROOT / "tests/guards.txt").read_text().split()


def guard_files() -> list[str]:
    found = {pattern: sorted(ROOT.glob(pattern)) for pattern in GUARDS}
    assert all(found.values()), "tests/guards.txt names a file that is gone"
    return [str(path.relative_to(ROOT)) for paths in found.values() for path in paths]


def measure() -> dict[str, dict[int, bool]]:
    """For each file, whether each of its lines ran."""
    data = BUILD / "coverage.json"
    options = ["--root", ROOT, "--filter", ROOT / "src", "-j", "--txt", BUILD / "coverage.txt"]
    run(["gcovr", *options, "--json", data, BUILD])
    files: dict[str, dict[int, bool]] = {}
    for file in json.loads(data.read_text())["files"]:
        lines = files[file["file"]] = {}
        for line in file["lines"]:
            lines[line["line_number"]] = lines.get(line["line_number"], False) or line["count"] > 0
    return files


def main() -> int:
    files = measure()
    lines = [ran for file in files.values() for ran in file.values()]
    percent = 100 * sum(lines) / len(lines)
    print(f"{sum(lines):,} of {len(lines):,} lines ran: {percent:.1f}%. See {BUILD}/coverage.txt")
    problems = [] if percent >= MINIMUM_PERCENT else [f"that is less than {MINIMUM_PERCENT}%"]
    for name in guard_files():
        source = (ROOT / name).read_text().splitlines()
        for number, ran in files[name].items():
            if not ran and "/* Untested: " not in source[number - 1]:
                problems.append(f"{name}:{number} never ran: {source[number - 1].strip()}")
    print(*problems, sep="\n", file=sys.stderr)
    return bool(problems)


sys.exit(main())
