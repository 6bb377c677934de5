"""A stream as the dead-letter queue: every message is stored, and each once."""

import re

import pytest

from harness.amqp import Amqp
from harness.api import pb
from harness.draining import await_drain, await_letters, rabbit_config, run_job
from harness.letters import search
from harness.locks import blocked_statements, locked
from harness.waiting import wait_until

SMALL = {"queue_type": "stream", "max_length_bytes": 20_000, "stream_max_segment_size_bytes": 5000}


@pytest.fixture
def amqp(any_rabbitmq, unique_name):
    with Amqp(any_rabbitmq, unique_name) as channel:
        yield channel


@pytest.fixture
def stream(amqp):
    return amqp.queue("dead", queue_type="stream")


def send(amqp, stream, bodies):
    for body in bodies:
        amqp.send(stream, str(body).encode())


def bodies(letters):
    return [int(letter.message.body) for letter in letters]


def await_position(dlo, offset):
    reached = "SELECT last_offset FROM stream_position"
    wait_until(lambda: dlo.database.sql(reached) == [(offset,)], f"position {offset}")


def doctor(dlo):
    findings = dlo.json("doctor", "--config", dlo.config_path, "--database", dlo.database_url)
    return "\n".join(each["text"] for each in findings if each["check"] == "drain")


def test_a_stream_is_read_from_its_start_and_then_from_where_the_store_is(amqp, stream, start_dlo):
    send(amqp, stream, [7] * 5)
    dlo = start_dlo(rabbit_config(amqp.node.url(), [stream]))
    await_drain(dlo, state=pb.DRAIN_STATE_RUNNING)
    send(amqp, stream, [7])

    letters = await_letters(dlo, 6)
    assert [letter.source.offset for letter in letters] == list(range(6))
    assert not any(letter.doubt for letter in letters)
    await_drain(dlo, stored_count=6, backlog=0)
    dlo.stop()
    assert "stopped, backlog 0," in doctor(dlo)

    dlo.database.sql("DELETE FROM dedupe")  # As after the dedupe_window.
    send(amqp, stream, [8, 9])
    assert "stopped, backlog 2," in doctor(dlo)
    dlo.start()
    assert bodies(await_letters(dlo, 8)) == [7] * 6 + [8, 9]
    await_drain(dlo, stored_count=8, duplicate_count=0, backlog=0)


def test_a_kill_on_either_side_of_the_commit_loses_and_doubles_nothing(amqp, stream, start_dlo):
    dlo = start_dlo(rabbit_config(amqp.node.url(), [stream]))
    send(amqp, stream, [0])
    await_position(dlo, 0)

    for table, body in [("dedupe", 1), ("stream_position", 2)]:
        with locked(dlo.database, table):
            send(amqp, stream, [body])
            wait_until(lambda: blocked_statements(dlo.database), "a write to wait")
            dlo.kill()
            dlo.database.sql(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                "WHERE usename = user AND wait_event_type = 'Lock'"
            )
        await_position(dlo, body - 1)
        dlo.start()
        await_position(dlo, body)

    assert bodies(await_letters(dlo, 3)) == [0, 1, 2]


def test_a_second_copy_with_the_same_id_is_doubtful(amqp, stream, start_dlo):
    for body in (b"1", b"1", b"2"):
        amqp.send(stream, body, message_id="pay-7")
    dlo = start_dlo(rabbit_config(amqp.node.url(), [stream]))
    await_letters(dlo, 3)
    amqp.send(stream, b"2", message_id="pay-7")

    assert [bool(letter.doubt) for letter in await_letters(dlo, 4)] == [False, True, False, True]


def test_replicas_store_each_message_once(amqp, stream, start_dlo):
    first = start_dlo(rabbit_config(amqp.node.url(), [stream], options={"prefetch": 50}))
    second = start_dlo(first.config, database=first.database)
    await_drain(first, replicas=2)

    amqp.send_many(stream, [(b"7", {})] * 1000)
    first.kill()
    amqp.send_many(stream, [(b"7", {})] * 200)

    await_position(second, 1199)
    assert not any(letter.doubt for letter in await_letters(second, 1200))


@pytest.mark.parametrize("anew", [[0], [0, 5, 6, 7]], ids=["shorter", "longer"])
def test_a_stream_that_is_made_anew_is_read_from_its_start(amqp, stream, start_dlo, anew):
    send(amqp, stream, [0, 1, 2])
    dlo = start_dlo(rabbit_config(amqp.node.url(), [stream]))
    await_position(dlo, 2)

    amqp.channel.queue_delete(stream)
    send(amqp, amqp.queue("dead", queue_type="stream"), anew)

    await_position(dlo, len(anew) - 1)
    send(amqp, stream, [9])
    dlo.restart()
    assert bodies(await_letters(dlo, 4 + len(anew))) == [0, 1, 2, *anew, 9]


@pytest.mark.parametrize("meanwhile", ["stopped", "held up"])
def test_what_retention_deleted_unread_is_reported(amqp, start_dlo, meanwhile):
    stream = amqp.queue("dead", **SMALL)
    dlo = start_dlo(rabbit_config(amqp.node.url(), [stream], options={"prefetch": 2}))
    send(amqp, stream, [0])
    await_position(dlo, 0)

    with locked(dlo.database, "dedupe"):
        if meanwhile == "stopped":
            dlo.stop()
        send(amqp, stream, [f"{number:1000}" for number in range(1, 101)])
        wait_until(lambda: 5 < amqp.depth(stream) < 40, "retention")
        if meanwhile == "held up":
            wait_until(lambda: 5 < await_drain(dlo).backlog < 50, "the backlog")
    if meanwhile == "stopped":
        dlo.start()

    wait_until(lambda: "RabbitMQ deleted" in str(await_drain(dlo).warnings), "the warning")
    wait_until(lambda: bodies(search(dlo))[0] == 100, "the last message")
    await_drain(dlo, backlog=0)
    assert re.search(rf"RabbitMQ deleted offsets \d+ to \d+ of stream {stream}", doctor(dlo))


def test_a_letter_from_a_stream_is_replayed_without_its_offset(amqp, stream, start_dlo):
    work = amqp.queue("work", stream)
    dlo = start_dlo(rabbit_config(amqp.node.url(), [stream]))
    if amqp.node.major_version == 3:  # It discards a dead letter, so this one is moved by hand.
        death = {"x-first-death-queue": work, "x-first-death-reason": "rejected"}
        amqp.send(stream, b"order", headers={"tenant": "a", "x-death": [{"queue": work}], **death})
    else:
        amqp.send(work, b"order", headers={"tenant": "a"})
        amqp.reject(work)

    (letter,) = await_letters(dlo, 1)
    assert (letter.origin.queue, letter.failure.reason) == (work, pb.REASON_REJECTED)
    assert ("discards" in doctor(dlo)) == (amqp.node.major_version == 3)
    assert run_job(dlo).published == 1
    replayed = amqp.take(work)
    assert replayed.body == b"order"
    assert set(replayed.headers) - {"x-dlo-replay"} == {"tenant"}
