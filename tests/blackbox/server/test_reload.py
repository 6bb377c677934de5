"""SIGHUP applies the config while letters move, and a bad file changes nothing."""

import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import yaml

from harness.api import pb
from harness.draining import await_drain, await_letters, failure_reasons, rabbit_config
from harness.ledger import Ledger, Outcome, bodies, stored
from harness.letters import count, report, report_all, report_request
from harness.locks import await_blocked_write, blocked_statements, locked
from harness.metrics import series
from harness.orders import (
    ORDER,
    await_schemas,
    await_whole_index,
    counted,
    orders_config,
    problem,
    report_order,
)
from harness.replays import Consumer, at_rest, job_of, job_when, plan, report_orders, start
from harness.waiting import wait_until

RUNNING, DOWN = pb.DRAIN_STATE_RUNNING, pb.DRAIN_STATE_DOWN


def status(dlo):
    return dlo.call("GetStatus")


def registered_keys(dlo):
    return sorted(name for (name,) in dlo.database.sql("SELECT name FROM business_key"))


def sends_more(dlo, job_id):
    before = job_of(dlo, job_id).published
    job_when(dlo, job_id, lambda job: job.published > before)


def finish(dlo, job_id):
    dlo.cli("jobs", "rate", job_id, 100000)
    return at_rest(dlo, job_id)


def test_settings_that_need_a_restart_are_named_and_the_rest_applies(start_dlo):
    dlo = start_dlo({"fixers": {"mend": "http://127.0.0.1:1/?key=hunter2"}})
    changed = {
        "fixers": {"mend": "http://127.0.0.1:1/?key=hunter3"},
        "roles": ["drain"],
        "limits": {"database_connections": 8, "request_letters": 2},
    }
    began = status(dlo).config_time.ToNanoseconds()

    assert dlo.reload(changed)["changed"] == "fixers.mend.url, limits.request_letters"
    assert dlo.reload(changed)["changed"] == ""

    assert status(dlo).restart_keys == ["roles", "limits.database_connections"]
    assert status(dlo).config_time.ToNanoseconds() > began
    assert "roles has changed" in dlo.cli("status").stdout
    assert '"roles, limits.database_connections"' in dlo.logs()
    assert "hunter" not in dlo.logs()
    refusal = dlo.refusal("ReportDeadLetters", requests=[report_request("q")] * 3)
    assert "the limit is 2" in refusal.details()
    dlo.reload({})
    assert status(dlo).restart_keys == []


def test_a_bad_file_changes_nothing_and_says_why(start_dlo, amqp, dead, tmp_path):
    first = rabbit_config(amqp.node.url(), [dead])
    dlo = start_dlo(first)
    await_drain(dlo, state=RUNNING)
    other = amqp.queue("other")
    fine = rabbit_config(amqp.node.url(), [other]) | {"keys": {"order": "body./order"}}
    (tmp_path / "cut.avsc").write_text(json.dumps(ORDER)[:-9])
    to_a_drain = {"name": "loop", "match": "queue:a", "replay": {"to": other}}
    faults = {
        "dlo.yaml:": yaml.safe_dump(fine) + "rules: [",
        "the file is empty": "",
        "drian": fine | {"drian": []},
        "cut.avsc": fine | {"decoders": [{"match": "queue:a", "schema": f"{tmp_path}/cut.avsc"}]},
        "absent": fine | {"fixers": {"mend": f"http://${{file:{tmp_path}/absent}}"}},
        "brokers.rabbit": fine | rabbit_config("smtp://127.0.0.1"),
        "itself drains": fine | {"rules": [to_a_drain]},
    }
    before = status(dlo).config_time

    for reason, config in faults.items():
        assert reason in dlo.reload(config)["error"]
        assert reason in dlo.cli("status").stdout
    dlo.config_path.unlink()
    assert "dlo.yaml" in dlo.reload()["error"]

    amqp.send(dead)
    await_letters(dlo, 1)
    assert (status(dlo).config_time, amqp.consumers(other)) == (before, 0)
    assert "order" in dlo.refusal("SearchLetters", query="key.order:1").details()
    assert series(dlo, "dlo_config_reload_refused") == [1]
    dlo.reload(first)
    assert (status(dlo).reload_error, series(dlo, "dlo_config_reload_refused")) == ("", [0])
    assert dlo.logs().count("drain is running") == 1


