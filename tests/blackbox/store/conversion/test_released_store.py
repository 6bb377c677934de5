"""What release 0.1.0 stored is whole and usable before, during and after its conversion."""

import json

import pytest

from compatibility.released import OLD, PAUSED, SIDES, body_of, failure_of, reject, view
from compatibility.snapshot import without_additions
from harness.api import pb
from harness.cold import archived, message_ids
from harness.conversion import STAGES, await_conversion, finish_conversion, unconverted
from harness.failpoints import sweep
from harness.letters import count, get, search, search_ids
from harness.replays import at_rest, start
from harness.waiting import wait_until

pytestmark = pytest.mark.slow
at_each_stage = pytest.mark.parametrize("stage", STAGES)


def assert_shows_the_same(dlo, released):
    shown = without_additions(view(dlo), released.shown)
    for name, before in released.shown.items():
        if isinstance(before, list):  # One by one, so that a difference can be read.
            for now, then in zip(shown[name], before, strict=True):
                assert now == then, name
        else:
            assert shown[name] == before, name


@at_each_stage
def test_it_shows_what_the_release_showed(stage, upgraded, released):
    dlo = upgraded(stage)
    left = unconverted(dlo.database)
    assert_shows_the_same(dlo, released)
    assert unconverted(dlo.database) == left
    assert (left == len(released.shown["list"]), left == 0) == (stage == "before", stage == "after")


@sweep("conversion")
def test_the_conversion_can_end_at_any_step(trial, released, postgres):
    database = postgres.copy_database(released.database)
    config = released.config(released.archive)
    # Its first steps finish the empty months ahead. It fails in the second step that has letters.
    ((empty,),) = database.sql(
        "SELECT count(*) FROM month WHERE month > (SELECT max(month) FROM counter)"
    )
    trial.arm(config, database, skip=empty + 1, wait=False)
    dlo = trial.outlast()
    await_conversion(database)
    assert_shows_the_same(dlo, released)


@at_each_stage
def test_idempotency_keys_and_cause_ids_still_hold(stage, upgraded, released):
    dlo = upgraded(stage)
    for side in SIDES:
        first = released.reports[f"reported-{side}"]
        retry = dlo.call("ReportDeadLetter", failure_of(released.work, f"reported-{side}"))
        assert (retry.id, retry.cause_id, retry.duplicate) == (first.id, first.cause_id, True)
    assert count(dlo) == released.shown["counts"][""]

    earlier = released.reports["reported-early"]
    new = dlo.call("ReportDeadLetter", failure_of(released.work, "reported-early", key="another"))
    assert (new.cause_id, new.duplicate) == (earlier.cause_id, False)
    for query in ("message-id:reported-early", "key.order:reported-early"):
        assert search_ids(dlo, query) == [new.id, earlier.id]


@at_each_stage
def test_a_waiting_half_pairs_with_one_that_comes_now(stage, upgraded, released, amqp, start_dlo):
    dlo = upgraded(stage)
    ids = []
    for side in SIDES:
        (drained,) = search_ids(dlo, f"message-id:drained-{side}")
        assert (
            dlo.call("ReportDeadLetter", failure_of(released.work, f"drained-{side}")).id == drained
        )
        reject(amqp, released.work, f"reported-{side}")
        ids += [drained, released.reports[f"reported-{side}"].id]
    wait_until(lambda: all(get(dlo, each).HasField("source") for each in ids), "the copies")

    pairs = [get(dlo, each) for each in ids]
    assert all(each.failure.stack_trace and each.deaths and not each.doubt for each in pairs)
    assert count(dlo) == released.shown["counts"][""]
    dlo = finish_conversion(dlo, start_dlo)
    assert [get(dlo, each) for each in ids] == pairs
    for each in pairs:
        assert search_ids(dlo, f"message-id:{each.message.id}") == [each.id]


