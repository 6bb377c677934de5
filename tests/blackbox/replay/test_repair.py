"""Patches, header changes, new bodies and fixers."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness.api import pb
from harness.letters import get, report
from harness.replays import at_rest, job_when, plan, start


class Fixer(BaseHTTPRequestHandler):
    """What it does depends on the letter's body."""

    def do_POST(self):
        question = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.questions.append(question)
        message = question["letter"]["message"]
        body = base64.b64decode(message["body"])
        shouted = base64.b64encode(body.upper()).decode()
        if body == b"hang":
            self.server.closing.wait()
            return
        status, answer = {
            b"whole": (200, json.dumps({"message": {**message, "body": shouted}})),
            b"skip": (200, '{"skip": "already refunded"}'),
            b"crash": (500, ""),
            b"moved": (307, ""),
            b"nonsense": (200, "<html>"),
            b"endless": (200, " " * 20_000_000),
        }.get(body, (200, json.dumps({"body": shouted})))
        self.send_response(503 if self.server.is_down else status)
        self.send_header("Location", self.path)
        self.end_headers()
        try:
            self.wfile.write(answer.encode())
        except ConnectionError:
            return

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def fixer():
    with ThreadingHTTPServer(("127.0.0.1", 0), Fixer) as http:
        http.questions, http.is_down, http.closing = [], False, threading.Event()
        threading.Thread(target=http.serve_forever, daemon=True).start()
        yield http
        http.closing.set()
        http.shutdown()


@pytest.fixture(scope="module")
def server(start_module_dlo, rabbitmq, fixer):
    url = f"http://127.0.0.1:{fixer.server_port}/repair"
    fixers = {"shout": {"url": url, "timeout": "60s"}, "hasty": {"url": url, "timeout": "1s"}}
    return start_module_dlo({"brokers": {"rabbit": {"url": rabbitmq.url()}}, "fixers": fixers})


def test_a_patch_changes_only_what_it_names_and_never_the_stored_letter(server, amqp, tmp_path):
    queue = amqp.queue("q")
    broken = b'{ "id":730100200300400517,"price":19.90, "v":1,"currency":null }'
    bodies = [broken, b'{"v":1,"currency":"EUR"}', b'{"v":2}', b"\x00not JSON", b'{"v":1}']
    ids = [report(server, queue, body=body).id for body in bodies]
    patch = tmp_path / "patch.json"
    patch.write_bytes(
        b'\xef\xbb\xbf[{"op": "test", "path": "/v", "value": 1},\r\n'
        b'{"op": "replace", "path": "/currency", "value": "EUR"}]\r\n'
    )

    shown, job = server.json("replay", f"queue:{queue}", "--patch", patch, "--yes", status=3)

    samples = shown["repair"].pop("samples")
    assert shown["repair"] == {"changed": 1, "unchanged": 1, "declined": 1, "unrepairable": 2}
    assert samples[0]["diff"] == ['-   "currency": null', '+   "currency": "EUR"']
    assert samples[-1]["problem"]
    assert (job["published"], job["skipped"], job["unrepaired"]) == (2, 3, 2)
    repaired = broken.replace(b"null", b'"EUR"')
    assert [each.body for each in amqp.take_all(queue)] == [repaired, bodies[1]]
    letter = get(server, ids[0])
    assert (letter.message.body, letter.timeline[-1].sent_message.body) == (broken, repaired)
    assert {get(server, each).state for each in ids[2:]} == {pb.STATE_OPEN}
    failures = server.json("jobs", "show", job["id"], "--failures")
    assert [each["letterId"] for each in failures] == ids[3:]
    assert server.database.sql(f"SELECT repair FROM job WHERE id = '{job['id']}'") == [(None,)]


def test_headers_and_the_body_of_one_letter_can_be_replaced(server, amqp):
    queue = amqp.queue("q")
    headers = [{"name": name, "text": b"old"} for name in [b"tenant", b"x-try-1", b"kept"]]
    letter = report(server, queue, body=b"\x1b[2Jold", message={"headers": headers}).id
    flags = ["--set-header", "tenant=a=b", "--remove-header", "x-try-*", "--body", "-", "--yes"]

    shown = server.cli("replay", f"id:{letter}", *flags, stdin=b"\x00\xff").stdout

    assert "+ header tenant: a=b" in shown
    assert "- \\x1b[2Jold" in shown
    taken = amqp.take(queue)
    assert (taken.body, taken.headers["tenant"]) == (b"\x00\xff", "a=b")
    assert set(taken.headers) == {"kept", "tenant", "x-dlo-replay"}


