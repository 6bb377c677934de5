"""`dlo totals`: exact sums, what is counted apart, and a message that died more than once."""

import base64
import gzip
import json
import random
import re
import shlex
from decimal import Decimal, localcontext

import pytest

from harness.amqp import Amqp
from harness.bodies import report_bodies
from harness.cold import MARCH, folder_config, load, old_letter
from harness.draining import rabbit_config
from harness.letters import count, report, report_all, report_request, search_ids
from harness.paths import ROOT
from harness.replays import at_rest, start

SUM = ("--sum", "body./amount")
BINARY = b"\x00\x01\xfe\xff"


def payment(amount, currency='"EUR"'):
    return f'{{"currency": {currency}, "amount": {amount}}}'.encode()


def total(dlo, *arguments):
    (group,) = dlo.json("totals", *arguments, *SUM)
    return group["count"], group["sum"], group["foldedCount"]


def letter_id(number):
    """Of old_letter(number)."""
    time = f"{int(MARCH.timestamp() + 60 * number) * 1000:012x}"
    return f"{time[:8]}-{time[8:]}-7000-8000-{number:012x}"


def death(number, amount, state="OPEN", after=None, replays=1, **fields):
    link = {} if after is None else {"previousId": letter_id(after), "replayCount": replays}
    message = {"id": f"m-{number}", "body": base64.b64encode(payment(amount)).decode()}
    return old_letter(number, state, id=letter_id(number), message=message, **link, **fields)


@pytest.mark.quick
def test_sums_are_exact_and_keep_their_scale(shared_dlo, unique_name):
    amounts = {
        "EUR": (["0.1", "0.2", '"19.90"'], "20.20"),
        "JPY": (["1e3", "-250", '"007"'], "757"),
        "WEI": (["123456789012345678901234567890", "1"], "123456789012345678901234567891"),
        "USD": (["-0.05", "1E-2"], "-0.04"),
    }
    bodies = [payment(one, f'"{name}"') for name, (each, _) in amounts.items() for one in each]
    report_bodies(shared_dlo, unique_name, [gzip.compress(bodies[0]), *bodies[1:]])

    groups = shared_dlo.json("totals", f"queue:{unique_name}", "--by", "body./currency", *SUM)

    assert [(group["value"], group["count"], group["sum"]) for group in groups] == [
        (name, len(amounts[name][0]), amounts[name][1]) for name in ("WEI", "JPY", "EUR", "USD")
    ]


def test_random_amounts_add_up_as_pythons_decimals_do(shared_dlo, unique_name):
    chance = random.Random(1)
    amounts = [
        f"{chance.randrange(-(10**40), 10**40) // 10 ** chance.randrange(40)}"
        f"e{chance.randrange(-30, 30)}"
        for _ in range(1200)
    ]
    report_bodies(shared_dlo, unique_name, [payment(a, n % 7) for n, a in enumerate(amounts)])
    groups = shared_dlo.json("totals", f"queue:{unique_name}", "--by", "body./currency", *SUM)
    with localcontext() as context:
        context.prec = 200
        assert {group["value"]: group["sum"] for group in groups} == {
            str(n): f"{sum(map(Decimal, amounts[n::7])):f}" for n in range(7)
        }


def test_avro_decimals_and_headers_are_amounts(start_dlo, tmp_path):
    money = {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}
    schema = tmp_path / "pay.avsc"
    schema.write_text(
        json.dumps({"type": "record", "name": "Pay", "fields": [{"name": "amount", "type": money}]})
    )
    decoder = {"match": "queue:pay", "format": "avro", "schema": str(schema)}
    dlo = start_dlo({"decoders": [decoder], "keys": {"amount": "body./amount"}})
    fee = {"name": "fee", "decimal": {"scale": 3, "digits": 1500}}
    bodies = [b"\x04" + cents.to_bytes(2, "big", signed=True) for cents in (1990, -90)]
    report_bodies(dlo, "pay", bodies, headers=[fee])

    assert dlo.json("totals", "--sum", "key.amount")[0]["sum"] == "19.00"
    assert dlo.json("totals", "--sum", "header.fee")[0]["sum"] == "3.000"
    assert dlo.cli("export", "--columns", "key.amount").stdout.split()[1:] == ["19.90", "-0.90"]


