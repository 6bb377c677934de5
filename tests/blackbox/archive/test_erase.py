"""`dlo erase`."""

import base64
import hashlib
import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from harness.api import pb
from harness.blocks import unpacked_blocks
from harness.cold import (
    APRIL,
    archived,
    export,
    folder_config,
    load,
    message_ids,
    old_letter,
    parse,
    unzstd,
)
from harness.draining import rabbit_config
from harness.letters import count, get, report
from harness.postgres import postgres_program
from harness.process import run
from harness.replays import at_rest, job_of, plan, start
from harness.waiting import wait_until

NAME = "Zaphod"
TRACE = "java.lang.IllegalStateException: no\n" + "".join(
    f"\tat com.shop.{NAME}.step{n}(Shop.java:{n})\n" for n in range(9)
)


def tables_that_hold(dlo, text):
    tables = dlo.database.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    holds = "SELECT 1 FROM {} t WHERE t::text ILIKE %s OR t::text LIKE %s"
    patterns = [f"%{text}%", f"%{text.encode().hex()}%"]
    return [name for (name,) in tables if dlo.database.sql(holds.format(name), patterns)]


def b64(value):
    return base64.b64encode(json.dumps(value).encode()).decode()


def everything(dlo, folder):
    """A dump of the store, its letters and the archive, in lower case and with bytes decoded."""
    dump = run([postgres_program("pg_dump"), dlo.database.url])
    binary = [bytes.fromhex(digits) for digits in re.findall(r"\\x((?:[0-9a-f]{2})+)", dump)]
    binary.append(unpacked_blocks(dlo.database))
    lines = export(dlo) + unzstd(folder)
    binary += [base64.b64decode(body) for body in re.findall(r'"body":"([^"]*)"', lines)]
    binary += [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
    return (dump + lines + b"\n".join(binary).decode(errors="replace") + dlo.logs()).lower()


def erase(dlo, *query, status=0):
    (receipt,) = dlo.json("erase", *query, "--yes", status=status)
    assert receipt["complete"] == (status == 0) == (receipt["left"] == [])
    return receipt | {"cleared": {each["place"]: each["count"] for each in receipt["cleared"]}}


def test_no_planted_value_is_left_and_nothing_else_goes(start_dlo, endpoint, tmp_path):
    endpoint.status = 503
    dlo = start_dlo(
        folder_config(tmp_path)
        | {
            "keys": {"customer": "body./customer", "order": "body./order"},
            "notifiers": {"hook": {"type": "webhook", "url": endpoint.url}},
            "alerts": [{"name": "bugs", "on": "new_cause", "notify": ["hook"], "wait": "0s"}],
            "rules": [{"name": "undo", "match": "queue:saga", "compensate": {"webhook": "hook"}}],
        }
    )
    hers = {"customer": 1, "order": 7, "name": "Ann Lee", "card": "4111111122223333", "to": "张伟"}
    others = [{"customer": 2, "name": "Ann Smith"}, {"customer": 3, "name": "Bob Lee"}]
    failure = {"type": "Timeout", "text": "timeout for ann@example.com"}
    note = "timeout: ANN@example.com (Ann Lee, 张伟的卡 4111111122223333) called"
    old = [old_letter(n, "OPEN", message={"body": b64(others[n % 2])}) for n in range(20)]
    old[3] |= {"message": {"body": b64(hers)}, "failure": failure}
    old[4] |= {"failure": {"type": "Timeout", "text": "timeout"}}
    load(dlo, old)
    for query in "ann@example.com", "key.order:7", "body:11112222", "timeout", "key.customer:2":
        dlo.cli("discard", query, "--yes")
        dlo.cli("reopen", "queue:orders", "--yes")
    dlo.cli("discard", "queue:orders", "--yes", "--note", note)
    dlo.cli("archive", "run", "--note", note)
    dlo.cli("archive", "restore", "key.customer:3", "--yes")

    body = json.dumps(hers).encode()
    bug = {"code": "ZQ4711", "fingerprint": "shared"}
    shared = report(dlo, "pay", body=body, failure=bug)
    report(dlo, "pay", failure=bug | {"code": "other"})
    report(dlo, "inbox.of.zq", body=body)
    queued = report(dlo, "saga", body=body, failure={"code": "ZQ4712"})
    dlo.call("UpdateCause", id=shared.cause_id, cause_note=note)
    wait_until(lambda: dlo.database.sql("SELECT count(*) FROM outbox") == [(3,)], "the notices")
    tried = (
        "UPDATE compensation SET due_at = 'infinity' WHERE attempts > 0 AND NOT held RETURNING 1"
    )
    wait_until(lambda: dlo.database.sql(tried), "the compensation to be put off")
    planted = ["ann@", "ann lee", "11112222", "张伟", "zq471", "inbox.of.zq", "key.order:7"]
    before = everything(dlo, tmp_path)
    assert [value for value in planted if value not in before] == []

    receipt = erase(dlo, "key.customer:1", "--note", "asked by ann@example.com")

    after = everything(dlo, tmp_path)
    assert [value for value in planted if value in after] == []
    assert (receipt["stored"], receipt["archived"], receipt["rewrittenFileCount"]) == (3, 1, 2)
    assert {"recorded queries": 3, "queued compensations": 1, "queued notices": 3}.items() <= (
        receipt["cleared"].items()
    )
    assert "backups and WAL" in receipt["outOfReach"][0]
    assert dlo.database.sql("SELECT 1 FROM compensation WHERE letter = %s", [queued.id]) == []
    assert dlo.database.sql("SELECT 1 FROM erasure UNION SELECT 1 FROM erasure_words") == []
    queries = [entry["query"] for entry in dlo.json("audit", "--action", "discard")]
    assert queries == ["queue:orders", "key.customer:2", "timeout", "body:?", "key.order:?", "?"]
    notes = {letter["timeline"][-1]["note"] for letter in archived(dlo)}
    assert notes == {"timeout: ? (?, ?的卡 ?) called"}
    assert dlo.json("archive", "verify")[0]["letterCount"] == 19


def test_nothing_is_left_and_nothing_brings_it_back(start_dlo, tmp_path):
    dlo = start_dlo(folder_config(tmp_path))
    theirs = {"labels": {"customer": NAME}, "failure": {"text": f"{NAME} has no card"}}
    load(dlo, [old_letter(n, **(theirs if n in (3, 14) else {})) for n in range(20)])
    hot = [
        report(
            dlo,
            "pay",
            f"{NAME} is unknown",
            failure={"stack_trace": TRACE},
            labels={"customer": NAME},
        )
        for _ in range(6)
    ]
    dlo.cli("discard", f"label.customer:{NAME}", "--yes")
    old = export(dlo)
    dlo.cli("archive", "run")
    dlo.cli("archive", "restore", "key.order:3", "--yes")
    assert {"audit", "cause", "dictionary"} <= set(tables_that_hold(dlo, NAME))

    query = f"label.customer:{NAME}"
    summary = "7 letters in the store and 1 in the archive.\n"
    assert dlo.cli("erase", query, "--dry-run").stdout == f"Would erase {summary}"
    assert "--yes" in dlo.cli("erase", query, status=2).stderr
    receipt = dlo.cli("erase", query, "--yes", "--note", "request 118").stdout
    assert receipt.startswith(f"Erased {summary}Query: {query}\nArchive files rewritten: 2\n")
    assert "  recorded queries: 2\n" in receipt and "dlo cannot reach:" in receipt

    assert tables_that_hold(dlo, NAME) == []
    assert dlo.database.sql("SELECT count(*) FROM block") == [(0,)]
    assert NAME not in unzstd(tmp_path) + dlo.logs()
    assert len(archived(dlo)) == dlo.json("archive", "verify")[0]["letterCount"] == 18
    (entry,) = dlo.json("audit", "--action", "erase")
    assert (entry["query"], entry["count"], entry["note"]) == ("label.customer:?", 8, "request 118")
    assert "was erased" in dlo.cli("show", hot[0].id, status=1).stderr

    nameless = [{k: v for k, v in letter.items() if k != "id"} for letter in parse(old)]
    for store in dlo, start_dlo(folder_config(tmp_path)):
        assert load(store, old)["erased"] == load(store, nameless)["erased"] == 8
        store.cli("archive", "restore", "queue:*", "--yes")
        assert NAME not in export(store)


def test_ordinary_words_of_her_texts_stay_in_other_notes(start_dlo):
    dlo = start_dlo({"keys": {"customer": "body./customer"}})
    comment = "please deliver after the weekend, call before"
    hers = {"customer": "k5", "comment": comment, "qty": 250, "in": "EUR", "to": "ann@example.com"}
    report(dlo, "pay", "Known Bug on Friday", body=json.dumps(hers).encode())
    other = report(dlo, "ship", "late")
    note = "known bug, retry after the deploy; call Bob before Friday, ticket 250 EUR"
    dlo.cli("discard", "queue:ship", "--yes", "--note", note)
    dlo.call("UpdateCause", id=other.cause_id, cause_note=note)
    dlo.cli("discard", "body./to:~ann@*", "--yes", "--note", f"she wrote '{comment}'")
    dlo.cli("reopen", "body:weekend", "--yes")

    cleared = erase(dlo, "key.customer:k5")["cleared"]
    assert (cleared["notes"], cleared["recorded queries"]) == (1, 1)
    entries = [(each["query"], each["note"]) for each in dlo.json("audit", "--action", "discard")]
    assert entries == [("body./to:?", "she wrote '?'"), ("queue:ship", note)]
    assert get(dlo, other.id).timeline[-1].note == dlo.json("causes")[0]["note"] == note


def test_what_other_letters_share_stays(dlo):
    failure = {"stack_trace": TRACE, "fingerprint": "one"}
    ids = [
        report(dlo, "pay", f"{who} is unknown", failure=failure).id
        for who in ["Ann", "Bob", "Bob", "Bob"]
    ]
    assert "Ann" in dlo.json("causes")[0]["pattern"]
    dlo.cli("erase", f"id:{ids[0]},{ids[2]}", "--yes")
    (cause,) = dlo.json("causes")
    assert (cause["pattern"], cause["totalCount"]) == ("no (Bob is unknown)", 2)
    assert get(dlo, ids[3]).failure.stack_trace == TRACE


def test_repairs_go_with_the_letter(start_dlo, rabbitmq, amqp, tmp_path):
    dlo = start_dlo({"brokers": {"rabbit": {"url": rabbitmq.url()}}})
    queue = amqp.queue("target")
    for _ in range(2):
        report(dlo, queue, message={"id": NAME})
    patch = tmp_path / "patch.json"
    patch.write_text(f'[{{"op": "add", "path": "/name", "value": "{NAME}"}}]')
    dlo.cli("replay", f"message-id:{NAME}", "--limit", 1, "--patch", patch, "--yes")
    dlo.call("PlanReplay", query=f"message-id:{NAME}", repair={"patch": patch.read_text()})
    assert {"job", "timeline"} <= set(tables_that_hold(dlo, NAME))
    assert base64.b64encode(b'{"name"').decode()[:8] in export(dlo)

    dlo.cli("erase", f"message-id:{NAME}", "--yes")
    assert tables_that_hold(dlo, NAME) == []


def test_a_letter_that_a_job_holds_is_left_and_named(dlo):
    report(dlo, "pay")
    dlo.database.sql("UPDATE letter SET state = 2")
    assert "a job is publishing" in dlo.cli("erase", "queue:pay", "--yes", status=1).stderr
    assert count(dlo, "failed") == 1
    assert "query is required" in dlo.cli("erase", " ", "--yes", status=2).stderr


def test_a_value_of_the_reported_half_counts(start_dlo, tmp_path):
    dlo = start_dlo(folder_config(tmp_path) | {"keys": {"customer": "header.customer"}})

    def halves(number, state, customer, *drained):
        reported = {"headers": [{"name": "customer", "text": customer}]}
        message = {"id": f"m-{number}", "headers": list(drained)}
        return old_letter(number, state, reportedMessage=reported, message=message)

    keep = {"name": "keep", "text": "yes"}
    load(dlo, [halves(1, "DISCARDED", "1"), halves(2, "OPEN", "1"), halves(3, "OPEN", "2")])
    load(dlo, [halves(4, "OPEN", "1", keep)])
    dlo.cli("archive", "run")
    receipt = erase(dlo, "key.customer:1", "-header.keep:yes")
    assert (receipt["stored"], receipt["archived"]) == (1, 1)
    assert message_ids(parse(export(dlo))) == ["m-3", "m-4"]


def test_a_letter_ahead_of_the_clock_is_erased(shared_dlo, unique_name):
    soon = datetime.now(UTC) + timedelta(minutes=50)
    load(shared_dlo, [old_letter(0, start=soon, origin={"queue": unique_name})])
    query = f"queue:{unique_name} received-since:1m"
    (counted,) = shared_dlo.pages("EraseLetters", query=query, dry_run=True)
    (erased,) = shared_dlo.pages("EraseLetters", query=query, cutoff=counted.cutoff)
    assert (counted.stored_count, erased.stored_count) == (1, 1)


def test_a_missing_file_is_named_and_the_rest_is_erased(start_dlo, tmp_path):
    folder, aside = tmp_path / "archive", tmp_path / "aside"
    dlo = start_dlo(folder_config(folder))
    theirs = {"labels": {"customer": NAME}}
    load(dlo, [old_letter(n, **(theirs if n % 10 == 3 else {})) for n in range(30)])
    load(dlo, [old_letter(40, start=APRIL, **theirs)])
    dlo.cli("archive", "run")
    report(dlo, "pay", **theirs)
    manifest = json.loads((folder / "month=2024-03/manifest.json").read_text())
    name = "month=2024-03/" + manifest["files"][1]["letters"]["name"]
    (folder / name).rename(aside)

    query = f"label.customer:{NAME}"
    assert f"{name} is missing" in dlo.cli("erase", query, "--dry-run", status=1).stderr
    receipt = erase(dlo, query, status=1)
    assert (receipt["stored"], receipt["archived"], receipt["rewrittenFileCount"]) == (1, 3, 3)
    assert receipt["left"] == [{"kind": "file", "name": name, "problem": f"{name} is missing"}]
    assert NAME.lower() not in everything(dlo, folder)
    assert f"Left:\n  {name} is missing" in dlo.cli("erase", query, "--yes", status=1).stdout

    aside.rename(folder / name)
    assert erase(dlo, query)["archived"] == 1
    assert NAME.lower() not in everything(dlo, folder)
    assert dlo.json("archive", "verify")[0]["letterCount"] == 27

    # A program that only follows the run must not take it for complete either.
    next(folder.glob("*/*.zst")).unlink()
    run_id = list(dlo.pages("EraseLetters", query=query))[-1].run.id
    assert "not complete" in wait_until(
        lambda: (
            (run := dlo.call("GetArchiveRun", id=run_id).run).state == pb.RUN_STATE_FAILED
            and run.error
        ),
        "the run to fail",
    )


def test_the_store_is_cleared_while_the_archive_is_out_of_reach(start_dlo, tmp_path):
    (tmp_path / "file").touch()
    dlo = start_dlo(folder_config(tmp_path / "file"))
    report(dlo, "pay", f"{NAME} is unknown")
    dlo.cli("discard", NAME, "--yes")
    assert [each["kind"] for each in erase(dlo, "queue:pay", status=1)["left"]] == ["archive"]
    assert tables_that_hold(dlo, NAME) == []


def test_a_colleagues_plan_goes_on_unless_its_repair_holds_erased_data(start_dlo, rabbitmq, amqp):
    dlo = start_dlo(rabbit_config(rabbitmq.url()))
    queue = amqp.queue("target")
    for customer in NAME, "Arthur":
        report(dlo, queue, body=b'{"currency": "EUR"}', labels={"customer": customer})

    def adding(value):
        return {"patch": json.dumps([{"op": "add", "path": "/to", "value": value}])}

    every, theirs = f"queue:{queue}", f"label.customer:{NAME}"
    harmless = plan(dlo, every, repair=adding("EUR")).job_id
    quoting = plan(dlo, every, repair=adding(NAME)).job_id
    only_theirs = plan(dlo, theirs, repair=adding("Magrathea")).job_id
    started = start(dlo, every, repair=adding(NAME), after={"seconds": 3600})

    receipt = erase(dlo, theirs, status=1)
    assert {job["id"]: (job["cancelled"], job["erasedCount"]) for job in receipt["jobs"]} == {
        harmless: (False, 1),
        quoting: (True, 1),
        only_theirs: (True, 1),
        started: (False, 1),
    }
    (left,) = receipt["left"]
    assert f"dlo jobs cancel {started}" in left["problem"]
    refusal = dlo.refusal("StartReplay", {"job_id": quoting}).details()
    assert "an erasure cancelled it" in refusal
    assert {entry["jobId"] for entry in dlo.json("audit", "--action", "cancel")} == {
        quoting,
        only_theirs,
    }
    assert "took 1 of its letters" in job_of(dlo, harmless).detail

    dlo.call("CancelJob", id=started)
    assert "will skip 1 erased letter" in dlo.cli("erase", theirs, "--yes").stdout
    assert tables_that_hold(dlo, NAME) == tables_that_hold(dlo, "Magrathea") == []
    dlo.call("StartReplay", job_id=harmless)
    done = at_rest(dlo, harmless)
    assert (done.published, done.skipped) == (1, 1)


def test_another_letters_repaired_message_loses_only_what_was_sent(dlo):
    def repaired(number, name):
        sent = {"step": "STEP_REPLAYED", "sentMessage": {"body": b64({"to": name})}}
        return old_letter(number, timeline=[sent])

    load(dlo, [old_letter(1, labels={"who": NAME}), repaired(2, NAME), repaired(3, "Arthur")])
    assert erase(dlo, f"label.who:{NAME}")["cleared"]["timeline entries of other letters"] == 1
    entries = [letter["timeline"][0] for letter in parse(export(dlo))]
    assert ["sentMessage" in entry for entry in entries] == [False, True]
    assert entries[0]["detail"] == "the repaired message was erased"


@pytest.mark.parametrize("was_erased_by_0_1_0", [False, True])
def test_a_tombstone_stops_its_own_letter(start_dlo, tmp_path, was_erased_by_0_1_0):
    def letter(**labels):
        return {"origin": {"queue": "pay"}, "message": {"body": "e30="}, "labels": labels}

    if was_erased_by_0_1_0:
        keys = bytes.fromhex("e1b4d69e6f5a775de7a8c463f4fb686601a2c5b5ca2f7d3ca9c2b9c847216b6f")
        (tmp_path / "erased").mkdir()
        (tmp_path / f"erased/{hashlib.sha256(keys).hexdigest()}.keys").write_bytes(keys)
    dlo = start_dlo(folder_config(tmp_path))
    if not was_erased_by_0_1_0:
        load(dlo, [letter(customer="1", shop="a")])
        erase(dlo, "label.customer:1")
        assert load(dlo, [letter(customer="2", shop="a"), letter()])["stored"] == 2
    assert load(dlo, [letter(shop="a", customer="1")])["erased"] == 1


def test_an_erasure_that_matches_nothing_shows_its_query(shared_dlo, unique_name):
    report(shared_dlo, unique_name)
    done = shared_dlo.cli("erase", f"queue:{unique_name}", "118", "--yes")
    assert f"no letter matches the query: queue:{unique_name} 118\n" in done.stderr
    assert f"Query: queue:{unique_name} 118\n" in done.stdout
