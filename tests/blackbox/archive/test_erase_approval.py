"""A large erasure waits for a second admin."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
from grpc import StatusCode

from harness.access import token_entry
from harness.api import Client, pb
from harness.cold import archived, folder_config, load, old_letter, unzstd
from harness.letters import count, report, report_all, report_request
from harness.locks import blocked_statements
from harness.postgres import postgres_program
from harness.process import run
from harness.replays import at_rest, job_of
from harness.waiting import wait_until

BOB = {"DLO_TOKEN": "bob"}
CALL_BUDGET_S = 2
CUSTOMER = "zaphod@example.com"


@pytest.fixture
def serve(start_dlo, tmp_path):
    def serve_with(approval, **options):
        tokens = [token_entry(name, "admin") for name in ("ann", "bob")]
        tokens += [token_entry("oscar", "operator")]
        tokens += [token_entry(name, "admin", ["pay"]) for name in ("pay1", "pay2")]
        teams = {"pay": {"origins": ["*/pay"]}}
        config = {"approval": approval, "tokens": tokens, "teams": teams}
        return start_dlo(folder_config(tmp_path) | config, token="ann", **options)

    return serve_with


@pytest.fixture
def caller():
    with ExitStack() as stack:
        yield lambda dlo, token: stack.enter_context(closing(Client(dlo.address, token)))


def store(dlo, letters, queue="pay", mail=CUSTOMER):
    body = json.dumps({"mail": mail}).encode()
    return [each.id for each in report_all(dlo, [report_request(queue, body=body)] * letters)]


def ask(dlo, query, **options):
    (job,) = dlo.json("erase", query, "--yes", status=3, **options)
    assert (job["state"], job["erasure"]) == ("JOB_STATE_AWAITING_APPROVAL", True)
    return job["id"]


def dump(dlo):
    return run([postgres_program("pg_dump"), dlo.database.url])


def test_exactly_the_counted_letters_go_and_then_the_query(serve, caller, tmp_path):
    dlo = serve({"above": 3})
    failure = {"reason": "REASON_ERROR", "text": "no"}
    labels = {"mail": CUSTOMER}
    load(dlo, [old_letter(n, labels=labels, failure=failure) for n in range(12)])
    load(dlo, [old_letter(99)])
    dlo.cli("archive", "run", "--yes")
    load(dlo, [old_letter(50, labels=labels, failure=failure)])
    store(dlo, 2100)
    store(dlo, 1, mail="other@example.org")
    query = f"mentions:{CUSTOMER}"

    assert "another admin's approval" in dlo.cli("erase", query, "--dry-run").stderr
    job_id = ask(dlo, query)
    assert "awaiting approval (erasure)" in dlo.cli("jobs").stdout
    assert query in dlo.cli("jobs", "show", job_id, env=BOB).stdout
    assert CUSTOMER not in dlo.cli("audit", "--json", "--action", "request").stdout
    for name in ("ann", "oscar"):
        for method in ("ApproveJob", "RejectJob"):
            refusal = caller(dlo, name).refusal(method, id=job_id)
            assert refusal.code() == StatusCode.PERMISSION_DENIED
    assert "names an erasure" in dlo.refusal("CountLetters", query=f"plan:{job_id}").details()
    assert count(dlo) == 2102
    dlo.cli("archive", "run", "--yes")
    dlo.restart()

    dlo.cli("jobs", "approve", job_id, "--note", f"{CUSTOMER} asked for it", env=BOB)

    (job,) = dlo.json("jobs", "wait", job_id)
    assert [int(job[name]) for name in ("total", "published")] == [2113, 2113]
    assert dlo.json("erase", "--receipt", job["erasureRunId"])[0]["complete"]
    assert (count(dlo), len(archived(dlo))) == (1, 1)
    assert "zaphod" not in dump(dlo) + unzstd(tmp_path) + dlo.logs()
    (entry,) = dlo.json("audit", "--action", "erase")
    assert (entry["actor"], int(entry["count"]), entry["detail"]) == (
        "ann",
        2113,
        "approved by bob",
    )
    assert dlo.database.sql("SELECT FROM erasure_list") == []


def test_it_keeps_to_its_authors_teams_and_to_the_letters_of_its_day(serve, caller):
    dlo = serve({"above": 1})
    store(dlo, 2)
    kept = store(dlo, 2, "ship")
    everybodys = ask(dlo, "queue:*")
    refusal = caller(dlo, "pay2").refusal("ApproveJob", id=everybodys)
    assert refusal.code() == StatusCode.NOT_FOUND
    pays = ask(dlo, "queue:*", env={"DLO_TOKEN": "pay1"})
    assert job_of(caller(dlo, "pay2"), pays).total == 2
    kept += store(dlo, 1)

    caller(dlo, "bob").call("ApproveJob", id=pays)

    assert at_rest(dlo, pays).published == 2
    assert sorted(each["id"] for each in dlo.json("search", "queue:*")) == kept


def test_a_team_keeps_its_job_and_audit_entries_when_its_last_letter_goes(serve):
    dlo = serve({"above": 1})
    author, approver = {"DLO_TOKEN": "pay1"}, {"DLO_TOKEN": "pay2"}
    store(dlo, 2)
    job_id = ask(dlo, f"mentions:{CUSTOMER}", env=author)
    dlo.cli("jobs", "approve", job_id, env=approver)
    at_rest(dlo, job_id)

    (job,) = dlo.json("jobs", "wait", job_id, env=author)
    assert dlo.json("erase", "--receipt", job["erasureRunId"], env=author)[0]["complete"]
    entries = dlo.json("audit", "--changes", env=author)
    assert [each["action"] for each in entries] == ["erase", "approve", "request"]
    assert "zaphod" not in dump(dlo)


def test_one_that_is_refused_erases_nothing_and_keeps_no_values(serve):
    dlo = serve({"above": 0})
    store(dlo, 2)
    query = f"mentions:{CUSTOMER}"
    rejected, withdrawn = ask(dlo, query), ask(dlo, query)
    dlo.cli("jobs", "reject", rejected, env=BOB)
    dlo.cli("jobs", "cancel", withdrawn)
    assert "needs approval" in dlo.refusal("EraseLetters", query=query).details()
    dlo.reload(dlo.config | {"approval": {"above": 0, "expiry": "1s"}})
    dlo.cli("jobs", "wait", ask(dlo, query), status=3)

    assert [(job.cancelled, job.query) for job in dlo.call("ListJobs").jobs] == [
        (2, "mentions:?")
    ] * 3
    assert CUSTOMER not in dlo.cli("audit", "--json").stdout
    assert count(dlo) == 2
    assert dlo.database.sql("SELECT FROM erasure_list") == []


def test_small_erasures_add_up_on_two_replicas(serve, caller):
    dlo = serve({"above": 5})
    replicas = [dlo, serve({"above": 5}, database=dlo.database)]
    first, *ids = store(dlo, 17)
    (receipt,) = dlo.json("erase", f"id:{first}", "--yes")
    assert (receipt["count"], receipt["complete"]) == (1, True)

    def erase(number):
        pages = replicas[number % 2].pages("EraseLetters", query=f"id:{ids[number]}", may_wait=True)
        return list(pages)[-1].HasField("job")

    with ThreadPoolExecutor(8) as threads:
        assert sorted(threads.map(erase, range(16))) == [False] * 4 + [True] * 12
    assert count(dlo) == 12
    assert dlo.call("EraseLetters", query="queue:*", dry_run=True).allowance == 0
    assert caller(dlo, "bob").call("EraseLetters", query="queue:*", dry_run=True).allowance == 5


def test_cutoffs_and_page_tokens_do_not_get_under_the_count(serve):
    dlo = serve({"above": 2})
    ids = store(dlo, 8)

    def last_page(**fields):
        return list(dlo.pages("EraseLetters", query="queue:pay", may_wait=True, **fields))[-1]

    assert last_page(cutoff=ids[2]).HasField("run")
    assert last_page(cutoff=ids[4]).job.total == 2
    midway = dlo.call("SearchLetters", query="queue:pay", page_size=2).next_page_token
    refusal = dlo.refusal("EraseLetters", query="queue:pay", may_wait=True, page_token=midway)
    assert "begin again" in refusal.details()
    assert count(dlo) == 6


@pytest.mark.parametrize(("above", "erased"), [(1499, 0), (1500, 1500)])
def test_the_pages_of_one_erasure_are_weighed_together(serve, above, erased):
    dlo = serve({"above": above})
    store(dlo, 1500)
    request = {"query": "queue:pay", "may_wait": True}
    # The first step outlasts the call's budget, which ends the page.
    with dlo.database.connect(autocommit=False) as holder:
        holder.execute("LOCK TABLE erasure_list IN SHARE MODE")
        call = dlo.future("EraseLetters", **request)
        wait_until(lambda: blocked_statements(dlo.database), "the erasure to wait")
        holder.execute("SELECT pg_sleep(%s)", [CALL_BUDGET_S])
    pages = [call.result()]
    token = pages[0].next_page_token
    assert token and count(dlo) == 1500
    assert "begin again" in dlo.refusal("EraseLetters", query="queue:*", page_token=token).details()

    while token := pages[-1].next_page_token:
        pages.append(dlo.call("EraseLetters", **request, page_token=token))

    assert sum(page.stored_count for page in pages) == erased
    assert (pages[-1].job.total, count(dlo)) == (1500 - erased, 1500 - erased)
    assert pages[-1].HasField("run") == bool(erased)


def test_a_kill_in_the_middle_loses_no_count(serve):
    dlo = serve({"above": 1})
    store(dlo, 1500)
    job_id = ask(dlo, "queue:pay")
    with dlo.database.connect(autocommit=False) as holder:
        holder.execute("LOCK TABLE erasure_list_letter IN SHARE MODE")
        dlo.cli("jobs", "approve", job_id, env=BOB)
        wait_until(lambda: blocked_statements(dlo.database), "the first letters to be struck off")
        assert count(dlo) == 500
        dlo.kill()
    dlo.database.sql("UPDATE job SET lease_ends_at = NULL")
    dlo.start()

    assert (at_rest(dlo, job_id).published, count(dlo)) == (1500, 0)
    assert [int(each["count"]) for each in dlo.json("audit", "--action", "erase")] == [1500]


def test_a_repeated_page_gives_the_same_job_and_adds_no_letter(serve):
    dlo = serve({"above": 1})
    store(dlo, 2)
    cutoff = "0f000000-0000-7000-8000-000000000000"
    request = {"query": "queue:pay", "may_wait": True, "cutoff": cutoff, "page_token": "1_0_"}
    job = dlo.call("EraseLetters", **request).job
    store(dlo, 3)
    assert dlo.call("EraseLetters", **request).job == job
    dlo.cli("jobs", "approve", job.id, env=BOB)
    assert (at_rest(dlo, job.id).published, count(dlo)) == (2, 3)


def test_what_it_could_not_search_fails_its_run(serve):
    dlo = serve({"above": 1})
    store(dlo, 2)
    report(dlo, "pay", body=b"\x1f\x8b\x08 cut short")
    job_id = ask(dlo, f"body./mail:{CUSTOMER}")
    dlo.cli("jobs", "approve", job_id, env=BOB)
    assert "could not search everything" in dlo.cli("jobs", "wait", job_id, status=1).stderr
    assert job_of(dlo, job_id).state == pb.JOB_STATE_DONE


def test_a_damaged_file_leaves_its_letters_and_no_others(serve, tmp_path):
    dlo = serve({"above": 1})
    load(dlo, [old_letter(n) for n in range(3)])
    dlo.cli("archive", "run", "--yes")
    store(dlo, 2)
    job_id = ask(dlo, "queue:*")
    (file,) = tmp_path.glob("*/*.jsonl.zst")
    file.write_bytes(file.read_bytes()[:-5])
    dlo.cli("jobs", "approve", job_id, env=BOB)

    assert "could not be read" in dlo.cli("jobs", "wait", job_id, status=3).stdout
    job = job_of(dlo, job_id)
    assert (job.published, job.failed) == (2, 3)
    assert not dlo.json("erase", "--receipt", job.erasure_run_id, status=1)[0]["complete"]
