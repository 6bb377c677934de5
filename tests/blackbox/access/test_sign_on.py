"""The server's side of single sign-on, against a real provider."""

import base64
import hashlib
import json
import socket
from contextlib import closing

import pytest
import yaml
from grpc import StatusCode

from harness.api import Client, pb
from harness.letters import report
from harness.provider import Provider
from harness.server import run_dlo
from harness.waiting import wait_until
from harness.web import connect, fetch

STATIC = [{"name": "ann", "role": "admin", "sha256": hashlib.sha256(b"static").hexdigest()}]


@pytest.fixture(scope="module")
def server(start_module_dlo, shared_provider):
    return start_module_dlo(shared_provider.config() | {"tokens": STATIC}, token="static")


def ask(dlo, token):
    """Who a token is, or why not. Both ports must agree."""
    with closing(Client(dlo.address, token)) as client:
        call = client.future("GetCaller")
        by_grpc = call.details() if call.exception() else call.result().name
    answer = connect(dlo, "GetCaller", headers={"Authorization": f"Bearer {token}"})
    assert answer.json["name" if answer.status == 200 else "message"] == by_grpc
    return answer.status, by_grpc


def altered(token, part, **members):
    parts = token.split(".")
    changed = json.loads(base64.urlsafe_b64decode(parts[part] + "==")) | members
    parts[part] = base64.urlsafe_b64encode(json.dumps(changed).encode()).decode().rstrip("=")
    return ".".join(parts)


def test_groups_give_a_role_and_teams(server, shared_provider):
    for person, expected in {
        "id-ann": ("sso:ann", pb.CALLER_ROLE_OPERATOR, ["pay"]),
        "id-sue": ("sso:sue", pb.CALLER_ROLE_SUPPORT, []),
    }.items():
        with closing(Client(server.address, shared_provider.token(person))) as client:
            caller = client.call("GetCaller")
        assert (caller.name, caller.role, caller.teams) == expected
    assert ask(server, shared_provider.token("id-bob")) == (
        403,
        'bob may not use dlo: its `oidc.groups` has none of ["canteen"]',
    )


def test_the_audit_log_tells_a_person_from_a_token_of_that_name(server, shared_provider):
    report(server, "pay.audited")
    with closing(Client(server.address, shared_provider.token("id-ann"))) as client:
        client.call("DiscardLetters", query="queue:pay.audited")
    server.call("ReopenLetters", query="queue:pay.audited")
    entries = server.call("ListAuditEntries").entries
    assert [entry.actor for entry in entries[:2]] == ["ann", "sso:ann"]


def test_only_a_token_as_it_was_issued_to_dlo_will_do(server, shared_provider):
    token = shared_provider.token("id-ann")
    for wrong, reason in [
        (altered(token, 1, groups=["admins"]), "signature is wrong"),
        (altered(token, 0, alg="none").rsplit(".", 1)[0] + ".", "algorithm"),
        (altered(token, 0, alg="HS256"), "algorithm"),
        (altered(token, 1, iss="https://other.test"), "issuer"),
        (shared_provider.token("id-ann", client="pss"), "audience"),
        (shared_provider.token("id-ann", kind="access_token"), "audience"),
        ("a.b", "not a signed JWT"),
    ]:
        status, message = ask(server, wrong)
        assert status == 401 and reason in message
    assert token.split(".")[2] not in server.logs()


def test_a_reload_changes_the_client_the_audience_and_the_groups(start_dlo, shared_provider):
    dlo = start_dlo({"tokens": STATIC})
    for client in ("pss", "curve"):
        dlo.reload(shared_provider.config(client_id=client))
        assert ask(dlo, shared_provider.token("id-ann", client)) == (200, "sso:ann")
    token = shared_provider.token("id-ann", kind="access_token")
    dlo.reload(shared_provider.config(audience="dlo-api"))
    assert ask(dlo, token) == (200, "sso:ann")
    dlo.reload(shared_provider.config(audience="dlo-api", groups={"admins": "admin"}))
    assert ask(dlo, token)[0] == 403


def test_a_config_with_no_tokens_is_still_closed(start_dlo, shared_provider, database, tmp_path):
    dlo = start_dlo(shared_provider.config())
    assert "would let everybody in" in dlo.reload("{}")["error"]
    assert connect(dlo, "GetCaller").status == 401
    refusal = dlo.refusal("GetCaller")
    assert refusal.code() == StatusCode.UNAUTHENTICATED
    offer = json.loads(dict(refusal.trailing_metadata())["dlo-sign-on"])
    assert (offer["issuer"], offer["clientId"]) == (shared_provider.issuer, "dlo")

    config = tmp_path / "dlo.yaml"
    config.write_text(yaml.safe_dump(shared_provider.config()))
    # The port is taken, so that a server which passes the check still listens nowhere.
    with socket.create_server(("127.0.0.1", 0)) as holder:
        everywhere = f"--http=0.0.0.0:{holder.getsockname()[1]}"
        serve = ["serve", "--database", database.url, "--config", config, "--grpc=127.0.0.1:0"]
        assert "Address already in use" in run_dlo(*serve, everywhere, status=1).stderr


def test_only_the_page_may_call_the_provider(server, shared_provider):
    policy = fetch(server, "/").headers["Content-Security-Policy"]
    assert f"connect-src 'self' {shared_provider.issuer};" in policy
    assert policy.count("http") == 1
    assert "connect-src 'self';" in fetch(server, "/healthz").headers["Content-Security-Policy"]


