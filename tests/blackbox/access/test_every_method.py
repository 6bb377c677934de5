"""Every method, called with every role and scope, in a store with planted values.

The team pay is calling. Every text that belongs to the team ship holds FOREIGN, and CARD is in
pay's masked fields and wherever else a letter could repeat them.
"""

import base64
import gzip
import json
import re
import secrets
from contextlib import closing
from types import SimpleNamespace

import grpc
import pytest

from harness.access import ROLES, every_token
from harness.amqp import Amqp
from harness.api import METHODS, Client, pb
from harness.cold import folder_config, load, old_letter
from harness.draining import await_job, await_letters, start_job
from harness.letters import report_request
from harness.waiting import wait_until

FOREIGN = "plantedforeign"
CARD = "plantedcard4111"
WRONG_CARD = "plantedcard5222"
NO_ID = "01900000-0000-7000-8000-000000000000"
NO_CAUSE = "0123456789abcdef"

QUERIES = [
    "",
    "state:open",
    "queue:*",
    'queue:""',
    "-queue:nothing",
    "broker:rabit",
    "is:undecoded",
]
# These would select the planted values. The caller has typed them, so an answer may echo them.
PROBES = [
    *("{}", "mentions:{}", "body:{}", "body./note:~*{}*", "header.echo:{}", "message-id:{}"),
    *("key.order:{}", "label.echo:{}", "code:{}", "queue:*{}*", "-mentions:{}", "body./card:{}"),
    *("key.card:{}", "header.x-card:~{}*", "label.card:{}", "correlation-id:{}"),
]
FIELDS = ["body./note", "header.echo", "label.echo", "key.order", "body./card", "consumer"]


def planted(text):
    """What a reporter may set, with the text in all of it."""
    body = {"card": text, "order": text, "note": f"about {text}", "amount": 5, text: 1}
    headers = [{"name": name, "text": text} for name in ("x-card", "echo")]
    texts = dict.fromkeys(["id", "correlation_id", "reply_to", "type"], text)
    return {
        "body": json.dumps(body).encode(),
        "message": {**texts, "key": text.encode(), "headers": headers},
        "failure": {"type": "Declined", "code": text, "stack_trace": f"Declined: {text}"},
        "labels": {"card": text, "echo": text},
    }


def report_for(queue, text="it failed", **fields):
    return report_request(queue, text, origin={"broker": "rabbit", "queue": queue}, **fields)


def report(dlo, queue, text, **fields):
    return dlo.call("ReportDeadLetter", report_for(queue, text, **fields))


def in_archive(number, queue, text):
    body = base64.b64encode(planted(text)["body"]).decode()
    failure = {"reason": "REASON_ERROR", "text": f"card {text} declined"}
    return old_letter(
        number,
        origin={"broker": "rabbit", "queue": queue},
        message={"id": text, "body": body},
        failure=failure,
    )


def fill_team(dlo, amqp, team, text):
    """Letters that are open, replayed with a repair, discarded, archived and without an origin."""
    queue = team.queue
    team.letter = report(dlo, queue, f"card {text} declined", **planted(text))
    many = [report_for(queue, "enough to explain", **planted(text))] * 30
    team.common_cause = dlo.call("ReportDeadLetters", requests=many).results[0].cause_id
    zipped = planted(text) | {"body": gzip.compress(planted(text)["body"])}
    report(dlo, queue, f"card {text} declined", **zipped)
    for body in (zipped["body"][:-9], planted(text)["body"][:-1]):
        report(dlo, queue, f"cannot parse {text}", **planted(text) | {"body": body})
    team.sent = report(dlo, queue, f"card {text} expired", **planted(text)).id
    patch = json.dumps([{"op": "replace", "path": "/card", "value": f"{text}new"}])
    query = f"id:{team.sent} mentions:{text}"
    team.job = await_job(dlo, start_job(dlo, query, note=text, repair={"patch": patch})).id
    team.mark = f"letter={team.sent};job={team.job};count=1"
    team.plan = dlo.call("PlanReplay", query=f"id:{team.letter.id}", note=text).plan.job_id
    unwanted = report(dlo, queue, "unwanted", **planted(text)).id
    query = f"id:{unwanted} key.order:{text}"
    team.discard = dlo.call("DiscardLetters", query=query, note=text).discard_id
    dlo.call("UpdateCause", id=team.letter.cause_id, cause_note=text)
    amqp.send(team.dead_letters, planted(text)["body"], headers={"echo": text})
    (team.stray,) = await_letters(dlo, 1, f'queue:"" mentions:{text}')
    load(dlo, [in_archive(len(text), queue, text)])
    team.archived = dlo.json("search", f"queue:{queue} until:2025-01-01")[0]["id"]


