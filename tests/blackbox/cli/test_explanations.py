"""A command that does less than was asked, or finds nothing, says why and what to do."""

import hashlib

import pytest

from harness.api import pb
from harness.cold import load, old_letter
from harness.letters import get, report, report_all, report_request
from harness.ports import free_port

pytestmark = pytest.mark.quick


@pytest.fixture(scope="module")
def server(start_module_dlo):
    return start_module_dlo({"brokers": {"rabbit": {"url": f"amqp://127.0.0.1:{free_port()}"}}})


def test_reopen_says_what_it_passed_over(server, unique_name):
    query = f"queue:{unique_name}"
    first, *_ = report_all(server, [report_request(unique_name)] * 3)
    server.cli("discard", f"id:{first.id}", "--yes")

    (preview,) = server.json("reopen", query, "--dry-run")
    assert preview["count"] == 1
    assert [(each["reason"], each["count"]) for each in preview["passedOver"]] == [
        ("PASS_REASON_OPEN", 2)
    ]
    done = server.cli("reopen", query, "--yes")
    assert done.stdout == "Reopened 1 letter.\n"
    assert "Passed over 2 matching letters: already open" in done.stderr
    again = server.cli("reopen", query, "--yes")
    assert "Passed over 3 matching letters: already open" in again.stderr


def test_reopen_names_each_state_that_it_passed_over(dlo):
    states = ["DISCARDED", "OPEN", "REPLAYED", "REPLAYED", "DIED_AGAIN"]
    load(dlo, [old_letter(number, state) for number, state in enumerate(states)])

    (done,) = dlo.json("reopen", "queue:orders", "--yes")

    passed = {each["reason"]: each["count"] for each in done["passedOver"]}
    assert done["count"] == 1
    assert passed == {"PASS_REASON_OPEN": 1, "PASS_REASON_REPLAYED": 2, "PASS_REASON_DIED_AGAIN": 1}


def test_letters_received_after_the_count_are_passed_over_and_counted(server, unique_name):
    query = f"queue:{unique_name}"
    cutoff = server.call("DiscardLetters", query=query, dry_run=True).cutoff
    report(server, unique_name)
    for method in ("DiscardLetters", "ReopenLetters"):
        answer = server.call(method, query=query, cutoff=cutoff)
        passed = [(each.reason, each.count) for each in answer.passed_over]
        assert (answer.count, passed) == (0, [(pb.PASS_REASON_LATER, 1)])
        server.cli("discard", query, "--yes")


def test_a_misspelt_broker_is_stored_and_gets_the_nearest_name(server, unique_name):
    done = server.cli("report", "--queue", unique_name, "--broker", "rabit", stdin="{}")
    assert 'did you mean "rabbit"?' in done.stderr
    assert get(server, done.stdout.strip()).origin.broker == "rabit"

    origins = [
        {"queue": unique_name, "broker": name} for name in ("rabbit", "", "Rabbit", "界" * 99)
    ]
    results = report_all(server, [report_request(unique_name, origin=each) for each in origins])
    assert [bool(each.warning) for each in results] == [False, False, True, True]
    assert all(each.id for each in results)


def test_an_empty_plan_makes_no_job_and_says_what_it_left_out(server, unique_name):
    query = f"queue:{unique_name}"
    report(server, unique_name)
    server.cli("discard", query, "--yes")

    plan = server.call("PlanReplay", query=query).plan
    assert (plan.job_id, plan.HasField("expire_time"), len(plan.omissions)) == ("", False, 1)
    for flags in ([], ["--yes"], ["--yes", "--detach"]):
        assert "--include discarded" in server.cli("replay", query, *flags).stdout
    assert [each["total"] for each in server.json("replay", query, "--yes")] == [0]

    # As the command line of 0.1.0 does with every plan.
    job = server.call("StartReplay", job_id=plan.job_id, pace=plan.pace).job
    assert (job.id, job.state, job.HasField("end_time")) == ("", pb.JOB_STATE_DONE, True)
    assert "makes no job" in server.refusal("StartReplay").details()
    assert server.database.sql("SELECT id FROM job") == []
    assert server.json("audit", "--action", "replay") == []


@pytest.mark.parametrize("command", ["replay", "discard", "reopen", "search", "search --count"])
def test_a_bare_id_that_finds_nothing_gets_a_hint(server, unique_name, command):
    letter = report(server, unique_name)
    assert f"cause:{letter.cause_id}" in server.cli(*command.split(), letter.cause_id).stderr
    assert f"id:{letter.id}" in server.cli(*command.split(), letter.id).stderr
    assert "cause:" not in server.cli(*command.split(), "nothing-like-it").stderr


def test_whatever_a_viewer_is_refused_names_the_role(start_dlo):
    tokens = [
        {"name": role, "role": role, "sha256": hashlib.sha256(role.encode()).hexdigest()}
        for role in ("viewer", "operator")
    ]
    dlo = start_dlo({"tokens": tokens})
    letter = dlo.cli("report", "--queue", "q", "--token", "operator", stdin="{}").stdout.strip()
    for command, role in {
        f"show {letter} --body": "operator",
        "search secret --count": "operator",
        "causes --by header.x": "operator",
        "discard queue:q --yes": "operator",
        "replay queue:q --dry-run": "operator",
        "export": "operator",
        "erase queue:q --yes": "admin",
        "report --queue q": "reporter",
    }.items():
        refused = dlo.cli(*command.split(), "--token", "viewer", status=1)
        assert (f"needs the {role} role" in refused.stderr, refused.stdout) == (True, ""), command

    shown = dlo.cli("show", letter, "--token", "viewer")
    assert "null" not in shown.stdout
    assert "needs the operator role" in shown.stderr
    assert "role" not in dlo.cli("show", letter, "--token", "operator").stderr
