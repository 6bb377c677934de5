"""Counters start afresh, and the plan names the repair for what a replay cannot reset by itself."""

import json
import secrets
import shlex

import pytest
from playwright.sync_api import expect

from harness.amqp import Amqp
from harness.api import pb
from harness.browser import button, review
from harness.draining import await_letters, rabbit_config, run_job

PAST, FUTURE = "2020-01-01T10:00:00+00:00", "2200-01-01T10:00:00+00:00"
CELERY = {"lang": "py", "task": "bill", "id": "0a1b2c3d-0000-4000-8000-000000000001"}
OWN = {
    "when": "header.job",
    "deadline": ["header.job./until", "body./until"],
    "counters": ["body./tries/0"],
}


@pytest.fixture(scope="module")
def amqp(rabbitmq):
    with Amqp(rabbitmq, f"tries.{secrets.token_hex(4)}") as channel:
        yield channel


@pytest.fixture(scope="module")
def dead(amqp):
    return amqp.queue("dead")


@pytest.fixture(scope="module")
def dlo(amqp, dead, start_module_dlo):
    return start_module_dlo(rabbit_config(amqp.node.url(), [dead]) | {"dialects": {"own": OWN}})


@pytest.fixture
def work(amqp, dead, unique_name):
    return amqp.queue(unique_name, dead)


@pytest.fixture
def fail(amqp, dlo, work):
    """Has each body with its headers rejected, and gives the query for the letters."""

    def reject(*messages):
        for body, headers in messages:
            amqp.send(work, json.dumps(body).encode(), headers=headers)
            amqp.reject(work)
        await_letters(dlo, len(messages), f"queue:{work}")
        return f"queue:{work}"

    return reject


def fault(work, **envelope):
    """As MassTransit parks it."""
    headers = {"MT-Reason": "fault", "MT-Fault-ExceptionType": "System.TimeoutException"}
    headers |= {"MT-Fault-InputAddress": f"rabbitmq://host/{work}", "MT-Redelivery-Count": 3}
    return {"message": {"order": 7}, **envelope}, headers | {"MT-Fault-Address": "queue:faults"}


def repairs(dlo, query, **fields):
    warnings = dlo.call("PlanReplay", query=query, dry_run=True, **fields).plan.warnings
    return [each for each in warnings if each.HasField("repair")]


def replay_as_advised(dlo, query):
    """With the flags that the plan prints, as a shell would read them."""
    lines = dlo.cli("replay", query, "--dry-run").stderr.splitlines()
    (advice,) = (line for line in lines if "fair try" in line)
    flags = shlex.split(advice.split("fair try, add ")[1])
    assert "fair try" not in dlo.cli("replay", query, "--yes", *flags).stderr
    return advice


def test_a_nested_counter_starts_afresh(amqp, dlo, work, fail):
    job = {"uuid": "u", "displayName": "App\\Jobs\\Bill", "job": "Handler@call", "data": {}}

    run_job(dlo, fail((job, {"laravel": {"attempts": 2}})))

    assert amqp.take(work).headers.get("laravel", {}).get("attempts", 0) == 0


def test_a_counter_in_the_body_is_reset_by_the_patch_that_the_plan_offers(amqp, dlo, work, fail):
    counted = fault(work, headers={"MT-Redelivery-Count": 3, "tenant": "acme"})
    query = fail(counted, fault(work, headers={}))

    advice = replay_as_advised(dlo, query)

    assert "1 of these letters has a retry counter in body./headers/MT-Redelivery-Count" in advice
    sent, _ = amqp.take_all(work)
    assert json.loads(sent.body)["headers"] == {"MT-Redelivery-Count": 0, "tenant": "acme"}
    assert sent.headers.keys() == {"MT-Fault-Address", "x-dlo-replay"}


def test_a_deadline_is_named_once_it_will_have_passed(amqp, dlo, work, fail):
    query = fail(*(([[], {}, {}], CELERY | {"expires": time}) for time in (PAST, FUTURE, None)))
    (now,) = repairs(dlo, query)
    (later,) = repairs(dlo, query, at={"seconds": 2**33})

    assert now.kind == pb.WARNING_KIND_DEADLINE_PASSED
    assert now.text.startswith(
        "1 of these letters has a deadline that has passed in header.expires"
    )
    assert later.text.startswith("2 of these letters have")
    assert replay_as_advised(dlo, query).endswith("add --remove-header expires")
    assert not any("expires" in sent.headers for sent in amqp.take_all(work))


def test_a_deadline_inside_a_header_goes_alone(amqp, dlo, work, fail):
    query = fail(({"tries": [4, 9]}, {"job": {"until": 1_600_000_000, "name": "bill"}}))

    replay_as_advised(dlo, query)

    sent = amqp.take(work)
    assert (json.loads(sent.body), sent.headers["job"]) == ({"tries": [0, 9]}, {"name": "bill"})


def test_the_offered_repair_keeps_the_operators_own(amqp, dlo, work, fail):
    query = fail(({"order": 7, "until": PAST, "tries": ["2"]}, {"job": "bill"}))
    own = {"patch": '[ {"op": "replace", "path": "/order", "value": 8} ]\n'}
    (warning,) = repairs(dlo, query, repair=own)
    assert repairs(dlo, query, repair=warning.repair) == []

    run_job(dlo, query, repair=warning.repair)

    assert json.loads(amqp.take(work).body) == {"order": 8, "until": None, "tries": [0]}


def test_the_console_takes_the_repair_with_one_click(amqp, dlo, work, fail, open_console):
    (letter,) = await_letters(dlo, 1, fail(fault(work, headers={"MT-Redelivery-Count": 3})))
    page = open_console(dlo, f"/letters/{letter.id}")
    button(page, "Replay…").click()
    expect(page.get_by_text("has a retry counter")).to_be_visible()
    review(page, "offered-repair")

    button(page, "Use this repair").click()

    expect(page.get_by_text("Bodies: 1 changed")).to_be_visible()
    button(page, "Replay 1 letter").click()
    assert json.loads(amqp.take(work).body)["headers"] == {"MT-Redelivery-Count": 0}
