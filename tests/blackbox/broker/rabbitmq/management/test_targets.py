"""What plans and jobs make of a target's limits and dead-letter route."""

import time

import pytest

from harness.api import pb
from harness.draining import await_job, await_letters, failure_reasons, run_job, start_job
from harness.letters import report
from harness.management import one_version
from harness.replays import job_when, order_of, plan, report_orders
from harness.rules import wait_for_rule
from harness.waiting import wait_until


def warnings_of(dlo, query):
    return "\n".join(each.text for each in plan(dlo, query, dry_run=True).warnings)


def no_way_back(dlo, query, **fields):
    """What a plan says of that hazard; empty when it would send every letter."""
    planned = plan(dlo, query, dry_run=True, **fields)
    assert bool(planned.total) != bool(planned.omissions)
    assert all(each.reason == pb.OMISSION_REASON_NO_WAY_BACK for each in planned.omissions)
    return "".join(each.text for each in planned.omissions)


def kill(vhost, queue, key=None, exchange=""):
    vhost.send(key or queue, exchange=exchange)
    vhost.reject(queue)


def consume_slowly(dlo, vhost, queue, job_id, count):
    """Empties the queue each time that the job waits for it. Gives the orders and the depths."""
    orders, depths = [], []

    def is_waiting(job):
        return job.published == count or (job.published > len(orders) and "its limit" in job.detail)

    while len(orders) < count:
        job_when(dlo, job_id, is_waiting)
        depths.append(vhost.depth(queue))
        orders.extend(order_of(vhost.take(queue).body) for _ in range(depths[-1]))
    return orders, depths


def test_a_plan_reads_arguments_policies_and_operator_policies(start_dlo, vhost):
    vhost.policy("classic|quorum", max_length=50, overflow="reject-publish", message_ttl=60_000)
    vhost.policy("classic", "operator-policies", max_length=20)
    classic = vhost.queue("classic", max_length=30, overflow="drop-head", message_ttl=90_000)
    quorum = vhost.queue("quorum", queue_type="quorum", max_length=30, overflow="drop-head")
    plain = vhost.queue("plain")
    dlo = start_dlo(vhost.config())
    for queue in (classic, quorum, plain):
        report(dlo, queue)

    said = {queue: warnings_of(dlo, f"queue:{queue}") for queue in (classic, quorum, plain)}

    assert "at most 20 messages, and then drops its oldest" in said[classic]
    assert "after its TTL of 1m" in said[classic]
    assert "at most 30 messages, and then refuses new ones" in said[quorum]
    assert "at most" not in said[plain] and "TTL" not in said[plain]


@pytest.mark.parametrize(
    ("arguments", "most"),
    [
        ({"max_length": 20}, 18),
        ({"max_length": 20, "queue_type": "quorum", "overflow": "reject-publish"}, 18),
        ({"max_length_bytes": 250}, 20),
    ],
    ids=["drop-head", "reject-publish", "bytes"],
)
def test_a_job_stays_below_the_limit_with_no_flag(start_dlo, vhost, arguments, most):
    queue = vhost.queue("work", **arguments)
    dlo = start_dlo(vhost.config())
    report_orders(dlo, queue, 50)

    job_id = start_job(dlo)
    orders, depths = consume_slowly(dlo, vhost, queue, job_id, 50)

    assert orders == list(range(50))
    assert 1 < max(depths) <= most
    job = await_job(dlo, job_id)
    assert (job.state, job.published, job.pause_reason) == (pb.JOB_STATE_DONE, 50, 0)


@one_version
def test_jobs_with_one_target_share_its_room(start_dlo, vhost):
    dropped = vhost.queue("dropped")
    queue = vhost.queue("work", dropped, max_length=4)
    dlo = start_dlo(vhost.config())
    start_dlo(vhost.config(), database=dlo.database)
    origins = [f"old{number}" for number in range(4)]
    for origin in origins:
        report_orders(dlo, origin, 12)
    together = {"seconds": int(time.time()) + 3}
    fields = {"to": queue, "at": together, "include": [pb.INCLUSION_NO_WAY_BACK]}
    jobs = [start_job(dlo, f"queue:{origin}", **fields) for origin in origins]
    depths = []

    def empty_it_when_all_wait():
        states = [dlo.call("GetJob", id=each).job for each in jobs]
        if all(job.state == pb.JOB_STATE_DONE or "its limit" in job.detail for job in states):
            depths.append(vhost.channel.queue_purge(queue).method.message_count)
        return sum(depths) + vhost.depth(dropped) == 48

    wait_until(empty_it_when_all_wait, "every letter")
    assert (max(depths), vhost.depth(dropped)) == (3, 0)


@one_version
def test_a_return_to_a_queue_with_a_ttl_says_that_the_letters_will_expire(start_dlo, vhost):
    dead = vhost.queue("dead", message_ttl=600_000)
    vhost.send(dead)
    dlo = start_dlo(vhost.config([dead]))
    await_letters(dlo, 1)
    dlo.reload(vhost.config())

    planned = plan(dlo, "state:open", dry_run=True, return_to_source=True)

    (warning,) = (each.text for each in planned.warnings if "TTL of 10m" in each.text)
    assert "export" in warning and "--rate" not in warning


