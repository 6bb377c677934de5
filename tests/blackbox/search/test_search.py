"""The query language against a real store, paging, and business keys."""

from datetime import UTC, datetime, timedelta

import pytest

from harness.api import pb
from harness.letters import count, report, report_all, report_request, search_ids

pytestmark = pytest.mark.quick

KEYS = {"keys": {"order": "body./orderId", "tenant": "header.tenant"}}
TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"


def headers(**texts):
    return [{"name": name, "text": text} for name, text in texts.items()]


def sample_requests():
    return {
        "amount": report_request(
            "order.pay",
            "Order 7 has no amount",
            origin={"broker": "rabbit", "queue": "order.pay", "consumer": "ledger"},
            body=b'{"orderId":7,"customer":{"tier":"gold"},"a/b":[true]}',
            message={
                "id": "m-1",
                "correlation_id": "c-1",
                "headers": headers(tenant="acme", traceparent=f"00-{TRACE}-00f067aa0ba902b7-01"),
            },
            failure={
                "type": "java.lang.IllegalStateException",
                "code": "E42",
                "time": datetime(2024, 11, 1, tzinfo=UTC),
            },
            labels={"version": "2.4.1"},
        ),
        "timeout": report_request(
            "order.ship",
            "支付网关超时 ÉCHEC",
            origin={"broker": "rabbit", "queue": "order.ship"},
            body=b'{"orderId":"8","id":730100200300400517,"price":19.90}',
            message={"id": "m-2", "correlation_id": "c-1", "headers": headers(tenant="big corp")},
            failure={
                "reason": pb.REASON_REJECTED,
                "type": "java.net.SocketTimeoutException",
                "time": datetime.now(UTC) - timedelta(hours=5),
            },
            labels={"version": "2.5.0"},
        ),
        "expired": report_request(
            "mail_100%",
            "it's gone",
            origin={"broker": "events", "queue": "mail_100%"},
            body=b"\xff\x00plain text",
            failure={"reason": pb.REASON_EXPIRED},
        ),
    }


@pytest.fixture(scope="module")
def store(start_module_dlo):
    """A server that holds the samples, and their answers by name, oldest first."""
    dlo = start_module_dlo(KEYS)
    answers = {name: dlo.call("ReportDeadLetter", each) for name, each in sample_requests().items()}
    dlo.call("DiscardLetters", query="reason:expired")
    return dlo, answers


QUERIES = {
    "": "amount timeout expired",
    "id:{amount.id}": "amount",
    "id:{amount.id},{expired.id}": "amount expired",
    "-id:{amount.id}": "timeout expired",
    "cause:{timeout.cause_id}": "timeout",
    "-cause:{timeout.cause_id}": "amount expired",
    "job:{amount.id}": "",
    "broker:rabbit": "amount timeout",
    "broker:*ts": "expired",
    "queue:order.pay": "amount",
    "queue:order": "",
    "queue:ORDER.PAY": "",
    "queue:order.*": "amount timeout",
    "queue:order.* -queue:*.pay": "timeout",
    "queue:order.pay queue:order.ship": "",
    "queue:order_pay*": "",
    "queue:*%": "expired",
    "queue:order.pay,mail*": "amount expired",
    "type:java.lang.IllegalStateException": "amount",
    "type:java.*Exception": "amount timeout",
    "code:E42": "amount",
    "-code:E*": "timeout expired",
    "REASON:Rejected": "timeout",
    "reason:error,expired": "amount expired",
    "state:open": "amount timeout",
    "-state:open": "expired",
    "state:discarded queue:order.*": "",
    "consumer:ledger": "amount",
    "consumer:mail,led* queue:order.*": "amount",
    "-consumer:ledger": "timeout expired",
    'consumer:""': "timeout expired",
    "replays:0": "amount timeout expired",
    "replays:>0": "",
    "is:doubtful": "",
    "-is:doubtful": "amount timeout expired",
    "since:2h": "expired",
    "since:6h until:4h": "timeout",
    "since:2024-11-01 until:2024-11-02": "amount",
    "until:2024-11-01": "",
    "until:2024-11-01T09:00:01+09:00": "amount",
    "-since:2h": "amount timeout",
    "received-since:2h": "amount timeout expired",
    "received-until:2h": "",
    "message-id:m-1": "amount",
    "message-id:m-1,m-2": "amount timeout",
    "-message-id:m-1": "timeout expired",
    "message-id:c-1": "",
    "correlation-id:c-1": "amount timeout",
    "correlation-id:c-1 message-id:m-2": "timeout",
    f"trace:{TRACE}": "amount",
    "key.order:7": "amount",
    "key.order:8": "timeout",
    "key.order:acme": "",
    'key.tenant:"big corp"': "timeout",
    "label.version:2.4.1": "amount",
    "header.tenant:acme": "amount",
    "header.tenant:acm": "",
    "body./customer/tier:gold": "amount",
    "body./a~1b/0:true": "amount",
    "body./id:730100200300400517": "timeout",
    "body./id:730100200300400500": "",
    "body./price:19.90": "timeout",
    "has:header.tenant": "amount timeout",
    "-has:body./customer": "timeout",
    "is:undecoded": "expired",
    'body:"plain text"': "expired",
    "AMOUNT": "amount",
    "sockettimeout": "timeout",
    '"has no amount"': "amount",
    '"amount no"': "",
    "amount no": "amount",
    "-amount": "timeout expired",
    "超时": "timeout",
    "échec": "timeout",
    '"it\'s"': "expired",
}


