"""What storing letters together must not change, and what it is for."""

import re
from collections import defaultdict

import pytest

from harness.blocks import damage_block_of, unpacked_blocks
from harness.cold import export, folder_config, load, old_letter, parse
from harness.draining import rabbit_config
from harness.letters import count, get, report, report_all, report_request, search_ids
from harness.locks import blocked_statements
from harness.replays import at_rest, report_orders, start
from harness.waiting import wait_until

SYNC = b"S\0\0\0\4"  # PostgreSQL's client waits for the answers after each of these.


def test_a_writer_that_is_about_to_commit_holds_up_no_other(start_dlo, database, rabbitmq, amqp):
    """The two share a cause, an origin that is drained, and a business key."""
    config = rabbit_config(rabbitmq.url(), [amqp.queue("dead")]) | {"keys": {"who": "body./who"}}
    first, second = (start_dlo(config, database=database) for _ in range(2))

    def request(number):
        body = b'{"who": "ann", "number": %d}' % number
        origin = {"broker": "rabbit", "queue": "orders"}
        return report_request("orders", key=str(number), body=body, origin=origin)

    first.call("ReportDeadLetter", request(0))
    wait_until(lambda: database.sql("SELECT 1 FROM business_key"), "the key to be registered")
    database.sql(
        "CREATE SEQUENCE commits;"
        " CREATE FUNCTION stall_first() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
        " IF nextval('commits') = 1 THEN PERFORM pg_advisory_xact_lock(1); END IF;"
        " RETURN NULL; END $$;"
        " CREATE CONSTRAINT TRIGGER stall_first AFTER INSERT ON dedupe"
        " DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION stall_first()"
    )
    with database.connect(autocommit=False) as blocker:
        blocker.execute("SELECT pg_advisory_xact_lock(1)")
        stalled = first.future("ReportDeadLetter", request(1))
        wait_until(lambda: blocked_statements(database), "the first commit to wait")

        second.call("ReportDeadLetter", request(2))

        assert not stalled.done()
        assert count(second) == count(second, "key.who:ann") == 2
    assert stalled.result().id
    assert count(second) == 3


def test_a_lone_report_takes_two_round_trips(start_dlo, database, proxy_to, rabbitmq):
    proxy, sent = proxy_to(database.port), defaultdict(bytes)
    config = rabbit_config(rabbitmq.url(), ["dead"]) | {"roles": ["api"]}
    dlo = start_dlo(config, database=database.url_through(proxy.port))
    proxy.on_request = lambda link, data: sent.update({link: sent[link] + data})
    for number in range(20):
        fields = {"body": b"%d" % number, "message": {"id": b"id-%d" % number}}
        report(dlo, "", key=str(number), origin={"broker": "rabbit", "queue": "orders"}, **fields)

    transactions = re.findall(rb"BEGIN.*?COMMIT\0.*?" + SYNC, b"".join(sent.values()), re.DOTALL)
    # The first ones also make the cause and prepare statements.
    assert sorted(each.count(SYNC) for each in transactions)[10] == 2


def test_a_replay_changes_each_letter_s_row_once(start_dlo, rabbitmq, amqp):
    dlo, queue = start_dlo(rabbit_config(rabbitmq.url())), amqp.queue("orders")
    report_orders(dlo, queue, 700, origin={"broker": "rabbit", "queue": queue})
    dlo.database.sql(
        "CREATE TABLE change (id uuid);"
        " CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
        " INSERT INTO change VALUES (NEW.id); RETURN NULL; END $$;"
        " CREATE TRIGGER note AFTER UPDATE ON letter FOR EACH ROW EXECUTE FUNCTION note()"
    )

    assert at_rest(dlo, start(dlo, "state:open")).published == 700

    assert dlo.database.sql("SELECT count(*), count(DISTINCT id) FROM change") == [(700, 700)]
    assert dlo.database.sql("SELECT count(*) FROM hold") == [(0,)]


@pytest.mark.quick
def test_archiving_some_letters_of_a_block_takes_their_bytes_out_of_it(start_dlo, tmp_path):
    dlo = start_dlo(folder_config(tmp_path))
    load(dlo, [old_letter(n, "DISCARDED" if n == 17 else "OPEN") for n in range(10, 40)])
    staying = export(dlo, "state:open")
    assert b"order 17 failed" in unpacked_blocks(dlo.database)

    dlo.cli("archive", "run")

    assert dlo.database.sql("SELECT count(*) FROM block") == [(1,)]
    assert b"order 17 failed" not in unpacked_blocks(dlo.database)
    assert export(dlo) == staying


@pytest.mark.quick
def test_a_damaged_block_is_named_by_its_letters_and_by_an_erasure(dlo):
    def batch(name):
        requests = [report_request("orders", body=b'"%s-%d"' % (name, n)) for n in range(3)]
        return [each.id for each in report_all(dlo, requests)]

    damaged, whole = batch(b"first"), batch(b"second")
    damage_block_of(dlo.database, damaged[0])

    assert search_ids(dlo) == (damaged + whole)[::-1]
    assert all("damaged: in block " in get(dlo, each).source.defect for each in damaged)
    assert count(dlo, "body:second") == 3
    refused = dlo.cli("erase", "body:second-1", "--yes", status=1)
    assert "damaged" in refused.stdout + refused.stderr
    assert count(dlo) == 5
    dlo.cli("erase", "id:" + ",".join(damaged), "--yes")
    assert [each["id"] for each in parse(export(dlo))] == [whole[0], whole[2]]
    assert b"second-1" not in unpacked_blocks(dlo.database)
