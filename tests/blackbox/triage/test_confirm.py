"""`dlo confirm`: an operator says which letters were processed, by a query or a list."""

import json
import secrets

import grpc
import pytest

from harness.api import pb
from harness.cold import archived, export, folder_config, load, old_letter
from harness.confirming import die_again, replay_marks
from harness.letters import count, get, report, search_ids
from harness.replays import at_rest, job_when, plan, report_orders, start

KEYS = {"order": "body./order"}


@pytest.fixture(scope="module")
def server(start_module_dlo):
    return start_module_dlo({"keys": KEYS})


def by_list(server, queue, content, *flags, field="key.order", **options):
    words = ["confirm", f"queue:{queue}", "--field", field, "--values", "-", *flags]
    return server.cli(*words, stdin=content, **options)


@pytest.mark.quick
def test_a_list_confirms_open_letters_and_names_what_it_missed(server, unique_name):
    ids = report_orders(server, unique_name, 4)
    undecoded = report(server, unique_name, body=b"\x00\xff\xfe").id
    paid = "Order number\n0\n\n77\n2\n2\n"
    mine = f"queue:{unique_name}"

    assert "pass --yes" in by_list(server, unique_name, paid, status=2).stderr
    assert "Would confirm 2 letters" in by_list(server, unique_name, paid, "--dry-run").stdout
    assert count(server, f"{mine} is:succeeded") == 0
    done = by_list(server, unique_name, paid, "--yes", "--note", "the bank's list")

    assert "Confirmed 2 letters" in done.stdout
    assert (
        "Line 1 was taken for a header.\n1 line matched no letter:\n  line 4: 77\n" in done.stderr
    )
    assert f"not decoded: {undecoded}" in done.stderr
    assert sorted(search_ids(server, f"{mine} is:succeeded")) == [ids[0], ids[2]]
    assert count(server, f"{mine} state:open") == 3
    entry = get(server, ids[0]).timeline[-1]
    assert (entry.step, entry.note) == (pb.STEP_CONFIRMED, "the bank's list")
    audit = server.call("ListAuditEntries", action="confirm").entries[0]
    assert (audit.count, audit.query) == (2, f"{mine}, by a list of key.order")
    again = json.loads(by_list(server, unique_name, paid, "--yes", "--json").stdout)
    assert (again["count"], again["unknown"]) == (0, 1)
    assert again["unmatched"] == [{"line": 4, "value": "77"}]
    assert [(each["reason"], each["count"]) for each in again["passedOver"]] == [
        ("PASS_REASON_SUCCEEDED", 2)
    ]


def test_only_a_reopen_that_says_is_succeeded_undoes_it(server, unique_name):
    ids = report_orders(server, unique_name, 3)
    mine = f"queue:{unique_name}"
    server.cli("discard", f"id:{ids[0]}", "--yes")
    server.cli("confirm", mine, "--yes")

    broad = server.cli("reopen", mine, "--yes")
    assert "Passed over 3 matching letters: succeeded" in broad.stderr
    assert count(server, f"{mine} state:open") == 0
    server.cli("reopen", mine, "is:succeeded", "--yes")

    assert count(server, f"{mine} is:succeeded") == 0
    assert search_ids(server, f"{mine} state:discarded") == [ids[0]]
    assert count(server, f"{mine} state:open -is:doubtful") == 2
    assert get(server, ids[1]).timeline[-1].step == pb.STEP_CONFIRMATION_WITHDRAWN


def test_a_spreadsheets_file_counts_as_a_clean_one_or_is_refused(server, unique_name):
    report_orders(server, unique_name, 3)
    for content in ('\ufeff"order";\r\n"1";\r\n\r\n 2 ;\r\n'.encode(), "1\r2".encode("utf-16")):
        answer = by_list(server, unique_name, content, "--dry-run", "--json").stdout
        assert json.loads(answer) == {"count": 2, "dryRun": True}
    for content, cause in [
        ("1\n2,19.90\n", "line 2: it has several columns"),
        ("1\n1.23E+17\n", "line 2: a spreadsheet has rounded"),
        ("\r\n", "it has no values"),
    ]:
        assert cause in by_list(server, unique_name, content, "--yes", status=2).stderr
    assert "rounded" in by_list(server, unique_name, "730100200300400000\n", "--yes").stderr
    alone = server.cli("confirm", "state:open", "--field", "key.order", "--yes", status=2)
    assert "go together" in alone.stderr
    with pytest.raises(grpc.RpcError, match="both field and values"):
        server.call("ConfirmLetters", query="state:open", field="key.order")
    assert count(server, f"queue:{unique_name} is:succeeded") == 0


def test_a_list_that_is_too_long_for_one_request(server, unique_name):
    orders = ["0-first", "z-last"]
    for order in orders:
        report(server, unique_name, body=json.dumps({"order": order}).encode())
    filler = [f"m{secrets.token_hex(2000)}" for _ in range(4400)]

    done = by_list(server, unique_name, "\n".join(orders + filler + orders), "--yes", "--json")

    answer = json.loads(done.stdout)
    assert (answer["count"], len(answer["unmatched"])) == (2, len(filler))
    assert server.call("ListAuditEntries", action="confirm").entries[0].count == 2


