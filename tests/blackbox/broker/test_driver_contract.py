"""What dlo promises with any broker. It runs against every adapter in tests/contract."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from contract import Mail
from harness.api import pb
from harness.draining import await_drain, await_letters, failure_reasons, run_job
from harness.letters import count, get, report, search
from harness.locks import await_blocked_write, locked
from harness.waiting import wait_until

pytestmark = pytest.mark.quick


@pytest.fixture
def start(start_dlo, broker):
    def start(drain=None, settings=None, **options):
        entry = {"drain": [drain or broker.dead_letters], **broker.config(), **(settings or {})}
        return start_dlo({"brokers": {"main": entry}}, **options)

    return start


def numbered(amount):
    return [Mail(b"%d" % number) for number in range(amount)]


def bodies(items):
    return [getattr(item, "message", item).body for item in items]


def test_the_main_job_from_the_command_line(broker, start):
    """Report, drain, causes, search, plan, replay and a second death."""
    broker.fail([Mail(b"drained")])
    dlo = start()
    await_letters(dlo, 1)
    report(dlo, broker.origin, "card declined", body=b"reported")
    query = f"queue:{broker.origin}"

    causes = dlo.json("causes", query)
    assert [cause["openCount"] for cause in causes] == [1, 1]
    assert [len(dlo.json("search", f"cause:{cause['id']}")) for cause in causes] == [1, 1]

    dlo.cli("replay", query, "--dry-run")
    assert count(dlo, "state:open") == 2
    dlo.cli("replay", query, "--yes")
    replayed = broker.take()
    assert bodies(replayed) == [b"drained", b"reported"]

    broker.fail(replayed[:1])
    first, reported, second = await_letters(dlo, 3)
    assert (first.state, reported.state) == (pb.STATE_DIED_AGAIN, pb.STATE_REPLAYED)
    assert (second.state, second.previous_id) == (pb.STATE_OPEN, first.id)


def test_letters_come_back_exactly_and_in_order(broker, start):
    mails = [
        Mail(bytes(range(256)), {"tenant": "acme", "note": "订单 ✓"}),
        Mail(b"", {"tenant": ""}),
        Mail(b"large" * 60_000),
        *numbered(20),
    ]
    broker.fail(mails)
    dlo = start()

    letters = await_letters(dlo, len(mails))
    job = run_job(dlo)

    assert bodies(letters) == bodies(mails)
    assert {(each.origin.broker, each.origin.queue) for each in letters} == {
        ("main", broker.origin)
    }
    assert {each.source.queue for each in letters} == {broker.dead_letters}
    assert job.published == len(mails)
    assert broker.take() == [
        Mail(
            mail.body,
            {**mail.headers, broker.replay_header: f"letter={letter.id};job={job.id};count=1"},
        )
        for mail, letter in zip(mails, letters, strict=True)
    ]


def test_equal_messages_are_two_letters_and_stay_two_after_a_restart(broker, start):
    broker.fail([Mail(b"pay 7")] * 2)
    dlo = start()
    await_drain(dlo, state=pb.DRAIN_STATE_RUNNING, stored_count=2)

    dlo.stop()
    assert broker.unacknowledged() == 0
    broker.fail([Mail(b"pay 8")])
    letters = await_letters(dlo.start(), 3)

    assert bodies(letters) == [b"pay 7", b"pay 7", b"pay 8"]
    assert count(dlo, "is:doubtful") == 0


def test_a_kill_loses_nothing_and_any_copy_is_doubtful(broker, start):
    mails = numbered(3000)
    broker.park(mails)
    dlo = start()
    wait_until(lambda: count(dlo) > 0, "the first letters")

    dlo.kill()
    dlo.start()
    wait_until(lambda: count(dlo, "-is:doubtful") >= len(mails), "every letter")

    assert sorted(bodies(search(dlo, "-is:doubtful"))) == sorted(bodies(mails))


def test_a_stop_in_the_middle_of_a_backlog_leaves_no_copy(broker, start):
    mails = numbered(3000)
    broker.park(mails)
    dlo = start()
    wait_until(lambda: count(dlo) > 0, "the first letters")

    dlo.restart()

    assert sorted(bodies(await_letters(dlo, len(mails)))) == sorted(bodies(mails))
    assert count(dlo, "is:doubtful") == 0


def test_a_stop_waits_for_a_slow_commit_and_acknowledges_it(broker, start):
    dlo = start()
    await_drain(dlo, state=pb.DRAIN_STATE_RUNNING)

    with ThreadPoolExecutor() as thread:
        with locked(dlo.database, "dedupe"):
            broker.fail(numbered(1))
            await_blocked_write(dlo.database)
            stopped = thread.submit(dlo.stop)
            dlo.process.wait_for_log("stopping")
            time.sleep(1)
        stopped.result()

    assert dlo.database.sql("SELECT count(*) FROM letter") == [(1,)]
    assert broker.unacknowledged() == 0


def test_nothing_is_acknowledged_while_the_store_is_down(broker, start, database, proxy_to):
    proxy = proxy_to(database.port)
    dlo = start(database=database.url_through(proxy.port))
    await_drain(dlo, state=pb.DRAIN_STATE_RUNNING)

    proxy.cut()
    broker.fail(numbered(10))
    wait_until(lambda: "drain is holding" in dlo.logs(), "the drain to hold")
    dlo.stop()

    wait_until(lambda: broker.unacknowledged() == 10, "the letters to be back")
    proxy.restore()
    assert bodies(await_letters(dlo.start(), 10)) == bodies(numbered(10))


def test_a_commit_without_an_answer_stores_each_letter_once(broker, start, database, proxy_to):
    proxy = proxy_to(database.port)
    dlo = start(database=database.url_through(proxy.port) + "?sslmode=disable")
    await_drain(dlo, state=pb.DRAIN_STATE_RUNNING)

    proxy.swallow_reply_to(b"COMMIT\0")
    broker.fail(numbered(5))
    await_drain(dlo, state=pb.DRAIN_STATE_RUNNING, stored_count=5)

    assert proxy.swallowed > 0
    assert bodies(await_letters(dlo, 5)) == bodies(numbered(5))


def test_a_missing_target_fails_alone_and_is_not_created(broker, start):
    if broker.creates_targets:
        pytest.skip("a send creates its queue")
    dlo = start()
    gone = f"{broker.origin}.gone"
    targets = {b"A": broker.origin, b"B": gone, b"C": broker.origin}
    ids = [report(dlo, queue, body=body).id for body, queue in targets.items()]

    job = run_job(dlo)

    assert (job.published, job.failed, job.in_doubt) == (2, 1, 0)
    assert gone in failure_reasons(dlo, job)[0]
    assert get(dlo, ids[1]).state == pb.STATE_OPEN
    assert not broker.exists(gone)
    assert run_job(dlo, to=broker.origin).published == 1
    assert bodies(broker.take()) == [b"A", b"C", b"B"]


def test_a_second_death_is_a_new_letter_linked_to_the_first(broker, start):
    broker.fail([Mail(b"pay 7")])
    dlo = start()
    (first,) = await_letters(dlo, 1)
    job = run_job(dlo)

    broker.fail(broker.take())
    first, second = await_letters(dlo, 2)

    assert (first.state, second.state) == (pb.STATE_DIED_AGAIN, pb.STATE_OPEN)
    assert (second.previous_id, second.replay_count) == (first.id, 1)
    assert dlo.call("GetJob", id=job.id).job.died_again == 1
    run_job(dlo)
    assert [mail.headers[broker.replay_header][-7:] for mail in broker.take()] == ["count=2"]


def test_a_letter_without_an_origin_needs_a_target(broker, start):
    broker.park([Mail(b"stray")])
    dlo = start()
    (letter,) = await_letters(dlo, 1)

    plan = dlo.call("PlanReplay", query="state:open", dry_run=True).plan

    assert (letter.origin.broker, letter.origin.queue) == ("main", "")
    assert (plan.total, plan.omissions[0].reason) == (0, pb.OMISSION_REASON_NO_ORIGIN)
    assert run_job(dlo, to=broker.origin).published == 1
    assert bodies(broker.take()) == [b"stray"]


def test_the_drains_origin_overrides_the_headers(broker, start):
    broker.fail([Mail(b"told")])
    broker.park([Mail(b"stray")])
    elsewhere = f"{broker.origin}.elsewhere"

    dlo = start({"from": broker.dead_letters, "origin": elsewhere})

    assert [letter.origin.queue for letter in await_letters(dlo, 2)] == [elsewhere] * 2


def test_the_config_limits_targets_and_strips_headers(broker, start):
    broker.fail([Mail(b"{}", {"mirror": "a", "tenant": "7"})])
    dlo = start(settings={"strip_headers": ["mirror"], "replay_to": [broker.origin]})
    (letter,) = await_letters(dlo, 1)
    report(dlo, "forbidden")

    plan = dlo.call("PlanReplay", query="state:open", dry_run=True).plan
    run_job(dlo)

    assert [each.reason for each in plan.omissions] == [pb.OMISSION_REASON_TARGET_NOT_ALLOWED]
    assert [set(mail.headers) for mail in broker.take()] == [{"tenant", broker.replay_header}]
    assert {"mirror", "tenant"} <= {each.name for each in get(dlo, letter.id).message.headers}


def test_doctor_finds_a_working_drain_sound(broker, start):
    broker.fail(numbered(3))
    dlo = start()
    await_drain(dlo, stored_count=3, backlog=0)

    findings = dlo.json("doctor", "--config", dlo.config_path, "--database", dlo.database_url)

    (drain,) = (finding["drain"] for finding in findings if finding.get("drain"))
    assert (drain["state"], drain["storedCount"]) == ("DRAIN_STATE_RUNNING", 3)
    assert [each["severity"] for each in findings if each["check"] == "broker"] == ["SEVERITY_OK"]
