"""What an operator does all the while: replay what is open, and archive what is handled."""

import time

from harness.api import pb
from soak.lanes import Lane
from soak.workers import Caller

POLL_S = 0.3


def replay_open_letters(caller: Caller, lane: Lane) -> bool:
    """Runs one job to its end. As by default, it leaves doubtful letters out."""
    plan = caller.insist("PlanReplay", query=f"queue:{lane.target} state:open").plan
    if plan.total == 0:
        return True
    job = caller.insist("StartReplay", job_id=plan.job_id).job
    while not job.HasField("end_time"):
        time.sleep(POLL_S)
        if job.state == pb.JOB_STATE_PAUSED:
            # Nothing consumes a lane's target, but a burst of new letters is a rise in failures.
            is_rise = job.pause_reason == pb.PAUSE_REASON_DEATHS and job.died_again == 0
            assert is_rise, f"a job paused:\n{job}"
            caller.insist("ResumeJob", id=job.id)
        job = caller.insist("GetJob", id=job.id).job
        parts = job.pending, job.published, job.failed, job.skipped, job.cancelled, job.in_doubt
        assert sum(parts) == job.total == plan.total, f"the counts do not add up:\n{job}"
    return False


def archive_handled_letters(caller: Caller) -> bool:
    """Has one run done. A fault may fail it, which leaves its work to the next."""
    run = caller.insist("RunArchive").run
    while not run.HasField("end_time"):
        time.sleep(POLL_S)
        run = caller.insist("GetArchiveRun", id=run.id).run
    return bool(run.state == pb.RUN_STATE_DONE and run.total == 0)