def test_what_adds_nothing_is_counted_apart_with_a_query_that_finds_it(shared_dlo, unique_name):
    apart = {
        "without the field": [b'{"currency": "EUR"}', payment("null"), b"plain text"],
        "with no number there": [payment('"12 EUR"'), payment("[1]"), payment('""', '""')],
        "with over 100 digits": [payment("1e999999999"), payment("1e-101")],
        "that dlo could not decode": [BINARY],
    }
    ids = {why: report_bodies(shared_dlo, unique_name, bodies) for why, bodies in apart.items()}
    report(shared_dlo, unique_name, body=payment("5.00"))
    report(shared_dlo, unique_name, body=payment("2", "null"))
    command = ("totals", f"queue:{unique_name}", "--by", "body./currency", *SUM)

    done = shared_dlo.cli(*command)
    assert [line.split() for line in done.stdout.splitlines()[1:]] == [
        ["EUR", "7", "5.00", "6"],
        ["(empty)", "1", "0", "1"],
        ["(missing)", "2", "2", "1"],
        ["(undecoded)", "1", "0", "1"],
        ["(all)", "11", "7.00", "9"],
    ]
    for (why, letters), line in zip(ids.items(), done.stderr.splitlines(), strict=True):
        assert re.search(f"leaves out {len(letters)} letters? {why}", line)
        assert sorted(search_ids(shared_dlo, shlex.split(line)[-1])) == sorted(letters)
    groups = shared_dlo.json(*command)
    assert [count(shared_dlo, group["query"]) for group in groups] == [7, 1, 2, 1]
    kinds = ("summed", "sumMissing", "sumNotNumber", "sumOutOfRange", "sumUndecoded")
    assert [groups[0][f"{kind}Count"] for kind in kinds] == [1, 2, 2, 2, 0]
    assert "1 letter is unknown" in shared_dlo.cli(*command, "body./amount:>0").stderr


def test_each_groups_query_finds_its_letters(dlo):
    values = ["1", "1.0", '"a b, \\"c\\""', '">5*"', '"1..2"', '"\\u001b[2J"', "true", '{"a": 1}']
    report_all(
        dlo,
        (
            report_request(
                "",
                body=payment(1, value),
                origin={"queue": f"q {n % 2}", "consumer": "ledger" * (n % 2)},
                failure={"reason": n % 2, "time": {"seconds": 1_700_000_000 + 40_000 * n}},
            )
            for n, value in enumerate(values)
        ),
    )
    sizes = {"body./currency": 7, "broker": 1, "queue": 2, "consumer": 2, "cause": 2}
    for by, size in (sizes | {"State": 1, "reason": 2, "hour": 8, "day": 5}).items():
        groups = dlo.json("totals", "--by", by)
        assert (len(groups), sum(group["count"] for group in groups)) == (size, 8), by
        assert [count(dlo, group["query"]) for group in groups] == [g["count"] for g in groups]
    assert [group["value"] for group in groups] == [f"2023-11-{day}" for day in range(14, 19)]
    assert "\x1b" not in dlo.cli("totals", "--by", "body./currency").stdout


def test_a_limit_keeps_the_largest_and_the_lines_still_add_up(shared_dlo, unique_name):
    report_bodies(shared_dlo, unique_name, [payment(n, n) for n in range(1, 1201)])
    command = ("totals", f"queue:{unique_name}", "--by", "body./currency", *SUM)
    assert [int(group["sum"]) for group in shared_dlo.json(*command)] == list(range(1200, 0, -1))
    assert [(g["sum"], g["other"]) for g in shared_dlo.json(*command, "--limit", 2)] == [
        ("1200", False),
        ("1199", False),
        (str(sum(range(1199))), True),
    ]


