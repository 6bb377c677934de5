"""Reaching a real Pulsar: TLS, tokens and client certificates."""

import time

import pulsar as official
import pytest

from harness.api import pb
from harness.draining import await_drain, await_letters
from harness.ports import free_port
from harness.pulsar import token
from harness.server import run_dlo
from harness.waiting import wait_until


@pytest.fixture(scope="module")
def topic(pulsar):
    name = f"{pulsar.namespace()}/dead"
    pulsar.produce(name, [{"content": b"pay"}])
    return name


def peek(url, topic, status=0, **options):
    flags = [f"--option={name}={value}" for name, value in options.items()]
    return run_dlo("peek", url, topic, *flags, status=status).stderr


def test_a_token_or_a_certificate_logs_in(pulsar, topic, certificates):
    trusting = {"cacertfile": certificates.ca}
    stranger, stranger_key = certificates.issue("stranger", "DNS:stranger")

    assert "Read 1 message" in peek(pulsar.url(), topic, token=token())
    assert "Read 1 message" in peek(pulsar.tls_url(), topic, token=token(), **trusting)
    own = {"certfile": certificates.client, "keyfile": certificates.client_key}
    assert "Read 1 message" in peek(pulsar.tls_url(), topic, **own, **trusting)
    # It is known by its certificate, and not taken for the anonymous user, who may do anything.
    other = {"certfile": stranger, "keyfile": stranger_key}
    assert "not authorized" in peek(pulsar.tls_url(), topic, None, **other, **trusting).lower()


def test_the_next_host_of_the_url_is_tried(pulsar, topic):
    url = f"pulsar://127.0.0.1:{free_port()},127.0.0.1:{pulsar.port}"

    assert "Read 1 message" in peek(url, topic)


def test_mistakes_in_reaching_it_are_named(pulsar, topic):
    forged = token(key=b"another key, of the length that it needs")

    refusal = peek(pulsar.url(), topic, None, token=forged)

    assert "the login was refused" in refusal
    assert forged not in refusal
    assert "its certificate is not trusted" in peek(pulsar.tls_url(), topic, None)
    assert "a TLS port needs pulsar+ssl://" in peek(pulsar.url(pulsar.tls_port), topic, None)
    assert "TLS failed" in peek(f"pulsar+ssl://127.0.0.1:{pulsar.port}", topic, None)
    assert "option tokenfile" in peek(pulsar.url(), topic, None, tokenfile="/nowhere/token")
    assert "nowhere" in peek(pulsar.url(), topic, None, listener="nowhere")


def test_the_right_to_consume_is_all_that_a_drain_needs(pulsar, namespace, start_dlo):
    named, matched = f"{namespace}/dead", f"{namespace}/a-DLQ"
    pulsar.produce(named, [{"content": b"pay"}])
    pulsar.produce(matched, [{"content": "typed"}], schema=official.schema.StringSchema())
    broker = pulsar.broker(named, f"{namespace}/*-DLQ", options={"token": token("reader")})
    dlo = start_dlo({"brokers": {"bus": broker}})
    await_drain(dlo, "not authorized", state=pb.DRAIN_STATE_DOWN)

    pulsar.grant(namespace, "reader", "consume")

    assert {letter.source.defect for letter in await_letters(dlo, 2)} == {""}
    await_drain(dlo, state=pb.DRAIN_STATE_RUNNING, backlog=0)


def test_a_token_is_renewed_from_its_file_on_the_same_connection(
    pulsar, namespace, start_dlo, tmp_path
):
    topic, path = f"{namespace}/dead", tmp_path / "token"
    pulsar.create(topic)

    def issue(**claims):
        (tmp_path / "next").write_text(token(**claims) + "\n")
        (tmp_path / "next").replace(path)

    def is_subscribed():
        issue(exp=int(time.time()) + 3)
        return pulsar.stats(topic)["subscriptions"].get("dlo", {}).get("consumers")

    dlo = start_dlo({"brokers": {"bus": pulsar.broker(topic, options={"tokenfile": str(path)})}})
    wait_until(is_subscribed, "a login with a short token")
    issue()
    expiry = int(time.time()) + 3

    def address():
        return pulsar.stats(topic)["subscriptions"]["dlo"]["consumers"][0]["address"]

    before = address()
    # The broker asks in the second after it, and hangs up in the next.
    wait_until(lambda: time.time() > expiry + 2.5, "the token to expire")
    pulsar.produce(topic, [{"content": b"pay"}])

    await_letters(dlo, 1)
    assert address() == before