def test_blanks_around_a_header_are_not_part_of_it(server, amqp):
    queue = amqp.queue("q")
    message = {"headers": [{"name": name, "text": b"old"} for name in [b"tenant", b"x-try"]]}
    first, second = (report(server, queue, message=message).id for _ in range(2))
    flags = ["--set-header", "tenant = acme", "--remove-header", " x-try ", "--yes"]
    repair = {"set_headers": [{"name": "tenant ", "text": "acme"}], "remove_headers": ["x-try "]}

    server.cli("replay", f"id:{first}", *flags)
    at_rest(server, start(server, f"id:{second}", repair=repair))

    for taken in (amqp.take(queue), amqp.take(queue)):
        assert taken.headers | {"x-dlo-replay": ""} == {"tenant": "acme", "x-dlo-replay": ""}
    refusal = server.refusal("PlanReplay", query=f"id:{first}", set_header_lines=["tenant"])
    assert refusal.details() == 'a header to set takes NAME=TEXT, not "tenant"'


@pytest.mark.parametrize(
    ("choices", "sent"),
    [
        ({}, 3),
        ({"limit": 2}, 1),
        ({"order_by": "body./n"}, 1),
        ({"order_by": "body./n", "limit": 1}, 1),
        ({"order_by": "body./n", "once_per": "body./id"}, 3),
    ],
)
def test_a_plan_tells_how_many_letters_its_job_will_send(server, amqp, choices, sent):
    queue = amqp.queue("q")
    for n, (once, ok) in enumerate([("a", True), ("a", False), ("b", True), ("c", True)]):
        report(server, queue, body=json.dumps({"n": n, "id": once, "ok": ok}).encode())
    patch = '[{"op": "test", "path": "/ok", "value": true}]'
    flags = [word for name, value in choices.items() for word in (f"--{name}", value)]
    flags = [str(word).replace("_", "-") for word in flags]
    shown = server.cli("replay", f"queue:{queue}", "--patch", patch, *flags, "--dry-run").stdout
    planned = plan(server, f"queue:{queue}", repair={"patch": patch}, **choices)

    server.call("StartReplay", job_id=planned.job_id)

    assert at_rest(server, planned.job_id).published == planned.total - planned.skip_count == sent
    assert planned.targets[0].skip_count == planned.causes[0].skip_count == planned.skip_count
    assert shown.startswith(f"{sent} letter")


def test_a_fixer_repairs_or_skips_and_what_it_botches_is_never_sent(server, amqp, fixer):
    queue = amqp.queue("q")
    bodies = [b"plain", b"whole", b"skip", b"crash", b"moved", b"nonsense", b"endless", b"last"]
    message = {"headers": [{"name": b"tenant", "int64": 7}]}
    for body in bodies:
        report(server, queue, body=body, message=message)
    fixer.questions.clear()

    shown = plan(server, f"queue:{queue}", repair={"fixer": "shout"})
    assert [each.get("preview") for each in fixer.questions] == [True] * 3
    server.call("StartReplay", job_id=shown.job_id)
    job = at_rest(server, shown.job_id)

    assert shown.repair.samples[0].diff == ["- plain", "+ PLAIN"]
    assert shown.repair.samples[2].problem == "already refunded"
    assert (job.published, job.skipped, job.unrepaired) == (3, 5, 4)
    taken = [(each.body, each.headers["tenant"]) for each in amqp.take_all(queue)]
    assert taken == [(b"PLAIN", 7), (b"WHOLE", 7), (b"LAST", 7)]
    failures = server.call("ListJobFailures", id=job.id).failures
    expected = ["HTTP 500", "HTTP 307", "its answer", "larger than"]
    assert all(part in each.reason for part, each in zip(expected, failures, strict=True))


def test_a_fixer_has_a_deadline(server, amqp):
    queue = amqp.queue("q")
    report(server, queue, body=b"hang")

    job = at_rest(server, start(server, f"queue:{queue}", repair={"fixer": "hasty"}))

    (failure,) = server.call("ListJobFailures", id=job.id).failures
    assert failure.reason == "the fixer hasty: no answer within 1s"
    assert amqp.depth(queue) == 0


def test_a_job_waits_for_a_fixer_that_is_down(server, amqp, fixer):
    queue = amqp.queue("q")
    report(server, queue, body=b"patient")
    fixer.is_down = True
    try:
        job_id = start(server, f"queue:{queue}", repair={"fixer": "shout"})
        assert job_when(server, job_id, lambda job: "HTTP 503" in job.detail).pending == 1
    finally:
        fixer.is_down = False

    assert at_rest(server, job_id).published == 1
    assert amqp.take(queue).body == b"PATIENT"
