"""`dlo export` and `dlo import`."""

import csv
import io
import json
import random
import subprocess
import uuid

import grpc
import pytest

from harness.api import pb
from harness.cold import as_lines, export, folder_config, load, message_ids, old_letter, parse
from harness.letters import count, report
from harness.tools import require_tool


def test_an_export_imports_exactly_and_once(dlo, start_dlo):
    report(dlo, "orders", "boom\0tail", body=bytes(range(256)))
    report(dlo, "orders", body=b"")
    dlo.cli("discard", "tail", "--yes", "--note", "junk")
    lines = export(dlo)
    assert [entry["step"] for entry in parse(lines)[0]["timeline"]] == [
        "STEP_REPORTED",
        "STEP_DISCARDED",
    ]
    other = start_dlo()
    assert load(other, lines + lines) == {
        "stored": 2,
        "updated": 0,
        "known": 2,
        "erased": 0,
        "refused": 0,
        "doubtful": 0,
    }
    assert load(other, lines)["known"] == 2
    assert export(other) == lines
    assert other.database.sql("SELECT kind FROM event") == []

    dlo.cli("discard", "state:open", "--yes")
    assert load(other, export(dlo))["updated"] == 1
    assert export(other) == export(dlo)
    assert count(other, "state:open") == 0


def test_an_old_export_reopens_nothing(start_dlo, tmp_path):
    dlo = start_dlo(folder_config(tmp_path))
    nameless = [old_letter(n, "OPEN") for n in range(15)]
    load(dlo, nameless)
    old = export(dlo)
    dlo.cli("discard", "state:open", "--yes")
    assert load(dlo, old)["known"] == 15
    assert load(dlo, [letter | {"revision": 9} for letter in parse(old)])["known"] == 15
    dlo.cli("archive", "run")
    for store in dlo, start_dlo(folder_config(tmp_path)):
        assert load(store, old)["known"] == load(store, nameless)["known"] == 15
        assert count(store) == 0

    dlo.config = None
    assert "no archive.url" in dlo.restart().cli("import", "-", stdin=old, status=1).stderr


def test_equal_lines_without_ids_are_all_kept_once(shared_dlo, unique_name):
    twin = {"origin": {"queue": unique_name}, "message": {"body": "e30="}}
    others = [twin | {"labels": {"n": str(n)}} for n in range(1000)]
    assert load(shared_dlo, [twin, twin, *others, twin])["stored"] == 1003
    assert load(shared_dlo, [twin, twin, *others, twin])["known"] == 1003
    assert count(shared_dlo, f"queue:{unique_name} is:doubtful") == 2


@pytest.mark.parametrize("dated", [{}, {"receiveTime": "2024-03-05T00:00:00Z"}])
def test_an_equal_line_of_another_file_is_kept_as_doubtful(shared_dlo, unique_name, dated):
    payment = {"origin": {"queue": unique_name}, "message": {"body": "e30="}} | dated
    monday, tuesday = ([payment, payment | {"labels": {"day": day}}] for day in "12")
    assert [load(shared_dlo, file)["stored"] for file in [monday, tuesday] * 2] == [2, 2, 0, 0]
    assert count(shared_dlo, f"queue:{unique_name} is:doubtful") == 1

    def call(*letters):
        return [each.outcome for each in shared_dlo.call("ImportLetters", letters=letters).results]

    one, two, three = ({"origin": {"queue": unique_name}, "labels": {"n": n}} for n in "123")
    assert call(one, two) == call(one, three) == [pb.IMPORT_OUTCOME_STORED] * 2
    assert call(one, two) == call(one, three) == [pb.IMPORT_OUTCOME_KNOWN] * 2


def test_a_file_that_was_imported_before_files_were_told_apart_is_known(dlo):
    file = [old_letter(1, "OPEN"), old_letter(2, "OPEN")]
    load(dlo, file)
    dlo.database.sql("UPDATE import_content SET file = NULL")
    assert load(dlo, file)["known"] == 2
    assert load(dlo, file[:1])["stored"] == 1


def test_an_import_counts_what_it_stored_as_doubtful(shared_dlo, unique_name):
    lines = [old_letter(n, "OPEN", origin={"queue": unique_name}) for n in range(3)]
    assert load(shared_dlo, lines[:2])["doubtful"] == 0
    done = shared_dlo.cli("import", "-", stdin=as_lines(lines[1:]))
    assert done.stdout.startswith("Imported 2 letters; 1 stored as doubtful")
    assert load(shared_dlo, lines[1:])["doubtful"] == 0


def test_a_corrected_file_can_be_imported_as_the_same(shared_dlo, unique_name):
    good = as_lines(old_letter(n, origin={"queue": unique_name}) for n in range(3))
    advice = shared_dlo.cli("import", "-", stdin=good[:-9], status=1).stderr.split()[-2:]
    done = shared_dlo.cli("import", "-", *advice, stdin=good)
    assert done.stdout == "Imported 1 letter; 2 already known.\n"


