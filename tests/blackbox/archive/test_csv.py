"""`dlo export --format csv --columns`: exact for a program, and harmless in a spreadsheet."""

import csv
import gzip
import io
import json
import re

import pytest

from harness.bodies import report_bodies
from harness.letters import report
from harness.server import run_dlo

LONG_ID = "730100200300400517"


def table(text, delimiter=","):
    return list(csv.reader(io.StringIO(text.lstrip("\ufeff"), newline=""), delimiter=delimiter))


def export(dlo, queue, columns, *flags):
    return dlo.cli("export", f"queue:{queue}", "--format", "csv", "--columns", columns, *flags)


def report_values(dlo, queue, values):
    return report_bodies(dlo, queue, [f'{{"v": {value}}}'.encode() for value in values])


def unguard(cell):
    return re.sub(r"""((?:\A|[;\r\n])[\s"]*)'""", r"\1", cell)


@pytest.mark.quick
def test_columns_are_fields_and_what_every_letter_has(start_dlo):
    dlo = start_dlo({"keys": {"order": "body./order"}})
    body = f'{{"order": {LONG_ID}, "amount": -19.90, "a,b": "x", "items": [1, "é"]}}'
    letter = report(
        dlo,
        "pay",
        "no\nmoney",
        body=gzip.compress(body.encode()),
        message={"id": "m-1", "headers": [{"name": "x,y", "int32": 7}]},
        labels={"version": "2.10"},
    )
    columns = 'ID, queue,error,message-id,key.order,body./amount,header."x,y","body./a,b"'
    done = export(dlo, "pay", columns, "--columns", "label.version,body./items,body")

    assert done.stdout.startswith("\ufeffID,") and done.stdout.count("\r\n") == 2
    assert dict(zip(*table(done.stdout), strict=True)) == {
        "ID": letter.id,
        "queue": "pay",
        "error": "no\\nmoney",
        "message-id": "m-1",
        "key.order": LONG_ID,
        "body./amount": "-19.90",
        'header."x,y"': "7",
        "body./a,b": "x",
        "label.version": "2.10",
        "body./items": '[1, "é"]',
        "body": body,
    }


def test_every_column_that_the_help_names_exists(shared_dlo, unique_name):
    listed = run_dlo("export", "-h").stdout.split("one of:")[1].split(".")[0]
    names = [name for name in re.findall(r"\w+", listed) if name != "or"]
    origin = {"queue": unique_name, "partition": 0, "offset": 9, "consumer": "ledger"}
    report(shared_dlo, "", origin=origin, message={"key": b"k", "content_type": "a/b"})
    row = dict(zip(*table(export(shared_dlo, unique_name, ",".join(names)).stdout), strict=True))
    wanted = ["partition", "offset", "consumer", "record_key", "content_type", "job", "body_bytes"]
    assert [row[name] for name in wanted] == ["0", "9", "ledger", "k", "a/b", "", "2"]
    assert row["time"] == row["failed"] and row["text"] == row["error"] == "it failed"


def test_numbers_keep_their_digits_and_a_spreadsheet_can_be_made_to(shared_dlo, unique_name):
    kept = ["-19.90", '"-5"', "1e3", "0", "0.5", "123456789012345"]
    fragile = [LONG_ID, f'"-{LONG_ID}"', '"007"', "0.1234567890123456", "1e400"]
    report_values(shared_dlo, unique_name, kept + fragile)
    kept, fragile = ([value.strip('"') for value in values] for values in (kept, fragile))

    done = export(shared_dlo, unique_name, "body./v")
    assert done.stdout.split()[1:] == kept + [f'"{value}"' for value in fragile]
    assert "body./v: 5 cells with a number that is exact in the file" in done.stderr
    done = export(shared_dlo, unique_name, "body./v", "--spreadsheet")
    assert [cell for (cell,) in table(done.stdout)[1:]] == kept + [f"'{v}" for v in fragile]
    assert done.stderr == ""