def test_no_letters_are_a_total_of_zero(shared_dlo):
    assert total(shared_dlo, "queue:none") == (0, "0", 0)
    done = shared_dlo.cli("totals", "queue:none", "--by", "queue")
    assert (done.stdout, done.stderr) == ("", "No letter matches: queue:none\n")
    assert 'did you mean "queue"' in shared_dlo.cli("totals", "--by", "qeue", status=2).stderr


def test_a_payment_that_died_three_times_is_one_payment(start_dlo, rabbitmq, unique_name):
    with Amqp(rabbitmq, unique_name) as amqp:
        queue = amqp.queue("pay")
        dlo = start_dlo(rabbit_config(rabbitmq.url()))
        report(dlo, queue, body=payment("10.00"))
        for amount in (20, 30):
            patch = json.dumps([{"op": "replace", "path": "/amount", "value": amount}])
            at_rest(dlo, start(dlo, "state:open", repair={"patch": patch}))
            (taken,) = amqp.take_all(queue)
            mark = {"name": "x-dlo-replay", "text": taken.properties.headers["x-dlo-replay"]}
            report(dlo, queue, body=taken.body, message={"headers": [mark]})
    report(dlo, queue, body=payment("0.5"))

    assert total(dlo) == (2, "30.5", 2)
    assert total(dlo, "state:open") == (2, "30.5", 0)
    assert total(dlo, "replays:0,2") == (2, "30.5", 1)
    assert total(dlo, "state:died_again") == (1, "20", 1)
    assert total(dlo, "--every-letter") == (4, "60.50", 0)
    assert "Earlier letters folded: 2. --every-letter" in dlo.cli("totals").stderr


def test_doubts_and_broken_chains_are_told(dlo):
    doubt = "DOUBT_POSSIBLE_REDELIVERY"
    load(dlo, [death(1, 5), death(2, 5, after=1, doubt=doubt), death(3, "7.50", doubt=doubt)])
    assert total(dlo) == (2, "12.50", 1)
    told = dlo.cli("totals", *SUM).stderr
    assert "folded: 1 (1 still open)" in told
    assert "include 2 doubtful letters with a sum of 12.50" in told
    assert "twice" not in told

    load(dlo, [death(4, 1, "DIED_AGAIN"), death(6, 1, after=5, replays=2)])
    assert "up to 1 message may count twice" in dlo.cli("totals").stderr


def test_archived_months_are_named(start_dlo, tmp_path):
    dlo = start_dlo(folder_config(tmp_path))
    load(dlo, [death(1, 5, "DIED_AGAIN"), death(2, 5, after=1), death(3, 100, "DISCARDED")])
    dlo.cli("archive", "run")
    assert total(dlo) == (1, "5", 0)
    assert dlo.cli("totals").stderr == "warning: archived months were not searched: 2024-03\n"


def test_the_guides_examples_print_what_it_shows(start_dlo):
    dlo = start_dlo({"keys": {"order": "body./order"}})
    rows = [("19.90", "EUR"), ("-5.00", "EUR"), ("1200", "JPY"), ('"n/a"', "EUR")]
    bodies = (
        f'{{"order": "A-{n}", "amount": {amount}, "currency": "{currency}"}}'.encode()
        for n, (amount, currency) in enumerate(rows, 1)
    )
    report_bodies(dlo, "payments", bodies)
    guide = (ROOT / "docs/guides/totals.md").read_text()
    examples = re.findall(r"```console\n\$ dlo (.*?)\n(.*?)```", guide, re.DOTALL)
    assert len(examples) == 2
    for command, shown in examples:
        done = dlo.cli(*shlex.split(command))
        assert (done.stdout + done.stderr).lstrip("\ufeff").splitlines() == shown.splitlines()
