"""Keys in bodies that were not read, or were read in another way, when they were indexed."""

import base64
import gzip
import json

from harness.cold import archived, folder_config, load, old_letter
from harness.letters import report, report_all, report_request, search_ids
from harness.orders import ORDER, UNDECODED, await_whole_index, counted, marked_blocks, order_body

KEYS = {"keys": {"order": "body./order"}}


def with_schema_file(folder):
    (folder / "order.avsc").write_text(json.dumps(ORDER))
    return {"decoders": [{"match": "queue:orders", "schema": str(folder / "order.avsc")}]}


def test_a_page_skips_many_undecoded_letters_and_a_count_does_not(start_dlo):
    dlo = start_dlo(KEYS)
    wanted = report(dlo, "orders", body=gzip.compress(b'{"order": "o-1"}')).id
    report(dlo, "orders", body=b"\xff\x00")
    page = dlo.call("SearchLetters", query="key.order:o-1")
    assert (page.unknown_count, page.has_more_unknown) == (1, False)

    report_all(dlo, [report_request("orders", body=b"\xff\x00")] * 1200)

    page = dlo.call("SearchLetters", query="key.order:o-1")
    assert ([each.id for each in page.letters], page.has_more_unknown) == ([wanted], True)
    assert counted(dlo, "key.order:o-1") == (1, 1201)


def test_a_new_decoder_and_a_new_key_reach_the_letters_that_came_before(start_dlo, tmp_path):
    dlo = start_dlo(KEYS)
    orders = [f"o-{n}" for n in range(2500)]
    report_all(dlo, [report_request("orders", body=order_body(each)) for each in orders])
    assert marked_blocks(dlo, UNDECODED) > 0

    dlo.config = {"keys": KEYS["keys"] | {"customer": "body./customer"}} | with_schema_file(
        tmp_path
    )
    dlo.restart()
    assert len(search_ids(dlo, "key.order:o-7")) == 1

    await_whole_index(dlo)
    assert marked_blocks(dlo, UNDECODED) == 0
    assert counted(dlo, "key.customer:ann") == (2500, 0)
    assert counted(dlo, "key.order:o-0,o-499,o-500,o-2499") == (4, 0)


def test_what_the_last_release_could_not_read_is_found(start_dlo, release, tmp_path):
    body = gzip.compress(b'{"order": "o-1"}')
    config = folder_config(tmp_path) | KEYS
    old = start_dlo(config, program=release)
    letter = report(old, "orders", body=body).id
    cold = old_letter(1, message={"body": base64.b64encode(body).decode()})
    old.cli("import", "-", stdin=json.dumps(cold), program=release)
    old.cli("archive", "run", "--yes", program=release)
    old.stop()

    dlo = start_dlo(config, database=old.database)
    assert search_ids(dlo, "key.order:o-1") == [letter]
    assert len(archived(dlo, "key.order:o-1")) == 1
    await_whole_index(dlo)
    assert search_ids(dlo, "key.order:o-1") == [letter]


def test_the_archives_filter_holds_under_other_decoders_only_for_plain_json(start_dlo, tmp_path):
    folder = tmp_path / "archive"
    folder.mkdir()
    dlo = start_dlo(folder_config(folder, file_letters=1) | KEYS | with_schema_file(tmp_path))
    bodies = [order_body("o-1"), b'{"order": "o-2"}']
    messages = [{"body": base64.b64encode(each).decode()} for each in bodies]
    load(dlo, [old_letter(n, message=each) for n, each in enumerate(messages)])
    dlo.cli("archive", "run", "--yes")

    def skipped_files():
        pages = dlo.pages("SearchArchive", query="key.order:ann")
        return sum(page.skipped_file_count for page in pages)

    assert skipped_files() == 2
    (tmp_path / "order.avsc").write_text(json.dumps(ORDER | {"fields": ORDER["fields"][::-1]}))
    dlo.restart()
    assert skipped_files() == 1
    assert len(archived(dlo, "key.order:ann")) == 1
