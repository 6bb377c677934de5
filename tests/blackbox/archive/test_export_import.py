"""`dlo export` and `dlo import`."""

import csv
import io
import json
import subprocess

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
    assert load(shared_dlo, [*others[5:], twin, twin, twin])["stored"] == 0
    assert count(shared_dlo, f"queue:{unique_name} is:doubtful") == 2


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
        7: (json.dumps(old_letter(7, message={"body": "A" * 8000})), ""),
    }
    lines = [
        json.dumps(old_letter(1)),
        *(line for line, _ in bad.values()),
        json.dumps(old_letter(8)),
    ]
    done = dlo.cli("import", "-", stdin="\n".join(lines), status=1)
    assert done.stdout == "Imported 2 letters; 6 refused.\n"
    for said, (number, (_, why)) in zip(sorted(done.stderr.splitlines()), bad.items(), strict=True):
        assert said.startswith(f"line {number}: ") and why in said
    assert message_ids(parse(export(dlo))) == ["m-1", "m-8"]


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
