"""RabbitMQ nacks for a full queue and for a crashed one. Only the first means "not delivered"."""

import pytest

from harness.amqp import Amqp
from harness.api import pb
from harness.draining import await_job, rabbit_config, run_job, start_job
from harness.letters import count, report_all, report_request, search
from harness.waiting import wait_until

# Holds the queue's process still, and kills it once a publish has reached it.
CRASH_ON_PUBLISH = """
{ok, Queue} = rabbit_amqqueue:lookup(rabbit_misc:r(<<"/">>, queue, <<"%s">>)),
Pid = amqqueue:get_pid(Queue),
Caller = self(),
spawn(fun() ->
    erlang:suspend_process(Pid),
    Caller ! suspended,
    (fun Watch() ->
        {messages, Waiting} = process_info(Pid, messages),
        case [Each || {'$gen_cast', {deliver, _, _}} = Each <- Waiting] of
            [] -> timer:sleep(5), Watch();
            _ -> exit(Pid, kill)
        end
    end)()
end),
receive suspended -> ok end.
"""


@pytest.fixture
def amqp(any_rabbitmq, unique_name):
    with Amqp(any_rabbitmq, unique_name) as channel:
        yield channel


def subscribe(amqp, queue):
    """A consumer that takes one message, and never acknowledges it."""
    channel = amqp.connection.channel()
    channel.basic_qos(prefetch_count=1)
    channel.basic_consume(queue, lambda *_: None)


@pytest.mark.parametrize("is_busy", [False, True])
def test_what_a_crashing_queue_nacks_is_in_doubt(start_dlo, amqp, work, proxy_to, is_busy):
    proxy = proxy_to(amqp.node.port)
    dlo = start_dlo(rabbit_config(amqp.node.url(port=proxy.port)))
    if is_busy:
        amqp.send_many(work, [(b"live", {"delivery_mode": 2})] * 5)
        subscribe(amqp, work)
    report_all(dlo, [report_request(work, body=b"pay %d" % number) for number in range(3)])
    proxy.stall_from(b"pay 0")
    job_id = start_job(dlo)
    wait_until(lambda: proxy.is_stalled, "the publish")

    amqp.node.ctl("eval", CRASH_ON_PUBLISH % work)
    proxy.restore()

    job = await_job(dlo, job_id)
    assert (job.state, job.published, job.in_doubt) == (pb.JOB_STATE_DONE, 2, 1)
    assert [each.message.body for each in search(dlo, "is:doubtful")] == [b"pay 0"]


@pytest.mark.parametrize(
    ("queue_type", "has_consumer"), [("classic", False), ("quorum", False), ("quorum", True)]
)
def test_what_a_full_queue_nacks_was_not_delivered(start_dlo, amqp, queue_type, has_consumer):
    dlo = start_dlo(rabbit_config(amqp.node.url()))
    full = amqp.queue("full", max_length=20, overflow="reject-publish", queue_type=queue_type)
    if has_consumer:
        subscribe(amqp, full)
    report_all(dlo, [report_request(full)] * 600)

    job = run_job(dlo)

    assert (job.state, job.pause_reason) == (pb.JOB_STATE_PAUSED, pb.PAUSE_REASON_OVERFLOW)
    assert (job.published, job.in_doubt) == (amqp.depth(full) + has_consumer, 0)
    assert count(dlo, "state:open") == 600 - job.published


def test_a_second_nack_shows_that_a_queue_with_a_consumer_is_full(start_dlo, amqp):
    dlo = start_dlo(rabbit_config(amqp.node.url()))
    full = amqp.queue("full", max_length=1, overflow="reject-publish")
    subscribe(amqp, full)
    for _ in range(2):
        amqp.send(full, b"live")
    report_all(dlo, [report_request(full)] * 50)

    job = run_job(dlo)

    assert (job.state, job.pause_reason) == (pb.JOB_STATE_PAUSED, pb.PAUSE_REASON_OVERFLOW)
    assert (job.published, job.in_doubt) == (0, 1)


def test_what_a_full_queue_nacks_and_dead_letters_is_sent_once(start_dlo, amqp, dead):
    dlo = start_dlo(rabbit_config(amqp.node.url(), [dead]))
    full = amqp.queue("full", dead, max_length=15, overflow="reject-publish-dlx")
    bodies = [b"pay %02d" % number for number in range(25)]
    report_all(dlo, [report_request(full, body=body) for body in bodies])

    job = run_job(dlo)
    assert (job.state, job.pause_reason) == (pb.JOB_STATE_PAUSED, pb.PAUSE_REASON_OVERFLOW)
    wait_until(lambda: count(dlo, "state:died_again"), "the refused copies")
    delivered = amqp.take_all(full)
    dlo.call("ResumeJob", id=job.id)
    await_job(dlo, job.id)
    run_job(dlo)

    assert sorted(each.body for each in delivered + amqp.take_all(full)) == bodies


def test_a_job_waits_for_a_queue_that_is_down(start_dlo, amqp, work):
    dlo = start_dlo(rabbit_config(amqp.node.url()))
    report_all(dlo, [report_request(work)] * 3)
    set_state = f"""
        Name = rabbit_misc:r(<<"/">>, queue, <<"{work}">>),
        {{ok, Queue}} = rabbit_amqqueue:lookup(Name),
        Store = fun() -> rabbit_amqqueue:store_queue(amqqueue:set_state(Queue, %s)) end,
        {"mnesia:transaction(Store)" if amqp.node.major_version == 3 else "Store()"}."""

    amqp.node.ctl("eval", set_state % "crashed")
    job_id = start_job(dlo)
    wait_until(lambda: "the queue is down" in dlo.call("GetJob", id=job_id).job.detail)
    amqp.node.ctl("eval", set_state % "live")

    job = await_job(dlo, job_id)
    assert (job.published, job.in_doubt, amqp.depth(work)) == (3, 0, 3)
