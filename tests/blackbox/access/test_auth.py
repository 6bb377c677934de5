"""Tokens and roles, on both ports."""

import hashlib
import json
import signal
import socket
from contextlib import closing

import pytest
import yaml
from google.protobuf.descriptor_pool import DescriptorPool
from grpc import StatusCode
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from harness.access import ROLES
from harness.api import Client, pb
from harness.letters import count, report, search
from harness.server import run_dlo
from harness.waiting import PATIENCE_S, wait_until
from harness.web import connect, fetch

SECRET = "hush"

# Who may call each method. One that is not here must be refused to everybody but an admin.
REPORTING = {"reporter", "operator", "admin"}
LOOKING = {"viewer", "support", "operator", "admin"}
READING = {"support", "operator", "admin"}
OPERATING = {"operator", "admin"}
ADMIN = {"admin"}
ALLOWED = {
    **dict.fromkeys(["ReportDeadLetter", "ReportDeadLetters"], REPORTING),
    **dict.fromkeys(["GetLetter", "SearchLetters", "CountLetters", "ListCauses"], LOOKING),
    **dict.fromkeys(["GetJob", "ListJobs", "ListDrains", "GetTrends", "GetCaller"], LOOKING),
    **dict.fromkeys(["UndoDiscard", "ParseValueFile", "ListAuditActions"], OPERATING),
    **dict.fromkeys(["UpdateCause", "DiscardLetters", "ReopenLetters"], OPERATING),
    "RegroupLetters": OPERATING,
    "ConfirmLetters": OPERATING,
    "ConfirmReplays": REPORTING,
    **dict.fromkeys(["ApproveJob", "RejectJob"], OPERATING),
    "GetJobBalance": LOOKING,
    "SuggestQueries": READING,
    **dict.fromkeys(["ListTotals", "ExplainLetters", "SearchArchive"], READING),
    **dict.fromkeys(["PlanReplay", "StartReplay", "SetJobRate", "ListJobFailures"], OPERATING),
    **dict.fromkeys(["PauseJob", "ResumeJob", "CancelJob", "ListAuditEntries"], OPERATING),
    **dict.fromkeys(["ListArchivedMonths", "ListRules", "GetStatus"], LOOKING),
    **dict.fromkeys(["GetArchiveRun", "VerifyArchive"], OPERATING),
    **dict.fromkeys(["ExportLetters", "TestRules", "TestDialects"], OPERATING),
    **dict.fromkeys(["RunArchive", "RestoreLetters", "ImportLetters", "EraseLetters"], ADMIN),
}


def token_of(role):
    return f"token-of-the-{role}"


def entry(role):
    digest = hashlib.sha256(token_of(role).encode()).hexdigest()
    return {"name": f"the-{role}", "role": role, "sha256": digest}


def bearer(role):
    return {"authorization": f"Bearer {token_of(role)}"}


@pytest.fixture(scope="module")
def server(start_module_dlo):
    config = {"tokens": [entry(role) for role in ROLES], "keys": {"order": "body./order"}}
    return start_module_dlo(config, token=token_of("admin"))


@pytest.fixture(scope="module")
def viewer(server):
    with closing(Client(server.address, token_of("viewer"))) as client:
        yield client


@pytest.fixture(scope="module")
def letter(server):
    """A letter with the secret in every place that a viewer must not see."""
    texts = dict.fromkeys(["id", "correlation_id", "reply_to"], SECRET)
    reported = report(
        server,
        "secrets",
        f"card of {SECRET} declined",
        body=json.dumps({"order": SECRET}).encode(),
        message={**texts, "key": SECRET.encode(), "headers": [{"name": SECRET, "text": SECRET}]},
        failure={"type": "Declined", "code": "E42", "stack_trace": f"Declined: {SECRET}"},
        origin={"queue": "secrets", "routing_key": SECRET},
        deaths=[{"queue": "secrets", "count": 3, "routing_keys": [SECRET]}],
        labels={"customer": SECRET},
    )
    server.call("UpdateCause", id=reported.cause_id, cause_note=SECRET)
    server.call("DiscardLetters", query=f"key.order:{SECRET}", note=SECRET)
    return reported