def test_a_token_with_many_groups_fits_both_ports(start_dlo, provider):
    groups = [f"a-group-with-a-long-name-{number:04}" for number in range(340)]
    provider.change(people={"id-max": {"groups": [*groups, "admins"]}})
    token = provider.token("id-max")
    assert 14_000 < len(token) <= 16_384
    assert ask(start_dlo(provider.config()), token) == (200, "sso:id-max")


def test_a_new_key_works_at_once_and_a_withdrawn_one_stops(start_dlo, provider):
    dlo = start_dlo(provider.config())
    old = provider.token("id-ann")
    assert ask(dlo, old)[0] == 200

    def rotate(*keys):
        provider.stop()
        provider.change(keys=[*keys, "ec-1"])
        provider.start()
        return provider.token("id-ann")

    assert ask(dlo, rotate("rsa-2", "rsa-1"))[0] == 200
    assert ask(dlo, old)[0] == 200
    headers = {"Authorization": f"Bearer {rotate('rsa-3')}"}
    assert connect(dlo, "GetCaller", headers=headers).status == 200
    assert ask(dlo, old) == (401, "the token is signed by a key that the provider does not list")


def test_many_unknown_keys_share_a_few_fetches(start_dlo, provider):
    dlo = start_dlo(provider.config())
    token = provider.token("id-ann")
    with closing(Client(dlo.address)) as client:
        calls = []
        for number in range(200):
            client.metadata = [("authorization", f"Bearer {altered(token, 0, kid=str(number))}")]
            calls.append(client.future("GetCaller"))
        assert ask(dlo, token)[0] == 200
        codes = {call.code() for call in calls}
    assert codes <= {StatusCode.UNAUTHENTICATED, StatusCode.UNAVAILABLE}
    assert provider.asked("/jwks") < 20


def test_tokens_go_on_working_while_the_provider_is_down(start_dlo, provider):
    dlo = start_dlo(provider.config() | {"tokens": STATIC})
    token = provider.token("id-ann")
    assert ask(dlo, token)[0] == 200
    provider.change(isDown=True)
    status, message = ask(dlo, altered(token, 0, kid="new"))
    assert status == 503 and "cannot get the token's key" in message
    dlo.process.wait_for_log("the sign-on provider cannot be read")
    assert [ask(dlo, each) for each in (token, "static")] == [(200, "sso:ann"), (200, "ann")]

    dlo.restart()
    assert [ask(dlo, each)[0] for each in (token, "static")] == [503, 200]
    provider.change(isDown=False)
    wait_until(lambda: "provider" in fetch(dlo, "/sign-on").json, "dlo to find the provider")
    assert ask(dlo, token)[0] == 200


def test_keys_of_the_last_provider_do_not_outlast_a_reload(start_dlo, shared_provider, provider):
    dlo = start_dlo(shared_provider.config())
    old = shared_provider.token("id-ann")
    assert ask(dlo, old)[0] == 200
    dlo.reload(provider.config())
    assert ask(dlo, provider.token("id-ann"))[0] == 200
    assert ask(dlo, old)[0] == 401


def test_a_token_expires(start_dlo, shared_provider, clock):
    dlo = start_dlo(shared_provider.config(), env=clock.env)
    token = shared_provider.token("id-ann")
    assert ask(dlo, token)[0] == 200
    clock.set(1)
    assert ask(dlo, token)[1].startswith("the token expired at")


def test_a_provider_with_tls_must_be_trusted(start_dlo, certificates, tmp_path):
    tls = (certificates.server, certificates.server_key, certificates.ca)
    direct = {"no_proxy": "*"}
    with Provider(tmp_path, tls) as provider:
        dlo = start_dlo(provider.config(), env=direct)
        dlo.process.wait_for_log("certificate")
        dlo.reload(provider.config(ca_file=str(certificates.ca)))
        env = direct | {"XDG_CONFIG_HOME": tmp_path}
        assert "certificate" in dlo.cli("login", env=env, status=1).stderr
        printed = provider.log_in(dlo, "id-ada", env, "--provider-ca-file", certificates.ca)
        assert "as sso:ada" in printed
        dlo.cli("logout", env=env)


def test_doctor_checks_the_provider(doctor, provider):
    def findings(status, **oidc):
        found = doctor(provider.config(**oidc), status)
        return json.dumps([each for each in found if each["check"] == "oidc"])

    assert "it answers, with 2 signing keys" in findings(0)
    assert "it calls itself" in findings(1, issuer=f"{provider.issuer}/")
    assert "answered 404" in findings(1, issuer=f"{provider.issuer}/realms/none")
    provider.change(isDown=True)
    assert "provider is up" in findings(1)


@pytest.mark.parametrize(
    ("oidc", "more", "reason"),
    [
        ({"issuer": "http://login.test"}, {}, "only on loopback"),
        ({"issuer": "http://127.0.0.1:1/.well-known/openid-configuration"}, {}, "leave out"),
        ({"groups": {}}, {}, "name at least one"),
        ({"groups": {"a": {"role": "viewer", "teams": ["pai"]}}}, {}, 'unknown team "pai"'),
        ({"groups": {"a": {"role": "viewer", "teams": []}}}, {}, "name at least one team"),
        ({}, {"tokens": [STATIC[0] | {"name": "sso:ann"}]}, "for those who sign on"),
    ],
)
def test_a_mistake_in_the_config_is_named(doctor, shared_provider, oidc, more, reason):
    (finding,) = doctor(shared_provider.config(**oidc) | more, 1)
    assert reason in " ".join(map(str, finding.values()))
