"""The machine under dlo runs out of memory or descriptors, or its clock jumps."""

import base64
import os
import re
import resource
import socket
import time
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from grpc import StatusCode

from harness.api import Client
from harness.cold import archived, export, folder_config, load, old_letter, parse
from harness.draining import await_letters, rabbit_config
from harness.letters import count, get, report, report_request, search, search_ids
from harness.replays import at_rest, order_of, report_orders, start
from harness.waiting import wait_until
from harness.web import fetch

pytestmark = pytest.mark.slow

MIB = 1 << 20


def limit(dlo, what, soft):
    """Returns the limit that it had."""
    before, hard = resource.prlimit(dlo.process.pid, what)
    resource.prlimit(dlo.process.pid, what, (soft, hard))
    return before


def stored_bodies(dlo, query):
    letters = sorted(parse(export(dlo, "--", query)), key=lambda letter: letter["id"])
    return {letter["id"]: base64.b64decode(letter["message"]["body"]) for letter in letters}


# A sanitizer's allocator has its memory reserved beforehand.
@pytest.mark.optimised
@pytest.mark.parametrize("spare_mib", [0, 16])
def test_running_out_of_memory_acknowledges_nothing_falsely(start_dlo, amqp, dead, spare_mib):
    dlo = start_dlo(rabbit_config(amqp.node.url(), [dead]))
    acknowledged = {report(dlo, "orders").id: b"{}"}
    status = Path(f"/proc/{dlo.process.pid}/status").read_text()
    used = int(re.findall(r"VmData:\s+(\d+) kB", status)[0]) * 1024
    limit(dlo, resource.RLIMIT_CORE, 0)
    limit(dlo, resource.RLIMIT_DATA, used + spare_mib * MIB)

    drained = []
    for size in (2**power for power in range(10, 24)):
        drained.append(os.urandom(size))
        amqp.send(dead, drained[-1], message_id=str(size))
        body = os.urandom(size)
        call = dlo.future("ReportDeadLetter", report_request("orders", body=body))
        if call.exception():
            break
        acknowledged[call.result().id] = body
    else:
        pytest.fail("the memory did not run out")

    dlo.process.kill()  # It has aborted, unless a library reported the failure instead.
    dlo.start()
    wait_until(lambda: count(dlo, "-queue:orders") >= len(drained), "the drained messages")
    assert list(stored_bodies(dlo, "-queue:orders").values()) == drained
    assert acknowledged.items() <= stored_bodies(dlo, "queue:orders").items()


def test_without_descriptors_it_refuses_work_and_then_recovers(
    start_dlo, database, amqp, dead, proxy_to
):
    to_store, to_broker = proxy_to(database.port), proxy_to(amqp.node.port)
    config = rabbit_config(amqp.node.url(port=to_broker.port), [dead])
    dlo = start_dlo(config, database=database.url_through(to_store.port))
    first = report(dlo, "orders")
    wait_until(lambda: amqp.consumers(dead), "the drain")

    before = limit(dlo, resource.RLIMIT_NOFILE, 3)
    try:
        to_store.reset()
        to_broker.reset()
        wait_until(lambda: "Too many open files" in dlo.logs() and not amqp.consumers(dead))
        amqp.send(dead)
        refusal = dlo.refusal("ReportDeadLetter", report_request("orders"))
        with ExitStack() as callers:
            for port in (dlo.grpc_port, dlo.http_port):
                callers.enter_context(socket.create_connection(("127.0.0.1", port)))
            wait_until(lambda: not dlo.is_serving(), "health to turn bad")
            assert amqp.depth(dead) == 1
    finally:
        limit(dlo, resource.RLIMIT_NOFILE, before)

    assert refusal.code() == StatusCode.UNAVAILABLE
    assert "Too many open files" in refusal.details()
    with closing(Client(dlo.address)) as newcomer:
        wait_until(newcomer.is_serving, "a new connection to be served")
        second = report(newcomer, "orders")
    assert fetch(dlo, "/readyz").status == 200
    assert search_ids(dlo, "queue:orders") == [second.id, first.id]
    await_letters(dlo, 3)


def test_jumps_of_the_clock_lose_no_letter_and_leave_no_trace(start_dlo, clock):
    dlo = start_dlo(env=clock.env)
    ids = []
    for days in (0, -40, 400, 0):
        clock.set(days)
        # Each of the writers must have seen each time.
        ids += [report(dlo, "orders").id for _ in range(6)]
        received = get(dlo, ids[-1]).receive_time.ToSeconds()
        assert round((received - time.time()) / 86_400) == days

    assert sorted(letter.id for letter in search(dlo)) == sorted(ids)
    assert count(dlo) == len(ids)


def test_a_clock_that_runs_ahead_takes_no_job_from_a_live_worker(start_dlo, clock, amqp):
    queue, config = amqp.queue("q"), rabbit_config(amqp.node.url())
    dlo = start_dlo(config)
    report_orders(dlo, queue, 300)
    job_id = start(dlo, "state:open", pace={"rate": 1})
    fence = "SELECT fence FROM job WHERE lease_ends_at IS NOT NULL"
    held = wait_until(lambda: dlo.database.sql(fence), "the lease")

    clock.set(400)
    ahead = start_dlo(config, database=dlo.database, env=clock.env)
    report(ahead, other := amqp.queue("other"))
    assert at_rest(ahead, start(ahead, f"queue:{other}")).published == 1
    sent = amqp.depth(queue)
    wait_until(lambda: amqp.depth(queue) >= sent + 2, "the job to go on")

    assert dlo.database.sql(f"{fence} AND id = %s", [job_id]) == held
    ahead.call("SetJobRate", id=job_id, rate=0)
    assert at_rest(ahead, job_id).resent == 0
    assert [order_of(each.body) for each in amqp.take_all(queue)] == list(range(300))


def test_a_clock_that_runs_ahead_deletes_no_archived_month_and_no_key(start_dlo, clock, tmp_path):
    dlo = start_dlo(folder_config(tmp_path, retention="400d"), env=clock.env)
    load(dlo, [old_letter(0, start=datetime.now(UTC) - timedelta(days=100))])
    dlo.cli("archive", "run")
    first = report(dlo, "orders", key="pay-7")
    dlo.stop()
    ancient = "00000000-0000-7000-8000-000000000000"  # Its going shows that the chore was done.
    dlo.database.sql("INSERT INTO dedupe VALUES (gen_random_uuid(), %s, false)", [ancient])

    clock.set(1000)
    dlo.start().cli("archive", "run")
    wait_until(lambda: not dlo.database.sql("SELECT 1 FROM dedupe WHERE letter = %s", [ancient]))

    assert len(archived(dlo)) == 1
    assert report(dlo, "orders", key="pay-7").id == first.id
