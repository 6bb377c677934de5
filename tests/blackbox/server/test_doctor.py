"""`dlo doctor`, with a server and without one."""

import json

from harness.api import pb
from harness.draining import await_drain, rabbit_config
from harness.letters import report
from harness.ports import free_port
from harness.server import run_dlo
from harness.waiting import wait_until


def texts(findings, severity):
    return [each["text"] for each in findings if each["severity"] == f"SEVERITY_{severity}"]


def config_of(dlo):
    return {"database": dlo.database_url, **dlo.config}


def test_before_the_first_start_it_changes_nothing(doctor, database, amqp, dead):
    amqp.send(dead)

    findings = doctor({"database": database.url, **rabbit_config(amqp.node.url(), [dead])})

    assert texts(findings, "OK")[-3:] == [
        "the database is empty; dlo serve creates the schema",
        "connected to rabbitmq",
        "state unknown, backlog 1",
    ]
    assert database.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == []
    assert not amqp.channel.basic_get(dead)[0].redelivered


def test_it_finds_the_embedded_store_and_starts_none(doctor, start_dlo, tmp_path):
    data = tmp_path / "data"
    assert texts(doctor({}), "WARNING") == [
        f"none was checked: no database is named, and no PostgreSQL runs in {data}"
    ]
    assert not data.exists()

    start_dlo(database=None, arguments=["--data-dir", data])

    last = doctor({})[-1]
    assert (last["subject"], last["text"][:15]) == (str(data), "it takes writes")


def test_without_the_servers_store_it_says_what_it_checked(doctor, start_dlo, database, amqp, dead):
    dlo = start_dlo(rabbit_config(amqp.node.url(), [dead]))
    await_drain(dlo, state=pb.DRAIN_STATE_RUNNING)

    no_store = doctor(dlo.config)
    another = doctor({"database": database.url, **dlo.config})

    assert [each["severity"] for each in no_store if each["check"] == "store"] == [
        "SEVERITY_WARNING"
    ]
    assert "cannot tell whether they are dlo's own drain" in texts(no_store, "WARNING")[-1]
    assert [each["drain"]["otherConsumers"] for each in no_store if "drain" in each] == [0]
    place = f"127.0.0.1:{database.port}/{database.name}"
    assert {each["subject"] for each in another if each["check"] == "store"} == {place}
    assert f"the store {place}, which is not draining it" in texts(another, "WARNING")[-1]
    assert texts(doctor(config_of(dlo)), "WARNING") == []


def test_a_mistake_in_the_config_is_a_problem(doctor):
    (unknown_key,) = texts(doctor({"databse": "x"}, status=1), "PROBLEM")
    config = rabbit_config(f"amqp://127.0.0.1:{free_port()}", options={"heartbeat": "often"})
    (bad_option,) = texts(doctor(config, status=1), "PROBLEM")

    assert "dlo.yaml:2" in unknown_key and "databse" in unknown_key
    assert bad_option.endswith("brokers.rabbit: option heartbeat must be a number from 0 to 65535")


def test_all_that_is_out_of_reach_is_named_without_secrets(doctor):
    port = free_port()
    config = rabbit_config(f"amqp://dlo:hunter2@127.0.0.1:{port}", ["dead"])

    findings = doctor({"database": f"postgresql://dlo:hunter2@127.0.0.1:{port}/dlo", **config}, 1)

    problems = [each for each in findings if each["severity"] == "SEVERITY_PROBLEM"]
    assert [each["check"] for each in problems] == ["store", "broker"]
    assert all(each["fix"] and str(port) in each["text"] for each in problems)
    assert "hunter2" not in json.dumps(findings)