@pytest.fixture(scope="module")
def world(start_module_dlo, rabbitmq, tmp_path_factory):
    prefix = secrets.token_hex(4)
    with Amqp(rabbitmq, prefix) as amqp:
        pay = SimpleNamespace(queue=amqp.queue("pay.a"), dead_letters=amqp.queue("pay.stray"))
        ship = SimpleNamespace(queue=amqp.queue(FOREIGN), dead_letters=amqp.queue(f"{FOREIGN}2"))
        drains = [pay.dead_letters, ship.dead_letters]
        config = folder_config(tmp_path_factory.mktemp("archive")) | {
            "brokers": {
                "rabbit": {"url": rabbitmq.url(), "drain": drains},
                f"rabbit{FOREIGN}": {"url": rabbitmq.url()},
            },
            "keys": {"order": "body./order", "card": "body./card"},
            "grouping": [{"by": ["body./card"]}],
            "rules": [{"name": FOREIGN, "match": f"queue:{FOREIGN} type:Never", "discard": True}],
            "teams": {
                "pay": {"origins": [f"rabbit/{prefix}.pay.*"]},
                "ship": {"origins": [f"*/*{FOREIGN}*"]},
            },
            "masks": [{"field": each} for each in ("body./card", "header.x-card", "label.card")],
            "tokens": every_token("pay"),
        }
        dlo = start_module_dlo(config, token="admin")
        fill_team(dlo, amqp, pay, CARD)
        fill_team(dlo, amqp, ship, FOREIGN)
        run = dlo.json("archive", "run", "--yes")[-1]["id"]
        yield SimpleNamespace(dlo=dlo, pay=pay, ship=ship, run=run)


