"""Logging in to a real Kafka with tokens: OAuth's, and MSK's through a stand-in for its check."""

import json

import pytest

from harness.api import pb
from harness.draining import await_drain, await_job, await_letters, run_job, start_job
from harness.kafka import spring_headers
from harness.logins import CLIENT_ID, Credentials, MskFront, serving
from harness.server import run_dlo
from harness.tools import conda_environment

MSK = {"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "AWS_MSK_IAM"}
SHORT_LIFE_S = 8


@pytest.fixture
def topic(kafka, unique_name):
    kafka.create(unique_name, f"{unique_name}-dlt")
    return unique_name


@pytest.fixture
def msk(kafka, certificates, container_agent):
    with serving(MskFront(kafka.msk_port, kafka.behind_msk_port, certificates)) as front:
        front.known = container_agent.given
        yield front


def bury(kafka, topic, offsets):
    records = [{"value": b"%d" % at, "headers": spring_headers(topic, 0, at)} for at in offsets]
    kafka.produce(f"{topic}-dlt", records)


def with_oauth(kafka, topic, options):
    broker = kafka.broker(f"{topic}-dlt", url=kafka.url(kafka.token_port), options=options)
    return {"brokers": {"events": broker}}


def with_msk(kafka, topic, **options):
    broker = kafka.broker(f"{topic}-dlt", url=kafka.url(kafka.msk_port), options=MSK | options)
    return {"brokers": {"events": broker}}


def doctor(dlo, config, tmp_path, **options):
    (tmp_path / "doctor.yaml").write_text(json.dumps(config))
    arguments = ["--config", tmp_path / "doctor.yaml", "--database", dlo.database_url]
    done = run_dlo("doctor", *arguments, **options)
    return done.stdout + done.stderr


def test_oauth_serves_a_drain_a_replay_and_doctor(
    kafka, topic, token_endpoint, start_dlo, tmp_path
):
    options = token_endpoint.options() | {
        "sasl.oauthbearer.scope": "kafka api://a&b",
        "sasl.oauthbearer.extensions": "logicalCluster=lkc-1, identityPoolId=pool-2",
        "debug": "security,conf,protocol",
    }
    dlo = start_dlo(with_oauth(kafka, topic, options))
    bury(kafka, topic, range(3))
    await_letters(dlo, 3)
    assert len(token_endpoint.asked) == 1

    assert run_job(dlo).state == pb.JOB_STATE_DONE
    told = doctor(dlo, dlo.config, tmp_path)

    assert [record.value() for record in kafka.read(topic)] == [b"0", b"1", b"2"]
    assert "connected to kafka" in told
    form = {"grant_type": ["client_credentials"], "scope": ["kafka api://a&b"]}
    assert all(asked.form == form for asked in token_endpoint.asked)
    for secret in ["s3cret", *(token[-40:] for token in token_endpoint.tokens)]:
        assert secret not in dlo.logs() + told


def test_doctor_says_why_there_is_no_token(kafka, topic, token_endpoint, dlo, tmp_path):
    def told(options, status=1):
        text = doctor(dlo, with_oauth(kafka, topic, options), tmp_path, status=status)
        assert "s3cret" not in text
        return " ".join(text.split())

    good = token_endpoint.options()
    assert "token endpoint answered 401 invalid_client" in told(token_endpoint.options("s3cret"))
    assert "certificate" in told(good | {"https.ca.location": "probe"})
    token_endpoint.refusal = 200, {"id_token": "s3cret"}
    assert "has no access_token" in told(good)
    token_endpoint.refusal = 200, {"access_token": "not-a-jwt-s3cret"}
    assert "invalid_token" in told(good)

    token_endpoint.refusal = None
    for token_endpoint.login in [f"{CLIENT_ID}:s3cret+/%", f"{CLIENT_ID}:s3cret%2B%2F%25"]:
        assert "connected to kafka" in told(token_endpoint.options("s3cret+/%"), status=0)


@pytest.mark.parametrize(("login", "library"), [("oauth", None), ("msk", "2.6.1")])
def test_a_drain_and_a_replay_outlive_their_tokens(
    kafka, topic, token_endpoint, container_agent, msk, start_dlo, login, library
):
    """Kafka hangs up when a token expires. A newer librdkafka first tries to log in again on the
    same connection, which Kafka refuses for another principal."""
    issuer = token_endpoint if login == "oauth" else container_agent
    issuer.life_s = SHORT_LIFE_S
    env = container_agent.env | {"AWS_REGION": msk.region}
    if library:
        env["LD_LIBRARY_PATH"] = conda_environment(f"librdkafka={library}") / "lib"
    oauth = with_oauth(kafka, topic, token_endpoint.options())
    dlo = start_dlo(oauth if login == "oauth" else with_msk(kafka, topic), env=env)
    total = 20 * (SHORT_LIFE_S + 2)
    bury(kafka, topic, range(total))
    await_letters(dlo, total)

    job = await_job(dlo, start_job(dlo, pace={"rate": 20, "max_depth": 1000}))
    bury(kafka, topic, [total])

    await_letters(dlo, total + 1)
    assert job.state == pb.JOB_STATE_DONE
    assert [int(record.value()) for record in kafka.read(topic)] == list(range(total))
    assert "job is held up" not in dlo.logs()
    assert "s3cret" not in dlo.logs()


def test_a_drain_names_an_outage_of_the_token_endpoint_and_recovers(
    kafka, topic, token_endpoint, start_dlo
):
    token_endpoint.life_s = 5
    dlo = start_dlo(with_oauth(kafka, topic, token_endpoint.options()))
    bury(kafka, topic, [0])
    await_letters(dlo, 1)

    token_endpoint.refusal = 503, {"error": "temporarily_unavailable"}
    dlo.process.wait_for_log("the login to Kafka was not renewed")
    await_drain(dlo, "the token endpoint answered 503 temporarily_unavailable")
    token_endpoint.life_s, token_endpoint.refusal = 3600, None

    bury(kafka, topic, [1])
    await_letters(dlo, 2)


def test_msk_tokens_are_those_of_amazons_signer(kafka, topic, msk, container_agent, dlo, tmp_path):
    config = with_msk(kafka, topic, **{"aws.region": msk.region})
    in_a_pod = container_agent.env | {"AWS_REGION": "us-east-2"}
    doctor(dlo, config, tmp_path, env=in_a_pod)
    assert set(msk.accepted) == set(container_agent.given) != set()

    msk.known = {"AKIAFIXED": Credentials("AKIAFIXED", "fixed/s3cret+")}
    keys = {"AWS_ACCESS_KEY_ID": "AKIAFIXED", "AWS_SECRET_ACCESS_KEY": "fixed/s3cret+"}
    doctor(dlo, config, tmp_path, env=in_a_pod | keys)
    assert (msk.accepted[-1], msk.refused) == ("AKIAFIXED", [])

    wrong = keys | {"AWS_SECRET_ACCESS_KEY": "wrong-s3cret"}
    told = doctor(dlo, config, tmp_path, env=wrong, status=1)
    assert msk.refused and "authentication" in told and "s3cret" not in told
    assert "there are no AWS credentials" in doctor(dlo, config, tmp_path, status=1)
