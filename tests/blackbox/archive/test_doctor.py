"""What `dlo doctor` finds of the archive."""

import json
import shutil

import pytest

from harness.cold import folder_config, load, old_letter
from harness.server import run_dlo

OWN = "it belongs to this store"
UNNAMED = "it names no store yet, and has nothing of another"
WRITABLE = "a trial file was written, read back and deleted"


def findings(dlo, status=0, store=None):
    where = ["--config", dlo.config_path, *(store or ["--database", dlo.database_url])]
    lines = run_dlo("doctor", "--json", *where, status=status).stdout.splitlines()
    return [each["text"] for each in map(json.loads, lines) if each["check"] == "archive"]


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "cold"


@pytest.fixture
def owner(start_dlo, folder):
    dlo = start_dlo(folder_config(folder))
    load(dlo, map(old_letter, range(3)))
    dlo.cli("archive", "run")
    return dlo


def test_a_folder_that_is_yet_to_be_made_is_not_made(start_dlo, folder):
    dlo = start_dlo(folder_config(folder))
    assert findings(dlo)[-1] == f"its folder does not exist yet, and can be made in {folder.parent}"
    assert not folder.exists()

    folder.touch()
    assert findings(dlo, status=1)[0].startswith("it cannot be reached")


def test_its_own_archive_is_sound_and_left_as_it_was(owner, folder, tmp_path):
    before = sorted(folder.rglob("*"))
    assert findings(owner) == [OWN, WRITABLE]
    assert sorted(folder.rglob("*")) == before

    no_store = findings(owner, store=["--data-dir", tmp_path / "nothing"])
    assert no_store[0] == "whose it is was not checked: no store was read"


def test_another_stores_archive_is_a_problem_until_it_is_taken_over(owner, start_dlo, folder):
    other = start_dlo(folder_config(folder))
    ((owner_id,),) = owner.database.sql("SELECT id FROM store_identity")
    assert findings(other, status=1) == [f"it belongs to another store, whose id is {owner_id}"]

    other.cli("archive", "run")

    assert findings(other) == [OWN, WRITABLE]
    assert findings(owner, status=1)[0].startswith("it belongs to another store")


def test_an_archive_that_names_no_store_is_judged_by_its_manifests(owner, start_dlo, folder):
    (folder / "store-id").unlink()
    assert findings(owner) == [UNNAMED, WRITABLE]
    (problem,) = findings(start_dlo(folder_config(folder)), status=1)
    assert problem.startswith("its month 2024-03 was written by another store")


def test_the_name_of_the_store_survives_an_editor_and_is_mended_by_a_run(owner, folder):
    file = folder / "store-id"
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().strip() + b"\r\n\r\n")
    assert findings(owner)[0] == OWN
    file.write_text("mine")
    assert findings(owner, status=1) == ["it cannot be read: store-id was altered: it holds no id"]
    owner.cli("archive", "run")
    assert findings(owner)[0] == OWN


def test_an_archive_that_has_lost_its_files_is_a_problem(owner, folder):
    shutil.rmtree(folder)
    folder.mkdir()
    assert findings(owner, status=1)[1].startswith("it lacks month=2024-03/letters-")