def test_a_letter_larger_than_a_request_is_imported(dlo, start_dlo):
    report(dlo, "orders", body=random.Random(1).randbytes((16 << 20) - 100))
    report(dlo, "orders", body=b"small")
    dlo.cli("discard", "state:open", "--yes", "--note", "n" * 1000)
    lines = export(dlo)
    other = start_dlo()
    assert load(other, lines)["stored"] == 2
    assert export(other) == lines
    assert other.database.sql("SELECT count(*) FROM import_piece") == [(0,)]

    # Together these are more than the program keeps in memory while it reads the file.
    nameless = {key: value for key, value in parse(lines)[0].items() if key != "id"}
    assert load(other, [nameless, old_letter(1), nameless])["stored"] == 3


def test_pieces_that_do_not_add_up_are_refused(shared_dlo):
    piece = {"upload_id": str(uuid.uuid4()), "size": 10, "offset": 5, "bytes": b"12345"}
    for change, complaint in [
        ({}, "piece at byte 0 is missing"),
        ({"offset": 6}, "within its size"),
        ({"size": 1 << 40}, "limit of 1000 MiB"),
        ({"size": 5, "offset": 0}, "not a valid"),
    ]:
        with pytest.raises(grpc.RpcError, match=complaint):
            shared_dlo.call("ImportLetters", piece=piece | change)


def test_a_letter_from_a_clock_that_was_ahead_is_exported_and_imported(start_dlo, clock):
    clock.set(400)
    dlo = start_dlo(env=clock.env)
    report(dlo, "orders")
    clock.set(0)
    assert load(start_dlo(), export(dlo))["stored"] == 1


def test_a_letter_that_was_being_replayed_comes_in_doubtful(shared_dlo, unique_name):
    load(shared_dlo, [old_letter(1, "REPLAYING", origin={"queue": unique_name})])
    assert count(shared_dlo, f"queue:{unique_name} state:open is:doubtful") == 1


def test_how_a_file_was_saved_does_not_matter(shared_dlo, unique_name):
    clean = as_lines(old_letter(n, origin={"queue": unique_name}) for n in range(3))
    assert load(shared_dlo, clean)["stored"] == 3
    zstd = [require_tool("zstd"), "-cq"]
    compressed = subprocess.run(zstd, input=clean.encode(), capture_output=True).stdout
    for saved in [
        "\ufeff" + clean.replace("\n", "\r\n"),
        "\n" + clean.replace("\n", "\n \t\n"),
        clean.rstrip(),
        clean.replace("receiveTime", "receive_time"),
        compressed,
    ]:
        assert shared_dlo.json("import", "-", stdin=saved)[0]["known"] == 3
    for saved, complaint in [
        (clean.encode("utf-16"), "UTF-16"),
        (compressed[:-5], "cut short"),
        ("[\n{}\n]", "JSON array"),
        (export(shared_dlo, "queue:none", "--format", "csv"), "is CSV"),
    ]:
        assert complaint in shared_dlo.cli("import", "-", stdin=saved, status=1).stderr


def test_a_bad_line_is_named_and_the_rest_are_stored(start_dlo):
    dlo = start_dlo({"limits": {"request_bytes": "4KiB"}})
    bad = {
        2: ('{"origin": ', ""),
        3: ("{}", "origin.queue is required"),
        4: (json.dumps(old_letter(4, id="7")), "is not an id"),
        5: (json.dumps(old_letter(5, receiveTime="2999-01-01T00:00:00Z")), "in the future"),
        6: (json.dumps(old_letter(6, id="018e0000-0000-7000-8000-000000000000")), "not the time"),
    }
    lines = [
        json.dumps(old_letter(1)),
        *(line for line, _ in bad.values()),
        json.dumps(old_letter(7, message={"id": "m-7", "body": "A" * 8000})),
        json.dumps(old_letter(8)),
    ]
    done = dlo.cli("import", "-", stdin="\n".join(lines), status=1)
    assert done.stdout == "Imported 3 letters; 5 refused.\n"
    complaints = sorted(line for line in done.stderr.splitlines() if line.startswith("line"))
    for said, (number, (_, why)) in zip(complaints, bad.items(), strict=True):
        assert said.startswith(f"line {number}: ") and why in said
    assert message_ids(parse(export(dlo))) == ["m-1", "m-7", "m-8"]


def test_an_import_keeps_to_the_limit_of_causes(start_dlo):
    dlo = start_dlo({"limits": {"causes_per_origin": 2}})
    load(dlo, [old_letter(n, failure={"type": f"Bug{letter}"}) for n, letter in enumerate("ABCDE")])
    assert sorted(cause["totalCount"] for cause in dlo.json("causes")) == [1, 1, 3]


def test_no_cell_of_a_csv_is_a_formula(shared_dlo, unique_name):
    texts = ["=1+1", "+1", "-1", "@A1", " =1", "\t=1", "\r=1", "a\n=1", 'a;"=1', 'say "é", =1']
    for text in texts:
        report(shared_dlo, unique_name, text, message={"id": text})
    saved = export(shared_dlo, f"queue:{unique_name}", "--format", "csv").removeprefix("\ufeff")
    rows = list(csv.DictReader(io.StringIO(saved)))
    assert [rows[0]["text"], rows[-1]["text"], len(rows)] == ["'=1+1", texts[-1], len(texts)]
    for delimiter in ",;":
        for row in csv.reader(io.StringIO(saved), delimiter=delimiter):
            assert not [cell for cell in row if cell.lstrip(' "').startswith(tuple("=+-@\t\r"))]
