"""Looking, adopting, leaving and coming back, with every adapter in tests/contract."""

from contract import Mail
from harness.adoption import peek, restart_with_drains, sizes
from harness.api import pb
from harness.draining import await_letters, left_out, run_job
from harness.letters import get, report
from harness.server import run_dlo
from harness.waiting import wait_until

TWINS = [Mail(b"10", {"tenant": "acme"}), Mail(b"10", {"tenant": "acme"}), Mail(b"20")]


def start(start_dlo, broker, **options):
    entry = {"drain": [broker.dead_letters], **broker.config()}
    return start_dlo({"brokers": {"main": entry}}, **options)


def test_a_look_takes_nothing_and_shows_what_a_drain_would(broker, start_dlo):
    broker.fail([Mail(b"%d" % number) for number in range(5)])
    broker.park([Mail(b"parked")])
    url = broker.config()["url"]

    few, said = peek(url, broker.dead_letters, "--limit", 2)
    assert sum(sizes(few).values()) == 2
    assert "stopped at the limit of 2 messages" in said
    causes, said = peek(url, broker.dead_letters, "--broker", "main", "--limit", 6)
    assert [cause["openCount"] for cause in causes] == [5, 1]
    assert "stopped at" not in said and "Read 6 messages" in said
    assert causes[0]["title"] in run_dlo("peek", url, broker.dead_letters).stdout
    wait_until(lambda: broker.unacknowledged() == 6, "all of them to be there")

    dlo = start(start_dlo, broker)
    assert not any(letter.doubt for letter in await_letters(dlo, 6))
    assert sizes(dlo.json("causes")) == sizes(causes)


def test_a_look_at_a_missing_queue_creates_none(broker):
    for _ in range(2):
        done = run_dlo("peek", broker.config()["url"], f"{broker.origin}.typo", status=1)
        assert f"{broker.origin}.typo" in done.stderr


def test_returned_letters_are_drained_again_and_sent_once(broker, start_dlo):
    broker.fail(TWINS)
    dlo = start(start_dlo, broker)
    first = await_letters(dlo, 3)
    causes = sizes(dlo.json("causes"))
    refusal = dlo.cli("replay", "state:open", "--return", "--yes", status=2).stderr
    assert f"dlo drains {broker.dead_letters} on main" in refusal

    restart_with_drains(dlo)
    dlo.cli("replay", "state:open", "--return", "--yes")
    assert len(await_letters(dlo, 3, "state:returned")) == broker.unacknowledged() == 3
    assert broker.take() == []
    assert left_out(dlo, "state:returned") == {pb.OMISSION_REASON_RETURNED: 3}
    assert "returned to their" in dlo.cli("reopen", "state:returned", "--dry-run").stderr

    # A look marks them as redelivered, which must not make duplicates of them.
    peek(broker.config()["url"], broker.dead_letters)
    restart_with_drains(dlo, broker.dead_letters)
    second = await_letters(dlo, 3, "state:open")
    assert [(each.previous_id, each.doubt, each.replay_count) for each in second] == [
        (each.id, 0, 0) for each in first
    ]
    assert sizes(dlo.json("causes")) == causes
    steps = get(dlo, first[0].id).timeline
    assert [each.step for each in steps[1:]] == [pb.STEP_RETURNED, pb.STEP_DRAINED_AGAIN]
    assert steps[-1].letter_id == second[0].id
    assert dlo.call("ListJobs").jobs[0].died_again == 0

    everything, insisting = f"queue:{broker.origin}", [pb.INCLUSION_RETURNED]
    superseded = {pb.OMISSION_REASON_DIED_AGAIN: 3}
    assert left_out(dlo, everything) == superseded
    assert (
        left_out(dlo, "", letter_ids=[each.id for each in first], include=insisting) == superseded
    )
    assert run_job(dlo, everything, include=insisting).published == 3
    sent = broker.take()
    assert [each.body for each in sent] == [b"10", b"10", b"20"]
    assert not [name for each in sent for name in each.headers if "return" in name.lower()]


def test_a_letter_that_was_returned_twice_is_plainly_open_once(broker, start_dlo):
    broker.fail([Mail(b"10")])
    dlo = start(start_dlo, broker)
    await_letters(dlo, 1)
    restart_with_drains(dlo)
    run_job(dlo, return_to_source=True)
    run_job(dlo, "state:returned", return_to_source=True, include=[pb.INCLUSION_RETURNED])

    restart_with_drains(dlo, broker.dead_letters)
    assert [bool(each.doubt) for each in await_letters(dlo, 2, "state:open")] == [False, True]


def test_a_return_takes_no_detour_and_no_reported_letter(dlo):
    report(dlo, "orders")
    assert left_out(dlo, return_to_source=True) == {pb.OMISSION_REASON_NOT_DRAINED: 1}
    for flags in ("--to q", "--once-per message", "--canary 1", "--set-header a=b"):
        done = dlo.cli("replay", "state:open", "--return", *flags.split(), status=2)
        assert "as it came, so it takes no" in done.stderr
