"""ActiveMQ through restarts, broken networks, full queues, wrong passwords and TLS."""

import pytest

from harness.activemq import PASSWORD
from harness.api import pb
from harness.draining import (
    await_drain,
    await_job,
    await_letters,
    failure_reasons,
    run_job,
    start_job,
)
from harness.letters import count, report, report_all, report_request, search
from harness.ports import free_port
from harness.waiting import wait_until


def numbered(amount):
    return [{"body": str(number)} for number in range(amount)]


def bodies(seen):
    return [each["body"] for each in seen]


def report_numbered(dlo, queue, amount):
    report_all(dlo, (report_request(queue, body=b"%d" % number) for number in range(amount)))


def test_a_restart_in_the_middle_of_a_drain_stores_each_letter_once(
    any_activemq, start_dlo, database, proxy_to, unique_name
):
    proxy = proxy_to(database.port)
    config = any_activemq.config(unique_name, prefetch=100)
    dlo = start_dlo(config, database=database.url_through(proxy.port))
    await_drain(dlo, state=pb.DRAIN_STATE_RUNNING)
    proxy.cut()
    any_activemq.send(unique_name, numbered(1000))
    wait_until(lambda: "drain is holding" in dlo.logs(), "the drain to hold")

    any_activemq.restart()
    proxy.restore()
    dlo.wait_until_serving()

    letters = await_letters(dlo, 1000)
    await_drain(dlo, state=pb.DRAIN_STATE_RUNNING, backlog=0)
    dlo.stop()
    assert sorted(int(each.message.body) for each in letters) == list(range(1000))
    assert {each.doubt for each in letters} == {pb.DOUBT_UNSPECIFIED}
    assert any_activemq.depth(unique_name) == 0


def test_a_lost_acknowledgement_is_a_duplicate_even_after_a_restart(
    activemq5, start_dlo, database, proxy_to, unique_name
):
    to_store, to_broker = proxy_to(database.port), proxy_to(activemq5.port)
    config = activemq5.config(unique_name, url=activemq5.url(to_broker.port))
    dlo = start_dlo(config, database=database.url_through(to_store.port))
    await_drain(dlo, state=pb.DRAIN_STATE_RUNNING)
    to_store.cut()
    activemq5.send(unique_name, numbered(1))
    wait_until(lambda: "drain is holding" in dlo.logs(), "the drain to hold")
    to_broker.stall()
    to_store.restore()
    dlo.wait_until_serving()
    await_letters(dlo, 1)

    activemq5.restart()
    to_broker.cut()
    to_broker.restore()

    await_drain(dlo, stored_count=1, duplicate_count=1)
    assert (count(dlo), count(dlo, "is:doubtful")) == (1, 0)


def test_a_restart_in_the_middle_of_a_replay_sends_nothing_twice(
    any_activemq, start_dlo, unique_name
):
    dlo = start_dlo(any_activemq.config())
    report_numbered(dlo, unique_name, 600)
    job_id = start_job(dlo, pace={"rate": 200})
    wait_until(lambda: dlo.call("GetJob", id=job_id).job.published > 0, "the first letters")

    any_activemq.restart()
    job = await_job(dlo, job_id)

    arrived = [body.encode() for body in bodies(any_activemq.take(unique_name))]
    doubtful = {each.message.body for each in search(dlo, "is:doubtful")}
    assert (job.state, job.published + job.in_doubt) == (pb.JOB_STATE_DONE, 600)
    assert [body for body in arrived if body not in doubtful] == [
        body for number in range(600) if (body := b"%d" % number) not in doubtful
    ]
    assert len(set(arrived)) == len(arrived)


def test_a_connection_lost_before_the_commit_leaves_no_doubt(
    activemq5, start_dlo, proxy_to, unique_name
):
    proxy = proxy_to(activemq5.port)
    dlo = start_dlo(activemq5.config(url=activemq5.url(proxy.port)))
    report(dlo, unique_name, body=b"pay 7 only once")
    proxy.swallow_reply_to(b"pay 7 only once")

    job = run_job(dlo)

    assert proxy.swallowed > 0
    assert (job.published, job.in_doubt) == (1, 0)
    assert bodies(activemq5.take(unique_name)) == ["pay 7 only once"]


def test_a_commit_without_an_answer_is_in_doubt_and_not_sent_again(
    activemq5, start_dlo, proxy_to, unique_name
):
    proxy = proxy_to(activemq5.port)
    dlo = start_dlo(activemq5.config(url=activemq5.url(proxy.port)))
    report(dlo, unique_name, body=b"pay 7")
    proxy.swallow_reply_to(b":1\x02")  # The end of the connection's id, and the code of a commit.

    job = run_job(dlo)

    assert (job.published, job.in_doubt, count(dlo, "is:doubtful")) == (0, 1, 1)
    assert bodies(activemq5.take(unique_name)) == ["pay 7"]