def reflected_paths(server):
    database = ProtoReflectionDescriptorDatabase(server.channel)
    pool = DescriptorPool(database)
    services = [name for name in database.get_services() if not name.startswith("grpc.")]
    return [
        f"/{name}/{each.name}" for name in services for each in pool.FindServiceByName(name).methods
    ]


def outcomes(server, path, headers):
    """How gRPC and HTTP answer a request that is malformed, so that no handler runs."""
    metadata = list(headers.items())
    call = server.channel.unary_unary(path).future(b"\xff", timeout=PATIENCE_S, metadata=metadata)
    answer = fetch(server, path, "POST", b"\xff", {"Content-Type": "application/proto", **headers})
    return call.code().name.lower(), answer.json["code"]


def test_every_method_is_closed_to_those_without_its_role(server):
    paths = reflected_paths(server)
    assert set(ALLOWED) <= {path.rsplit("/", 1)[1] for path in paths}
    for path in paths:
        assert outcomes(server, path, {}) == ("unauthenticated",) * 2, path
        assert outcomes(server, path, bearer("stranger")) == ("unauthenticated",) * 2, path
        allowed = ALLOWED.get(path.rsplit("/", 1)[1])
        for role in ROLES:
            answers = set(outcomes(server, path, bearer(role)))
            if allowed:
                expected = "invalid_argument" if role in allowed else "permission_denied"
                assert answers == {expected}, (path, role)
            elif role != "admin":
                assert answers <= {"permission_denied", "unimplemented"}, (path, role)


@pytest.mark.parametrize(
    ("header", "status"),
    [
        (f"bearer  {token_of('viewer')}", 200),
        (token_of("viewer"), 401),
        (f"Bearer {token_of('viewer')}x", 401),
        (f"Bearer {entry('viewer')['sha256']}", 401),
        ("Bearer ", 401),
    ],
)
def test_only_the_token_itself_will_do(server, header, status):
    answer = connect(server, "GetCaller", headers={"Authorization": header})
    assert answer.status == status
    assert answer.headers["WWW-Authenticate"] == ("Bearer" if status == 401 else None)
    assert "token-of" not in answer.body.decode() + server.logs()


def test_a_token_does_not_let_another_site_in(server):
    headers = bearer("admin") | {"Origin": "https://other.test"}
    assert connect(server, "GetCaller", headers=headers).status == 403


def test_a_caller_learns_who_it_is(viewer, shared_dlo):
    caller = viewer.call("GetCaller")
    assert (caller.name, caller.role, caller.has_token) == (
        "the-viewer",
        pb.CALLER_ROLE_VIEWER,
        True,
    )
    offered = {method.split("/")[1] for method in caller.methods}
    assert offered == {name for name, roles in ALLOWED.items() if "viewer" in roles}

    anyone = shared_dlo.call("GetCaller")
    assert (anyone.name, anyone.role, anyone.has_token) == (
        "anonymous",
        pb.CALLER_ROLE_ADMIN,
        False,
    )
    assert (
        connect(shared_dlo, "GetCaller", headers={"dlo-actor": "a" * 99}).json["name"] == "a" * 64
    )


def test_the_audit_log_names_the_token_and_not_who_the_caller_says_it_is(server, unique_name):
    report(server, unique_name)
    headers = bearer("operator") | {"dlo-actor": "somebody-else"}
    assert (
        connect(server, "DiscardLetters", {"query": f"queue:{unique_name}"}, headers).status == 200
    )
    assert server.call("ListAuditEntries").entries[0].actor == "the-operator"


def test_a_viewer_sees_metadata_and_no_content(server, viewer, letter):
    for method, request in [
        ("GetLetter", {"id": letter.id}),
        ("SearchLetters", {"query": "queue:secrets"}),
        ("ListCauses", {"query": "queue:secrets", "by": "hour"}),
    ]:
        assert SECRET.encode() in server.call(method, request).SerializeToString()
        assert SECRET.encode() not in viewer.call(method, request).SerializeToString()
        over_http = connect(server, method, request, bearer("viewer")).body
        assert b"Declined" in over_http and SECRET.encode() not in over_http

    (seen,) = search(viewer, "queue:secrets type:Decl* code:E42 state:discarded since:1h")
    assert (seen.id, seen.deaths[0].count, seen.failure.code) == (letter.id, 3, "E42")
    assert not seen.message.HasField("body")


