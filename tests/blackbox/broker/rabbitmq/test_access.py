"""TLS, vhosts, accounts and limits, on a RabbitMQ node that is set up for them."""

import json

import pytest

from harness.amqp import Amqp
from harness.api import pb
from harness.draining import (
    await_drain,
    await_job,
    await_letters,
    failure_reasons,
    rabbit_config,
    run_job,
    start_job,
)
from harness.letters import report, report_all, report_request
from harness.rabbitmq import RabbitMQ
from harness.waiting import wait_until

pytestmark = pytest.mark.slow

VHOST = "shop/eu"
PASSWORD = "p@ss/w:rd"
MESSAGE_BYTES_MAX = 100_000
RIGHTS = {  # To configure, and to write. All may read everything.
    "guest": (".*", ".*"),
    "client": (".*", ".*"),
    "dlo": ("^$", "^amq.default$"),
    "reader": ("^$", "^$"),
}


@pytest.fixture(scope="module")
def node(certificates, tmp_path_factory):
    definitions = tmp_path_factory.mktemp("rabbitmq") / "definitions.json"
    users = [
        {"name": name, "password": "guest" if name == "guest" else PASSWORD, "tags": ""}
        for name in RIGHTS
    ]
    permissions = [
        {"user": name, "vhost": VHOST, "configure": configure, "write": write, "read": ".*"}
        for name, (configure, write) in RIGHTS.items()
    ]
    definitions.write_text(
        json.dumps({"vhosts": [{"name": VHOST}], "users": users, "permissions": permissions})
    )
    config = {
        "load_definitions": definitions,
        "max_message_size": MESSAGE_BYTES_MAX,
        "ssl_options.verify": "verify_peer",
        "ssl_options.fail_if_no_peer_cert": "false",
        "ssl_cert_login_from": "common_name",
        "auth_mechanisms.1": "PLAIN",
        "auth_mechanisms.2": "EXTERNAL",
    }
    with RabbitMQ(4, config, certificates, ["rabbitmq_auth_mechanism_ssl"]) as private:
        yield private


@pytest.fixture
def amqp(node, unique_name):
    with Amqp(node, unique_name, VHOST) as channel:
        yield channel


@pytest.fixture
def start_as(start_dlo, node, dead):
    return lambda user, **options: start_dlo(
        rabbit_config(node.url(VHOST, user, PASSWORD), [dead], options=options)
    )


def tls_url(node, host="localhost", account="guest:guest@"):
    return f"amqps://{account}{host}:{node.tls_port}/shop%2Feu"


def assert_round_trip(dlo, amqp, work):
    amqp.send(work, b"pay 7")
    amqp.reject(work)
    await_letters(dlo, 1)
    assert run_job(dlo).published == 1
    assert amqp.take(work).body == b"pay 7"


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1"])
def test_tls(start_dlo, node, certificates, amqp, dead, work, host):
    url = f"{tls_url(node, host)}?cacertfile={certificates.ca}"

    assert_round_trip(start_dlo(rabbit_config(url, [dead])), amqp, work)


def test_a_client_certificate_logs_in(start_dlo, node, certificates, amqp, dead, work):
    options = {
        "cacertfile": str(certificates.ca),
        "certfile": str(certificates.client),
        "keyfile": str(certificates.client_key),
        "auth_mechanism": "external",
    }

    dlo = start_dlo(rabbit_config(tls_url(node, account=""), [dead], options=options))

    assert_round_trip(dlo, amqp, work)


def test_an_unknown_authority_is_refused(start_dlo, node, dead):
    dlo = start_dlo(rabbit_config(tls_url(node), [dead]))

    await_drain(dlo, "its certificate is not trusted", state=pb.DRAIN_STATE_DOWN)


def test_a_certificate_for_another_host_is_refused(start_dlo, node, certificates, dead):
    another_spelling = "127.1"
    options = {"cacertfile": str(certificates.ca)}

    dlo = start_dlo(rabbit_config(tls_url(node, another_spelling), [dead], options=options))

    await_drain(dlo, "its certificate is not trusted for this host", state=pb.DRAIN_STATE_DOWN)