def test_a_job_under_way_leaves_out_what_was_confirmed(start_dlo, rabbitmq, amqp):
    server = start_dlo({"brokers": {"rabbit": rabbitmq.url()}, "keys": KEYS})
    queue = amqp.queue("q")
    report_orders(server, queue, 5)
    job = start(server, "state:open", pace={"canary": 1, "watch": {"seconds": 1}})
    job_when(server, job, lambda job: job.pause_reason)

    by_list(server, queue, "3\n4\n", "--yes")
    server.call("ResumeJob", id=job)

    assert at_rest(server, job).skipped == 2
    assert amqp.depth(queue) == 3


def test_a_confirmed_letter_holds_back_none_of_its_account(start_dlo, rabbitmq, amqp):
    server = start_dlo({"brokers": {"rabbit": rabbitmq.url()}, "keys": KEYS})
    queue = amqp.queue("q")
    report_orders(server, queue, 3)
    job = plan(server, "state:open", order_by="key.order").job_id

    by_list(server, queue, "1\n", "--yes")
    server.call("StartReplay", job_id=job)

    done = at_rest(server, job)
    assert (done.published, done.skipped, done.held_back) == (2, 1, 0)


def test_a_list_follows_a_payment_to_a_death_that_the_query_misses(start_dlo, rabbitmq, amqp):
    server = start_dlo({"brokers": {"rabbit": rabbitmq.url()}, "keys": KEYS})
    queue = amqp.queue("q")
    report_orders(server, queue, 3)
    for _ in range(2):
        _, marks = replay_marks(server, amqp, queue)
        latest = [die_again(server, queue, marks[n], b'{"order": %d}' % n) for n in range(3)]

    def confirmed(query, *flags):
        return server.json("confirm", query, *flags, stdin="0\n2\n")[0]

    listed = ["--field", "key.order", "--values", "-"]
    for query in ("replays:0", "replays:0,1", "replays:0,2", f"queue:{queue}"):
        assert confirmed(query, *listed, "--dry-run")["count"] == 2, query
    assert confirmed("replays:0", "--yes")["count"] == 0
    assert confirmed("replays:0", *listed, "--yes") == {"count": 2, "dryRun": False}

    assert sorted(search_ids(server, "is:succeeded")) == [latest[0], latest[2]]
    assert list(replay_marks(server, amqp, queue)[1]) == [1]


def test_a_dead_copy_matches_no_line(start_dlo, rabbitmq, amqp):
    server = start_dlo({"brokers": {"rabbit": rabbitmq.url()}, "keys": KEYS})
    queue, staging = amqp.queue("q"), amqp.queue("staging")
    originals = report_orders(server, queue, 1)
    at_rest(server, start(server, "state:open", copy=True, to=staging))
    copy = amqp.take(staging)
    headers = [{"name": "x-dlo-copy", "text": copy.headers["x-dlo-copy"]}]
    report(server, staging, body=copy.body, message={"headers": headers})

    assert "1 line matched no letter" in by_list(server, staging, "0\n", "--yes").stderr
    by_list(server, "*", "0\n", "--yes")

    assert search_ids(server, "is:succeeded") == originals


@pytest.mark.parametrize("way", ["origin", "redirect", "to"])
def test_once_per_does_not_send_the_twin_of_a_confirmed_letter(start_dlo, rabbitmq, amqp, way):
    queue, other, retry = amqp.queue("q"), amqp.queue("other"), amqp.queue("retry")
    config = {"brokers": {"rabbit": rabbitmq.url()}, "keys": KEYS}
    if way == "redirect":
        config["redirects"] = [{"match": f"queue:{queue}", "to": retry}]
    server = start_dlo(config)
    report_orders(server, queue, 2)
    paid = report(server, queue, body=b'{"order": 0, "again": true}').id
    elsewhere = report(server, other, body=b'{"order": 1}').id
    server.cli("confirm", f"id:{paid},{elsewhere}", "--yes")

    target = queue if way == "origin" else retry
    to = retry if way == "to" else ""
    _, sent = replay_marks(server, amqp, target, once_per="key.order", to=to)

    assert list(sent) == [1]


def test_it_outlives_the_archive_and_an_export(start_dlo, tmp_path):
    server, other = start_dlo(folder_config(tmp_path)), start_dlo()
    load(server, [old_letter(number, "OPEN") for number in range(3)])
    unconfirmed = export(server)
    load(other, unconfirmed)
    by_list(server, "orders", "0\n1\n", "--yes", field="body./orderId")

    load(other, export(server))
    load(other, unconfirmed)
    assert (count(other, "is:succeeded"), count(other, "state:open")) == (2, 1)

    server.cli("archive", "run", "--yes")
    assert count(server, "is:succeeded") == 0
    assert len(archived(server, "is:succeeded")) == 2
    server.cli("archive", "restore", "is:succeeded", "--yes")
    assert count(server, "is:succeeded") == 2
    server.cli("reopen", "is:succeeded", "--yes")
    assert count(server, "state:open") == 3


def test_a_file_name_in_the_query_is_shown_as_what_matched_nothing(dlo):
    report(dlo, "orders")

    done = dlo.cli("confirm", "queue:orders", "paid.csv", "--yes")

    assert "No letter matches: queue:orders paid.csv" in done.stderr
