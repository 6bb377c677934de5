"""Running a job, and steering it."""

import os
import pty
import select
import signal
import subprocess

import grpc
import pytest

from harness import sanitizers
from harness.api import pb
from harness.letters import count, get, report
from harness.paths import DLO
from harness.ports import free_port
from harness.process import environment
from harness.replays import at_rest, job_of, job_when, order_of, plan, report_orders, start
from harness.waiting import PATIENCE_S


@pytest.fixture(scope="module")
def server(start_module_dlo, rabbitmq):
    rabbit = {"url": rabbitmq.url(), "strip_headers": ["mirror-*"]}
    return start_module_dlo(
        {"brokers": {"rabbit": rabbit, "gone": {"url": rabbitmq.url(port=free_port())}}}
    )


def fill(server, queue, letters, broker="rabbit", **fields):
    origin = {"broker": broker, "queue": queue}
    return report_orders(server, queue, letters, origin=origin, **fields)


def orders(amqp, queue):
    return [order_of(each.body) for each in amqp.take_all(queue)]


def test_letters_go_back_in_order_and_the_record_says_who_sent_them(server, amqp):
    queue = amqp.queue("q")
    headers = [{"name": b"mirror-origin", "text": b"a"}, {"name": b"tenant", "text": b"7"}]
    ids = fill(server, queue, 1200, message={"headers": headers})

    job = server.json("replay", f"queue:{queue}", "--yes", "--note", "fixed in 2.4.2")[-1]

    assert (job["state"], job["total"], job["published"]) == ("JOB_STATE_DONE", 1200, 1200)
    taken = amqp.take_all(queue)
    assert [order_of(each.body) for each in taken] == list(range(1200))
    mark = f"letter={ids[0]};job={job['id']};count=1"
    assert taken[0].headers == {"tenant": "7", "x-dlo-replay": mark}
    assert count(server, f"job:{job['id']} state:replayed") == 1200
    entry = get(server, ids[0]).timeline[-1]
    assert (entry.step, entry.actor, entry.note) == (pb.STEP_REPLAYED, job["actor"], job["note"])
    audited = server.call("ListAuditEntries", action="replay").entries[0]
    assert (audited.job_id, audited.count, audited.note) == (job["id"], 1200, "fixed in 2.4.2")


def test_two_jobs_over_the_same_letters_send_each_once(server, amqp):
    queue = amqp.queue("q")
    fill(server, queue, 1200)
    planned = [plan(server, f"queue:{queue}").job_id for _ in range(3)]

    for job_id in planned:
        server.call("StartReplay", job_id=job_id)
    jobs = [at_rest(server, job_id) for job_id in planned]

    assert sum(job.published for job in jobs) == 1200
    assert sum(job.skipped for job in jobs) == 2400
    assert sorted(orders(amqp, queue)) == list(range(1200))


def test_a_missing_target_fails_alone_and_is_listed_with_the_reason(server, amqp):
    queue, missing = amqp.queue("q"), f"{amqp.prefix}.deleted"
    fill(server, queue, 1)
    lost = fill(server, missing, 12)
    fill(server, queue, 1)
    server.call("DiscardLetters", query=f"id:{lost[0]}")

    arguments = ["replay", f"queue:{amqp.prefix}.*", "--include", "discarded", "--yes"]
    job = server.json(*arguments, status=3)[-1]

    assert (job["state"], job["published"], job["failed"]) == ("JOB_STATE_DONE", 2, 12)
    assert not amqp.exists(missing)
    assert [get(server, each).state for each in lost[:2]] == [pb.STATE_DISCARDED, pb.STATE_OPEN]
    assert get(server, lost[1]).timeline[-1].step == pb.STEP_REPLAY_FAILED
    pages = server.pages("ListJobFailures", id=job["id"], page_size=5)
    failures = [failure for page in pages for failure in page.failures]
    assert [failure.letter_id for failure in failures] == lost
    shown = server.cli("jobs", "show", job["id"]).stdout
    assert all(each in shown for each in lost)
    assert failures[0].reason
    assert failures[0].reason in shown


def test_pause_rate_resume_and_cancel(server, amqp):
    queue = amqp.queue("q")
    fill(server, queue, 300)
    job_id = server.json("replay", f"queue:{queue}", "--rate", 0.01, "--detach", "--yes")[-1]["id"]
    job_when(server, job_id, lambda job: job.published == 1)

    server.cli("jobs", "pause", job_id)
    server.cli("jobs", "rate", job_id, "unlimited")
    (paused,) = server.json("jobs", "wait", job_id, status=3)
    assert (paused["pauseReason"], paused["published"]) == ("PAUSE_REASON_OPERATOR", 1)
    assert job_id in server.cli("jobs", "--state", "paused").stdout

    server.cli("jobs", "rate", job_id, 2)
    server.cli("jobs", "resume", job_id)
    job_when(server, job_id, lambda job: job.published >= 3)
    server.cli("jobs", "cancel", job_id, "--note", "wrong day")
    (job,) = server.json("jobs", "wait", job_id, status=3)

    assert (job["state"], job["pending"]) == ("JOB_STATE_CANCELLED", 0)
    assert job["cancelled"] == 300 - job["published"] > 0
    assert orders(amqp, queue) == list(range(job["published"]))
    assert count(server, f"queue:{queue} state:open") == job["cancelled"]
    entries = server.call("ListAuditEntries").entries
    actions = [entry.action for entry in entries if entry.job_id == job_id]
    assert actions == ["cancel", "resume", "rate", "rate", "pause", "replay"]
    assert server.refusal("ResumeJob", id=job_id).code() == grpc.StatusCode.FAILED_PRECONDITION


