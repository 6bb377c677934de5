"""A job's balance accounts for every letter of its plan."""

import json
import re

import grpc
import pytest

from harness.api import pb
from harness.cold import folder_config, load, old_letter
from harness.confirming import confirm, die_again, replay_marks, take_marks
from harness.endpoint import Endpoint
from harness.letters import count, report, report_all, report_request, search_ids
from harness.replays import job_of, plan, report_orders, start
from harness.waiting import wait_until


@pytest.fixture
def config(rabbitmq):
    return {"brokers": {"rabbit": rabbitmq.url()}}


@pytest.fixture
def server(start_dlo, config):
    return start_dlo(config)


@pytest.fixture
def queue(amqp):
    return amqp.queue("q")


def kind_of(line):
    return line["kind"].removeprefix("BALANCE_KIND_").lower()


def lines_of(server, job, *flags):
    """The lines that are not empty. All must add up, and their queries must find their letters."""
    (shown,) = server.json("jobs", "show", job, *flags)
    lines, everything = shown["balance"]["lines"], shown["balance"]["all"]
    assert sum(line["count"] for line in lines) == everything["count"] == shown["total"]
    found = []
    for line in lines:
        if line["query"]:
            ids = search_ids(server, line["query"], page_size=1000)
            assert len(ids) == count(server, line["query"]) == line["count"], line
            found += ids
    assert sorted(found) == sorted(set(search_ids(server, everything["query"], page_size=1000)))
    return {kind_of(line): line for line in lines if line["count"]}


def counts_of(server, job):
    return {kind: line["count"] for kind, line in lines_of(server, job).items()}


def payment(order):
    amount = "none" if order == 7 else f"{10**order}.10"
    return json.dumps({"order": order, "amount": amount}).encode()


@pytest.mark.quick
def test_each_message_is_followed_to_where_it_is_now(server, amqp, queue):
    ids = [report(server, queue, body=payment(order)).id for order in range(8)]
    job = plan(server, "state:open").job_id
    assert counts_of(server, job) == {"not_sent": 8}
    server.cli("discard", f"id:{ids[6]}", "--yes")
    server.cli("reopen", f"id:{ids[6]}", "--yes")  # It has changed, so the job skips it.
    server.call("StartReplay", job_id=job)
    server.cli("jobs", "wait", job)
    marks = take_marks(amqp, queue)
    stranger = report(server, queue, body=payment(9)).id

    confirm(server, [marks[0]])
    again = {order: die_again(server, queue, marks[order], payment(order)) for order in range(1, 5)}
    server.cli("discard", f"id:{again[4]}", "--yes")
    later, marks = replay_marks(server, amqp, queue, f"id:{again[1]},{again[2]},{stranger}")
    confirm(server, [marks[1], marks[9]])
    third = die_again(server, queue, marks[2], payment(2))

    lines = lines_of(server, job, "--sum", "body./amount")
    assert {kind: (at["count"], at["sum"], at["unsummedCount"]) for kind, at in lines.items()} == {
        "succeeded": (2, "11.20", 0),
        "died_again": (2, "1100.20", 0),
        "discarded": (1, "10000.10", 0),
        "unconfirmed": (2, "100000.10", 1),
        "not_sent": (1, "1000000.10", 0),
    }
    assert sorted(search_ids(server, f"plan:{job}/died-again")) == [again[3], third]
    assert counts_of(server, later) == {"succeeded": 2, "died_again": 1}
    assert search_ids(server, f"is:succeeded -plan:{job}") == [stranger]
    assert count(server, f"plan:{job}/not-sent,{later}/succeeded") == 3
    assert search_ids(server, f"plan:{job} body./order:2") == [third]
    shown = server.cli("jobs", "show", job, "--sum", "body./amount").stdout
    assert re.search(rf"Died again, still open +2 +1100.20 +plan:{job}/died-again\n", shown)
    assert re.search(rf"Total +8 +1111111.70 +1 +plan:{job}\n", shown)
    assert not job_of(server, job).HasField("balance")

    # The chain holds without the letters in its middle.
    server.cli("erase", f"id:{ids[2]},{again[2]},{ids[0]}", "--yes")
    counts = counts_of(server, job)
    assert (counts["died_again"], counts["succeeded"], counts["gone"]) == (2, 1, 1)