def test_no_cell_is_a_formula_and_every_text_comes_back(shared_dlo, unique_name):
    texts = ["=1+1", "+1", "-1+1", "@A1", " =1", "\t=1", "\r=1", "a\n=1", 'a;"=1', "＝1", "'=1"]
    texts += ['say "é", =1', "-", "-2;=1", "C:\\new", "hex:00", "<undecoded>"]
    report_values(shared_dlo, unique_name, map(json.dumps, texts))

    saved = export(shared_dlo, unique_name, "body./v,header.a;=1,body./v").stdout

    assert [unguard(row[0]) for row in table(saved)[1:]] == texts
    assert '"hex:00"' in saved and '"<undecoded>"' in saved
    for delimiter in ",;":
        for row in table(saved, delimiter):
            assert not [cell for cell in row if cell.lstrip(' "').startswith(tuple("=+-@＝\t\r"))]


def test_missing_empty_undecoded_binary_and_cut_cells_differ_and_are_told(shared_dlo, unique_name):
    long = json.dumps("x" + "é" * 20_000)
    report_values(shared_dlo, unique_name, ["null", '""', '"\\u001b[2J"', '"\\ud800"', long])
    report_bodies(shared_dlo, unique_name, [b"{}", b"\x00\x01\xfe\xff"])

    done = export(shared_dlo, unique_name, "state,body./v")

    assert [line.removeprefix("open,") for line in done.stdout.splitlines()[1:]] == [
        "",
        '""',
        "hex:1b5b324a",
        "hex:eda080",
        f'"x{"é" * 15_999}…"',
        "",
        "<undecoded>",
    ]
    told = ["2 cells left empty", "1 cell written as <undecoded>", "2 cells written as hex", "cut"]
    for words, line in zip(told, done.stderr.splitlines(), strict=True):
        assert line.startswith("warning: body./v: ") and words in line
    assert len(table(export(shared_dlo, unique_name, "body./v").stdout)[1]) == 1


def test_rows_that_are_larger_than_their_letters_all_come_once(shared_dlo, unique_name):
    ids = report_values(shared_dlo, unique_name, [json.dumps("x" * 30_000)] * 5)
    columns = ",".join(["id"] + ["body./v"] * 60)
    assert [row[0] for row in table(export(shared_dlo, unique_name, columns).stdout)[1:]] == ids
    rest = export(shared_dlo, unique_name, "id", "--after", ids[2]).stdout
    assert rest.split()[1:] == ids[3:]


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--columns", "id,qeue"], 'column `qeue`: unknown field; did you mean "queue"?'),
        (["--columns", "haeder.x"], 'did you mean "header.x"?'),
        (["--columns", "=1+1"], "key.NAME, header.NAME"),
        (["--columns", "key.order"], "unknown key"),
        (["--columns", "id,,queue"], "empty name"),
        (["--columns", 'header."a,b'], "quote is not closed"),
        (["--columns", "id", "--format", "jsonl"], "need --format csv"),
    ],
)
def test_a_bad_column_is_refused_before_any_output(shared_dlo, flags, complaint):
    done = shared_dlo.cli("export", *flags, status=2)
    assert complaint in done.stderr and done.stdout == ""


def test_an_import_says_that_a_csv_is_no_export(shared_dlo):
    for columns in ("queue", "body./amount,id", 'header."a,b"'):
        saved = export(shared_dlo, "none", columns).stdout
        for copy in (saved, saved.replace(",", ";")):
            assert "is CSV" in shared_dlo.cli("import", "-", stdin=copy, status=1).stderr


def test_an_exported_column_is_a_list_to_confirm(shared_dlo, unique_name, tmp_path):
    report_values(shared_dlo, unique_name, [LONG_ID, '"007"', '"=a;-b"', "-5", '"a,\\"b"'])
    saved = tmp_path / "paid.csv"
    saved.write_bytes(export(shared_dlo, unique_name, "body./v", "--spreadsheet").stdout.encode())
    report_values(shared_dlo, unique_name, ['"unpaid"'])

    shared_dlo.cli(
        "confirm", f"queue:{unique_name}", "--field", "body./v", "--values", saved, "--yes"
    )

    succeeded = export(shared_dlo, unique_name, "succeeded").stdout.split()[1:]
    assert succeeded == ["true"] * 5 + ["false"]