@one_version
def test_a_full_target_holds_up_only_its_own_letters_and_one_too_large_fails(start_dlo, vhost):
    small, tiny = vhost.queue("small", max_length=10), vhost.queue("tiny", max_length_bytes=5)
    plain = vhost.queue("plain")
    dlo = start_dlo(vhost.config())
    for queue, count in [(small, 9), (tiny, 1), (plain, 30)]:
        report_orders(dlo, queue, count)

    job = run_job(dlo)

    assert (job.published, vhost.depth(small), vhost.depth(plain)) == (39, 9, 30)
    (reason,) = failure_reasons(dlo, job)
    assert "max-length-bytes" in reason


def test_a_target_whose_second_death_reaches_no_drain_has_no_way_back(start_dlo, vhost):
    dead, unread = vhost.queue("dead"), vhost.queue("unread")
    deaths = vhost.exchange("deaths", "topic", {dead: "order.#"})
    work = vhost.queue("work", dead_letter_exchange=deaths)
    kill(vhost, work, "order.eu.paid", vhost.exchange("orders", "fanout", {work: ""}))
    vhost.policy("by-policy", dead_letter_exchange="", dead_letter_routing_key=dead)
    said_of = {
        work: "",
        vhost.queue("by-policy"): "",
        vhost.queue("by-key", dead_letter_exchange=deaths): "",
        vhost.queue("later", vhost.queue("wait", dead, message_ttl=1000)): "",
        vhost.queue("bare"): "it has no dead-letter exchange",
        vhost.queue("to-unread", unread): f"into {unread}, which dlo does not drain",
        vhost.queue("lost", dead_letter_exchange="gone"): "exchange gone does not exist",
        vhost.queue("miss", dead_letter_exchange=deaths, dead_letter_routing_key="x"): 'key "x"',
    }
    dlo = start_dlo(vhost.config([dead]))
    await_letters(dlo, 1)

    for target, expected in said_of.items():
        said = no_way_back(dlo, "state:open", to=target)
        assert expected in said and bool(said) == bool(expected), (target, said)

    vhost.channel.queue_unbind(dead, deaths, "order.#")
    assert 'no queue for the key "order.eu.paid"' in no_way_back(dlo, "state:open")
    assert run_job(dlo, include=[pb.INCLUSION_NO_WAY_BACK]).published == 1


@one_version
def test_consumers_that_report_or_park_their_failures_are_a_way_back(start_dlo, vhost):
    errors, parking, reporting, silent = map(vhost.queue, ["errors", "parks", "reports", "silent"])
    fault = {"NServiceBus.FailedQ": parking, "NServiceBus.ExceptionInfo.Message": "no"}
    vhost.send(errors, headers=fault, message_id="1")
    dlo = start_dlo(vhost.config([errors]))
    await_letters(dlo, 1)
    report(dlo, reporting)

    assert no_way_back(dlo, f"queue:{parking}") == ""
    assert no_way_back(dlo, f"queue:{reporting}") == ""
    assert "have not reported" in no_way_back(dlo, f"queue:{parking}", to=silent)
    assert "have not reported" in no_way_back(dlo, f"queue:{reporting}", to=silent)
    assert run_job(dlo, f"queue:{parking}", to=reporting).published == 1
    assert run_job(dlo).published == 1


@one_version
def test_a_rule_sends_to_a_dead_end_only_if_its_config_says_so(start_dlo, vhost, doctor):
    bare = vhost.queue("bare")
    rules = [
        {"name": name, "match": f"queue:{name}", "replay": {"after": "0s", "to": bare, **more}}
        for name, more in [("careful", {}), ("bold", {"include": ["no-way-back"]})]
    ]
    dlo = start_dlo({**vhost.config(), "rules": rules})
    report(dlo, "careful", body=b"careful")
    report(dlo, "bold", body=b"bold")

    (job,) = wait_until(lambda: [each for each in dlo.call("ListJobs").jobs if each.failed])
    wait_for_rule(dlo, "bold")

    assert "no-way-back" in failure_reasons(dlo, job)[0]
    assert vhost.take(bare).body == b"bold"
    assert vhost.depth(bare) == 0
    findings = doctor({**dlo.config, "database": dlo.database_url})
    assert [each["subject"] for each in findings if "no-way-back" in each["text"]] == ["careful"]


@one_version
def test_while_the_api_is_down_a_plan_says_so_and_its_job_goes_on(start_dlo, vhost, proxy_to):
    proxy = proxy_to(vhost.managed.http_port)
    proxy.cut()
    dlo = start_dlo(vhost.config(management=vhost.management_url(proxy.port)))
    report(dlo, vhost.queue("work", max_length=5))

    said = warnings_of(dlo, "state:open")

    assert "the management API at" in said and "cannot see the targets' limits" in said
    assert run_job(dlo).published == 1
    assert "s3cret" not in said + dlo.logs()
