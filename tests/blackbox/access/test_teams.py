"""What a caller who is limited to teams can do with its own letters, and where it is stopped."""

import json
from contextlib import closing

import pytest
from grpc import StatusCode

from harness.access import every_token, token_entry
from harness.amqp import Amqp
from harness.api import Client, pb
from harness.draining import await_letters, left_out, rabbit_config, run_job
from harness.letters import count, get, report, report_all, report_request, search, search_ids
from harness.server import run_dlo

TEAMS = {"pay": {"origins": ["rabbit/*pay.*"]}, "ship": {"origins": ["rabbit/*ship.*"]}}
TOKENS = [*every_token("pay"), token_entry("both", "operator", ["pay", "ship"])]


@pytest.fixture
def start(start_dlo, rabbitmq):
    """Gives the server, called as an admin of all teams, and a client of pay's operator."""
    clients = []

    def start_with(drain=(), **config):
        config |= rabbit_config(rabbitmq.url(), drain) | {"teams": TEAMS, "tokens": TOKENS}
        dlo = start_dlo(config, token="admin")
        clients.append(Client(dlo.address, "pay-operator"))
        return dlo, clients[0]

    yield start_with
    for client in clients:
        client.close()


@pytest.fixture
def queues(rabbitmq, unique_name):
    with Amqp(rabbitmq, unique_name[-8:]) as amqp:
        yield amqp


def test_counts_pages_causes_and_trends_are_those_of_the_teams_letters(start):
    dlo, pay = start()
    names = ["pay.a", "ship.a", "pay.b", "ship.b", "nobody", "ship.c"] * 60
    results = report_all(dlo, (report_request(name, body=b'{"n": 2}') for name in names))
    own = [result.id for result, name in zip(results, names, strict=True) if "pay" in name]

    assert search_ids(pay, page_size=7) == own[::-1]
    exported = pay.pages("ExportLetters", query="state:open", page_size=7)
    assert [letter.id for page in exported for letter in page.letters] == own
    assert [count(pay, each) for each in ("", "body./n:2", "-queue:pay.a", "queue:ship.a")] == [
        120,
        120,
        60,
        0,
    ]
    causes = pay.call("ListCauses")
    assert sorted(cause.origin.queue for cause in causes.causes) == ["pay.a", "pay.b"]
    assert causes.summary.total_count == 120
    assert sum(pay.call("GetTrends").reasons[0].counts) == 120
    assert pay.call("ListTotals", sum="body./n").summary.all.sum == "240"
    explained = pay.call("ExplainLetters", query="queue:pay.a", baseline="queue:*")
    assert (explained.selection.total_count, explained.baseline.total_count) == (60, 60)
    assert list(pay.call("GetCaller").teams) == ["pay"]
    with closing(Client(dlo.address, "both")) as both:
        assert count(both) == 300


def test_a_letter_of_unknown_origin_is_the_dead_letter_queues_owners(start, queues):
    own, other = queues.queue("pay.stray"), queues.queue("ship.stray")
    dlo, pay = start([own, other], limits={"causes_per_origin": 1})
    for queue in (own, other, other, own, other):
        queues.send(queue)
    await_letters(dlo, 5, 'queue:""')

    assert [letter.source.queue for letter in search(pay)] == [own, own]
    assert count(pay) == count(pay, "since:1h") == count(pay, 'queue:""') == 2
    assert [(each.found_in, each.open_count) for each in pay.call("ListCauses").causes] == [
        (own, 2)
    ]
    assert sum(pay.call("GetTrends").reasons[0].counts) == 2
    assert [drain.queue for drain in pay.call("ListDrains").drains] == [own]
    assert pay.call("DiscardLetters", query="state:open").count == 2
    assert count(dlo, "state:open") == 3


def test_letters_go_only_to_the_teams_own_queues(start, queues):
    own, spare, other = (queues.queue(name) for name in ("pay.a", "pay.b", "ship.a"))
    dlo, pay = start(redirects=[{"match": "type:Moved", "to": other}])
    report(dlo, own)
    report(dlo, own, failure={"type": "Moved"})

    for flags in ({}, {"copy": True}):
        refusal = pay.refusal("PlanReplay", query="state:open", to=other, **flags)
        assert refusal.code() == StatusCode.PERMISSION_DENIED
        assert refusal.details() == f"to: {other} on rabbit does not belong to the team pay"
    assert left_out(pay) == {pb.OMISSION_REASON_TARGET_NOT_OWNED: 1}
    assert run_job(pay, to=spare, copy=True).published == 2
    assert run_job(pay).published == 1
    assert [queues.depth(each) for each in (own, spare, other)] == [1, 2, 0]


def test_a_job_or_an_entry_is_seen_by_whoever_owns_all_of_it(start, queues):
    own, other = queues.queue("pay.a"), queues.queue("ship.a")
    dlo, pay = start()
    letters = [report(dlo, queue).id for queue in (own, own, own, other)]
    ours = run_job(dlo, f"id:{letters[0]}").id
    sent_away = run_job(dlo, f"id:{letters[1]}", to=other).id
    shared = run_job(dlo).id

    def jobs_of(client):
        entries = client.call("ListAuditEntries", action="replay").entries
        listed = [job.id for job in client.call("ListJobs").jobs]
        assert [entry.job_id for entry in entries] == listed
        return listed

    assert jobs_of(pay) == [ours]
    with closing(Client(dlo.address, "both")) as both:
        assert jobs_of(both) == [shared, sent_away, ours]


