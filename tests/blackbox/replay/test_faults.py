"""A job through kills, freezes and lost answers: nothing is lost, and every repeat is counted."""

import os
import signal
from collections import Counter

import pytest

from harness.api import pb
from harness.letters import count, get, search
from harness.replays import Consumer, at_rest, job_when, order_of, plan, report_orders, start
from harness.waiting import wait_until

pytestmark = pytest.mark.slow

RESENDS_PER_CRASH = 1000


def config_for(url, **broker):
    return {"brokers": {"rabbit": {"url": url, **broker}}}


def end_lease(dlo):
    """Spares the test the wait for a dead worker's lease."""
    dlo.database.sql("UPDATE job SET lease_ends_at = now() WHERE lease_ends_at IS NOT NULL")


def delivered(amqp, queue):
    return Counter(order_of(each.body) for each in amqp.take_all(queue))


@pytest.fixture
def proxy(proxy_to, rabbitmq):
    return proxy_to(rabbitmq.port)


@pytest.fixture
def unanswered(start_dlo, rabbitmq, amqp, proxy):
    """A job of 100 letters, of which the broker has confirmed 1 and has 8 more unconfirmed."""
    dead = amqp.queue("dead")
    queue = amqp.queue("q", dead_letters=dead)
    dlo = start_dlo(config_for(rabbitmq.url(port=proxy.port), options={"timeout": "2m"}))
    report_orders(dlo, queue, 100)
    proxy.swallow_from(b'{"order": 1}')
    job_id = start(dlo, "state:open", pace={"max_deaths": 100})
    wait_until(lambda: amqp.depth(queue) == 9, "the second window")
    wait_until(lambda: count(dlo, "state:replaying") == 8 + 64, "the third to be claimed")
    return dlo, job_id, queue, dead


def test_a_publish_without_an_answer_is_in_doubt_and_is_not_repeated(unanswered, amqp, proxy):
    dlo, job_id, queue, _ = unanswered

    proxy.restore()
    (job,) = dlo.json("jobs", "wait", job_id, status=3)

    assert (job["published"], job["inDoubt"], job["resent"]) == (92, 8, 0)
    assert [order_of(each.body) for each in amqp.take_all(queue)] == list(range(100))
    doubtful = search(dlo, "state:open is:doubtful")
    assert [order_of(each.message.body) for each in doubtful] == list(range(8, 0, -1))
    assert get(dlo, doubtful[0].id).timeline[-1].step == pb.STEP_REPLAY_IN_DOUBT
    assert plan(dlo, "state:open", dry_run=True).total == 0
    dlo.cli("replay", "state:open", "--include", "doubtful", "--yes")
    assert count(dlo, "state:replayed -is:doubtful") == 100


def test_a_confirm_that_comes_too_late_is_not_waited_for(start_dlo, rabbitmq, amqp, proxy):
    queue = amqp.queue("q")
    dlo = start_dlo(config_for(rabbitmq.url(port=proxy.port), options={"timeout": "2s"}))
    report_orders(dlo, queue, 1)
    proxy.stall_from(b'{"order": 0}')

    job = at_rest(dlo, start(dlo, "state:open"))
    proxy.restore()

    assert (job.published, job.in_doubt) == (0, 1)
    assert order_of(amqp.take(queue).body) == 0
    assert (count(dlo, "state:open is:doubtful"), amqp.depth(queue)) == (1, 0)


def test_after_a_kill_the_held_letters_are_resent_with_the_same_header(unanswered, amqp, proxy):
    dlo, job_id, queue, _ = unanswered

    dlo.kill()
    proxy.restore()
    end_lease(dlo)
    job = at_rest(dlo.start(), job_id)

    assert (job.published, job.resent, job.in_doubt) == (100, 72, 0)
    taken = amqp.take_all(queue)
    assert len(taken) == 108
    assert len({each.headers["x-dlo-replay"] for each in taken}) == 100
    assert count(dlo, "state:replayed -is:doubtful") == 100


def test_a_job_cancelled_after_a_kill_resends_nothing(unanswered, amqp, proxy):
    dlo, job_id, queue, _ = unanswered

    dlo.call("CancelJob", id=job_id)
    dlo.kill()
    proxy.restore()
    end_lease(dlo)
    job = at_rest(dlo.start(), job_id)

    assert (job.published, job.in_doubt, job.cancelled, job.resent) == (1, 72, 27, 0)
    assert amqp.depth(queue) == 9
    assert count(dlo, "state:open is:doubtful") == 72


def test_a_second_death_before_the_confirm_counts_as_published(
    unanswered, start_dlo, amqp, rabbitmq, proxy
):
    dlo, job_id, queue, dead = unanswered
    start_dlo(
        config_for(rabbitmq.url(), drain=[dead]) | {"roles": ["api", "drain"]},
        database=dlo.database,
    )
    for _ in range(9):
        amqp.reject(queue)
    job_when(dlo, job_id, lambda job: job.died_again == 9)

    proxy.restore()
    job = at_rest(dlo, job_id)

    assert (job.published, job.in_doubt) == (100, 0)
    assert (count(dlo, "state:died_again"), count(dlo, "state:open")) == (9, 9)