def test_an_expired_certificate_is_named(start_dlo, node, certificates, dead, clock):
    clock.set(3)
    url = f"{tls_url(node)}?cacertfile={certificates.ca}"
    dlo = start_dlo(rabbit_config(url, [dead]), env=clock.env)
    await_drain(dlo, "certificate has expired", state=pb.DRAIN_STATE_DOWN)


def test_a_wrong_password_is_named_but_not_shown(start_dlo, node, dead):
    dlo = start_dlo(rabbit_config(node.url(VHOST, "dlo", "hunter2"), [dead]))

    await_drain(dlo, "the login was refused (check the user and password)")

    assert "hunter2" not in dlo.logs()


def test_another_accounts_user_id_is_left_out(start_as, amqp, work):
    dlo = start_as("dlo")
    for user_id in ("guest", None):
        amqp.send(work, user_id=user_id)
        amqp.reject(work)
    first, _ = await_letters(dlo, 2)

    assert run_job(dlo).published == 2

    assert first.message.rabbitmq.user_id == "guest"
    assert [each.properties.user_id for each in amqp.take_all(work)] == [None, None]


def test_what_the_broker_refuses_fails_alone(start_as, amqp, work):
    dlo = start_as("dlo", keep_user_id=True)
    good = [report_request(work, body=b"%03d" % number) for number in range(150)]
    too_large = report_request(work, body=bytes(MESSAGE_BYTES_MAX + 1))
    impostor = report_request(work, message={"rabbitmq": {"user_id": "guest"}})
    report_all(dlo, [*good[:50], too_large, *good[50:100], impostor, *good[100:]])

    job = run_job(dlo)

    assert [each.body for each in amqp.take_all(work)] == [e.letter.message.body for e in good]
    assert (job.published, job.failed, job.in_doubt) == (150, 2, 0)
    size, user = failure_reasons(dlo, job)
    assert "is larger than" in size and "user_id" in user


def test_without_the_right_to_write_every_letter_fails_and_none_is_in_doubt(start_as, work):
    dlo = start_as("reader")
    report_all(dlo, [report_request(work)] * 5)

    job = run_job(dlo)

    assert (job.failed, job.in_doubt) == (5, 0)
    assert all("ACCESS_REFUSED" in reason for reason in failure_reasons(dlo, job))


def test_a_retry_comes_back_after_the_broker_restarted(start_dlo, node, unique_name):
    dlo = start_dlo(rabbit_config(node.url(VHOST)))
    with Amqp(node, unique_name, VHOST) as before:
        work = before.queue("work")
        report(dlo, "", origin={"queue": work, "exchange": "orders", "routing_key": "order.pay"})
        run_job(dlo)
        taken = before.take(work)
    dlo.kill()

    node.stop()
    node.start()

    with Amqp(node, unique_name, VHOST) as after:
        after.send(taken.routing_key, b"again", taken.exchange)
        assert [each.body for each in after.take_all(work)] == [b"again"]


def test_an_alarm_delays_a_replay_and_leaves_nothing_in_doubt(start_as, node, amqp, work):
    dlo = start_as("dlo", timeout="2s")
    report_all(dlo, [report_request(work)] * 20)

    node.ctl("eval", "rabbit_alarm:set_alarm({{resource_limit, memory, node()}, []}).")
    try:
        job_id = start_job(dlo)
        wait_until(lambda: "low on memory" in dlo.call("GetJob", id=job_id).job.detail)
        doctor = dlo.cli(
            "doctor", "--config", dlo.config_path, "--database", dlo.database_url, status=1
        )
    finally:
        node.ctl("eval", "rabbit_alarm:clear_alarm({resource_limit, memory, node()}).")
    job = await_job(dlo, job_id)

    assert "RabbitMQ blocks publishers" in doctor.stdout
    assert (job.published, job.in_doubt, amqp.depth(work)) == (20, 0, 20)