@pytest.mark.parametrize(("template", "names"), QUERIES.items(), ids=list(QUERIES))
def test_search_count_and_causes_agree_on_what_a_query_matches(store, template, names):
    dlo, answers = store
    query, expected = template.format(**answers), [answers[name] for name in names.split()]

    assert search_ids(dlo, query) == [answer.id for answer in reversed(expected)]
    assert count(dlo, query) == len(expected)
    causes = [cause for page in dlo.pages("ListCauses", query=query) for cause in page.causes]
    assert {each.id: each.total_count for each in causes} == {each.cause_id: 1 for each in expected}


def test_a_letter_shows_its_business_keys_and_trace(store):
    dlo, answers = store
    found = dlo.call("GetLetter", id=answers["amount"].id)
    assert dict(found.keys) == {"order": "7", "tenant": "acme"}
    assert found.letter.trace_id == TRACE


def test_a_key_configured_later_finds_older_letters_too(dlo):
    older = report(dlo, "orders", body=b'{"orderId":7}')
    dlo.config = KEYS
    dlo.restart()
    newer = report(dlo, "orders", body=b'{"orderId":7}')
    report(dlo, "orders", body=b'{"orderId":70}')

    assert search_ids(dlo, "key.order:7") == [newer.id, older.id]


def test_a_key_whose_selector_changed_follows_the_new_one(start_dlo):
    dlo = start_dlo({"keys": {"order": "body./old"}})
    letter = report(dlo, "orders", body=b'{"old":1,"new":2}')
    dlo.config = {"keys": {"order": "body./new"}}
    dlo.restart()

    assert (search_ids(dlo, "key.order:1"), search_ids(dlo, "key.order:2")) == ([], [letter.id])


def test_pages_neither_skip_nor_repeat_while_letters_arrive(shared_dlo, unique_name):
    results = report_all(shared_dlo, [report_request(unique_name)] * 25)
    seen = []
    for page in shared_dlo.pages("SearchLetters", query=f"queue:{unique_name}", page_size=10):
        assert len(page.letters) <= 10
        seen += [letter.id for letter in page.letters]
        report(shared_dlo, unique_name)

    assert seen == sorted((result.id for result in results), reverse=True)


def test_a_page_fits_a_default_client_however_large_the_letters(shared_dlo, unique_name):
    ids = [report(shared_dlo, unique_name, body=bytes(1_500_000)).id for _ in range(6)]
    assert search_ids(shared_dlo, f"queue:{unique_name}", page_size=1000) == ids[::-1]


def test_a_scan_reaches_the_oldest_letter_under_many_others(dlo):
    needle = report(dlo, "orders", body=b"needle")
    report_all(dlo, [report_request("orders", body=b"hay")] * 12_000)

    assert search_ids(dlo, "body:needle") == [needle.id]
    assert count(dlo, "body:hay") == 12_000
