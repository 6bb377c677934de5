"""Alerts tell of each thing once, and their notices get through."""

import pytest

from harness.letters import report, report_all, report_request
from harness.metrics import series
from harness.waiting import wait_until

CONSOLE = "https://dlo.example.com"


@pytest.fixture
def start(start_dlo, endpoint):
    """A server whose alerts are named by the keywords, and all go to `endpoint`."""

    def start_with(config=None, database=None, **alerts):
        config = {
            "public_url": CONSOLE,
            "notifiers": {"hook": {"type": "webhook", "url": endpoint.url}},
            "alerts": [
                {"name": name, "notify": ["hook"], "wait": "0s", **alert}
                for name, alert in alerts.items()
            ],
            **(config or {}),
        }
        return start_dlo(config, **({"database": database} if database else {}))

    return start_with


def failing(queue, error_type, letters=1):
    return [report_request(queue, "card 4111 of alice", failure={"type": error_type})] * letters


def test_a_new_cause_is_told_once_behind_a_backlog_and_without_personal_data(start, endpoint):
    dlo = start(bugs={"on": "new_cause", "match": "queue:pay"})
    start(database=dlo.database, bugs={"on": "new_cause", "match": "queue:pay"})
    report_all(dlo, failing("mail", "Elsewhere") + failing("pay", "OldBug", 300))
    (old,) = endpoint.wait_for()
    report_all(dlo, failing("pay", "OldBug", 300))
    new = report(dlo, "pay", "card 4111", body=b"4111", failure={"type": "NewBug"})

    notice = endpoint.wait_for(subject=new.cause_id)[0]
    assert [each["id"] for each in endpoint.accepted()] == [old["id"], notice["id"]]
    assert (old["count"], notice["count"]) == (300, 1)
    assert "NewBug" in notice["title"]
    assert notice["causes"][0]["origin"]["queue"] == "pay"
    assert notice["link"].startswith(CONSOLE) and notice["link"].endswith(new.cause_id)
    assert not any(b"card" in post.body for post in endpoint.posts)