def test_a_password_rotates_under_a_job_and_a_drain(start_dlo, amqp, dead, unique_name, tmp_path):
    node, user, secret = amqp.node, unique_name, tmp_path / "rabbit"
    node.ctl("add_user", user, "first")
    node.ctl("set_permissions", user, ".*", ".*", ".*")
    secret.write_text("first\n")
    dlo = start_dlo(
        rabbit_config(f"amqp://{user}:${{file:{secret}}}@127.0.0.1:{node.port}/%2f", [dead])
    )
    target, replayed, drained = amqp.queue("target"), Ledger(), Ledger()
    assert replayed.report(dlo, target, replayed.issue(1000))
    job_id = start(dlo, f"queue:{target}", pace={"rate": 20})

    def die():
        """Without ids, so that one which came twice would be doubtful."""
        sent = drained.issue(700)
        amqp.send_many(dead, [(body, {}) for body in sent])
        drained.record(sent, Outcome.OK)

    # The file comes first here, which shows that both use it, and that both can wait.
    with locked(dlo.database, "dedupe"):
        die()
        await_blocked_write(dlo.database)
        secret.write_text("second\n")
        assert dlo.reload()["changed"] == "brokers.rabbit.url"
    job_when(dlo, job_id, lambda job: "login was refused" in job.detail)
    await_drain(dlo, "login was refused", state=DOWN)
    node.ctl("change_password", user, "second")
    sends_more(dlo, job_id)
    await_drain(dlo, state=RUNNING)

    node.ctl("change_password", user, "third")
    assert "error" not in dlo.reload()
    sends_more(dlo, job_id)  # On the connection that it had, since a new one would be refused.
    die()
    secret.write_text("third\n")
    dlo.reload()
    die()
    job = finish(dlo, job_id)

    assert (job.published, job.in_doubt, job.resent) == (1000, 0, 0)
    replayed.compare(each.body for each in amqp.take_all(target)).check()
    await_letters(dlo, 2100, "state:open")
    drained.compare(bodies(stored(dlo, "state:open"))).check()
    assert (count(dlo, "is:doubtful"), amqp.depth(dead)) == (0, 0)
    assert not any(password in dlo.logs() for password in (":first@", ":second@", ":third@"))


@pytest.mark.quick
def test_a_storm_of_reloads_loses_repeats_and_hides_nothing(start_dlo, amqp, dead, registry):
    registry.add(ORDER)
    target, url = amqp.queue("target"), amqp.node.url()
    keys = {"order": "body./order"}
    many_keys = {f"h{n}": f"header.h{n}" for n in range(40)} | keys
    configs = [
        rabbit_config(url, [dead]) | {"keys": keys},
        rabbit_config(url, [dead]) | orders_config(registry.url) | {"keys": many_keys},
        rabbit_config(f"{url}?heartbeat=20", [{"from": dead, "origin": "elsewhere"}])
        | {"keys": keys, "grouping": [{"match": "queue:*", "by": ["header.h1"]}]},
        rabbit_config(url) | orders_config(registry.url, user="dlo", password="x"),
    ]
    dlo = start_dlo(configs[0])
    replayed, arrived, calm = Ledger(), Ledger(), threading.Event()
    assert replayed.report(dlo, target, replayed.issue(1000))
    job_id = start(dlo, f"queue:{target}", pace={"rate": 100}, once_per="key.order")

    def keep_reporting():
        while not calm.is_set():
            assert arrived.report(dlo, "reported", arrived.issue(20))
            report_order(dlo, "o-1")

    def keep_reading():
        while not calm.is_set():
            assert counted(dlo, f"queue:{target} key.order:7") == (1, 0)
            dlo.call("ListDrains")
            series(dlo, "dlo_ready")

    with ThreadPoolExecutor() as pool:
        helpers = [pool.submit(keep_reporting), pool.submit(keep_reading)]
        try:
            for config in configs * 5:
                sent = arrived.issue(50)
                amqp.send_many(dead, [(body, {}) for body in sent])
                arrived.record(sent, Outcome.OK)
                staged = dlo.config_path.with_suffix(".new")
                staged.write_text(json.dumps(config))
                staged.replace(dlo.config_path)
                dlo.process.popen.send_signal(signal.SIGHUP)
                dlo.process.popen.send_signal(signal.SIGHUP)
                assert "error" not in dlo.reload()
                if job_of(dlo, job_id).published < 800:
                    sends_more(dlo, job_id)
        finally:
            calm.set()
    for helper in helpers:
        helper.result()
    dlo.reload(configs[0])

    job = at_rest(dlo, job_id)
    assert (job.published, job.in_doubt, job.resent) == (1000, 0, 0)
    replayed.compare(each.body for each in amqp.take_all(target)).check()
    arrivals = "state:open -queue:orders"
    wait_until(lambda: count(dlo, arrivals) >= arrived.acknowledged, "every arrival")
    arrived.compare(bodies(stored(dlo, arrivals))).check()
    assert count(dlo, "is:doubtful") == 0