def requests_about(world, team):
    """For each method, requests that name the team's things or that take in everybody's."""
    letters = [team.letter.id, team.sent, team.stray.id, team.archived]
    causes = [team.letter.cause_id, team.stray.cause_id]
    jobs = [team.job, team.plan]
    named = [f"id:{','.join(letters)}", f"cause:{','.join(causes)}", f"job:{team.job}"]
    queries = [{"query": each} for each in [*QUERIES, *named, f"plan:{team.job}"]]
    dry_runs = [each | {"dry_run": True} for each in queries]
    by_fields = [{"by": field} for field in FIELDS]
    of_jobs = [{"id": job} for job in jobs]
    repair = {"set_headers": [{"name": "echo", "text": "new"}], "remove_headers": ["x-card"]}
    return {
        "ReportDeadLetter": [{"letter": report_for(team.queue).letter}],
        "ReportDeadLetters": [{"requests": [report_for(team.queue)]}],
        "GetLetter": [{"id": each} for each in letters],
        "SearchLetters": [*queries, {"page_size": 1}],
        "CountLetters": queries,
        "SuggestQueries": [*queries, *(each | {"archive": True} for each in queries)],
        "ListCauses": [
            *queries,
            *by_fields,
            {"archive": True},
            {"archive": True, "by": "key.order"},
        ],
        "ListAuditEntries": [{}, {"action": "read"}, {"actor": "admin"}],
        "ListAuditActions": [{}],
        "ParseValueFile": [{"content": b"A-1", "field": "key.order"}],
        "GetTrends": [{"cause_ids": causes}],
        "ExplainLetters": [
            *queries,
            {"query": f"cause:{team.common_cause}", "baseline": "queue:*"},
        ],
        "ListTotals": [*queries, *by_fields, {"by": "queue", "sum": "body./amount"}],
        "ExportLetters": [*queries, {"columns": ["id", "queue", *FIELDS[:5]]}],
        "SearchArchive": queries,
        "TestRules": [*queries, {"rules": [{"name": "mine", "match": "queue:*"}]}],
        "TestDialects": queries,
        "GetJob": of_jobs,
        "GetJobBalance": [*of_jobs, {"id": team.job, "sum": "body./amount"}],
        "ListJobs": [{}],
        "ListJobFailures": of_jobs,
        "ListArchivedMonths": [{}],
        "GetArchiveRun": [{"id": world.run}],
        "VerifyArchive": [{}],
        "GetStatus": [{}],
        "ListDrains": [{}],
        "ListRules": [{}],
        "GetCaller": [{}],
        "PlanReplay": [
            *(each | {"repair": repair} for each in dry_runs),
            {"letter_ids": letters},
            {"query": "queue:*", "return_to_source": True, "dry_run": True},
            {"query": "queue:*", "to": team.queue, "broker": "rabbit", "copy": True},
        ],
        "StartReplay": [{"job_id": job} for job in jobs],
        "PauseJob": of_jobs,
        "ResumeJob": of_jobs,
        "SetJobRate": [each | {"rate": 1} for each in of_jobs],
        "ApproveJob": of_jobs,
        "RejectJob": of_jobs,
        "CancelJob": of_jobs,
        "ConfirmReplays": [{"marks": [team.mark]}],
        "UpdateCause": [{"id": cause, "muted": True} for cause in causes],
        "RegroupLetters": queries,
        "DiscardLetters": queries,
        "UndoDiscard": [{"discard_id": team.discard}],
        "ReopenLetters": queries,
        "ConfirmLetters": [*dry_runs, {"query": named[0]}],
        "RestoreLetters": [*dry_runs, {"query": named[0]}],
        "ImportLetters": [{"letters": [{"id": team.letter.id, "origin": {"queue": "x"}}]}],
        "RunArchive": [{"dry_run": True}],
        "EraseLetters": [*dry_runs, {"query": named[0]}],
    }


def answer_to(client, method, request):
    """All pages as text, or the error."""
    try:
        if "next_page_token" not in METHODS[method].output_type.fields_by_name:
            return str(client.call(method, **request))
        pages = list(client.pages(method, **request))
    except grpc.RpcError as error:
        assert error.code() not in (grpc.StatusCode.INTERNAL, grpc.StatusCode.UNAVAILABLE), error
        return f"{error.code()} {error.details()}"
    for page in pages:
        page.ClearField("next_page_token")
    return "".join(map(str, pages))


def things_of(team):
    ids = [team.letter.id, team.sent, team.stray.id, team.archived, team.job, team.plan]
    return [*ids, team.letter.cause_id, team.stray.cause_id]


def state_of_ship(world):
    dlo, ship_queue = world.dlo, {"query": f"queue:{world.ship.queue}"}
    jobs = [dlo.call("GetJob", id=job).job for job in (world.ship.job, world.ship.plan)]
    methods = ("ExportLetters", "SearchArchive", "CountLetters", "ListCauses")
    found = [answer_to(dlo, name, ship_queue) for name in methods]
    stray = dlo.call("GetLetter", id=world.ship.stray.id)
    return "".join(map(str, [stray, *jobs, *found])).splitlines()


def caller(world, name):
    return closing(Client(world.dlo.address, name))


def test_every_method_has_requests_here(world):
    assert set(requests_about(world, world.pay)) == set(METHODS)


def test_the_requests_reach_the_planted_values(world):
    requests = requests_about(world, world.ship)
    for method in [
        *("GetLetter", "SearchLetters", "ListCauses", "ListAuditEntries", "ExplainLetters"),
        *("ListTotals", "ExportLetters", "SearchArchive", "TestRules", "TestDialects", "GetJob"),
        *("ListJobs", "ListDrains", "ListRules"),
    ]:
        assert any(FOREIGN in answer_to(world.dlo, method, each) for each in requests[method]), (
            method
        )
    for method in ("GetLetter", "ListCauses", "ListTotals", "SearchArchive", "ListJobs"):
        requests = requests_about(world, world.pay)[method]
        assert any(CARD in answer_to(world.dlo, method, each) for each in requests), method


