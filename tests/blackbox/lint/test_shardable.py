"""Content, timelines and duplicate keys are read by their own keys, so that they can be sharded."""

import re

import pytest

from harness.paths import ROOT

pytestmark = pytest.mark.quick

SHARDABLE = {"block", "timeline", "dedupe"}
MIGRATIONS = "".join(path.read_text() for path in (ROOT / "migrations").glob("*.sql"))
TABLES = set(re.findall(r"(?:TABLE|VIEW|RENAME TO) (\w+)", MIGRATIONS))


def problems(statement):
    code = re.sub(r"--.*", "", statement)
    read = set(re.findall(r"(?:FROM|JOIN|UPDATE|USING) +(\w+)", code)) & TABLES
    joined = set(re.findall(r"(?:JOIN|USING) +(?:LATERAL +\(SELECT .*?FROM +)?(\w+)", code))
    if read & SHARDABLE and re.search(r"FOR (NO KEY UPDATE|UPDATE|SHARE|KEY SHARE)", code):
        yield "locks rows"
    if len(read) > 1 and joined & read and read & SHARDABLE and not is_apart(code):
        yield "joins"


def is_apart(code):
    """Its shardable tables are only in set operations, whose sides run one after the other."""
    return not re.search(rf"(?<!EXCEPT )SELECT [^()]*(FROM|JOIN) +({'|'.join(SHARDABLE)})\b", code)


def test_no_statement_locks_or_joins_them():
    statements = {path.name: path.read_text() for path in (ROOT / "src/store").rglob("*.sql")}
    assert {name: found for name, sql in statements.items() if (found := [*problems(sql)])} == {}


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("SELECT key FROM dedupe FOR NO KEY UPDATE", ["locks rows"]),
        ("SELECT 1 FROM letter JOIN block ON true", ["joins"]),
        ("SELECT 1 FROM dedupe LEFT JOIN LATERAL (SELECT * FROM letter) l ON true", ["joins"]),
        ("SELECT 1 FROM unnest($1) AS new JOIN dedupe ON true", []),
    ],
)
def test_the_check_can_fail(statement, expected):
    assert [*problems(statement)] == expected
