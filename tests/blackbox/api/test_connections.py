"""What callers who share a gRPC port, or one connection, do not notice of each other or of age."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest
from grpc import StatusCode
from grpc_health.v1 import health_pb2, health_pb2_grpc

from harness.api import Client
from harness.cold import export, load, old_letter, parse
from harness.letters import count, report, report_request
from harness.locks import blocked_statements, locked
from harness.waiting import PATIENCE_S, wait_until
from harness.web import path_of

MIB = 1 << 20
SHORT_LIVED = {"limits": {"connection_age": "200ms"}}


@contextmanager
def reporting(*clients, body=b"{}"):
    """Each client reports without a pause. Yields the ids so far, and raises any refusal."""
    ids, stop = [], threading.Event()

    def work(client):
        while not stop.is_set():
            ids.append(report(client, "orders", body=body).id)

    with ThreadPoolExecutor(len(clients)) as pool:
        workers = [pool.submit(work, client) for client in clients]
        try:
            wait_until(lambda: ids, "a report")
            yield ids
        finally:
            stop.set()
            for worker in workers:
                worker.result()


@pytest.mark.parametrize("path", [path_of("ReportDeadLetter"), "/grpc.health.v1.Health/Check"])
def test_a_request_far_past_the_limit_is_refused_unread_and_alone(dlo, path):
    with (
        closing(Client(dlo.address)) as stranger,
        reporting(dlo, stranger, body=bytes(MIB // 4)) as ids,
    ):
        refusal = dlo.raw(path, bytes(300 * MIB))
        assert refusal.code() == StatusCode.RESOURCE_EXHAUSTED
        assert "larger than the limit" in refusal.details()
    assert count(dlo) == len(ids)


def test_a_request_of_exactly_the_limit_is_taken(start_dlo):
    request = report_request("orders", body=bytes(5000)).SerializeToString()
    dlo = start_dlo({"limits": {"request_bytes": len(request)}})

    assert dlo.raw(path_of("ReportDeadLetter"), request).code() == StatusCode.OK
    assert dlo.raw(path_of("ReportDeadLetter"), request + b" ").code() == (
        StatusCode.RESOURCE_EXHAUSTED
    )


def outlive_a_connection(dlo):
    """Waits for the GOAWAY frame on a new HTTP/2 connection."""
    with socket.create_connection(("127.0.0.1", dlo.grpc_port), PATIENCE_S) as link:
        link.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + bytes([0, 0, 0, 4, 0, 0, 0, 0, 0]))
        with link.makefile("rb") as frames:
            while (header := frames.read(9))[3] != 7:
                frames.read(int.from_bytes(header[:3], "big"))


def test_connections_are_renewed_and_no_call_is_lost(start_dlo):
    dlo = start_dlo(SHORT_LIVED)
    health = health_pb2_grpc.HealthStub(dlo.channel)
    stream = health.Watch(health_pb2.HealthCheckRequest(), timeout=3 * PATIENCE_S)
    assert next(stream).status == health_pb2.HealthCheckResponse.SERVING

    with locked(dlo.database, "audit"):
        slow = dlo.future("ListAuditEntries")
        wait_until(lambda: blocked_statements(dlo.database), "the read to wait")
        with reporting(dlo, dlo, dlo, dlo) as ids:
            for _ in range(10):
                outlive_a_connection(dlo)

    assert slow.code() == StatusCode.OK
    assert count(dlo) == len(ids)
    dlo.stop()
    assert next(stream).status == health_pb2.HealthCheckResponse.NOT_SERVING


def test_the_command_line_outlives_its_connections(start_dlo):
    dlo = start_dlo({"limits": {"connection_age": "20ms"}})
    load(dlo, map(old_letter, range(3000)))
    assert len(parse(export(dlo))) == 3000
