"""The server writes an export's file and reads an import's, so that every client does it alike."""

import json

import pytest

from harness.api import pb
from harness.cold import as_lines, load, old_letter
from harness.letters import count, report


def test_content_that_outgrows_its_letters_is_paged_whole(shared_dlo, unique_name):
    # JSON takes six bytes for each of these.
    labels = {f"l{n}": "\x01" * 1000 for n in range(20)}
    message = {"headers": [{"name": "h", "text": "\x01" * 200_000}]}
    ids = [report(shared_dlo, unique_name, message=message, labels=labels).id for _ in range(5)]
    request = {"query": f"queue:{unique_name}", "format": pb.EXPORT_FORMAT_JSONL}
    pages = list(shared_dlo.pages("ExportLetters", **request))
    lines = b"".join(page.content for page in pages).splitlines()
    assert [json.loads(line)["id"] for line in lines] == ids
    assert [page.letter_count for page in pages] == [2, 2, 1]
    assert (pages[0].last_id, len(pages[0].letters)) == (ids[1], 0)


def test_a_csv_has_one_heading_and_each_page_its_notes(shared_dlo, unique_name):
    for body in (b'{"n":1}', b"{}", b"{}"):
        report(shared_dlo, unique_name, body=body)
    request = {"format": pb.EXPORT_FORMAT_CSV, "columns": ["state, body./n"], "page_size": 2}
    pages = list(shared_dlo.pages("ExportLetters", query=f"queue:{unique_name}", **request))
    text = b"".join(page.content for page in pages).decode()
    assert text == "\ufeffstate,body./n\r\nopen,1\r\nopen,\r\nopen,\r\n"
    assert [(note.column, note.count) for page in pages for note in page.notes] == [
        ("body./n", 1)
    ] * 2


def test_lines_are_known_to_dlo_import_and_a_bad_one_is_named(dlo):
    parts = [as_lines([old_letter(1)]) + "\n{oops\n", as_lines([old_letter(2), {"origin": {}}])]
    lines = [{"content": part.encode(), "offset": 3 * n} for n, part in enumerate(parts)]
    first = dlo.call("ImportLetters", lines=lines[0] | {"dry_run": True})
    checked = dlo.call("ImportLetters", lines=lines[1] | {"dry_run": True, "digest": first.digest})
    assert ([each.line for each in first.results], first.letter_count, count(dlo)) == ([3], 1, 0)

    outcomes, import_id = [], ""
    for each in lines:
        done = dlo.call("ImportLetters", lines=each, file_id=checked.file_id, import_id=import_id)
        outcomes += [(result.line, result.outcome) for result in done.results]
        import_id = done.import_id
    stored, refused = pb.IMPORT_OUTCOME_STORED, pb.IMPORT_OUTCOME_REFUSED
    assert outcomes == [(1, stored), (3, refused), (4, stored), (5, refused)]
    (again,) = dlo.json("import", "-", stdin="".join(parts), status=1)
    assert (again["stored"], again["known"]) == (0, 2)
    assert load(dlo, [old_letter(1)])["stored"] == 1  # Another file.


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "empty"),
        (b"\x28\xb5\x2f\xfd", "zstd -d"),
        (b"\x1f\x8b", "gzip"),
        (b"id,state\r\n", "is CSV"),
        (b"[{}]", "JSON array"),
        (b"{}\n" * 1001, "limit is 1000"),
    ],
    ids=range(6),
)
def test_a_file_of_another_kind_is_refused(shared_dlo, content, complaint):
    lines = {"content": content, "dry_run": True}
    assert complaint in shared_dlo.refusal("ImportLetters", lines=lines).details()
