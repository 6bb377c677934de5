"""What the role support can do under masks. test_every_method.py has what it cannot see."""

import gzip
import json
from contextlib import closing

import pytest
from grpc import StatusCode

from harness.access import every_token
from harness.amqp import Amqp
from harness.api import Client, pb
from harness.draining import rabbit_config, run_job
from harness.letters import count, report, search_ids

CARD = "4111 1111 1111 1111"
SUPPORT = {"DLO_TOKEN": "support"}
CONFIG = {
    "teams": {"pay": {"origins": ["*/pay.*"]}},
    "tokens": every_token("pay"),
    "keys": {"order": "body./order", "customer": "header.customer"},
    "masks": [{"field": "body./card"}],
}


@pytest.fixture(scope="module")
def server(start_module_dlo, rabbitmq):
    return start_module_dlo(CONFIG | rabbit_config(rabbitmq.url()), token="admin")


@pytest.fixture(scope="module")
def support(server):
    with closing(Client(server.address, "support")) as client:
        yield client


def payment(order):
    return json.dumps(
        {"order": order, "card": CARD, "email": "ann@example.com", "amount": 19.9}
    ).encode()


def test_support_finds_a_letter_and_reads_all_but_the_card(server, support, unique_name):
    text = "card 4111-1111-1111-1111 of ann@example.com was declined"
    letter = report(server, unique_name, text, body=gzip.compress(payment("A-1")))

    for query in ("key.order:A-1", "mentions:ann@example.com", "declined", "has:body./card"):
        assert search_ids(support, f"queue:{unique_name} {query}") == [letter.id]
    assert count(support, f"queue:{unique_name} mentions:4111") == 0
    shown = server.cli("show", letter.id, env=SUPPORT).stdout
    assert "card [masked] of ann@example.com was declined" in shown and "4111" not in shown
    body = server.cli("show", letter.id, "--body", env=SUPPORT)
    assert json.loads(body.stdout) == json.loads(payment("A-1")) | {"card": "[masked]"}
    assert "not the exact bytes" in body.stderr
    (cause,) = support.call("ListCauses", query=f"queue:{unique_name}").causes
    assert cause.pattern.startswith("card [masked] of")
    totals = support.call("ListTotals", query=f"queue:{unique_name}", sum="body./amount")
    assert totals.summary.all.sum == "19.9"


@pytest.mark.parametrize(
    ("method", "request_"),
    [
        ("CountLetters", {"query": "body./card:>4"}),
        ("CountLetters", {"query": "-body./CARD:~4*"}),
        ("CountLetters", {"query": "has:body./card/number"}),
        ("ListCauses", {"by": "body./card"}),
        ("ListTotals", {"sum": "body./card"}),
        ("ExplainLetters", {"query": "queue:a", "baseline": "body./card:1"}),
    ],
)
def test_naming_a_masked_field_is_refused(support, method, request_):
    refusal = support.refusal(method, request_)
    assert refusal.code() == StatusCode.PERMISSION_DENIED and "is masked" in refusal.details()


@pytest.mark.parametrize("body", [payment("A-2")[:-1], b"\x00\x01" + payment("A-2")])
def test_a_body_that_cannot_be_masked_is_withheld(server, support, unique_name, body):
    headers = [{"name": "customer", "text": unique_name}, {"name": "why", "text": CARD}]
    letter = report(
        server, unique_name, f"bad input {CARD}", body=body, message={"headers": headers}
    )

    assert search_ids(support, f"key.customer:{unique_name}") == [letter.id]
    found = support.call("GetLetter", id=letter.id)
    assert found.letter.masking == pb.MASKING_BODY_WITHHELD and "4111" not in str(found)
    answer = support.call("CountLetters", query=f"queue:{unique_name} body./order:A-2")
    assert (answer.count, answer.unknown_count) == (0, 1)
    for flag in ("--body", "--decoded"):
        done = server.cli("show", letter.id, flag, env=SUPPORT, status=None)
        assert done.returncode != 0 and not done.stdout and "could not mask" in done.stderr


def test_a_replay_sends_the_true_bytes_and_a_masked_letter_is_not_imported(
    server, rabbitmq, unique_name
):
    with Amqp(rabbitmq, unique_name) as amqp:
        queue = amqp.queue("orders")
        letter = report(server, queue, body=payment("A-3"))
        masked = server.cli("show", letter.id, "--json", env=SUPPORT).stdout
        assert run_job(server, f"id:{letter.id}").published == 1
        assert amqp.channel.basic_get(queue, auto_ack=True)[2] == payment("A-3")
    assert "so it is masked" in server.cli("import", "-", stdin=masked, status=None).stderr


def test_without_masks_support_reads_everything(start_dlo):
    dlo = start_dlo(CONFIG | {"masks": []}, token="admin")
    letter = report(dlo, "orders", body=b"\xff")
    assert dlo.cli("show", letter.id, "--body", env=SUPPORT, binary=True).stdout == b"\xff"


def test_explain_does_not_take_masked_values_for_equal(server, unique_name):
    for card in range(4110, 4120):
        report(server, unique_name, body=json.dumps({"card": card, "shop": "north"}).encode())
    findings = server.cli("explain", f"queue:{unique_name}", env=SUPPORT).stdout
    assert "body./shop is north" in findings and "[masked]" not in findings


def test_doctor_names_masks_and_a_sum_that_miss_their_fields(start_dlo, doctor):
    dlo = start_dlo()
    headers = [{"name": "Authorization", "text": "Bearer x"}]
    report(dlo, "pay", body=payment("A-4"), message={"headers": headers})
    report(dlo, "pay", body=b"<payment><card>4111</card></payment>")
    report(dlo, "pay", body=json.dumps({"Message": json.dumps([{"email": "a@b.c"}])}).encode())

    def texts(masks, amount):
        config = {"database": dlo.database_url, "masks": [{"field": each} for each in masks]}
        findings = doctor(config | {"approval": {"sum": amount, "above_sum": 5}})
        return [each["text"] for each in findings if each["check"] in ("mask", "approval")]

    assert texts(["body./card", "body./email", "body./crad", "label.x"], "body./amout") == [
        "some letters have body./payment/card instead, which no mask hides",
        "some letters have body./Message/email instead, which no mask hides",
        "it is in none of the newest 3 letters, so it hides nothing in them",
        "it is in none of the newest 3 letters, so it hides nothing in them",
        "it is in none of the newest 3 letters, so their amounts never need approval",
    ]
    assert texts(["body./*/card", "header.authorization"], "body./amount") == [
        "it is in 3 of the newest 3 letters",
        "it is in 1 of the newest 3 letters",
        "it is in 1 of the newest 3 letters",
    ]
