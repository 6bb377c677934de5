"""`dlo dialects test`."""

import grpc
import pytest

from harness.draining import await_letters, rabbit_config
from harness.letters import get, report

OWN = """\
brokers: {rabbit: {url: "amqp://dlo:${NOT_SET_HERE}@rabbit"}}
dialects:
  own: {when: header.oops, origin: header.oops./from, text: body./why, strip: [oops]}
  idle: {when: header.never, text: header.never}
"""


@pytest.fixture
def config(tmp_path):
    path = tmp_path / "next.yaml"
    path.write_text(OWN)
    return path


def test_a_config_that_is_not_in_use_is_tried_and_nothing_changes(
    amqp, dead, work, start_dlo, config
):
    dlo = start_dlo(rabbit_config(amqp.node.url(), [dead]))
    amqp.send(work)
    amqp.reject(work)
    await_letters(dlo, 1)
    amqp.send(dead, b'{"why": "no token \\u001b[2J"}', headers={"oops": {"from": work}})
    _, odd = await_letters(dlo, 2)
    before = get(dlo, odd.id)

    assert [each.get("changes", []) for each in dlo.json("dialects", "test")] == [[], []]
    own, rejected = dlo.json("dialects", "test", "--config", config)
    table = dlo.cli("dialects", "test", "--config", config)
    alone = dlo.cli("dialects", "test", f"id:{odd.id}", "--config", config).stdout

    assert own["changes"] == ["dialect", "origin", "failure"]
    assert own["letter"]["origin"]["queue"] == rejected["letter"]["origin"]["queue"] == work
    assert own["letter"]["source"]["dialect"] == "own"
    assert "no token \\x1b[2J" in table.stdout
    assert "Tried 2 letters, of which 1 would be read differently" in table.stderr
    assert "the dialect idle read none" in table.stderr
    assert "the dialect own" not in table.stderr
    assert "what its framework wrote" in alone
    assert f"- header oops./from: {work}" in alone
    assert get(dlo, odd.id) == before


def test_reports_are_tried_page_by_page_without_a_broker(dlo, config):
    headers = [{"name": "oops", "text": '{"from": "orders"}'}]
    for _ in range(3):
        report(dlo, "unknown", message={"headers": headers})
    dlo.call("ReportDeadLetter", letter={"origin": {"queue": "without a message"}})

    pages = dlo.pages("TestDialects", config=OWN, page_size=1)

    trials = [trial for page in pages for trial in page.trials]
    assert [(each.letter.origin.queue, each.reported) for each in trials] == [("orders", True)] * 3
    assert len(dlo.json("dialects", "test", "--limit", "2", "--config", config)) == 2


def test_a_tried_dialect_reads_bodies_through_the_servers_decoders(start_dlo, config):
    dlo = start_dlo({"decoders": [{"match": "header.oops:1", "format": "msgpack"}]})
    message = {"headers": [{"name": "oops", "text": "1"}]}
    report(dlo, "orders", body=b"\x81\xa3why\xa4late", message=message)

    (trial,) = dlo.json("dialects", "test", "--config", config)

    assert trial["letter"]["failure"]["text"] == "late"


def test_a_place_that_no_letter_has_is_named(dlo, config):
    config.write_text(OWN.replace("oops./from", "oops.from"))
    headers = [{"name": "oops", "text": '{"from": "orders"}'}]
    for body in (b'{"why": "late"}', b"{}"):
        report(dlo, "unknown", body=body, message={"headers": headers})

    said = dlo.cli("dialects", "test", "--config", config).stderr

    assert "own.origin: none of its letters has header.oops.from; did you mean" in said
    assert "header.oops./from?" in said
    assert said.count("none of its letters") == 1


def test_a_file_without_dialects_does_not_pass_in_silence(shared_dlo, config):
    config.write_text(OWN.replace("dialects:", "dialect:"))
    refusal = shared_dlo.cli("dialects", "test", "--config", config, status=2).stderr
    config.write_text(OWN.splitlines()[0])
    said = shared_dlo.cli("dialects", "test", "--config", config).stderr

    assert f'{config}:2: dialect: unknown key; did you mean "dialects"?' in refusal
    assert "has no dialects" in said


def test_a_mistake_is_refused_with_its_file_line_and_key(shared_dlo, config):
    config.write_text(OWN.replace("origin:", "orign:"))

    refusal = shared_dlo.cli("dialects", "test", "--config", config, status=2).stderr

    assert f"{config}:3: dialects.own.orign" in refusal
    error = shared_dlo.refusal("TestDialects", config="dialects: [1]")
    assert error.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert "config:1" in error.details()