@pytest.mark.parametrize("name", ["viewer", "support", "pay-viewer", "pay-support"])
def test_no_answer_holds_a_masked_value(world, name):
    with caller(world, name) as client:
        for method, requests in requests_about(world, world.pay).items():
            for request in requests:
                answer = answer_to(client, method, request)
                # A viewer sees error codes, and so titles.
                if "viewer" in name:
                    answer = re.sub(r"(code|title): .*", "", answer)
                assert CARD not in answer.lower(), (method, request)


@pytest.mark.parametrize("name", ["support", "pay-support"])
def test_a_right_guess_at_a_masked_value_is_answered_as_a_wrong_one(world, name):
    methods = ["SearchLetters", "CountLetters", "ListCauses", "SearchArchive", "ListTotals"]
    with caller(world, name) as client:
        for method in [*methods, "ExplainLetters"]:
            for probe in PROBES:
                right, wrong = (
                    answer_to(client, method, {"query": probe.format(guess)}).replace(guess, "X")
                    for guess in (CARD, WRONG_CARD)
                )
                assert right == wrong, (method, probe)


@pytest.mark.parametrize("role", ROLES)
def test_another_teams_things_are_answered_as_those_that_do_not_exist(world, role):
    letter = SimpleNamespace(id=NO_ID, cause_id=NO_CAUSE)
    mark = f"letter={NO_ID};job={NO_ID};count=1"
    nobody = SimpleNamespace(queue="nothing", letter=letter, stray=letter, mark=mark)
    nobody.common_cause = NO_CAUSE
    nobody.sent = nobody.archived = nobody.job = nobody.plan = nobody.discard = NO_ID
    methods = ["GetLetter", "GetJob", "GetJobBalance", "ListJobFailures", "StartReplay", "PauseJob"]
    methods += [
        "ResumeJob",
        "SetJobRate",
        "CancelJob",
        "ApproveJob",
        "RejectJob",
        "ConfirmReplays",
        "UpdateCause",
        "UndoDiscard",
        "GetTrends",
    ]

    def answers(client, team, method):
        texts = [answer_to(client, method, each) for each in requests_about(world, team)[method]]
        return re.sub(r"[0-9a-f-]{36}|[0-9a-f]{16}|seconds: \d+", "X", "\n".join(texts))

    with caller(world, f"pay-{role}") as client:
        for method in methods:
            assert answers(client, world.ship, method) == answers(client, nobody, method), method
        for probe in PROBES:
            right, wrong = (
                answer_to(client, "CountLetters", {"query": probe.format(guess)}).replace(
                    guess, "X"
                )
                for guess in (FOREIGN, "plantednowhere")
            )
            assert right == wrong, probe


# It comes last, since it changes pay's letters.
@pytest.mark.parametrize("role", ROLES)
def test_no_call_shows_or_changes_what_is_another_teams(world, role):
    before = state_of_ship(world)
    with caller(world, f"pay-{role}") as client:
        for method, requests in requests_about(world, world.ship).items():
            for request in requests:
                answer = answer_to(client, method, request)
                # The audit log and jobs repeat the queries that pay itself has typed.
                answer = re.sub(r'query: "(id|cause|job):.*', "", answer)
                for value in [FOREIGN, *things_of(world.ship)]:
                    assert value not in answer or value in str(request), (method, request)
        if role == "admin":
            (run,) = [page.run for page in client.pages("EraseLetters", query="queue:*")][-1:]
            ended = wait_until(lambda: ended_run(client, run.id), "the erasure")
            assert ended.state == pb.RUN_STATE_DONE and FOREIGN not in str(ended)
            assert client.call("CountLetters").count == 0
    assert state_of_ship(world) == before


def ended_run(client, run_id):
    run = client.call("GetArchiveRun", id=run_id).run
    return run if run.HasField("end_time") else None