@pytest.mark.parametrize(
    ("stage", "same_key"), [("before", "early"), ("middle", None), ("after", "late")]
)
def test_a_second_death_is_known_by_its_message_id(
    stage, same_key, upgraded, released, amqp, start_dlo
):
    """The release sent two of the letters. Two more are sent now, and converted afterwards."""
    dlo = upgraded(stage)

    def die_again(name, key="another"):
        report = failure_of(released.work, name, key=key)
        report.letter.failure.time.GetCurrentTime()
        second = dlo.call("ReportDeadLetter", report)
        assert not second.duplicate, name
        first = released.reports[name].id
        assert (get(dlo, second.id).previous_id, get(dlo, first).state) == (
            first,
            pb.STATE_DIED_AGAIN,
        ), name

    for side in SIDES:
        die_again(f"replayed-{side}", key=f"replayed-{side}" if side == same_key else "another")
        assert at_rest(dlo, start(dlo, f"message-id:paired-{side}")).published == 1
        assert amqp.take(released.work).body == body_of(f"paired-{side}")
    die_again("paired-early")
    dlo = finish_conversion(dlo, start_dlo)
    die_again("paired-late")


@at_each_stage
def test_a_paused_job_sends_each_remaining_letter_once(stage, upgraded, released, amqp):
    dlo = upgraded(stage)
    dlo.cli("jobs", "rate", released.paused_job, 1000)
    dlo.cli("jobs", "resume", released.paused_job)
    job = at_rest(dlo, released.paused_job)

    assert (job.state, job.published, job.resent) == (pb.JOB_STATE_DONE, 2 * PAUSED, 0)
    sent = released.sent_before_pause + amqp.take_all(released.slow)
    names = [f"paused-{side}-{number}" for side in SIDES for number in range(PAUSED)]
    assert [(each.properties.message_id, each.body) for each in sent] == [
        (name, body_of(name)) for name in names
    ]
    assert count(dlo, f"queue:{released.slow} state:replayed") == 2 * PAUSED


@at_each_stage
def test_its_archive_verifies_and_restores(stage, upgraded, released, start_dlo):
    dlo = upgraded(stage, archives=True)
    dlo.cli("archive", "verify")
    assert without_additions(archived(dlo), released.archived) == released.archived
    dlo.cli("archive", "restore", "queue:orders", "--yes")

    def check(dlo):
        restored = search(dlo, "received-until:2024-03-01")[::-1]
        assert [each.id for each in restored] == [each["id"] for each in released.archived]
        for number, letter in enumerate(restored, 100):
            assert json.loads(get(dlo, letter.id).message.body) == {"orderId": number}
        assert count(dlo, "key.order:103") == 1

    check(dlo)
    check(finish_conversion(dlo, start_dlo))


def test_unconverted_letters_are_archived(upgraded, released, start_dlo):
    dlo = upgraded("before", archives=True)
    due = [get(dlo, each) for each in search_ids(dlo, "queue:orders state:replayed")]
    staying = [get(dlo, each) for each in search_ids(dlo, "queue:orders state:open")]
    dlo.cli("archive", "run")
    assert unconverted(dlo.database) == released.shown["counts"][""] - OLD // 2

    def check(dlo):
        dlo.cli("archive", "verify")
        assert message_ids(archived(dlo))[OLD:] == [each.message.id for each in reversed(due)]
        assert [get(dlo, each.id).message for each in due] == [each.message for each in due]
        assert [get(dlo, each) for each in search_ids(dlo, "queue:orders")] == staying
        assert (count(dlo, "message-id:m-2"), count(dlo, "message-id:m-3")) == (0, 1)

    check(dlo)
    check(finish_conversion(dlo, start_dlo))


@at_each_stage
def test_an_erased_letter_stays_erased(stage, upgraded, released, start_dlo):
    dlo = upgraded(stage, archives=True)
    assert dlo.call("EraseLetters", query="message-id:m-3", dry_run=True).stored_count == 1
    erased = [released.reports[f"paired-{side}"].id for side in SIDES] + released.damaged
    for each in erased:
        dlo.cli("erase", f"id:{each}", "--yes", "--note", "a customer asked")

    def check(dlo):
        assert {dlo.refusal("GetLetter", id=each).code().name for each in erased} == {"NOT_FOUND"}
        assert count(dlo) == released.shown["counts"][""] - len(erased)
        assert [count(dlo, f"key.order:paired-{side}") for side in SIDES] == [0, 0]
        for side in SIDES:
            neighbour = get(dlo, released.reports[f"discarded-{side}"].id)
            assert neighbour.message.body == body_of(f"discarded-{side}")
        traces = """
            SELECT letter FROM old_part WHERE letter = ANY(%(ids)s) UNION ALL
            SELECT letter FROM old_lookup WHERE letter = ANY(%(ids)s) UNION ALL
            SELECT erased FROM block, unnest(%(ids)s::uuid[]) AS erased
             WHERE position(uuid_send(erased) IN directory) > 0"""
        with dlo.database.connect() as connection:
            assert connection.execute(traces, {"ids": erased}).fetchall() == []

    check(dlo)
    check(finish_conversion(dlo, start_dlo))


