"""The schemas that letters take along into exports and the archive."""

import base64
import gzip
import json

from harness.cold import archived, export, folder_config, load, old_letter, parse, unzstd
from harness.letters import get, report, search
from harness.orders import ORDER, counted, order_body, orders_config, problem, report_order
from harness.waiting import wait_until

SCHEMA = {"format": "avro", "files": [{"text": json.dumps(ORDER)}]}


def old_order(number, body):
    return old_letter(
        number, message={"id": f"m-{number}", "body": base64.b64encode(body).decode()}
    )


def test_an_export_is_read_by_a_dlo_that_has_no_registry(start_dlo, registry):
    registry.add(ORDER)
    dlo = start_dlo(orders_config(registry.url))
    letter = report_order(dlo, "o-1")
    report(dlo, "orders", body=gzip.compress(order_body("o-2")))
    report(dlo, "orders", body=b'{"order": "o-3"}')
    lines = export(dlo)
    assert [each.get("bodySchema") for each in parse(lines)] == [SCHEMA, SCHEMA, None]
    assert load(dlo, lines)["known"] == 3

    fresh = start_dlo({"keys": {"order": "body./order"}})
    load(fresh, lines)
    assert counted(fresh.restart(), "key.order:o-1,o-2") == (2, 0)
    assert export(fresh) == lines
    assert not any(each.HasField("body_schema") for each in [get(fresh, letter), *search(fresh)])


def test_a_schema_that_is_reported_or_imported_is_no_other_letters(dlo):
    body = order_body("o-1")
    load(dlo, [old_order(1, body) | {"bodySchema": SCHEMA}])
    reported = report(dlo, "orders", body=body, body_schema=SCHEMA).id
    load(dlo, [old_order(2, body) | {"bodySchema": {"format": "avro", "files": [{"text": "{"}]}}])

    assert counted(dlo, "body./order:o-1") == (1, 2)
    assert "name the registry" in problem(dlo, reported)
    assert "the schema that came with it" in problem(dlo, search(dlo, "message-id:m-2")[0].id)


def test_an_export_says_how_many_letters_lack_their_schema(start_dlo, registry):
    registry.status = 503
    dlo = start_dlo(orders_config(registry.url))
    report_order(dlo, "o-1")
    done = dlo.cli("export")
    assert len(parse(done.stdout)) == 1
    assert "1 letter was exported without its schema" in done.stderr


def test_the_archive_waits_for_a_registry_and_then_needs_none(start_dlo, registry, tmp_path):
    registry.add(ORDER)
    registry.status = 503
    dlo = start_dlo(folder_config(tmp_path) | orders_config(registry.url))
    load(dlo, [old_order(1, order_body("o-1")), old_order(2, order_body("o-2", schema_id=404))])
    dlo.cli("archive", "run", "--yes", status=None)
    assert len(search(dlo)) == 2

    registry.status = None
    wait_until(lambda: not any("HTTP 503" in problem(dlo, each.id) for each in search(dlo)))
    dlo.cli("archive", "run", "--yes")
    assert search(dlo) == []
    assert [each.get("bodySchema") for each in parse(unzstd(tmp_path))] == [SCHEMA, None]
    dlo.cli("archive", "verify")
    pages = list(dlo.pages("SearchArchive", query="key.order:none"))
    assert sum(page.unknown_count for page in pages) == 1

    fresh = start_dlo(folder_config(tmp_path) | {"keys": {"order": "body./order"}})
    (found,) = archived(fresh, "key.order:o-1")
    assert problem(fresh, found["id"]) == ""
    fresh.cli("archive", "restore", "key.order:o-1", "--yes")
    assert counted(fresh, "key.order:o-1") == (1, 0)


def test_large_schemas_make_an_exports_pages_shorter_and_its_counts_hold(start_dlo, registry):
    registry.add(ORDER | {"doc": "x" * 500_000})
    dlo = start_dlo(orders_config(registry.url))
    for _ in range(12):
        report_order(dlo, "o-1")
        report(dlo, "orders", body=b"\xff\x00")

    pages = list(dlo.pages("ExportLetters", query="body./order:o-1"))

    assert len(pages) > 1
    assert sum(len(page.letters) for page in pages) == 12
    assert sum(page.unknown_count for page in pages) == 12