def test_a_frozen_worker_sends_and_records_nothing_once_it_wakes(
    unanswered, start_dlo, amqp, rabbitmq, proxy
):
    stale, job_id, queue, _ = unanswered
    other = start_dlo(config_for(rabbitmq.url()), database=stale.database)

    os.kill(stale.process.pid, signal.SIGSTOP)
    try:
        end_lease(stale)
        job = at_rest(other, job_id)
    finally:
        os.kill(stale.process.pid, signal.SIGCONT)
    proxy.restore()
    wait_until(lambda: "another worker has taken the job" in stale.logs(), "it to notice")

    assert (job.published, job.resent) == (100, 72)
    assert at_rest(other, job_id) == job
    assert amqp.depth(queue) == 108
    assert count(other, "state:replayed") == 100


def test_a_letter_is_resent_at_most_once(unanswered, amqp, proxy):
    dlo, job_id, queue, _ = unanswered
    dlo.kill()
    proxy.restore()
    proxy.swallow_from(b'{"order": 1}')
    end_lease(dlo)
    dlo.start()
    wait_until(lambda: amqp.depth(queue) == 10, "the first resend")
    wait_until(lambda: count(dlo, "state:replaying") == 1 + 7, "the next window to be claimed")

    dlo.kill()
    proxy.restore()
    end_lease(dlo)
    job = at_rest(dlo.start(), job_id)

    assert (job.published, job.in_doubt, job.resent) == (92, 8, 72)
    assert delivered(amqp, queue) == Counter([*range(100), 1])


def test_commits_whose_answers_are_lost_send_and_count_nothing_twice(
    start_dlo, database, postgres, proxy_to, rabbitmq, amqp
):
    queue = amqp.queue("q")
    store = proxy_to(postgres.port)
    worker = config_for(rabbitmq.url())
    api = start_dlo(worker | {"roles": ["api"]}, database=database)
    start_dlo(worker, database=database.url_through(store.port))
    report_orders(api, queue, 400)
    job_id = start(api, "state:open", pace={"rate": 200})
    lost_at = set()

    def lose_one_answer_at_each_count(job):
        if job.published not in lost_at:
            lost_at.add(job.published)
            store.swallow_reply_to(b"COMMIT\0")
        return job.HasField("end_time")

    job = job_when(api, job_id, lose_one_answer_at_each_count)

    assert store.swallowed >= 2
    assert (job.published, job.resent) == (400, 0)
    assert [order_of(each.body) for each in amqp.take_all(queue)] == list(range(400))


def test_a_clean_stop_and_outages_repeat_nothing(start_dlo, private_postgres, rabbitmq, amqp):
    queue = amqp.queue("q")
    dlo = start_dlo(config_for(rabbitmq.url()), database=private_postgres.create_database())
    report_orders(dlo, queue, 3000)
    job_id = start(dlo, "state:open", pace={"rate": 300})
    job_when(dlo, job_id, lambda job: job.published > 50)

    dlo.stop()
    held = "SELECT count(*) FROM hold UNION SELECT count(lease_ends_at) FROM job"
    assert dlo.database.sql(held) == [(0,)]
    before = amqp.depth(queue)
    dlo.start()
    job_when(dlo, job_id, lambda job: job.published > before + 50)
    private_postgres.crash()
    private_postgres.start()
    wait_until(lambda: not dlo.future("SetJobRate", id=job_id, rate=0).exception(), "the store")
    job = at_rest(dlo, job_id)

    assert (job.published, job.resent) == (3000, 0)
    assert delivered(amqp, queue) == Counter(range(3000))


def test_a_canary_stops_a_bad_replay_and_a_kill_does_not_stop_the_good_one(
    start_dlo, rabbitmq, amqp
):
    letters = 20_000
    dead = amqp.queue("dead")
    queue = amqp.queue("q", dead_letters=dead)
    config = config_for(rabbitmq.url(), drain=[dead])
    first = start_dlo(config)
    report_orders(first, queue, letters)

    with Consumer(rabbitmq, queue, fails=lambda _: True) as consumer:
        flags = ["--canary", 10, "--watch", "2s", "--yes"]
        job_id = first.json("replay", "state:open", *flags, status=3)[-1]["id"]
        job = job_when(first, job_id, lambda job: job.died_again == 10)
        assert (job.pause_reason, job.published) == (pb.PAUSE_REASON_DEATHS, 10)

        consumer.fails = lambda _: False
        first.cli("jobs", "resume", job_id)
        job_when(first, job_id, lambda job: job.published > 10)
        second = start_dlo(config, database=first.database)
        held = "SELECT count(*) FROM job_chunk WHERE held AND place > 2000"
        wait_until(lambda: first.database.sql(held) != [(0,)], "a window in the middle")
        first.kill()

        (job,) = second.json("jobs", "wait", job_id)
        second.cli("replay", "state:open", "--yes")
        wait_until(lambda: len(consumer.accepted) == letters and amqp.depth(queue) == 0)

    assert (job["state"], job["published"], job["diedAgain"]) == ("JOB_STATE_DONE", letters, 10)
    assert consumer.accepted.total() - letters <= job["resent"] <= RESENDS_PER_CRASH
    assert {len(marks) for marks in consumer.marks.values()} == {1}
    assert (count(second, "state:replayed"), count(second, "state:open")) == (letters, 0)