def test_a_job_waits_while_its_broker_is_not_in_the_config(start_dlo, amqp):
    config, target = rabbit_config(amqp.node.url()), amqp.queue("target")
    dlo = start_dlo({"plan_lifetime": "1h"})
    report_orders(dlo, target, 300)
    dlo.reload(config)
    job_id = start(dlo, "state:open", pace={"rate": 10})
    sends_more(dlo, job_id)

    dlo.reload({})
    job_when(dlo, job_id, lambda job: "no broker named rabbit" in job.detail)
    dlo.reload(config)

    job = finish(dlo, job_id)
    assert (job.published, amqp.depth(target)) == (300, 300)


@pytest.mark.parametrize(("setting", "reason"), [("drain", "drains"), ("replay_to", "replay_to")])
def test_no_plan_or_job_sends_to_a_target_that_is_now_ruled_out(start_dlo, amqp, setting, reason):
    dlo = start_dlo(rabbit_config(amqp.node.url()))
    running, planned = amqp.queue("running"), amqp.queue("planned")
    report_orders(dlo, running, 300)
    report_orders(dlo, planned, 3)
    plan_id = plan(dlo, f"queue:{planned}").job_id
    job_id = start(dlo, f"queue:{running}", pace={"rate": 10, "max_deaths": 100})
    sends_more(dlo, job_id)

    names = [running, planned] if setting == "drain" else ["another"]
    dlo.reload(rabbit_config(amqp.node.url(), **{setting: names}))
    dlo.call("StartReplay", job_id=plan_id)

    job, late = finish(dlo, job_id), at_rest(dlo, plan_id)
    assert (job.failed > 0, job.published + job.failed, late.failed) == (True, 300, 3)
    assert all(reason in each for each in failure_reasons(dlo, job) + failure_reasons(dlo, late))
    assert (count(dlo, f"queue:{planned} state:open"), count(dlo, "is:doubtful")) == (3, 0)


def test_new_plans_follow_a_new_redirect(start_dlo, amqp):
    config, old, new = rabbit_config(amqp.node.url()), amqp.queue("old"), amqp.queue("new")
    dlo = start_dlo(config)
    report_orders(dlo, old, 2)
    earlier = plan(dlo, "state:open", limit=1).job_id

    dlo.reload(config | {"redirects": [{"match": f"queue:{old}", "to": new}]})

    at_rest(dlo, dlo.call("StartReplay", job_id=earlier).job.id)
    at_rest(dlo, start(dlo, "state:open"))
    assert (amqp.depth(old), amqp.depth(new)) == (1, 1)


def test_a_canarys_watch_goes_on_through_reloads(start_dlo, amqp):
    url, target = amqp.node.url(), amqp.queue("target")
    dlo = start_dlo(rabbit_config(url))
    report_orders(dlo, target, 5)

    with Consumer(amqp.node, target):
        job_id = start(dlo, "state:open", pace={"canary": 1, "watch": {"seconds": 1}})
        beats = iter(range(10, 60000))

        def reload_until_done(job):
            dlo.reload(rabbit_config(f"{url}?heartbeat={next(beats)}"))
            return job.HasField("end_time")

        assert job_when(dlo, job_id, reload_until_done).published == 5


def test_a_new_key_finds_the_letters_that_were_stored_and_being_stored(start_dlo):
    dlo = start_dlo({"plan_lifetime": "1h"})

    with ThreadPoolExecutor() as pool, locked(dlo.database, "block"):
        first = pool.submit(report, dlo, "q", key="k", body=b'{"order": 1, "shop": 2}')
        wait_until(lambda: blocked_statements(dlo.database), "the write to be held up")
        dlo.reload({"keys": {"order": "body./order"}})
        wait_until(lambda: registered_keys(dlo) == ["order"], "the key to be registered")
    first.result()
    assert counted(dlo, "key.order:1") == (1, 0)

    report_all(dlo, [report_request("q", body=b'{"order": 3, "shop": 1}')] * 600)
    dlo.reload({"keys": {"order": "body./shop"}})
    assert (counted(dlo, "key.order:1"), counted(dlo, "key.order:3")) == ((600, 0), (0, 0))
    selectors = "SELECT 1 FROM business_key WHERE selector LIKE 'body./shop%'"
    wait_until(lambda: dlo.database.sql(selectors), "the new field to be registered")
    await_whole_index(dlo)
    assert (counted(dlo, "key.order:1"), counted(dlo, "key.order:2")) == ((600, 0), (1, 0))


