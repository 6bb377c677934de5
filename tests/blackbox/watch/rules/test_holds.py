"""One actor holds a letter at a time: nothing is both refunded and paid."""

import base64
import contextlib
import signal
import socket
import struct
import threading

import pytest

from harness.api import pb
from harness.letters import count, get, report, report_all, report_request
from harness.locks import blocked_statements
from harness.replays import at_rest, plan, start
from harness.rules import rule, wait_for_rule
from harness.waiting import wait_until

UNDO = {"name": "undo", "match": "queue:*", "compensate": {"webhook": "refunds"}}
# Only the end of a hold, and not the wait for the next attempt.
END_LEASE = "UPDATE compensation SET due_at = now() WHERE held"
RESET = struct.pack("ii", 1, 0)


def refunds(url, **settings):
    return {"refunds": {"type": "webhook", "url": url, **settings}}


def refunded(endpoint):
    return [base64.b64decode(each["letter"]["message"]["body"]) for each in endpoint.accepted()]


def wait_for_doubt(dlo):
    wait_until(lambda: count(dlo, "state:open is:doubtful") == 1, "the doubt")


def test_a_slow_webhook_and_a_racing_operator_never_both_get_a_letter(start_rules, amqp, endpoint):
    dlo = start_rules(UNDO, notifiers=refunds(endpoint.url, timeout="1m"))
    bodies = [b"%d" % number for number in range(200)]
    endpoint.responsive.clear()
    report_all(dlo, (report_request(start_rules.queue, body=body) for body in bodies))
    wait_until(lambda: len(endpoint.posts) == 4, "the first posts")
    assert at_rest(dlo, start(dlo, "queue:*", limit=20)).published == 20

    endpoint.responsive.set()
    while (planned := plan(dlo, "queue:*", limit=10)).total:
        dlo.call("StartReplay", job_id=planned.job_id)
        at_rest(dlo, planned.job_id)
    wait_for_rule(dlo, "undo")

    paid = [taken.body for taken in amqp.take_all(start_rules.queue)]
    assert sorted(paid + refunded(endpoint)) == sorted(bodies)
    assert count(dlo, "state:discarded") == rule(dlo, "undo").done_count == len(endpoint.posts)


@pytest.mark.parametrize("answer", [504, "none"])
def test_an_unknown_answer_leaves_a_doubt_that_only_an_acceptance_ends(
    start_rules, endpoint, answer
):
    if answer == "none":
        endpoint.responsive.clear()
    endpoint.status = 504
    dlo = start_rules(UNDO, notifiers=refunds(endpoint.url, timeout="1s"))
    letter = report(dlo, start_rules.queue)
    wait_for_doubt(dlo)
    endpoint.status = 429
    endpoint.responsive.set()
    wait_until(lambda: "429" in rule(dlo, "undo").last_error, "a refusal")

    assert get(dlo, letter.id).doubt == pb.DOUBT_UNCONFIRMED_COMPENSATION
    assert plan(dlo, "queue:*").total == 0
    assert "webhook may have acted" in dlo.cli("show", letter.id).stdout
    endpoint.status = 200
    wait_for_rule(dlo, "undo", done=1)
    done = get(dlo, letter.id)
    assert (done.state, done.doubt) == (pb.STATE_DISCARDED, pb.DOUBT_UNSPECIFIED)
    steps = [entry.step for entry in done.timeline[1:]]
    assert steps == [pb.STEP_COMPENSATION_IN_DOUBT, pb.STEP_COMPENSATED]


def test_a_kept_connection_that_breaks_is_not_taken_for_the_refusal_after_it(start_dlo):
    """The webhook keeps connections, dies on its sixth request, and refuses all others."""
    requests = []

    def serve(connection):
        with connection, connection.makefile("rb") as stream:
            while lines := list(iter(lambda: stream.readline().strip().lower(), b"")):
                (length,) = (line[15:] for line in lines if line.startswith(b"content-length:"))
                requests.append(stream.read(int(length)))
                if len(requests) == 6:
                    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, RESET)
                    return
                connection.sendall(b"HTTP/1.1 503 Busy\r\nContent-Length: 0\r\n\r\n")

    def accept():
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=serve, args=[server.accept()[0]], daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=accept, daemon=True).start()
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        dlo = start_dlo({"rules": [UNDO], "notifiers": refunds(url)})
        report_all(dlo, [report_request("saga")] * 4)
        wait_for_doubt(dlo)
        server.shutdown(socket.SHUT_RDWR)