def test_a_replay_that_came_back_twice_is_open_until_both_letters_are_handled(server, amqp, queue):
    report(server, queue, body=payment(0))
    job, marks = replay_marks(server, amqp, queue)
    first, second, third = (die_again(server, queue, marks[0], payment(0)) for _ in range(3))

    def line():
        ((kind, at),) = lines_of(server, job, "--sum", "body./amount").items()
        assert (at["count"], at["sum"]) == (1, "1.10")
        return kind, *search_ids(server, at["query"])

    assert line() == ("died_again", first)
    server.cli("confirm", f"id:{first}", "--yes")
    assert line() == ("died_again", second)
    server.cli("discard", f"id:{second}", "--yes")
    assert line() == ("died_again", third)
    _, marks = replay_marks(server, amqp, queue, f"id:{third}", include=["INCLUSION_DOUBTFUL"])
    assert line() == ("unconfirmed", third)
    fourth = die_again(server, queue, marks[0], payment(0))
    assert line() == ("died_again", fourth)
    server.cli("discard", f"id:{fourth}", "--yes")
    assert line() == ("succeeded", first)


def test_a_large_plan_adds_up_while_it_runs_and_its_queries_page(server, amqp, queue):
    ids = report_orders(server, queue, 2300)
    job = start(server, "state:open")

    def is_all_sent():
        balance = list(server.pages("GetJobBalance", id=job))[-1].job.balance
        assert sum(line.count for line in balance.lines) == len(ids)
        return balance.lines[pb.BALANCE_KIND_UNCONFIRMED - 1].count == len(ids)

    wait_until(is_all_sent, "the job")
    marks = take_marks(amqp, queue)
    confirm(server, (marks[order] for order in range(0, 2300, 2)))
    for order in (1, 999, 1001, 2299):
        die_again(server, queue, marks[order])

    assert counts_of(server, job) == {"succeeded": 1150, "died_again": 4, "unconfirmed": 1146}
    assert plan(server, f"plan:{job}", include=["INCLUSION_REPLAYED"], dry_run=True).total == 1150


def test_a_page_token_carries_the_lines_so_far(server, queue):
    ids = report_orders(server, queue, 1001)
    job = plan(server, "state:open").job_id
    so_far = ["0_0_0"] * len(pb.BalanceKind.values())
    so_far[pb.BALANCE_KIND_NOT_SENT] = "1000_999_0.5"

    def page(token):
        return server.call("GetJobBalance", id=job, sum="body./order", page_token=token)

    everything = page("_".join([min(ids), *so_far])).job.balance.all
    assert (everything.count, everything.sum, everything.unsummed_count) == (1001, "1000.5", 1)
    with pytest.raises(grpc.RpcError, match="page_token"):
        page("_".join([min(ids), *so_far[1:]]))


def test_a_compensated_letter_has_a_line_of_its_own(start_dlo, config, amqp, queue):
    with Endpoint() as refunds:
        rule = {"name": "refund", "match": "replays:1", "compensate": {"webhook": "refunds"}}
        notifiers = {"refunds": {"type": "webhook", "url": refunds.url}}
        server = start_dlo(config | {"rules": [rule], "notifiers": notifiers})
        report_orders(server, queue, 2)
        job, marks = replay_marks(server, amqp, queue)

        die_again(server, queue, marks[0])
        wait_until(lambda: count(server, "state:discarded"), "the refund")

    assert counts_of(server, job) == {"compensated": 1, "unconfirmed": 1}


def test_archived_letters_are_counted_apart_until_restored(
    start_dlo, config, amqp, queue, tmp_path
):
    server = start_dlo(config | folder_config(tmp_path))
    origin = {"broker": "rabbit", "queue": queue}
    load(server, [old_letter(number, "OPEN") | {"origin": origin} for number in range(2)])
    (shown,) = server.json("replay", "state:open", "--yes")[-1:]
    job = shown["id"]
    die_again(server, queue, amqp.take(queue).headers["x-dlo-replay"])

    server.cli("archive", "run", "--yes")

    assert counts_of(server, job) == {"died_again": 1, "gone": 1}
    refused = server.cli("archive", "search", f"plan:{job}", status=2)
    assert "only a search of the store" in refused.stderr
    server.cli("erase", f"plan:{job}", "--yes", status=2)
    server.cli("archive", "restore", f"job:{job}", "--yes")
    assert counts_of(server, job) == {"died_again": 1, "unconfirmed": 1}


def test_copies_have_no_balance_and_confirm_nothing(server, amqp, queue):
    (letter,) = report_orders(server, queue, 1)
    staging = amqp.queue("staging")
    job = server.json("replay", "state:open", "--copy", "--to", staging, "--yes")[-1]["id"]

    marks = [amqp.take(staging).headers["x-dlo-copy"], f"letter={letter};job={job};count=1"]
    assert confirm(server, marks) == ["malformed", "not_sent"]
    assert not server.json("jobs", "show", job)[0].get("balance")


def test_a_job_from_before_plans_were_kept_says_so(server, queue):
    report_orders(server, queue, 2)
    job = plan(server, "state:open").job_id
    server.database.sql("DELETE FROM job_plan")

    assert counts_of(server, job) == {"unrecorded": 2}


