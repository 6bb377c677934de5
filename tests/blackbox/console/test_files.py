"""Letters that leave the store and come back in the console: an archive on S3, erasure, export and
import."""

import json

import pytest
from playwright.sync_api import expect

from harness.access import token_entry
from harness.browser import button, review
from harness.cold import KEYS, archived, as_lines, export, folder_config, load, old_letter
from harness.letters import count, report, search
from harness.minio import KEY_ID, SECRET

pytestmark = pytest.mark.slow


def downloaded(page, within):
    with page.expect_download() as download:
        button(within, "Download").click()
    return download.value.path().read_bytes()


def test_an_archive_on_s3_is_run_verified_searched_restored_and_erased(
    start_dlo, open_console, minio
):
    bucket = minio.make_bucket()
    archive = {"url": f"s3://{bucket}/dlo", "endpoint": minio.url, "automatic": False}
    archive |= {"access_key_id": KEY_ID, "secret_access_key": SECRET, "file_letters": 30}
    dlo = start_dlo({"keys": KEYS, "archive": archive}, env={"no_proxy": "*"})
    load(dlo, [old_letter(7000 + n, failure={"text": "no funds"}) for n in range(60)])

    page = open_console(dlo, "/archive")
    dialog = page.get_by_role("dialog")
    button(page, "Run…").click()
    page.get_by_label("Received before").fill("2024-03-01")
    expect(dialog).to_contain_text("No letter is due.")
    page.get_by_label("Received before").fill("2024-04-01")
    expect(dialog).to_contain_text("Archives 60 letters of 2024-03.")
    review(page, "archive-run")
    button(page, "Start the run").click()
    expect(page.get_by_text("done", exact=True)).to_be_visible()
    expect(page.get_by_role("region", name="Letters")).to_contain_text("Archived60")
    assert count(dlo) == 0

    page.get_by_role("link", name="Go to the archive").click()
    button(page, "Count").click()
    expect(page.get_by_text("60 archived letters", exact=True)).to_be_visible()
    button(page, "Verify…").click()
    button(page, "Verify").click()
    expect(dialog).to_contain_text("Verified 60 letters in 2 files.")
    page.keyboard.press("Escape")

    page.get_by_role("combobox").fill("7007")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="key.order:7007").click()
    expect(page.get_by_text("1 archived letter, oldest first")).to_be_visible()
    review(page, "archive-search")
    page.locator("a.row-link").click()
    button(page, "Restore…").click()
    button(page, "Restore 1 letter").click()
    expect(button(page, "Reopen…")).to_be_visible()

    page.goto(f"{dlo.http_url}/#/archive?q=key.order:7005..7009")
    button(page, "Restore all…").click()
    page.get_by_label("Note").fill("disputed")
    review(page, "restore")
    button(page, "Restore 5 letters").click()
    expect(page.get_by_text("Restored 4 letters; the store already had 1.")).to_be_visible()
    expect(page.get_by_text("5 letters, newest first")).to_be_visible()

    page.get_by_role("combobox").fill("key.order:7009,7040")
    page.keyboard.press("Enter")
    expect(page.get_by_text("1 letter, newest first")).to_be_visible()
    button(page, "Erase…").click()
    expect(dialog).to_contain_text("Found 1 letter in the store and 1 in the archive.")
    expect(button(page, "Erase 2 letters")).to_be_disabled()
    dialog.get_by_role("checkbox").check()
    review(page, "erase")
    button(page, "Erase 2 letters").click()
    receipt = page.get_by_role("region", name="Receipt")
    expect(receipt).to_contain_text("The erasure is complete.")
    review(page, "receipt")
    saved = downloaded(page, receipt).decode()
    for line in (
        "1 letter in the store and 1 in the archive",
        "key.order:7009,7040",
        "cannot reach",
    ):
        assert line in saved
    assert (count(dlo), len(archived(dlo))) == (4, 58)
    page.go_back()
    expect(page.get_by_text("No letter matches")).to_be_visible()
    page.go_forward()
    page.reload()
    expect(receipt).to_contain_text("Archive files rewritten2")


def test_a_damaged_file_fails_a_verification_and_an_erasure(start_dlo, open_console, tmp_path):
    dlo = start_dlo(folder_config(tmp_path))
    load(dlo, [old_letter(n) for n in range(15)])
    dlo.cli("archive", "run")
    damaged = sorted(tmp_path.glob("*/*.jsonl.zst"))[0]
    damaged.write_bytes(damaged.read_bytes()[:-20])
    report(dlo, "orders", "ann has no funds")

    page = open_console(dlo, "/archive?q=id:018e0df0-0000-7000-8000-000000000001")
    dialog = page.get_by_role("dialog")
    button(page, "Verify…").click()
    button(page, "Verify").click()
    expect(dialog).to_contain_text("Found fault with 1 file.")
    expect(dialog).to_contain_text(damaged.name)
    review(page, "verify-fault")

    page.goto(f"{dlo.http_url}/#/letters?q=mentions:ann")
    button(page, "Erase…").click()
    expect(dialog.get_by_text("Would be left:")).to_contain_text(damaged.name)
    dialog.get_by_role("checkbox").check()
    button(page, "Erase 1 letter").click()
    receipt = page.get_by_role("region", name="Receipt")
    expect(receipt).to_contain_text("The erasure is not complete.")
    expect(receipt).to_contain_text(damaged.name)