def test_a_reporter_speaks_only_for_its_teams(start, queues):
    own, other = queues.queue("pay.a"), queues.queue("ship.a")
    dlo, _ = start()
    letters = [report(dlo, queue).id for queue in (own, other, other)]
    jobs = [
        run_job(dlo, f"id:{each}", to=to).id
        for each, to in zip(letters, ("", "", own), strict=True)
    ]
    marks = [f"letter={each};job={job};count=1" for each, job in zip(letters, jobs, strict=True)]

    with closing(Client(dlo.address, "pay-reporter")) as reporter:
        requests = [report_request(other), report_request(own)]
        refused, stored = reporter.call("ReportDeadLetters", requests=requests).results
        assert (
            refused.error.message
            == f"letter.origin: {other} on rabbit does not belong to the team pay"
        )
        assert get(dlo, stored.id).origin.queue == own

        report(reporter, own, message={"headers": [{"name": "x-dlo-replay", "text": marks[1]}]})
        assert get(dlo, letters[1]).state == pb.STATE_REPLAYED
        outcomes = [each.outcome for each in reporter.call("ConfirmReplays", marks=marks).results]
    assert outcomes == [
        pb.MARK_OUTCOME_CONFIRMED,
        pb.MARK_OUTCOME_UNKNOWN_LETTER,
        pb.MARK_OUTCOME_CONFIRMED,
    ]


def test_once_per_remembers_what_another_team_sent_to_the_queue(start, queues):
    own = queues.queue("pay.a")
    dlo, pay = start()
    report(dlo, "ship.a", body=b'{"order": 1}')
    run_job(dlo, to=own)
    report(dlo, own, body=b'{"order": 1}')
    assert left_out(pay, once_per="body./order") == {pb.OMISSION_REASON_ONCE_PER: 1}


def test_a_team_sees_the_rules_that_keep_to_its_queues(start):
    matches = {"own": "queue:pay.* type:A", "shared": "queue:pay.a,ship.a", "any": "type:B"}
    _, pay = start(
        rules=[{"name": name, "match": match, "discard": True} for name, match in matches.items()]
    )
    assert [rule.name for rule in pay.call("ListRules").rules] == ["own"]
    assert [trial.name for trial in pay.call("TestRules").trials] == ["own"]


def test_a_list_is_not_handed_to_a_caller_who_sees_less(start):
    dlo, pay = start()
    report_all(dlo, (report_request(f"ship.{n}") for n in range(3)))
    for method, fields in [("ListCauses", {}), ("ListTotals", {"by": "queue"})]:
        token = dlo.call(method, page_size=1, **fields).next_page_token
        assert "another request" in pay.refusal(method, page_token=token, **fields).details()


def test_a_reload_moves_a_queue_to_another_team(start):
    dlo, pay = start()
    report(dlo, "ship.a")
    assert count(pay) == 0
    dlo.reload(dlo.config | {"teams": TEAMS | {"pay": {"origins": ["*/ship.a"]}}})
    assert count(pay) == 1


@pytest.mark.parametrize(
    ("config", "problem"),
    [
        ({"teams": {"pay": {"origins": ["pay.*"]}}}, "is not BROKER/QUEUE"),
        ({"teams": {"pay": {"origins": []}}}, "origins"),
        ({"teams": {"pay": {"origins": ["rabbit/amq.gen-a*"]}}}, 'write "amq.gen-*"'),
        ({"teams": TEAMS, "tokens": [token_entry("a", "viewer", ["Pay"])]}, 'did you mean "pay"'),
        ({"tokens": [token_entry("a", "viewer", ["pay"])]}, "the config has no `teams`"),
        ({"tokens": [token_entry("a", "viewer") | {"teams": []}]}, "name at least one team"),
        ({"tokens": [token_entry("a", "viewer") | {"teams": None}]}, "name at least one team"),
        ({"masks": [{"field": "card"}]}, "body./json/pointer"),
    ],
)
def test_a_mistake_in_teams_or_masks_is_refused(tmp_path, config, problem):
    path = tmp_path / "dlo.yaml"
    path.write_text(json.dumps(config))
    assert problem in run_dlo("serve", "--config", path, status=2).stderr


def test_doctor_names_what_no_team_sees(start_dlo, doctor):
    dlo = start_dlo()
    for queue in ("pay.a", "lost"):
        report(dlo, queue, origin={"broker": "rabbit", "queue": queue})
    findings = doctor({"database": dlo.database_url, "teams": TEAMS})
    texts = [each["text"] for each in findings if each["check"] == "team"]
    assert texts == [
        "it owns 1 of the queues that the store knows",
        "it owns 0 of the queues that the store knows",
        "no team owns 1 of the store's queues, such as rabbit/lost",
    ]
