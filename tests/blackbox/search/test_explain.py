"""`dlo explain` on a real store: both sides are the right letters, and findings can be pasted."""

import gzip
import json
import random
import uuid

import pytest

from harness.api import pb
from harness.letters import count, get, report_all, report_request

CONFIG = {
    "keys": {"tenant": "body./tenant"},
    "dialects": {"own": {"when": "header.oops", "text": "header.oops"}},
}


@pytest.fixture(scope="module")
def server(start_module_dlo):
    return start_module_dlo(CONFIG)


def letter(queue, text, body=None, headers=None, message=None, **fields):
    listed = [
        {"name": name, "bytes" if isinstance(value, bytes) else "text": value}
        for name, value in (headers or {}).items()
    ]
    content = body if isinstance(body, bytes) else json.dumps(body or {}).encode()
    message = {"headers": listed} | (message or {})
    return report_request(queue, text, body=content, message=message, **fields)


def fill(dlo, requests):
    """The query for the cause of the first."""
    return f"cause:{get(dlo, report_all(dlo, requests)[0].id).cause_id}"


def payments(queue, broken, others):
    chance = random.Random(1)
    for number in range(broken + others):
        is_broken = number < broken
        body = {"order": number, "amount": chance.randrange(10_000) / 100}
        headers = {
            "build": "77a" if is_broken and number % 50 else "76f",
            "schema": "3",
            "region": chance.choice(["eu", "us", "ap"]),
            "request": str(uuid.UUID(int=chance.getrandbits(128))),
        }
        text = "no VAT" if is_broken else "timeout"
        yield letter(queue, text, body if is_broken else body | {"vat": 19}, headers)


def terms(answer):
    return [finding.term for finding in answer.findings]


@pytest.fixture(scope="module")
def cause(server):
    report_all(server, [letter("mail", "bounced", headers={"build": "77a"})] * 50)
    return fill(server, payments("pay", 2000, 1000))


@pytest.mark.quick
def test_a_missing_field_and_a_bad_build_are_found(server, cause):
    vat, build = server.json("explain", cause)

    assert vat == {
        "field": "body./vat",
        "value": "",
        "missing": True,
        "share": 1,
        "baselineShare": 0,
        "query": f"{cause} -has:body./vat",
        "term": "-has:body./vat",
        "kind": "FINDING_KIND_MISSING",
    }
    assert (build["field"], build["value"], build["missing"]) == ("header.build", "77a", False)
    assert (build["share"], build["baselineShare"]) == (0.98, 0)
    assert [count(server, each["query"]) for each in (vat, build)] == [2000, 1960]


def test_the_table_has_bars_and_terms(server, cause):
    done = server.cli("explain", cause)

    assert done.stderr == "Compared 2,000 letters with 1,000 other letters.\n"
    assert done.stdout.splitlines() == [
        "THESE            OTHERS           FINDING               ADD TO THE QUERY",
        "100% ##########    0% ----------  body./vat is missing  -has:body./vat",
        " 98% ##########    0% ----------  header.build is 77a   header.build:77a",
    ]
    assert "Left out 1 weaker finding" in server.cli("explain", cause, "--limit", 1).stderr


@pytest.mark.parametrize(
    ("query", "baseline", "counts"),
    [
        ("{cause} state:open since:1h", "", (2000, 1000)),
        ("queue:pay -{cause}", "", (1000, 2000)),
        ("queue:pay VAT", "", (2000, 1000)),
        ("queue:pay body./order:<100", "", (100, 2900)),
        ("queue:pay body./order:>=100", "", (2900, 100)),
        ("{cause}", "queue:mail", (2000, 50)),
        ("{cause}", "queue:pay,mail header.build:76f", (2000, 1000)),
        ("{cause} until:1h", "", (0, 0)),
    ],
)
def test_the_baseline_is_the_other_letters(server, cause, query, baseline, counts):
    answer = server.call("ExplainLetters", query=query.format(cause=cause), baseline=baseline)

    sides = answer.selection, answer.baseline
    assert [(side.read_count, side.total_count, side.sampled) for side in sides] == [
        (each, each, False) for each in counts
    ]