def test_a_message_past_the_frame_limit_fails_alone(activemq5, start_dlo, unique_name):
    dlo = start_dlo(activemq5.config())
    for body in (b"A", b"x" * (3 << 20), b"C"):
        report(dlo, unique_name, body=body)

    job = run_job(dlo)

    assert "maxFrameSize of 2097152" in failure_reasons(dlo, job)[0]
    assert bodies(activemq5.take(unique_name)) == ["A", "C"]


def test_a_full_queue_takes_what_it_can_and_the_rest_stay_open(activemq5, start_dlo, unique_name):
    dlo = start_dlo(activemq5.config())
    queue = f"small.{unique_name}"
    report_numbered(dlo, queue, 40)

    job = run_job(dlo)

    assert 0 < job.published < 40
    assert (job.in_doubt, count(dlo, "state:open")) == (0, 40 - job.published)
    # The broker may refuse one message and have room again for the next.
    replayed = [letter.message.body.decode() for letter in search(dlo, "state:replayed")]
    assert bodies(activemq5.take(queue)) == sorted(replayed, key=int)


def test_a_queue_with_little_memory_is_fed_as_its_consumer_makes_room(
    activemq5, start_dlo, unique_name
):
    dlo = start_dlo(activemq5.config(timeout="4s"))
    queue = f"slow.{unique_name}"
    report_numbered(dlo, queue, 40)

    job_id = start_job(dlo)

    assert bodies(activemq5.receive(queue, 40)) == bodies(numbered(40))
    assert await_job(dlo, job_id).published == 40


def test_a_wrong_password_is_named_and_tried_again(any_activemq, start_dlo, proxy_to, unique_name):
    proxy = proxy_to(any_activemq.port)
    url = any_activemq.url(proxy.port, password="not-the-s3cret")
    dlo = start_dlo(any_activemq.config(unique_name, url=url))

    drain = await_drain(dlo, "the login was refused", state=pb.DRAIN_STATE_DOWN)

    assert "s3cret" not in drain.last_error + dlo.logs()
    proxy.cut()
    wait_until(lambda: "login" not in await_drain(dlo).last_error, "another attempt")
    proxy.restore()
    await_drain(dlo, "the login was refused")


def test_the_next_host_takes_over_from_one_that_goes_silent(
    activemq5, start_dlo, proxy_to, unique_name
):
    first = proxy_to(activemq5.port)
    hosts = ",".join(f"127.0.0.1:{port}" for port in (free_port(), first.port, activemq5.port))
    url = f"activemq://dlo:{PASSWORD}@{hosts}"
    dlo = start_dlo(activemq5.config(unique_name, url=url, timeout="4s"))
    await_drain(dlo, state=pb.DRAIN_STATE_RUNNING)

    first.stall()
    activemq5.send(unique_name, numbered(4))

    await_letters(dlo, 4)
    assert "gone silent" in dlo.logs()


@pytest.fixture
def tls(activemq5, certificates):
    def config(*drains, **changes):
        options = {
            "cacertfile": certificates.ca,
            "certfile": certificates.client,
            "keyfile": certificates.client_key,
        } | changes
        url = activemq5.url(activemq5.tls_port).replace("activemq", "activemqs")
        given = {name: str(value) for name, value in options.items() if value}
        return activemq5.config(*drains, url=url, **given)

    return config


def test_letters_go_both_ways_over_tls(activemq5, tls, start_dlo, unique_name):
    messages = [{"body": "x" * 900_000}, *numbered(3)]
    activemq5.send(f"DLQ.{unique_name}", messages)
    dlo = start_dlo(tls(f"DLQ.{unique_name}"))

    await_letters(dlo, 4)
    run_job(dlo, to=unique_name)

    assert bodies(activemq5.take(unique_name)) == bodies(messages)


def test_each_mistake_with_tls_is_named(activemq5, tls, start_dlo):
    mistakes = {
        "certificate is not trusted": tls("DLQ", cacertfile=None),
        "option certfile": tls("DLQ", certfile=None, keyfile=None),
        "needs activemqs://": activemq5.config("DLQ", url=activemq5.url(activemq5.tls_port)),
    }
    for advice, config in mistakes.items():
        await_drain(start_dlo(config), advice, state=pb.DRAIN_STATE_DOWN)


def test_an_expired_certificate_is_named(tls, start_dlo, clock):
    clock.set(3)
    dlo = start_dlo(tls("DLQ"), env=clock.env)
    await_drain(dlo, "certificate has expired", state=pb.DRAIN_STATE_DOWN)


def test_a_wildcard_on_artemis_is_refused(artemis, start_dlo):
    await_drain(start_dlo(artemis.config("DLQ.>")), "name each queue", state=pb.DRAIN_STATE_DOWN)
