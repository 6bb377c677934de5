"""`dlo erase`."""

import base64

from harness.cold import archived, export, folder_config, load, old_letter, parse, unzstd
from harness.letters import count, get, report

NAME = "Zaphod"
TRACE = "java.lang.IllegalStateException: no\n" + "".join(
    f"\tat com.shop.{NAME}.step{n}(Shop.java:{n})\n" for n in range(9)
)


def tables_that_hold(dlo, text):
    tables = dlo.database.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    holds = "SELECT 1 FROM {} t WHERE t::text ILIKE %s OR t::text LIKE %s"
    patterns = [f"%{text}%", f"%{text.encode().hex()}%"]
    return [name for (name,) in tables if dlo.database.sql(holds.format(name), patterns)]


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
    assert dlo.cli("erase", query, "--yes", "--note", "request 118").stdout == f"Erased {summary}"

    assert tables_that_hold(dlo, NAME) == []
    assert dlo.database.sql("SELECT count(*) FROM lookup") == [(0,)]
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