def test_a_webhook_that_cannot_be_reached_leaves_the_letter_to_an_operator(start_rules, amqp):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        dlo = start_rules(UNDO, notifiers=refunds(f"http://127.0.0.1:{deaf.getsockname()[1]}"))
        report(dlo, start_rules.queue, body=b"pay")
        wait_until(lambda: rule(dlo, "undo").last_error, "a refusal")

        def replays() -> bool:
            job_id = plan(dlo, "queue:*").job_id
            return bool(
                job_id and at_rest(dlo, dlo.call("StartReplay", job_id=job_id).job.id).published
            )

        wait_until(replays, "a replay")
        wait_for_rule(dlo, "undo", done=0)
    assert amqp.take(start_rules.queue).body == b"pay"


def test_a_held_letter_is_not_erased_and_outlives_a_kill_and_its_rule(
    start_dlo, endpoint, tmp_path
):
    endpoint.responsive.clear()
    dlo = start_dlo({"rules": [UNDO], "notifiers": refunds(endpoint.url, timeout="1m")})
    letter = report(dlo, "saga")
    wait_until(lambda: endpoint.posts, "the post")
    assert "a compensation" in dlo.cli("erase", "queue:saga", "--yes", status=1).stderr
    assert rule(dlo, "undo").waiting_count == 1
    (tmp_path / "held.jsonl").write_text(dlo.cli("export", "queue:saga").stdout)
    dlo.kill()

    dlo.database.sql("UPDATE compensation SET due_at = now() - interval '1 day'")
    without_rules, elsewhere = start_dlo(database=dlo.database), start_dlo()
    elsewhere.cli("import", tmp_path / "held.jsonl")
    for server in without_rules, elsewhere:
        wait_for_doubt(server)
        assert get(server, letter.id).doubt == pb.DOUBT_UNCONFIRMED_COMPENSATION


def test_a_frozen_replicas_late_acceptance_settles_the_doubt(start_dlo, endpoint):
    endpoint.responsive.clear()
    dlo = start_dlo({"rules": [UNDO], "notifiers": refunds(endpoint.url, timeout="1m")})
    other = start_dlo(database=dlo.database)
    report(dlo, "saga")
    wait_until(lambda: endpoint.posts, "the post")
    dlo.process.popen.send_signal(signal.SIGSTOP)
    try:
        dlo.database.sql(END_LEASE)
        wait_for_doubt(other)
        dlo.database.sql("UPDATE compensation SET due_at = now() + interval '1 hour'")
        endpoint.responsive.set()
    finally:
        dlo.process.popen.send_signal(signal.SIGCONT)

    wait_for_rule(dlo, "undo", done=1)
    assert (count(dlo, "state:discarded -is:doubtful"), len(endpoint.posts)) == (1, 1)


def test_a_default_replay_never_follows_a_compensation(start_rules, amqp, endpoint):
    undo = amqp.queue("undo")
    by_queue = {"name": "cancel", "match": "booking", "compensate": {"to": undo}}
    dlo = start_rules(by_queue, UNDO, notifiers=refunds(endpoint.url))
    report(dlo, start_rules.queue, "booking")
    report(dlo, start_rules.queue, "payment")
    wait_for_rule(dlo, "cancel", done=1)
    wait_for_rule(dlo, "undo", done=1)
    assert plan(dlo, "queue:*").total == 0

    dlo.cli("reopen", "queue:*", "--yes")
    assert (count(dlo, "state:open is:doubtful"), plan(dlo, "queue:*").total) == (1, 0)


@pytest.mark.parametrize("action", ["discard", "replay"])
def test_nothing_changes_a_letter_between_a_rules_judging_and_its_acting(
    start_rules, start_dlo, amqp, action
):
    settings = {"discard": True, "replay": {"after": "0s"}}[action]
    dlo = start_rules({"name": "act", "match": "queue:*", action: settings}, roles=["api"])
    letter = report(dlo, start_rules.queue)

    # An operator's change, which commits only once the rule is under way.
    with dlo.database.connect(autocommit=False) as operator:
        operator.execute("UPDATE letter SET revision = revision + 2")
        start_dlo(dlo.config | {"roles": ["housekeeping"]}, database=dlo.database)
        wait_until(
            lambda: blocked_statements(dlo.database) or rule(dlo, "act").job_count, "the rule"
        )

    assert rule(dlo, "act").job_count == 0
    wait_for_rule(dlo, "act", done=0)
    assert get(dlo, letter.id).state == pb.STATE_OPEN


def test_what_a_rules_job_could_not_send_is_not_counted_as_done(start_rules, amqp):
    dlo = start_rules({"name": "retry", "match": "queue:*", "replay": {"after": "0s"}})
    report(dlo, f"{start_rules.queue}.gone")
    wait_for_rule(dlo, "retry", done=0, unsendable=1)
    (failure,) = dlo.database.sql("SELECT reason FROM job_failure")[0]
    assert rule(dlo, "retry").last_error == failure

    for done in 1, 2:
        report(dlo, start_rules.queue, body=b"%d" % done)
        wait_for_rule(dlo, "retry", done=done, unsendable=1)
    assert failure in dlo.cli("rules").stderr
