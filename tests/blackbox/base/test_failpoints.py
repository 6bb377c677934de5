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


def test_a_misspelt_failpoint_stops_dlo():
    done = run_dlo("version", env={"DLO_FAILPOINTS": "intake.comit=once"}, status=2)
    assert "names no failpoint" in done.stderr


@pytest.mark.optimised
def test_the_optimised_build_has_no_failpoints():
    program = DLO.read_bytes()
    words = [*SWEPT, "DLO_FAILPOINTS", "failpoint"]
    assert b"cannot store letters" in program
    assert [word for word in words if word.encode() in program] == []
