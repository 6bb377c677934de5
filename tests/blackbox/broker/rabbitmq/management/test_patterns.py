"""Drains by pattern, as queues and consumers come and go."""

import pytest

from harness.api import pb
from harness.draining import await_letters, rabbit_config, run_job
from harness.letters import report
from harness.management import one_version
from harness.replays import plan
from harness.waiting import wait_until

pytestmark = pytest.mark.slow


def await_drains(dlo, replicas_of):
    def listed():
        return {each.queue: each.replicas for each in dlo.call("ListDrains").drains}

    wait_until(lambda: listed() == replicas_of, f"the drains {replicas_of}")


def test_queues_are_taken_and_let_go(start_dlo, vhost):
    old, gone, joined = (vhost.queue(f"{name}.dlq") for name in ["old", "gone", "joined"])
    busy, delay = vhost.queue("busy.dlq"), vhost.queue("delay.dlq", old, message_ttl=600_000)
    vhost.channel.basic_consume(busy, lambda *_: None)
    vhost.send(delay)
    config = vhost.config([{"from": "*.dlq", "origin": "*"}])
    dlo = start_dlo(config)
    await_drains(dlo, {old: 1, gone: 1, joined: 1})

    start_dlo(config, database=dlo.database)
    vhost.channel.queue_delete(gone)
    vhost.channel.basic_consume(joined, lambda *_: None)
    new = vhost.queue("new", vhost.queue("new.dlq"))
    vhost.send(f"{new}.dlq", b"paid")

    await_drains(dlo, {old: 2, f"{new}.dlq": 2})
    (letter,) = await_letters(dlo, 1)
    assert (letter.origin.queue, letter.source.queue) == (new, f"{new}.dlq")
    assert (vhost.consumers(busy), vhost.consumers(joined), vhost.depth(delay)) == (1, 1, 1)
    assert run_job(dlo).published == 1
    assert vhost.take(new).body == b"paid"


@one_version
def test_a_pattern_sends_no_letter_to_the_namesake_of_a_shared_queue(start_dlo, vhost):
    dead = vhost.queue("orders.dlq")
    orders, europe = vhost.queue("orders", dead), vhost.queue("orders.eu", dead)
    for queue in (orders, europe):
        vhost.send(queue, queue.encode())
        vhost.reject(queue)

    dlo = start_dlo(vhost.config([{"from": "*.dlq", "origin": "*"}]))

    letters = {each.origin.queue: each for each in await_letters(dlo, 2)}
    assert set(letters) == {orders, ""}
    assert [each.queue for each in letters[""].source.origin_candidates] == [europe, orders]
    assert run_job(dlo).published == 1
    assert [each.body for each in vhost.take_all(orders)] == [orders.encode()]


@one_version
def test_known_drains_go_on_while_the_api_is_down(start_dlo, vhost, proxy_to):
    known = vhost.queue("known.dlq")
    proxy = proxy_to(vhost.managed.http_port)
    dlo = start_dlo(vhost.config(["*.dlq"], vhost.management_url(proxy.port)))
    await_drains(dlo, {known: 1})

    proxy.cut()
    new = vhost.queue("new.dlq")
    wait_until(lambda: "the management API at" in dlo.logs(), "the outage in the log")
    vhost.send(known)

    await_letters(dlo, 1)
    assert "s3cret" not in dlo.logs()
    proxy.restore()
    await_drains(dlo, {known: 1, new: 1})


@one_version
def test_found_drains_outlast_a_new_password_that_the_api_gets_later(start_dlo, vhost):
    def config(management, origin):
        url = vhost.node.url(vhost.name, vhost.user, "rotated")
        return rabbit_config(url, [{"from": "*.dlq", "origin": origin}], management=management)

    known = vhost.queue("known.dlq")
    dlo = start_dlo(vhost.config(["*.dlq"]))
    await_drains(dlo, {known: 1})
    vhost.managed.api("PUT", "users", vhost.user, password="rotated", tags="monitoring")

    dlo.reload(config(vhost.management_url(), "*.live"))
    dlo.process.wait_for_log("cannot look for queues")
    wait_until(lambda: dlo.logs().count("drain is running") == 2, "the drain to connect again")
    vhost.send(known)
    assert await_letters(dlo, 1)[0].origin.queue == known.replace(".dlq", ".live")

    dlo.reload(config(vhost.management_url(password="rotated"), "*.live"))
    dlo.process.wait_for_log("looking for queues to drain again")


@one_version
def test_a_drain_that_has_just_connected_again_is_a_way_back(start_dlo, vhost):
    dead = vhost.queue("work.dlq")
    work = vhost.queue("work", dead)
    vhost.send(work)
    vhost.reject(work)
    config = vhost.config(["*.dlq"])
    dlo = start_dlo(config)
    await_letters(dlo, 1)
    wait_until(
        lambda: vhost.managed.api("GET", "queues", vhost.name, dead).get("consumers"),
        "the statistics to count the drain",
    )

    config["brokers"]["rabbit"]["url"] += "?heartbeat=20"
    dlo.reload(config)
    wait_until(lambda: dlo.logs().count("drain is running") == 2, "the drain to connect again")

    assert run_job(dlo).published == 1


@one_version
def test_a_pattern_is_a_stopped_drain_until_two_looks_find_it_a_queue(
    start_dlo, vhost, endpoint, proxy_to
):
    proxy, requests = proxy_to(vhost.managed.http_port), []
    proxy.on_request = lambda _, data: requests.append(data)
    watch = {
        "notifiers": {"hook": {"type": "webhook", "url": endpoint.url}},
        "alerts": [{"name": "down", "on": "drain_down", "notify": ["hook"], "wait": "0s"}],
    }
    dlo = start_dlo(vhost.config(["*.dlq"], vhost.management_url(proxy.port)) | watch)
    endpoint.wait_for(subject="rabbit/*.dlq", resolved=False)
    wait_until(lambda: any(b"/policies/" in each for each in requests), "the first look")

    new = vhost.queue("new.dlq")
    await_drains(dlo, {new: 1})

    assert sum(b"/consumers/" in each for each in requests) >= 2
    endpoint.wait_for(subject="rabbit/*.dlq", resolved=True)


@one_version
def test_only_a_queue_that_the_pattern_passes_over_can_be_a_target(start_dlo, vhost):
    dead = vhost.queue("dead")
    work = vhost.queue("work", dead)
    dlo = start_dlo(vhost.config(["shop.*"]))
    report(dlo, work)
    report(dlo, dead)

    planned = plan(dlo, "state:open")
    refused = dlo.cli("replay", f"queue:{work}", "--to", dead, "--dry-run", status=2)

    assert [target.queue for target in planned.targets] == [work]
    assert [each.reason for each in planned.omissions] == [pb.OMISSION_REASON_TARGET_DRAINED]
    assert f"dlo itself drains {dead}" in refused.stderr
