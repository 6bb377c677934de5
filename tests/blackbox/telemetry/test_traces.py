"""A message's trace leads to its letter, and shows its death and its replay."""

import base64
import gzip
import ssl

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from harness.endpoint import Endpoint
from harness.letters import report, report_all, report_request, search_ids
from harness.metrics import series
from harness.waiting import wait_until

TRACE, PARENT = "7c1e5a90d3b24f68a1c07e9b52d4f836", "3fa85c17e9b0d642"
TRACEPARENT = f"00-{TRACE}-{PARENT}-01"
SKYWALKING = "a1b2c3.54.17000000000000001"


def traced(name="traceparent", text=TRACEPARENT):
    return {"headers": [{"name": name, "text": text}]}


def exported(collector):
    requests = [ExportTraceServiceRequest.FromString(post.body) for post in collector.posts]
    return [
        span
        for request in requests
        for resource in request.resource_spans
        for scope in resource.scope_spans
        for span in scope.spans
    ]


def attributes(message):
    return {each.key: each.value.string_value for each in message.attributes}


@pytest.fixture(scope="module")
def linking_dlo(start_module_dlo):
    return start_module_dlo({"trace_url": "https://jaeger.example.com/trace/{trace}"})


@pytest.mark.parametrize(
    ("name", "text", "trace"),
    [
        ("traceparent", TRACEPARENT, TRACE),
        ("b3", f"{TRACE[::-1]}-{PARENT}-1", TRACE[::-1]),
        ("X-B3-TraceId", PARENT, PARENT),
        (
            "sw8",
            f"1-{base64.b64encode(SKYWALKING.encode()).decode()}-cw==-3-YQ==-Yg==-Yw==-ZA==",
            SKYWALKING,
        ),
    ],
)
def test_a_trace_finds_its_letter_and_the_letter_links_to_it(linking_dlo, name, text, trace):
    letter = report(linking_dlo, "pay", message=traced(name, text))
    assert search_ids(linking_dlo, f"trace:{trace}") == [letter.id]
    link = linking_dlo.call("GetLetter", id=letter.id).trace_url
    assert link == f"https://jaeger.example.com/trace/{trace}"


def test_a_death_and_its_replay_are_spans_of_the_messages_own_trace(start_dlo, amqp, endpoint):
    queue = amqp.queue("work")
    env = {
        "OTEL_EXPORTER_OTLP_ENDPOINT": endpoint.url,
        "OTEL_EXPORTER_OTLP_HEADERS": "authorization=Bearer%20abc",
    }
    dlo = start_dlo({"brokers": {"rabbit": amqp.node.url()}}, env=env)
    report(dlo, "untraced")
    fields = {"key": "once", "message": traced(), "failure": {"type": "Timeout"}}
    letter = report(dlo, queue, "card 4111", **fields)
    assert report(dlo, queue, "card 4111", **fields).duplicate
    dlo.cli("replay", f"id:{letter.id}", "--yes")
    assert amqp.take(queue).headers["traceparent"] == TRACEPARENT
    dlo.stop()

    death, replay = exported(endpoint)
    assert (death.trace_id.hex(), death.parent_span_id.hex()) == (TRACE, PARENT)
    assert (death.kind, death.status.code) == (Span.SPAN_KIND_CONSUMER, Status.STATUS_CODE_ERROR)
    assert attributes(death)["error.type"] == "Timeout"
    assert (replay.trace_id, replay.parent_span_id) == (death.trace_id, death.span_id)
    assert (replay.kind, replay.name) == (Span.SPAN_KIND_PRODUCER, f"replay {queue}")
    assert attributes(death)["dlo.letter.id"] == attributes(replay)["dlo.letter.id"] == letter.id
    assert 0 < death.end_time_unix_nano <= replay.start_time_unix_nano < replay.end_time_unix_nano
    for post in endpoint.posts:
        request = ExportTraceServiceRequest.FromString(post.body)
        assert attributes(request.resource_spans[0].resource)["service.name"] == "dlo"
        assert (post.path, post.headers["authorization"]) == ("/v1/traces", "Bearer abc")
        assert post.headers["Content-Type"] == "application/x-protobuf"
        assert b"card" not in post.body
        request.DiscardUnknownFields()
        assert request.SerializeToString() == post.body