def test_a_large_erasure_asks_for_approval(start_dlo, open_console):
    tokens = [token_entry(name, "admin") for name in ("ann", "bob")]
    dlo = start_dlo({"approval": {"above": 1}, "tokens": tokens}, token="ann")
    for _ in range(2):
        report(dlo, "orders")
    page = open_console(dlo, "/letters?q=queue:orders")
    page.get_by_label("Token").fill("ann")
    button(page, "Sign in").click()
    button(page, "Erase…").click()
    page.get_by_role("dialog").get_by_role("checkbox").check()
    button(page, "Ask for approval").click()
    expect(page.get_by_role("heading", name="Erasure of 2 letters")).to_be_visible()
    assert count(dlo) == 2


def test_an_export_is_the_file_of_the_command_line(shared_dlo, open_console, unique_name):
    query = f"queue:{unique_name}"
    for body in (b'{"n":730100200300400517}', b'{"n":"=1+1"}', b"{}"):
        report(shared_dlo, unique_name, body=body)
    page = open_console(shared_dlo, f"/letters?q={query}")
    dialog = page.get_by_role("dialog")
    button(page, "Export…").click()
    assert downloaded(page, dialog).decode() == export(shared_dlo, query)

    button(page, "CSV").click()
    page.get_by_label("Columns").fill("id,qeue")
    button(dialog, "Download").click()
    expect(page.get_by_role("alert")).to_contain_text("qeue")
    page.get_by_label("Columns").fill("id, body./n")
    page.get_by_label("For a spreadsheet").check()
    table = downloaded(page, dialog)
    flags = ("--columns", "id,body./n", "--spreadsheet")
    assert table == shared_dlo.cli("export", query, *flags, binary=True).stdout
    assert b"'730100200300400517" in table and b"'=1+1" in table
    expect(dialog).to_contain_text("body./n: 1 cell left empty")
    review(page, "export")


def test_a_file_is_checked_imported_once_and_known_to_the_command_line(start_dlo, open_console):
    # The file takes several requests, and the first is too large.
    dlo = start_dlo({"limits": {"request_bytes": "64KiB"}})
    letters = [old_letter(n, "OPEN", labels={"pad": "x" * 900}) for n in range(100)]
    lines = as_lines(letters[:90]) + "\r\n{oops\n" + as_lines(letters[90:]).rstrip()
    page = open_console(dlo, "/letters")
    dialog = page.get_by_role("dialog")

    def check(content):
        file = {"name": "letters.jsonl", "mimeType": "text/plain", "buffer": content.encode()}
        page.get_by_label("File", exact=True).set_input_files(file)
        button(page, "Check the file").click()

    button(page, "Import…").click()
    for content, complaint in [
        ("", "empty"),
        ("id,state\n", "is CSV"),
        (as_lines(letters[:3]) + json.dumps({"labels": {"a": "x" * 70_000}}), "Line 4 is larger"),
    ]:
        check(content)
        expect(page.get_by_role("alert")).to_contain_text(complaint)
    check(lines)
    expect(dialog.get_by_role("cell", name="92", exact=True)).to_be_visible()
    assert count(dlo) == 0
    review(page, "import")
    button(page, "Import 100 letters").click()
    expect(dialog).to_contain_text("Stored100Updated0Already known0Erased earlier0Refused1")
    review(page, "imported")
    (again,) = dlo.json("import", "-", stdin=lines, status=1)
    assert (again["known"], count(dlo), count(dlo, "is:doubtful")) == (100, 100, 0)


def test_a_letter_is_reported_by_hand(shared_dlo, open_console, unique_name):
    page = open_console(shared_dlo, "/letters")
    button(page, "Report…").click()
    button(page, "Add a header").click()
    typed = {"Queue": unique_name, "Error": "stuck", "Body": "é", "Header": "a=b", "Value": "c"}
    for label, text in typed.items():
        page.get_by_role("dialog").get_by_label(label, exact=True).fill(text)
    review(page, "report")
    button(page, "Store the letter").click()
    expect(page.get_by_role("heading", name="stuck")).to_be_visible()
    (letter,) = search(shared_dlo, f"queue:{unique_name}")
    (header,) = letter.message.headers
    assert (letter.message.body.decode(), header.name, header.text) == ("é", "a=b", "c")