def test_explain_takes_the_lines_of_a_balance(server, queue, amqp):
    bodies = [
        b'{"order": %d, "card": "%s"}' % (n, b"amex" if n < 20 else b"visa") for n in range(50)
    ]
    report_all(server, (report_request(queue, body=body) for body in bodies))
    job, marks = replay_marks(server, amqp, queue)
    confirm(server, [marks[n] for n in range(20, 50)])

    for baseline in ([], ["--baseline", f"plan:{job}/succeeded"], ["--baseline", f"plan:{job}"]):
        done = server.cli("explain", f"plan:{job}/unconfirmed", *baseline, "--json")
        first = json.loads(done.stdout.split("\n")[0])

        assert done.stderr == "Compared 20 letters with 30 other letters.\n"
        assert (first["value"], first["share"], first["baselineShare"]) == ("amex", 1, 0)
        assert count(server, first["query"]) == 20


def test_totals_of_what_has_not_succeeded_leave_out_payments_made_later(server, amqp, queue):
    for order in range(4):
        report(server, queue, body=payment(order))
    _, marks = replay_marks(server, amqp, queue, pace={"max_deaths": 100})
    confirm(server, [marks[0]])
    for _ in range(2):
        for order in (1, 2):
            die_again(server, queue, marks[order], payment(order))
        _, marks = replay_marks(server, amqp, queue, pace={"max_deaths": 100})
    confirm(server, [marks[1]])

    def total(*arguments):
        (group,) = server.json("totals", *arguments, "--sum", "body./amount")
        return group["count"], group["sum"]

    assert total("is:succeeded") == (2, "11.20")
    assert total("-is:succeeded") == total("replays:0 -is:doubtful,succeeded") == (2, "1100.20")
    assert total("-is:succeeded", "--every-letter") == (6, "1320.60")
    assert total("replays:0") == (4, "1111.40")


def test_a_repaired_letter_counts_with_the_amount_that_was_sent(server, amqp, queue):
    ids = [report(server, queue, body=payment(order)).id for order in (1, 2, 3, 7)]
    patch = '[{"op": "replace", "path": "/amount", "value": 5}]'
    job, marks = replay_marks(server, amqp, queue, repair={"patch": patch})
    confirm(server, [marks[1], marks[7]])
    replay_marks(server, amqp, queue, f"id:{ids[2]}", include=["INCLUSION_REPLAYED"])

    lines = lines_of(server, job, "--sum", "body./amount")

    assert {kind: (at["sum"], at["unsummedCount"]) for kind, at in lines.items()} == {
        "succeeded": ("10", 0),
        "unconfirmed": ("1005.10", 0),
    }


def test_a_plan_of_no_job_or_of_copies_is_refused(server, amqp, queue):
    (letter,) = report_orders(server, queue, 1)
    copies = plan(server, "state:open", copy=True, to=amqp.queue("staging")).job_id

    for job, error in ((letter, "names no job"), (copies, "sends copies")):
        for command in ("search", "totals", "explain", "causes"):
            assert error in server.cli(command, f"plan:{job}/not-sent", status=2).stderr
        for command in ("replay", "confirm", "discard"):
            assert error in server.cli(command, f"queue:* -plan:{job}", "--yes", status=2).stderr


def test_the_balance_comes_after_the_list_of_failures(server, amqp):
    report_orders(server, f"{amqp.prefix}.missing", 3)
    job = json.loads(
        server.cli("replay", "state:open", "--yes", "--json", status=3).stdout.splitlines()[-1]
    )

    shown = server.cli("jobs", "show", job["id"]).stdout

    assert shown.index("OUTCOME") < shown.index("BALANCE")
    assert shown.splitlines()[-1].startswith("Total")


def test_a_plan_warns_of_a_job_that_has_yet_to_send_its_letters(server, amqp, queue):
    ids = report_orders(server, queue, 4)
    staging = amqp.queue("staging")
    later = {"after": {"seconds": 3600}}

    def warnings(query, **fields):
        found = plan(server, query, **fields).warnings
        return [each.text for each in found if each.kind == pb.WARNING_KIND_OTHER_JOB]

    start(server, "state:open", copy=True, to=staging, **later)
    assert warnings("state:open") == []
    job = start(server, f"-id:{ids[0]}", **later)
    server.cli("jobs", "pause", job)

    (text,) = warnings(f"-id:{ids[1]}", dry_run=True)
    assert text.startswith(f"job {job} is paused, and has yet to send 2 of the matching letters")
    assert warnings(f"id:{ids[0]}") == warnings("state:open", copy=True, to=staging) == []
    server.cli("jobs", "cancel", job)
    assert warnings("state:open") == []
