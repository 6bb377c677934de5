"""The gRPC port: reflection, health, bad requests, overload, cancellation and stopping."""

import json
import queue
import signal
from contextlib import ExitStack, closing

import grpc
import pytest
from google.protobuf.descriptor_pool import DescriptorPool
from grpc import StatusCode
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from harness.api import Client, pb
from harness.letters import count, get, report, report_request
from harness.locks import blocked_statements, locked
from harness.process import run
from harness.server import run_dlo
from harness.waiting import PATIENCE_S, wait_until
from harness.web import fetch, path_of

MIB = 1 << 20
REPORT = path_of("ReportDeadLetter")
Health = health_pb2.HealthCheckResponse


def check(client, service):
    request = health_pb2.HealthCheckRequest(service=service)
    return health_pb2_grpc.HealthStub(client.channel).Check.future(request, timeout=PATIENCE_S)


def watch(client, service=""):
    request = health_pb2.HealthCheckRequest(service=service)
    return health_pb2_grpc.HealthStub(client.channel).Watch(request, timeout=PATIENCE_S)


def packed_report(queue_name, size):
    return report_request(queue_name, body=b"x" * size).SerializeToString()


def test_grpcurl_needs_no_proto_file(shared_dlo, grpcurl, unique_name):
    def call(*arguments, data="{}"):
        return run([grpcurl, "-plaintext", "-d", data, shared_dlo.address, *arguments])

    letter = {"origin": {"queue": unique_name}, "failure": {"time": "2026-11-03T10:00:00Z"}}
    answer = json.loads(call(REPORT[1:], data=json.dumps({"letter": letter})))
    assert get(shared_dlo, answer["id"]).origin.queue == unique_name
    assert json.loads(call("grpc.health.v1.Health/Check")) == {"status": "SERVING"}

    reflect = "grpc.reflection.v1.ServerReflection/ServerReflectionInfo"
    assert "dlo.v1.DeadLetterService" in call(reflect, data='{"list_services": ""}')


def test_the_older_reflection_finds_files_and_symbols(shared_dlo):
    database = ProtoReflectionDescriptorDatabase(shared_dlo.channel)
    pool = DescriptorPool(database)
    for service in database.get_services():
        assert pool.FindServiceByName(service).methods
    text = pool.FindMessageTypeByName("dlo.v1.Failure").fields_by_name["text"]
    assert text.type == text.TYPE_STRING
    assert database.FindAllExtensionNumbers("dlo.v1.Letter") == []
    for missing in ("dlo.v1.Lette", "dlo.v1.Letters", "dlo.v1"):
        with pytest.raises(KeyError):
            database.FindFileContainingSymbol(missing)


def test_health_follows_the_store_and_liveness_does_not(start_dlo, database, proxy_to):
    proxy = proxy_to(database.port)
    dlo = start_dlo(database=database.url_through(proxy.port))
    statuses = (answer.status for answer in watch(dlo))
    assert next(statuses) == Health.SERVING

    proxy.cut()
    assert next(statuses) == Health.NOT_SERVING
    assert check(dlo, "dlo.v1.DeadLetterService").result().status == Health.NOT_SERVING
    assert check(dlo, "liveness").result().status == Health.SERVING
    assert (fetch(dlo, "/readyz").status, fetch(dlo, "/healthz").status) == (503, 200)

    proxy.restore()
    assert next(statuses) == Health.SERVING
    assert fetch(dlo, "/readyz").status == 200

    dlo.stop()
    assert next(statuses) == Health.NOT_SERVING


def test_health_of_an_unknown_service(shared_dlo):
    assert check(shared_dlo, "nope").code() == StatusCode.NOT_FOUND
    stream = watch(shared_dlo, "nope")
    assert next(stream).status == Health.SERVICE_UNKNOWN
    stream.cancel()


@pytest.mark.parametrize(
    ("path", "payload", "code", "words"),
    [
        ("/dlo.v1.DeadLetterService/Nope", b"", StatusCode.UNIMPLEMENTED, "no method"),
        (REPORT, b"\x12\x7f\x00", StatusCode.INVALID_ARGUMENT, "not a valid dlo.v1.Report"),
        (path_of("GetLetter"), b"\x0a\x03a\x00b", StatusCode.INVALID_ARGUMENT, "id must be UTF-8"),
        (
            path_of("ReportDeadLetters"),
            b"\x0a\x02\x12\x00" * MIB,
            StatusCode.RESOURCE_EXHAUSTED,
            "fields",
        ),
        (REPORT, bytes(16 * MIB + 1), StatusCode.RESOURCE_EXHAUSTED, "16777216 bytes (limits.req"),
    ],
    ids=["unknown", "malformed", "nul", "empty messages", "oversized"],
)
def test_a_bad_request_is_refused_and_harms_no_other(shared_dlo, path, payload, code, words):
    refusal = shared_dlo.raw(path, payload)
    assert refusal.code() == code
    assert words in refusal.details()
    assert report(shared_dlo, "after.a.bad.request").id