def test_missing_queues_and_vhosts_are_problems(doctor, amqp, dead):
    drains = [f"{dead}.typo", {"from": dead, "origin": f"{dead}.gone"}]
    config = rabbit_config(amqp.node.url(), drains)
    config["brokers"]["other"] = {"url": amqp.node.url("nowhere")}

    vhost, *queues = texts(doctor(config, status=1), "PROBLEM")

    assert "vhost nowhere not found" in vhost
    assert queues == [
        f"{dead}.typo does not exist on the broker",
        f"its origin {dead}.gone does not exist",
    ]
    assert not amqp.exists(f"{dead}.typo")


def test_fsync_off_is_a_problem(doctor, private_postgres):
    private_postgres.admin.sql("ALTER SYSTEM SET fsync = off")
    private_postgres.admin.sql("SELECT pg_reload_conf()")
    wait_until(lambda: private_postgres.admin.sql("SHOW fsync") == [("off",)])

    findings = doctor({"database": private_postgres.create_database().url}, status=1)

    assert [text[:12] for text in texts(findings, "PROBLEM")] == ["fsync is off"]


def test_a_delay_queues_live_work_is_warned_of(doctor, start_dlo, amqp, dead):
    amqp.send(amqp.queue("unpaid", dead, message_ttl=1))
    dlo = start_dlo(rabbit_config(amqp.node.url(), [dead]))
    await_drain(dlo, stored_count=1)
    amqp.channel.basic_consume(dead, print)

    shared, expired = texts(doctor(config_of(dlo)), "WARNING")

    assert shared.startswith("has other consumers (1)")
    assert expired.startswith("holds only expired messages (1 so far)")
    wait_until(lambda: "drained queue has other consumers" in dlo.logs(), "the log's warning")
    assert dlo.logs().count("drained queue holds only expired messages") == 1


def test_a_quorum_queue_that_redelivers_is_warned_of(doctor, start_dlo, amqp):
    dead = amqp.queue("dead", queue_type="quorum")
    amqp.send(dead)
    amqp.reject(dead, requeue=True)
    dlo = start_dlo(rabbit_config(amqp.node.url(), [dead]))
    wait_until(lambda: await_drain(dlo, stored_count=1).warnings, "a warning")

    no_origin, limit = texts(doctor(config_of(dlo)), "WARNING")

    assert no_origin == "1 of its letters did not say where they failed"
    assert "delivery limit" in limit and "delivery limit" in dlo.logs()


def test_letters_without_a_business_key_are_counted(doctor, start_dlo):
    dlo = start_dlo({"keys": {"order": "body./orderId"}})
    for body in (b'{"orderId": 7}', b'{"order_id": 8}', b"no JSON"):
        report(dlo, "orders", body=body)

    assert texts(doctor(config_of(dlo)), "WARNING") == [
        "body./orderId was not found in 2 of 3 arrivals since it became a key"
    ]


def test_a_dead_servers_drain_is_down_and_a_stopped_ones_is_not(doctor, start_dlo, amqp, dead):
    dlo = start_dlo(rabbit_config(amqp.node.url(), [dead]))
    await_drain(dlo, state=pb.DRAIN_STATE_RUNNING)
    dlo.stop()
    assert texts(doctor(config_of(dlo)), "WARNING") == ["stopped, backlog 0, 0 stored"]

    await_drain(dlo.start(), state=pb.DRAIN_STATE_RUNNING)
    dlo.kill()
    dlo.database.sql("UPDATE drain_beat SET beat_at = beat_at - interval '1 minute'")
    shown = run_dlo("doctor", "--config", dlo.config_path, "--database", dlo.database_url, status=1)

    assert "down, backlog 0: the dlo that ran it has died" in shown.stdout
    assert shown.stderr == "1 problem, 0 warnings\n"


def test_sasl_without_a_login_says_what_is_missing(doctor):
    events = {
        "url": f"kafka://127.0.0.1:{free_port()}",
        "options": {"security.protocol": "SASL_SSL"},
    }

    [problem] = texts(doctor({"brokers": {"events": events}}, status=1), "PROBLEM")

    assert "SASL needs sasl.username and sasl.password" in problem
