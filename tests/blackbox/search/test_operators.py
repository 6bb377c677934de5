"""Comparisons, patterns and mentions mean the same in the store, the archive and rules."""

import base64
import json
import operator
import random
from decimal import Decimal

import pytest
import yaml

from harness.cold import archived, folder_config, load, message_ids, old_letter
from harness.letters import count, report, search, search_ids
from harness.rules import wait_for_rule
from harness.server import run_dlo

AMOUNTS = ["-5", "0", "19.9", "19.90", '"19.900"', "90", "500", '"500.01"', "1e3", '"n/a"', "null"]
AMOUNTS += ["730100200300400517", "730100200300400518"]
SIGNS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le, "=": operator.eq}
FIELDS = ["body./orderId", "key.order", "header.amount", "label.amount"]


def payment(number, amount):
    name = "Änn" if number % 2 else "Bob"
    body = f'{{"orderId":{amount},"to":{json.dumps(name + "@example.com")}}}'
    text = amount.strip('"')
    message = {
        "id": f"m-{number}",
        "body": base64.b64encode(body.encode()).decode(),
        "headers": [{"name": "amount", "text": text}],
    }
    origin = {"broker": "retired", "queue": "Orders"}
    return old_letter(number, origin=origin, message=message, labels={"amount": text})


def expectations():
    """Queries, each with the numbers of the payments that Python's decimals say it matches."""
    values = {
        number: Decimal(amount.strip('"'))
        for number, amount in enumerate(AMOUNTS)
        if amount not in ('"n/a"', "null")
    }
    chance = random.Random(1)
    for field in FIELDS:
        for sign, compare in SIGNS.items():
            bound = chance.choice(list(values.values()))
            yield f"{field}:{sign}{bound}", {n for n in values if compare(values[n], bound)}
        yield f"{field}:19.9..500", {2, 3, 4, 5, 6}
        yield f"{field}:90,>1e17", {5, 11, 12}
        yield f"{field}:~N/*,~*.01", {7, 9}
        yield f'{field}:">5"', set()
    yield "-key.order:>500", {0, 1, 2, 3, 4, 5, 6, 9, 10}
    yield "message-id:~M-1*", {1, 10, 11, 12}
    yield "mentions:äNN@example", set(range(1, len(AMOUNTS), 2))
    yield "broker:retired queue:~oRD* key.order:<0", {0}


@pytest.mark.quick
def test_the_store_the_archive_and_a_trial_of_rules_agree(start_dlo, tmp_path):
    config = folder_config(tmp_path, file_letters=3)
    dlo = start_dlo(config)
    load(dlo, [payment(number, amount) for number, amount in enumerate(AMOUNTS)])
    expected = {query: {f"m-{n}" for n in numbers} for query, numbers in expectations()}

    for query, ids in expected.items():
        assert {letter.message.id for letter in search(dlo, query)} == ids, query
        assert count(dlo, query) == len(ids), query
        (trial,) = dlo.call("TestRules", rules=[{"name": "r", "match": query}]).trials
        assert trial.match_count == len(ids), query

    dlo.cli("archive", "run")
    assert count(dlo) == 0
    for query, ids in expected.items():
        pages = dlo.pages("SearchArchive", query=query)
        assert {letter.message.id for page in pages for letter in page.letters} == ids, query

    heir = start_dlo(config | {"brokers": {"rabbit": {"url": "amqp://127.0.0.1:1"}}})
    heir.cli("archive", "list")
    assert message_ids(archived(heir, "broker:retired key.order:<0")) == ["m-0"]


def test_a_rule_compares_letters_as_they_arrive(start_dlo):
    match = "key.amount:<=19.90 label.build:~2.4.* -mentions:änn"
    rules = [{"name": "small", "match": match, "discard": True}]
    dlo = start_dlo({"keys": {"amount": "body./amount"}, "rules": rules})
    report(dlo, "pay", body=b'{"amount":100}', labels={"build": "2.4.1"})
    report(dlo, "pay", body=b'{"amount":1}', labels={"build": "2.5.0"})
    report(dlo, "pay", body=b'{"amount":1,"to":"\\u00c4nn"}', labels={"build": "2.4.1"})
    small = report(dlo, "pay", body=b'{"amount":"19.9"}', labels={"build": "2.4.1"})

    wait_for_rule(dlo, "small", done=1)

    assert search_ids(dlo, "state:discarded") == [small.id]


def test_a_star_without_a_tilde_is_refused_with_both_spellings(shared_dlo, tmp_path):
    path = tmp_path / "dlo.yaml"
    rules = [{"name": "old", "match": "-header.build:2.4.*", "discard": True}]
    path.write_text(yaml.safe_dump({"rules": rules}))
    refusals = [
        shared_dlo.cli(*command, "-header.build:2.4.*", status=2).stderr
        for command in (["search"], ["replay", "--dry-run"], ["discard", "--yes"])
    ]
    refusals.append(run_dlo("doctor", "--config", path, status=1).stdout)

    for refusal in refusals:
        assert "-header.build:~2.4.*" in refusal and '-header.build:"2.4.*"' in refusal


def test_a_misspelt_broker_gets_the_nearest_name(dlo, tmp_path):
    report(dlo, "pay", origin={"queue": "pay"})
    for query in "broker:events", "-broker:rabit":
        assert "no letter has named one" in dlo.cli("search", "--count", query, status=2).stderr
    report(dlo, "pay", origin={"broker": "events", "queue": "pay"})
    dlo.config = {
        "brokers": {"rabbit": {"url": "amqp://127.0.0.1:1"}},
        "rules": [{"name": "typo", "match": "broker:evnets", "discard": True}],
    }
    dlo.restart()

    assert count(dlo, "broker:events,rabbit") == 1
    assert count(dlo, 'broker:x*,~y,""') == 1
    for command in ["search"], ["causes"], ["replay", "--dry-run"], ["discard", "--yes"]:
        assert 'did you mean "rabbit"?' in dlo.cli(*command, "-broker:rabit", status=2).stderr
    assert "use events or rabbit" in dlo.cli("search", "broker:kafka", status=2).stderr
    assert 'did you mean "events"?' in dlo.cli("rules", "test", status=2).stderr
    path = tmp_path / "dlo.yaml"
    path.write_text(yaml.safe_dump({"database": dlo.database_url, "rules": dlo.config["rules"]}))
    assert 'did you mean "events"?' in run_dlo("doctor", "--config", path).stdout


def test_a_split_takes_a_number_by_its_value_and_offers_the_nearest_field(shared_dlo, unique_name):
    for value in "1", "1.0", "10e-1", '"2.1"', '"2.10"':
        report(shared_dlo, unique_name, body=f'{{"n":{value}}}'.encode())

    splits = shared_dlo.call("ListCauses", query=f"queue:{unique_name}", by="body./n").splits

    assert {split.value: split.total_count for split in splits} == {"1": 3, "2.1": 1, "2.10": 1}
    refusal = shared_dlo.cli("causes", "--by", "headr.tenant", status=2).stderr
    assert 'did you mean "header.tenant"?' in refusal