def test_the_command_line_of_the_release_drives_this_server(
    release, upgraded, released, amqp, tmp_path
):
    dlo = upgraded("middle", archives=True)
    used = set()

    def old(*arguments, **options):
        used.add(arguments[0])
        return dlo.cli(*arguments, program=release, **options).stdout

    letter = old("report", "--queue", released.work, "--message-id", "new", stdin="{}").strip()
    cause = get(dlo, letter).cause_id
    assert letter in old("search", "message-id:new")
    assert int(old("search", "--count")) == released.shown["counts"][""] + 1
    assert "order paired-late has no amount" in old("show", released.reports["paired-late"].id)
    assert old("show", letter, "--body") == "{}"

    old("causes", "note", cause, "seen before")
    old("causes", "mute", cause)
    old("causes", "unmute", cause)
    assert "seen before" in old("causes", f"cause:{cause}", "--json")
    assert "アクメ" in old("causes", "queue:bulk", "--by", "header.tenant")
    old("discard", f"id:{letter}", "--yes", "--note", "by the release")
    assert get(dlo, letter).state == pb.STATE_DISCARDED
    old("reopen", f"id:{letter}", "--yes")
    assert "by the release" in old("audit")

    old("replay", f"id:{letter}", "--dry-run")
    old("replay", f"id:{letter}", "--yes", "--set-header", "fixed=yes")
    assert amqp.take(released.work).headers["fixed"] == "yes"
    job = released.paused_job
    assert job in old("jobs")
    for command in (["resume", job], ["pause", job], ["rate", job, 1000], ["resume", job]):
        old("jobs", *command)
    old("jobs", "wait", job)
    assert json.loads(old("jobs", "show", job, "--json"))["published"] == 2 * PAUSED
    old("jobs", "show", job, "--failures")
    later = start(dlo, "message-id:reported-late", after={"seconds": 3600})
    old("jobs", "cancel", later)
    assert at_rest(dlo, later).state == pb.JOB_STATE_CANCELLED

    lines = old("export", "queue:orders", "state:open")
    assert len(old("export", "queue:orders", "--format", "csv").splitlines()) == 2 * OLD + 1
    assert json.loads(old("import", "-", "--json", stdin=lines))["known"] == OLD + OLD // 2
    old("archive", "run")
    old("archive", "verify")
    assert "2024-03" in old("archive", "list")
    assert int(old("archive", "search", "queue:orders", "--count")) == OLD + OLD // 2
    old("archive", "restore", "message-id:m-103", "--yes")
    assert count(dlo, "message-id:m-103") == 1
    before = count(dlo)
    # The damaged letters go first, since an erasure cannot tell whether they match.
    for query in (*(f"id:{each}" for each in released.damaged), "message-id:m-103"):
        old("erase", query, "--yes", "--note", "a customer asked")
    assert count(dlo) == before - 3
    assert (count(dlo, "message-id:m-103"), archived(dlo, "message-id:m-103")) == (0, [])

    rule = {"name": "all-bulk", "match": "queue:bulk", "replay": {"after": "1h"}}
    (tmp_path / "rules.yaml").write_text(json.dumps(dlo.config | {"rules": [rule]}))
    old("rules")
    assert "all-bulk" in old("rules", "test", "--config", tmp_path / "rules.yaml")

    commands = old("help").split("Commands\n")[1].split("\n\n")[0]
    listed = {line.split()[0] for line in commands.splitlines()}
    needs_no_server = {"serve", "migrate", "doctor", "token", "version", "completion", "manual"}
    assert listed - used == needs_no_server
