"""Each step from a plan to a recorded publish, failed once, failed always, and killed."""

import grpc
import pytest

from harness.api import pb
from harness.failpoints import sweep
from harness.ledger import Ledger, stored
from harness.letters import count
from harness.replays import at_rest, job_of, plan, start
from harness.waiting import wait_until

LETTERS = 80  # They go in windows of 1, 8, 64 and 7.
HELD_AT_MOST = 8 + 64

on_one_broker = pytest.mark.parametrize("broker", ["rabbitmq"], indirect=True)


class Replay:
    """Letters that wait in the store, and what the broker has received of them."""

    def __init__(self, broker, database):
        self.config = {"brokers": {"main": broker.config()}}
        self.query = f"queue:{broker.origin}"
        self._broker, self._database = broker, database
        self._ledger = Ledger()
        self._received = []

    def arm(self, trial, skip=0, **config):
        dlo = trial.arm(self.config | config, self._database, skip)
        # A rule may reach its failpoint before the answer, so `finish` counts the letters.
        self._ledger.report(dlo, self._broker.origin, self._ledger.issue(LETTERS))
        return dlo

    def balance(self, dlo, max_duplicates=0):
        """Whatever dlo calls replayed has arrived, and whatever it calls unsent has not."""
        before = list(stored(dlo, self.query))
        self._received += self._broker.take()
        after = list(stored(dlo, self.query))
        # A job that is under way may send more between the two looks.
        later = [each for each in after if each.state != pb.STATE_OPEN or each.doubt]
        for each in later:
            each.state = pb.STATE_REPLAYING
        arrived = [mail.body for mail in self._received]
        self._ledger.replay_of(before + later).compare(arrived).check(max_duplicates)
        marks = {mail.headers[self._broker.replay_header] for mail in self._received}
        assert len(marks) == len(set(arrived))

    def finish(self, dlo, job_id):
        job = at_rest(dlo, job_id)
        assert (job.state, job.published + job.in_doubt) == (pb.JOB_STATE_DONE, LETTERS)
        assert count(dlo, f"{self.query} state:replayed") == job.published
        assert count(dlo, f"{self.query} state:open is:doubtful") == job.in_doubt
        self.balance(dlo, max_duplicates=job.resent)
        return job


@pytest.fixture
def replay(broker, shared_database):
    return Replay(broker, shared_database)


def interrupted_job(trial, replay):
    """Runs a job whose second window meets the failpoint."""
    dlo = replay.arm(trial, skip=1)
    job_id = plan(dlo, replay.query).job_id
    dlo.future("StartReplay", job_id=job_id).exception()  # A kill may overtake the answer.
    dlo = trial.outlast(lambda dlo: (job_of(dlo, job_id), replay.balance(dlo)))
    return replay.finish(dlo, job_id)


@on_one_broker
@sweep("start")
def test_a_job_starts_whole_or_not_at_all(trial, replay):
    dlo = replay.arm(trial)
    with pytest.raises(grpc.RpcError):
        start(dlo, replay.query)
    dlo = trial.outlast(replay.balance)

    # The operator looks for the job, and starts it again or plans anew.
    pages = dlo.pages("ListJobs")
    jobs = [job for page in pages for job in page.jobs if job.query == replay.query]
    assert [job.total for job in jobs] == ([] if trial.name == "plan.commit.before" else [LETTERS])
    job_id = jobs[0].id if jobs else plan(dlo, replay.query).job_id
    dlo.call("StartReplay", job_id=job_id)

    job = replay.finish(dlo, job_id)
    assert (job.published, job.resent) == (LETTERS, 0)


@on_one_broker
@sweep("checkpoint")
def test_a_job_survives_its_claims_and_records(trial, replay):
    job = interrupted_job(trial, replay)

    assert job.published == LETTERS
    assert job.resent <= (0 if trial.mode == "once" else HELD_AT_MOST)


@sweep("publish")
def test_a_job_survives_its_publishes_and_confirms(trial, replay):
    job = interrupted_job(trial, replay)

    confirm_was_lost = trial.name == "replay.confirm" and trial.mode != "kill"
    assert (job.in_doubt > 0) == confirm_was_lost
    assert job.resent <= (HELD_AT_MOST if trial.mode == "kill" else 0)


@on_one_broker
@sweep("rule")
def test_a_rule_sends_each_letter_once(trial, replay, unique_name):
    rule = {"name": unique_name, "match": replay.query, "replay": {"after": "0s"}}
    replay.arm(trial, rules=[rule])
    dlo = trial.outlast(replay.balance)

    (job,) = wait_until(lambda: dlo.call("ListJobs", actor=f"rule:{unique_name}").jobs, "its job")
    assert replay.finish(dlo, job.id).resent <= (HELD_AT_MOST if trial.mode == "kill" else 0)