def test_a_new_rate_reaches_a_running_job(server, amqp):
    queue = amqp.queue("q")
    fill(server, queue, 50)
    job_id = start(server, f"queue:{queue}", pace={"rate": 0.001})
    job_when(server, job_id, lambda job: job.published == 1)

    server.call("SetJobRate", id=job_id, rate=1000)

    assert at_rest(server, job_id).published == 50


def test_a_late_job_and_a_dead_broker_hold_up_no_other_job(server, amqp):
    queues = {name: amqp.queue(name) for name in ["late", "stuck", "soon"]}
    for name, queue in queues.items():
        fill(server, queue, 2, "gone" if name == "stuck" else "rabbit")
    late = start(server, f"queue:{queues['late']}", after={"seconds": 3600})
    stuck = start(server, f"queue:{queues['stuck']}")
    job_when(server, stuck, lambda job: "broker gone" in job.detail)

    soon = at_rest(server, start(server, f"queue:{queues['soon']}", after={"seconds": 1}))

    assert soon.published == 2
    assert soon.start_time.ToMicroseconds() - soon.create_time.ToMicroseconds() >= 1_000_000
    assert soon.end_time.ToMicroseconds() >= soon.start_time.ToMicroseconds()
    server.call("PauseJob", id=late)
    server.call("ResumeJob", id=late)
    assert "scheduled" in server.cli("jobs", "show", late).stdout
    assert count(server, f"queue:{amqp.prefix}.* state:open") == 4
    for job_id in (late, stuck):
        assert job_of(server, job_id).pending == 2
        assert server.call("CancelJob", id=job_id).job.cancelled == 2


def test_more_slow_jobs_than_workers_take_turns_and_keep_their_rates(server, amqp):
    queue = amqp.queue("q")
    ids = fill(server, queue, 80)
    pairs = [ids[first : first + 2] for first in range(0, 80, 2)]

    jobs = [start(server, "", letter_ids=pair, pace={"rate": 0.001}) for pair in pairs]

    for job_id in jobs:
        job_when(server, job_id, lambda job: job.published)
    for job_id in jobs:
        server.call("CancelJob", id=job_id)
    assert sorted(orders(amqp, queue)) == list(range(0, 80, 2))


def test_jobs_are_listed_newest_first_a_page_at_a_time(server, amqp):
    queue = amqp.queue("q")
    fill(server, queue, 1)
    made = [plan(server, f"queue:{queue}").job_id for _ in range(3)]

    pages = server.pages("ListJobs", states=[pb.JOB_STATE_PLANNED], page_size=2)

    assert [job.id for page in pages for job in page.jobs] == made[::-1]
    assert "there is no job" in server.cli("jobs", "show", made[0][:-4] + "0000", status=1).stderr


def test_large_letters_go_in_small_windows(server, amqp):
    queue = amqp.queue("q")
    origin = {"broker": "rabbit", "queue": queue}
    bodies = [bytes([number]) * 3_000_000 for number in range(5)]
    for body in bodies:
        report(server, queue, body=body, origin=origin)

    assert at_rest(server, start(server, f"queue:{queue}")).published == 5
    assert [each.body for each in amqp.take_all(queue)] == bodies


def read_until(terminal, text):
    screen = b""
    while text not in screen:
        assert select.select([terminal], [], [], PATIENCE_S)[0], screen
        screen += os.read(terminal, 4096)
    return screen


def test_a_terminal_offers_a_canary_shows_progress_and_detaches_on_ctrl_c(server, amqp):
    queue = amqp.queue("q")
    fill(server, queue, 1000)
    terminal, inner = pty.openpty()
    command = [DLO, "replay", f"queue:{queue}", "--watch", "1h", "--server", server.address]
    env = environment({**sanitizers.ENVIRONMENT, "TERM": "xterm"})

    with subprocess.Popen(command, stdin=inner, stdout=inner, stderr=inner, env=env) as process:
        try:
            assert b"1,000 letters to replay" in read_until(terminal, b"[c]anary")
            os.write(terminal, b"c\n")
            read_until(terminal, b"watching the canary")
            process.send_signal(signal.SIGINT)
            read_until(terminal, b"dlo jobs cancel")
            assert process.wait(PATIENCE_S) == 130
        finally:
            process.kill()
            os.close(terminal)
            os.close(inner)

    (job,) = server.call("ListJobs", page_size=1).jobs
    assert (job.state, job.published) == (pb.JOB_STATE_RUNNING, 10)
    server.call("CancelJob", id=job.id)
