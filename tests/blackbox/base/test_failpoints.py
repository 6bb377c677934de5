"""Which builds have failpoints, and that the sweep knows them all."""

import pytest

from harness.failpoints import FAILPOINTS, listed_failpoints
from harness.paths import DLO
from harness.server import run_dlo

SWEPT = {name for names in FAILPOINTS.values() for name in names}
# By soak/test_ledger.py and store/atomicity_test.c.
SWEPT |= {"sabotage.ack_without_commit", "store.statement"}


def test_every_failpoint_is_swept_and_has_a_name_of_its_own():
    assert sorted(listed_failpoints()) == sorted(SWEPT)
    program = DLO.read_bytes()
    assert [name for name in SWEPT if f"{name}\0".encode() not in program] == []


def test_a_misspelt_failpoint_stops_dlo():
    done = run_dlo("version", env={"DLO_FAILPOINTS": "intake.comit=once"}, status=2)
    assert "names no failpoint" in done.stderr


@pytest.mark.optimised
def test_the_optimised_build_has_no_failpoints():
    program = DLO.read_bytes()
    # As C strings, since the console's script calls archive.verifyArchive.
    words = [*(f"{name}\0" for name in SWEPT), "DLO_FAILPOINTS", "failpoint"]
    assert b"cannot store letters" in program
    assert [word for word in words if word.encode() in program] == []