def test_a_storm_is_one_digest_and_what_follows_it_waits_for_the_next(start, endpoint):
    dlo = start(bugs={"on": "new_cause"}, probe={"on": "new_cause", "match": "queue:late"})
    storm = [request for n in range(40) for request in failing(f"queue-{n}", "Bug", 1 + n // 39)]
    report_all(dlo, storm)
    (digest,) = endpoint.wait_for(alert="bugs")
    assert (digest["digest"], digest["count"], len(digest["causes"])) == (True, 40, 10)
    assert digest["causes"][0]["origin"]["queue"] == "queue-39"

    late = report(dlo, "late")
    endpoint.wait_for(alert="probe")
    assert len(endpoint.accepted(alert="bugs")) == 1
    dlo.database.sql("UPDATE alert_subject SET told_at = told_at - interval '1 minute'")
    assert endpoint.wait_for(2, alert="bugs")[1]["subject"] == late.cause_id


def test_a_cause_that_comes_back_is_told_of_unless_it_is_muted(start, endpoint):
    dlo = start(back={"on": "regression"})
    muted, loud = report_all(dlo, failing("pay", "Known") + failing("pay", "Fixed"))
    dlo.cli("causes", "mute", muted.cause_id)
    dlo.cli("discard", "queue:pay", "--yes")
    report_all(dlo, failing("pay", "Known") + failing("pay", "Fixed", 2))

    endpoint.wait_for()
    wait_until(lambda: series(dlo, "dlo_outbox_notices") == [0], "an empty outbox")
    assert [(each["subject"], each["count"]) for each in endpoint.accepted()] == [
        (loud.cause_id, 2)
    ]


def test_a_backlog_is_told_when_it_begins_and_when_it_ends(start, endpoint):
    dlo = start(backlog={"on": "backlog", "match": "queue:order.*", "above": 10})
    muted = report(dlo, "order.pay", failure={"type": "Known"})
    dlo.cli("causes", "mute", muted.cause_id)
    report_all(dlo, failing("mail", "Bug", 50) + failing("order.pay", "Bug", 6))
    report_all(dlo, failing("order.ship", "Bug", 5))
    (began,) = endpoint.wait_for()
    assert (began["count"], began["resolved"]) == (11, False)
    assert [cause["openCount"] for cause in began["causes"]] == [6, 5]

    dlo.restart()
    dlo.cli("discard", "queue:order.ship", "--yes")
    ended = endpoint.wait_for(2)[1]
    assert (ended["count"], ended["resolved"]) == (6, True)


def test_a_backlog_counts_every_cause_and_a_digest_says_what_still_waits(start, endpoint):
    dlo = start(bugs={"on": "new_cause", "wait": "1h"})
    storm = [failing(f"order.{n}", "Bug")[0] for n in range(10_010)]
    report_all(dlo, storm + storm[:3] + failing("mail", "Bug"))
    pending = "SELECT count(*) FROM alert_subject"
    wait_until(lambda: dlo.database.sql(pending) == [(10_011,)], "every cause to be pending")
    dlo.stop()
    start(
        database=dlo.database,
        bugs={"on": "new_cause"},
        orders={"on": "backlog", "match": "queue:order.*", "above": 10_012},
        mail={"on": "backlog", "match": "queue:mail", "above": 0},
    )

    (orders,) = endpoint.wait_for(alert="orders")
    assert (orders["count"], orders["text"].split("\n")[-1]) == (10_013, "and 10000 more")
    assert [cause["openCount"] for cause in orders["causes"]] == [2] * 3 + [1] * 7
    assert endpoint.wait_for(alert="mail")[0]["count"] == 1
    (digest,) = endpoint.wait_for(alert="bugs")
    assert digest["title"] == "New causes: at least 10000"
    assert digest["text"].endswith("Left for the next notice: 11")


def test_a_backlog_that_lasts_is_told_again_and_a_brief_one_not_at_all(start, endpoint):
    dlo = start(
        patient={"on": "backlog", "above": 0, "wait": "1h"},
        nagging={"on": "backlog", "above": 0, "repeat": "1s"},
    )
    report(dlo, "pay")
    assert {each["alert"] for each in endpoint.wait_for(2)} == {"nagging"}


def test_a_rate_counts_the_last_minute_on_all_replicas(start, endpoint):
    flood = {"on": "rate", "match": "label.tier:gold", "above": 10}
    first = start(flood=flood)
    second = start(database=first.database, flood=flood)
    report_all(first, [report_request("pay")] * 50)
    for dlo in first, second:
        report_all(dlo, [report_request("pay", labels={"tier": "gold"})] * 6)
    assert endpoint.wait_for()[0]["count"] == 12

    first.database.sql("UPDATE alert_rate SET at = at - interval '1 minute'")
    assert endpoint.wait_for(2)[1]["resolved"]


def test_a_drain_that_is_down_and_a_job_that_pauses_are_told_of(start, endpoint, amqp):
    dead = f"{amqp.prefix}.dead"
    brokers = {"rabbit": {"url": amqp.node.url(), "drain": [dead]}}
    dlo = start({"brokers": brokers}, drains={"on": "drain_down"}, jobs={"on": "job_paused"})
    assert endpoint.wait_for(alert="drains", resolved=False)[0]["subject"] == f"rabbit/{dead}"
    amqp.queue("dead")
    endpoint.wait_for(alert="drains", resolved=True)

    full = amqp.queue("full", max_length=1, overflow="reject-publish")
    report_all(dlo, failing(full, "Bug", 20))
    job = dlo.json("replay", f"queue:{full}", "--yes", status=3)[-1]
    (paused,) = endpoint.wait_for(alert="jobs")
    assert paused["subject"] == job["id"]
    assert "is full" in paused["title"]


def test_an_archive_that_fails_is_told_of_and_grows_old(start, endpoint, tmp_path):
    folder = tmp_path / "archive"
    folder.write_text("a file is in the way")
    config = {"archive": {"url": folder.as_uri(), "every": "1s"}}
    dlo = start(config, archive={"on": "archive_failed"})

    assert "Not a directory" in endpoint.wait_for(kind="archive_failed")[0]["text"]
    wait_until(lambda: series(dlo, "dlo_archive_age_seconds")[0] > 2, "the archive to age")


def test_notices_outlast_refusals_and_a_restart_and_keep_their_order(start, endpoint):
    endpoint.status = 500
    dlo = start(bugs={"on": "new_cause"})
    first = report(dlo, "first")
    wait_until(lambda: len(endpoint.posts) >= 2, "a second attempt")
    second = report(dlo, "second")
    wait_until(lambda: series(dlo, "dlo_outbox_notices") == [2], "both notices")
    dlo.stop()
    endpoint.status = 200
    dlo.start()

    assert [each["subject"] for each in endpoint.wait_for(2)] == [first.cause_id, second.cause_id]
    assert len({post.headers["webhook-id"] for post in endpoint.posts}) == 2


def test_a_second_replica_does_not_send_what_the_first_is_sending(start, endpoint):
    alerts = {"bugs": {"on": "new_cause"}, "other": {"on": "new_cause", "match": "queue:probe"}}
    hook = {"notifiers": {"hook": {"type": "webhook", "url": endpoint.url, "timeout": "1m"}}}
    dlo = start(hook, **alerts)
    start(hook, dlo.database, **alerts)
    endpoint.responsive.clear()
    report(dlo, "pay")
    endpoint.wait_for(alert="bugs")
    report(dlo, "probe")
    endpoint.wait_for(alert="other")
    endpoint.responsive.set()

    endpoint.wait_for(3)
    wait_until(lambda: series(dlo, "dlo_outbox_notices") == [0], "an empty outbox")
    assert len(endpoint.posts) == len({each["id"] for each in endpoint.accepted()}) == 3
