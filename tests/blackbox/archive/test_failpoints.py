"""Each step from the store to the archive and back, failed once, failed always, and killed."""

import base64
import json
import shutil

import grpc
import pytest

from harness.api import pb
from harness.cold import folder_config, load, old_letter
from harness.failpoints import sweep
from harness.ledger import Ledger, Outcome, archived, bodies, kept, number_of, stored
from harness.waiting import wait_until

pytestmark = pytest.mark.slow

LETTERS = 60
OPEN = [1, 31]  # They stay in the store, through the swap of their month's partition.


def put(dlo, sent):
    def letter(body):
        number = number_of(body)
        message = {"body": base64.b64encode(body).decode()}
        return old_letter(number, "OPEN" if number in OPEN else "DISCARDED", message=message)

    load(dlo, map(letter, sent))


def run_ended(dlo):
    def ended():
        run = dlo.call("ListArchivedMonths").last_run
        return run if run.HasField("end_time") else None

    return wait_until(ended, "the run to end")


def new_ledger():
    """Always the same messages, of which the archive has the even ones."""
    ledger = Ledger(seed=1)
    sent = ledger.issue(LETTERS)
    ledger.record(sent[::2], Outcome.OK)
    return ledger, sent


@pytest.fixture(scope="module")
def first_folder(start_module_dlo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    dlo = start_module_dlo(folder_config(folder))
    put(dlo, new_ledger()[1][::2])
    dlo.call("RunArchive")
    assert run_ended(dlo).moved == LETTERS // 2
    dlo.stop()
    return folder


@pytest.fixture
def folder(first_folder, tmp_path):
    return shutil.copytree(first_folder, tmp_path / "archive")


@sweep("archive")
def test_a_run_that_rewrites_the_only_copies_loses_none(trial, database, folder):
    ledger, sent = new_ledger()
    is_once_a_run = trial.name.startswith(("archive.swap", "archive.end"))
    dlo = trial.arm(folder_config(folder), database, skip=0 if is_once_a_run else 1)
    put(dlo, sent[1::2])
    ledger.record(sent, Outcome.OK)

    def balance(dlo):
        if trial.name != "archive.end.before":
            run_ended(dlo)
        ledger.compare(bodies(kept(dlo, folder))).check()

    dlo.future("RunArchive").exception()  # A kill may overtake the answer.
    dlo = trial.outlast(balance)
    run = run_ended(dlo)
    balance(dlo)
    is_failure = trial.mode != "kill" and not trial.name.startswith("archive.end")
    assert run.state == (pb.RUN_STATE_FAILED if is_failure else pb.RUN_STATE_DONE)
    if is_failure:
        assert trial.name in run.error
        dlo.call("RunArchive")
        assert run_ended(dlo).state == pb.RUN_STATE_DONE

    in_store = list(stored(dlo))
    assert [number_of(body) for body in bodies(in_store)] == OPEN
    ledger.compare(bodies([*in_store, *archived(folder)])).check(max_duplicates=0)
    (manifest,) = folder.glob("*/manifest.json")
    files = json.loads(manifest.read_text())["files"]
    listed = {file[part]["name"] for file in files for part in ("letters", "filter")}
    assert {path.name for path in manifest.parent.iterdir()} == {*listed, manifest.name}
    entries = dlo.call("ListAuditEntries").entries
    moved = sum(entry.count for entry in entries if entry.action == "archive")
    assert moved == LETTERS // 2 - len(OPEN)


@sweep("restore")
def test_a_restore_that_is_repeated_brings_each_letter_back_once(trial, database, folder):
    ledger, _ = new_ledger()

    def restore(dlo):
        return list(dlo.pages("RestoreLetters", query="queue:orders"))

    with pytest.raises(grpc.RpcError):
        restore(trial.arm(folder_config(folder), database))
    dlo = trial.outlast(lambda dlo: ledger.compare(bodies(kept(dlo, folder))).check())
    restore(dlo)

    ledger.compare(bodies(stored(dlo))).check(max_duplicates=0)
    ledger.compare(bodies(archived(folder))).check(max_duplicates=0)