def test_letters_are_stored_while_the_collector_hangs(start_dlo, endpoint):
    endpoint.responsive.clear()
    dlo = start_dlo(env={"OTEL_EXPORTER_OTLP_ENDPOINT": endpoint.url})
    report(dlo, "pay", message=traced())
    wait_until(lambda: endpoint.posts, "the first export")

    report_all(dlo, [report_request("pay", message=traced())] * 1000)
    wait_until(lambda: sum(series(dlo, "dlo_spans_total", outcome="dropped")), "a timeout")
    endpoint.responsive.set()
    wait_until(lambda: sum(series(dlo, "dlo_spans_total")) == 1001, "every span to be counted")


@pytest.mark.parametrize(
    ("name", "value", "spans", "warning"),
    [
        ("OTEL_SDK_DISABLED", "true", 0, None),
        ("OTEL_TRACES_EXPORTER", "none", 0, None),
        ("OTEL_TRACES_SAMPLER", "always_off", 0, None),
        ("OTEL_TRACES_SAMPLER", "parentbased_always_on", 1, None),
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc", 2, "is grpc, but dlo speaks only http/protobuf"),
    ],
)
def test_only_the_spans_that_are_asked_for_leave(start_dlo, endpoint, name, value, spans, warning):
    dlo = start_dlo(env={"OTEL_EXPORTER_OTLP_ENDPOINT": endpoint.url, name: value})
    report(dlo, "pay", message=traced())
    report(dlo, "pay", message=traced(text=f"00-{TRACE}-{PARENT}-00"))
    dlo.stop()

    assert len(exported(endpoint)) == spans
    assert f"{name} {warning}" in dlo.logs() if warning else name not in dlo.logs()


def test_a_collector_may_want_gzip_and_a_client_certificate(start_dlo, certificates):
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=certificates.ca)
    tls.load_cert_chain(certificates.server, certificates.server_key)
    tls.verify_mode = ssl.CERT_REQUIRED
    with Endpoint(tls) as collector:
        env = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": collector.url,
            "OTEL_EXPORTER_OTLP_COMPRESSION": "gzip",
            "OTEL_EXPORTER_OTLP_CERTIFICATE": certificates.ca,
            "OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE": certificates.client,
            "OTEL_EXPORTER_OTLP_TRACES_CLIENT_KEY": certificates.client_key,
            "OTEL_EXPORTER_OTLP_TIMEOUT": 60_000,
            "OTEL_RESOURCE_ATTRIBUTES": "k8s.pod.name=dlo%201",
        }
        report(start_dlo(env=env), "pay", message=traced())
        wait_until(lambda: collector.posts, "the export")

    (post,) = collector.posts
    assert post.headers["Content-Encoding"] == "gzip"
    (spans,) = ExportTraceServiceRequest.FromString(gzip.decompress(post.body)).resource_spans
    assert attributes(spans.resource)["k8s.pod.name"] == "dlo 1"
    assert spans.scope_spans[0].spans[0].trace_id.hex() == TRACE


def test_an_export_without_a_timeout_does_not_keep_dlo_from_stopping(start_dlo, endpoint):
    endpoint.responsive.clear()
    env = {"OTEL_EXPORTER_OTLP_ENDPOINT": endpoint.url, "OTEL_EXPORTER_OTLP_TIMEOUT": 0}
    dlo = start_dlo(env=env)
    report(dlo, "pay", message=traced())
    wait_until(lambda: endpoint.posts, "the export")

    dlo.stop()

    assert "the collector takes no spans" in dlo.logs()
