"""With every kind of secret set, and failing, none shows in doctor, /metrics or the log."""

import hashlib

from harness.letters import report
from harness.ports import free_port
from harness.server import run_dlo
from harness.waiting import wait_until
from harness.web import fetch

SECRET = "Tr0ub4dor"


def test_doctor_metrics_and_the_log_show_no_secret(start_dlo, database, rabbitmq):
    nobody = f"127.0.0.1:{free_port()}"
    hook = f"http://dlo:{SECRET}@{nobody}/{SECRET}?access_token={SECRET}"
    sasl = {"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "PLAIN"}
    mail = {"from": "dlo@example.com", "to": ["oncall@example.com"], "user": "dlo"}
    token_hash = hashlib.sha256(SECRET.encode()).hexdigest()
    config = {
        "brokers": {
            "rabbit": {"url": f"amqp://dlo:{SECRET}@127.0.0.1:{rabbitmq.port}/%2f", "drain": ["d"]},
            "events": {
                "url": f"kafka://{nobody}",
                "options": {**sasl, "sasl.username": "dlo", "sasl.password": SECRET},
            },
            "legacy": {"url": f"activemq://dlo:{SECRET}@{nobody}", "drain": ["DLQ"]},
            "bus": {"url": f"pulsar://{nobody}?token={SECRET}", "drain": ["orders-DLQ"]},
        },
        "fixers": {"avro": {"url": hook}},
        "archive": {
            "url": "s3://bucket/dlo",
            "endpoint": f"http://{nobody}",
            "access_key_id": "dlo",
            "secret_access_key": SECRET,
            "session_token": SECRET,
        },
        "notifiers": {
            "hook": {"type": "webhook", "url": hook, "secret": SECRET, "headers": {"Key": SECRET}},
            "mail": {"type": "email", "url": f"smtp://{nobody}", "password": SECRET, **mail},
        },
        "alerts": [{"name": "new", "on": "new_cause", "wait": "0s", "notify": ["hook", "mail"]}],
        "tokens": [{"name": "oncall", "role": "admin", "sha256": token_hash}],
    }
    dlo = start_dlo(config, database=database, token=SECRET)
    report(dlo, "orders", origin={"broker": "rabbit", "queue": "orders"})
    wait_until(lambda: all(d.last_error for d in dlo.call("ListDrains").drains), "drains to fail")

    where = ["--config", dlo.config_path, "--database", database.url]
    doctor = run_dlo("doctor", *where, "--notify", status=1)
    metrics = fetch(dlo, "/metrics").body.decode()
    for name in ("rabbit", "events", "legacy", "bus", "hook", "mail"):
        assert name in doctor.stdout
    assert 'broker="rabbit"' in metrics
    for secret in (SECRET, token_hash, database.password):
        assert secret not in doctor.stdout + doctor.stderr + metrics + dlo.logs()