def test_it_says_when_there_is_no_baseline_or_nothing_to_find(server, cause):
    uniform = server.cli("explain", "queue:pay", "--json")
    nothing = server.cli("explain", "queue:pay header.region:eu", "--json")

    assert "No baseline" in uniform.stderr and "uniform in 3,000 letters" in uniform.stderr
    (finding,) = map(json.loads, uniform.stdout.splitlines())
    assert (finding["term"], finding["share"]) == ("header.schema:3", 1)
    assert "baselineShare" not in finding
    assert nothing.stdout == "" and "Nothing found" in nothing.stderr
    assert "No letter matches" in server.cli("explain", "queue:none").stderr
    refusal = server.cli("explain", cause, "--baseline", "qeue:pay", status=2).stderr
    assert "baseline" in refusal and 'did you mean "queue:"' in refusal


def test_awkward_findings_select_their_letters_in_search(server):
    def odd(is_odd):
        table = [
            {"name": "meta", "container": pb.CONTAINER_TABLE},
            {"name": "a/b", "depth": 1, "int32": 1 if is_odd else 2},
            {"name": "tags", "container": pb.CONTAINER_ARRAY},
            {"depth": 1, "text": "all"},
            {"depth": 1, "text": "*" if is_odd else "x"},
            {"name": 'x "y">', "bytes": b"\xff'\x1b" if is_odd else b"ok"},
            {"name": "oops", "text": f"the dialect reads this: {is_odd}"},
        ]
        body = {"tenant": "a b" if is_odd else "c", "n": "7" if is_odd else 7}
        return letter(
            "odd",
            "strange" if is_odd else "usual",
            gzip.compress(json.dumps(body).encode()),
            message={"headers": table},
            labels={"v": ">5" if is_odd else "5"},
            origin={"queue": "odd", "partition": int(is_odd), "consumer": f"group {is_odd}"},
        )

    query = fill(server, [odd(True)] * 30 + [odd(False)] * 40)

    findings = server.json("explain", query)

    assert [each["field"] for each in findings] == [
        "key.tenant",
        "body./n",
        "header.meta./a~1b",
        "header.tags",
        'header.x "y">',
        "label.v",
        "consumer",
        "partition",
    ]
    table = server.cli("explain", query).stdout
    for finding in findings:
        assert finding["term"] in table
        assert len(server.json("search", finding["query"])) == 30
        assert count(server, f"queue:odd {finding['term']}") == 30


def test_undecoded_bodies_are_counted_apart(server):
    requests = [letter("binary", "bad", b"\x01\x02\xff")] * 30
    query = fill(server, requests + [letter("binary", "other", {"vat": 1})] * 30)

    done = server.cli("explain", query, "--json")

    assert [json.loads(line)["term"] for line in done.stdout.splitlines()] == ["is:undecoded"]
    assert "leave out 30 letters that dlo could not decode" in done.stderr
    assert "30 letters are unknown" in server.cli("explain", "queue:binary body./vat:1").stderr


def test_a_sample_is_fair_and_reaches_the_few_others(dlo):
    """More letters than are drawn. Only the oldest third has the bad build."""
    total = 45_000
    others = [letter("pay", "timeout", {"vat": 1}, {"build": "76f"})] * 20
    old, new, rare = (
        letter("pay", "no VAT", body, {"build": build})
        for body, build in (({}, "77a"), ({}, "76f"), ({"rare": 1}, "78c"))
    )
    broken = [rare if n % 100 == 99 else old if n < total / 3 else new for n in range(total)]
    broken[7] = letter("pay", "no VAT", message={"id": "needle"})
    query = fill(dlo, broken + others * 5)

    answer = dlo.call("ExplainLetters", query=f"{query} state:open since:1h")

    assert terms(answer) == ["-has:body./vat", "header.build:77a"]
    assert answer.findings[1].share == pytest.approx(0.33, abs=0.05)
    assert answer.selection.sampled and answer.selection.read_count <= 5000
    assert answer.selection.total_count == pytest.approx(total, rel=0.02)
    assert (answer.baseline.read_count, answer.baseline.sampled) == (100, False)
    assert "a random sample of" in dlo.cli("explain", query).stderr

    by_content = dlo.call("ExplainLetters", query="body./rare:1")
    assert terms(by_content) == ["header.build:78c"]
    assert by_content.selection.sampled
    assert by_content.selection.total_count == pytest.approx(total / 100, rel=0.2)

    by_index = dlo.call("ExplainLetters", query="message-id:needle").selection
    assert (by_index.read_count, by_index.sampled) == (1, False)