def test_a_call_without_a_request_is_refused(shared_dlo):
    call = shared_dlo.channel.stream_unary(REPORT).future(iter([]), timeout=PATIENCE_S)
    assert call.code() == StatusCode.INVALID_ARGUMENT


@pytest.mark.parametrize("compression", [grpc.Compression.Gzip, grpc.Compression.Deflate])
def test_compression_is_read_up_to_the_limit(shared_dlo, unique_name, compression):
    answer = shared_dlo.raw(REPORT, packed_report(unique_name, MIB), compression=compression)
    stored = get(shared_dlo, pb.ReportDeadLetterResponse.FromString(answer.result()).id)
    assert stored.message.body == b"x" * MIB
    refusal = shared_dlo.raw(REPORT, packed_report(unique_name, 17 * MIB), compression=compression)
    assert refusal.code() == StatusCode.RESOURCE_EXHAUSTED


def test_callers_that_never_send_their_request_hold_nobody_up(shared_dlo, unique_name):
    silence = queue.SimpleQueue()
    with ExitStack() as stack:
        stalled = []
        for _ in range(6):
            client = stack.enter_context(closing(Client(shared_dlo.address)))
            for _ in range(6):
                stalled.append(client.channel.stream_unary(REPORT).future(iter(silence.get, None)))
                stack.callback(silence.put, None)
            assert client.is_serving()
        assert report(shared_dlo, unique_name).id
        assert not any(call.done() for call in stalled)


def test_more_calls_than_the_budget_holds_all_get_their_turn(start_dlo):
    dlo = start_dlo({"limits": {"admission_bytes": "64KiB"}})
    calls = [dlo.future("ReportDeadLetter", report_request("q")) for _ in range(200)]
    assert len({call.result().id for call in calls}) == count(dlo) == 200


def test_stuck_reads_do_not_delay_a_report(shared_dlo, unique_name):
    with locked(shared_dlo.database, "audit"):
        reads = [shared_dlo.future("ListAuditEntries") for _ in range(50)]
        wait_until(lambda: blocked_statements(shared_dlo.database) >= 12, "every worker to be busy")
        assert report(shared_dlo, unique_name).id
        assert shared_dlo.is_serving()
        assert not any(read.done() for read in reads)
    assert {read.code() for read in reads} == {StatusCode.OK}


@pytest.mark.parametrize("ending", ["cancel", "deadline"])
def test_a_call_that_ends_takes_its_statement_with_it(shared_dlo, ending):
    database = shared_dlo.database
    with locked(database, "audit"):
        timeout_s = 3 if ending == "deadline" else PATIENCE_S
        call = shared_dlo.raw(path_of("ListAuditEntries"), b"", timeout=timeout_s)
        wait_until(lambda: blocked_statements(database) or call.done(), "the statement to wait")
        if ending == "cancel":
            call.cancel()
        # Sooner than the statement's own timeout would end it.
        wait_until(lambda: not blocked_statements(database), "the statement to end", timeout_s=25)
        assert call.code() in (StatusCode.CANCELLED, StatusCode.DEADLINE_EXCEEDED)


def test_a_stop_finishes_the_calls_in_flight(dlo):
    with locked(dlo.database, "dedupe"):
        call = dlo.future("ReportDeadLetter", report_request("q", key="k"))
        wait_until(lambda: blocked_statements(dlo.database), "the report to wait")
        dlo.process.popen.send_signal(signal.SIGTERM)
        wait_until(lambda: not dlo.is_serving(), "the stop to begin")
    assert call.result().id
    assert dlo.wait_for_exit() == 0


def test_a_stop_does_not_wait_for_ever(dlo):
    with locked(dlo.database, "audit"):
        stuck = dlo.future("ListAuditEntries")
        wait_until(lambda: blocked_statements(dlo.database), "the read to wait")
        dlo.stop()
    assert stuck.code() in (StatusCode.UNAVAILABLE, StatusCode.CANCELLED)
    assert all(record["level"] != "error" for record in dlo.log_records())


@pytest.mark.parametrize("port", ["grpc", "http"])
def test_a_port_in_use_is_refused(shared_dlo, port):
    taken = f"127.0.0.1:{getattr(shared_dlo, f'{port}_port')}"
    addresses = {"grpc": "127.0.0.1:0", "http": "127.0.0.1:0", port: taken}
    flags = [f"--{name}={address}" for name, address in addresses.items()]
    done = run_dlo("serve", "--database", shared_dlo.database_url, *flags, status=1)
    assert f"{port}: cannot listen on {taken}: Address already in use" in done.stderr


def test_a_replica_without_the_api_role_answers_only_probes(start_dlo):
    dlo = start_dlo(arguments=["--roles", "housekeeping"])
    assert "without the api role" in dlo.refusal("ListCauses").details()
    assert fetch(dlo, "/readyz").status == 200
