"""Counts stay exact when folding the writers' deltas fails once, fails always, or is killed."""

from harness.failpoints import sweep
from harness.letters import count, report_all, report_request
from harness.waiting import wait_until

LETTERS = 20


@sweep("fold")
def test_each_delta_is_counted_once(trial, database):
    def check(dlo):
        (cause,) = dlo.call("ListCauses").causes
        (trend,) = dlo.call("GetTrends").reasons
        assert (count(dlo), cause.open_count, sum(trend.counts)) == (LETTERS,) * 3

    dlo = trial.arm(None, database)
    requests = [report_request("orders", key=str(number)) for number in range(LETTERS)]
    dlo.future(
        "ReportDeadLetters", requests=requests
    ).exception()  # A kill may overtake the answer.
    dlo = trial.outlast(check)
    report_all(dlo, requests)
    check(dlo)
    wait_until(lambda: not database.sql("SELECT id FROM delta"), "the deltas to be folded")
    check(dlo)