def test_dialects_and_grouping_apply_to_a_drain_that_goes_on(start_dlo, amqp, dead):
    config = rabbit_config(amqp.node.url(), [dead])
    dlo = start_dlo(config)
    amqp.send(dead, headers={"oops": "no stock", "task": "a"})
    await_letters(dlo, 1)

    dialects = {"own": {"when": "header.oops", "text": "header.oops"}}
    grouping = [{"match": "header.oops:~*", "by": ["header.task"]}]
    dlo.reload(config | {"dialects": dialects, "grouping": grouping})
    for task in "ab":
        amqp.send(dead, headers={"oops": "no stock", "task": task})

    letters = await_letters(dlo, 3)
    assert [each.failure.text == "no stock" for each in letters] == [False, True, True]
    assert len({each.cause_id for each in letters}) == 3
    assert dlo.logs().count("drain is running") == 1


def test_a_schema_file_is_read_again(start_dlo, tmp_path):
    schema = tmp_path / "order.avsc"
    schema.write_text(json.dumps(ORDER))
    decoders = [{"match": "queue:orders", "schema": str(schema)}]
    dlo = start_dlo({"decoders": decoders, "keys": {"buyer": "body./buyer"}})
    report_order(dlo, "o-1")
    assert counted(dlo, "key.buyer:ann") == (0, 0)

    schema.write_text(json.dumps(ORDER).replace("customer", "buyer"))

    assert dlo.reload()["changed"] == "decoders"
    assert counted(dlo, "key.buyer:ann") == (1, 0)


def test_a_registry_comes_and_gets_a_new_password(start_dlo, registry, tmp_path):
    registry.login, secret = "dlo:first", tmp_path / "registry"
    secret.write_text("first")
    dlo = start_dlo({"plan_lifetime": "1h"})
    dlo.reload(orders_config(registry.url, user="dlo", password=f"${{file:{secret}}}"))
    assert problem(dlo, report_order(dlo, "o-1", schema_id=registry.add(ORDER))) == ""

    registry.login = "dlo:second"
    letter = report_order(dlo, "o-2", schema_id=registry.add(ORDER))
    assert "401" in problem(dlo, letter)
    secret.write_text("second")
    dlo.reload()

    await_schemas(dlo)
    assert counted(dlo, "key.order:o-1,o-2") == (2, 0)


def test_the_database_gets_a_new_login_but_no_new_place(start_dlo, postgres, database, tmp_path):
    file, admin = tmp_path / "database", postgres.admin
    file.write_text(database.url)
    dlo = start_dlo(database=None, env={"DLO_DATABASE_FILE": file})
    report(dlo, "q")

    def reload(**login):
        file.write_text(replace(database, **login).url)
        return dlo.reload()

    def sessions(user):
        return admin.sql("SELECT 1 FROM pg_stat_activity WHERE usename = %s", [user])

    assert "password authentication failed" in reload(password="hunter2")["error"]
    assert reload(name=postgres.create_database().name)["changed"] == ""
    assert status(dlo).restart_keys == ["database"]
    heir = f"{database.user}_heir"
    admin.sql(f"CREATE ROLE {heir} LOGIN PASSWORD 'hunter3'")
    assert "database: " in reload(user=heir, password="hunter3")["error"]
    report(dlo, "q")

    admin.sql(f"GRANT {database.user} TO {heir}")
    with ThreadPoolExecutor() as pool, locked(database, "dedupe"):
        in_flight = pool.submit(report, dlo, "q", key="k")
        await_blocked_write(database)
        assert reload(user=heir, password="hunter3")["changed"] == "database"
    assert in_flight.result().id

    wait_until(lambda: not sessions(database.user), "the old connections to be closed")
    report(dlo, "q")
    assert (count(dlo), status(dlo).restart_keys) == (4, [])
    assert "hunter" not in dlo.logs()


def test_a_login_that_changes_while_the_database_is_away_is_taken(
    start_dlo, database, proxy_to, tmp_path
):
    proxy, file = proxy_to(database.port), tmp_path / "database"
    file.write_text(database.url_through(proxy.port))
    dlo = start_dlo(database=None, env={"DLO_DATABASE_FILE": file})

    database.sql(f"ALTER ROLE {database.user} PASSWORD 'second'")
    proxy.cut()
    file.write_text(replace(database, password="second").url_through(proxy.port))
    wait_until(lambda: not dlo.is_serving(), "health to turn bad")
    assert dlo.reload()["changed"] == "database"
    proxy.restore()

    dlo.wait_until_serving()
    assert report(dlo, "q").id