@pytest.mark.parametrize(
    "term",
    [
        *("hush", '"card of"', "-hush", "body:h", "BODY./order:h", "has:body./order"),
        *("mentions:h", "body./n:>5", "header.hush:~h*"),
        *("header.hush:h", "-has:header.hush", "label.customer:h", "key.order:h"),
        *("message-id:h", "correlation-id:h", f"trace:{'a' * 32}"),
    ],
)
def test_a_viewer_cannot_probe_content(server, viewer, term):
    query = f"queue:secrets {term}"
    count(server, query)
    for method in ("SearchLetters", "CountLetters", "ListCauses"):
        assert viewer.refusal(method, query=query).code() == StatusCode.PERMISSION_DENIED


@pytest.mark.parametrize("by", ["header.hush", "label.customer", "key.order"])
def test_a_viewer_cannot_split_by_content(viewer, by):
    assert viewer.refusal("ListCauses", by=by).code() == StatusCode.PERMISSION_DENIED


def test_the_token_command_makes_a_token_that_works(start_dlo):
    made = run_dlo("token", 'pay: "eu"', "--role", "Viewer")
    token = made.stdout.strip()
    assert token not in made.stderr
    config = made.stderr[made.stderr.index("tokens:") :]
    dlo = start_dlo(config, token=token)
    assert dlo.call("GetCaller").name == 'pay: "eu"'
    dlo.cli("causes")
    assert "token" in dlo.cli("causes", env={"DLO_TOKEN": ""}, status=1).stderr

    other = json.loads(run_dlo("token", "b", "--role", "admin", "--json").stdout)
    assert other["sha256"] == hashlib.sha256(other["token"].encode()).hexdigest()
    assert other["token"] != token
    assert "--role" in run_dlo("token", "b", status=2).stderr
    assert "operator" in run_dlo("token", "b", "--role", "boss", status=2).stderr


def test_sighup_replaces_the_tokens_and_never_opens_the_server(start_dlo):
    dlo = start_dlo({"tokens": [entry("admin")]})

    def reload(text, outcome):
        before = dlo.logs().count(outcome)
        dlo.config_path.write_text(text)
        dlo.process.popen.send_signal(signal.SIGHUP)
        wait_until(lambda: dlo.logs().count(outcome) > before, outcome)
        callers = [bearer("admin"), bearer("viewer"), {}]
        return [connect(dlo, "GetCaller", headers=headers).status for headers in callers]

    assert reload(yaml.safe_dump({"tokens": [entry("viewer")]}), "config was reloaded") == [
        401,
        200,
        401,
    ]
    assert reload("tokens: []", "would let everybody in") == [401, 200, 401]
    assert reload("tokenz: []", "tokenz") == [401, 200, 401]


@pytest.mark.parametrize("port", ["grpc", "http"])
def test_without_tokens_only_a_flag_opens_other_addresses(database, tmp_path, port):
    config = tmp_path / "dlo.yaml"
    config.write_text(yaml.safe_dump({"tokens": [entry("admin")]}))
    # The port is taken, so that a server which passes the check still listens nowhere.
    with socket.create_server(("127.0.0.1", 0)) as holder:
        everywhere = f"0.0.0.0:{holder.getsockname()[1]}"
        addresses = {"grpc": "127.0.0.1:0", "http": "127.0.0.1:0", port: everywhere}
        serve = ["serve", "--database", database.url]
        serve += [f"--{name}={address}" for name, address in addresses.items()]
        assert "--allow-anonymous" in run_dlo(*serve, status=2).stderr
        for consent in (["--allow-anonymous"], ["--config", config]):
            assert "Address already in use" in run_dlo(*serve, *consent, status=1).stderr
