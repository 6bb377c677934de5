"""An operator who replays in every ordinary way, and accepts no hazard that a plan did not name."""

import random
import time
from typing import Any

from habits.consumer import Call
from habits.queues import Queue
from harness.api import pb

POLL_S = 0.1


class Operator:
    def __init__(self, seed: str, queue: Queue, once_per: str, call: Call) -> None:
        self._dice = random.Random(seed)
        self._queue, self._once_per, self._call = queue, once_per, call

    def replay(self, query: str) -> bool:
        """Runs one command, or the same one twice at once. False when there was nothing to send."""
        style = self._dice.choice(["plain", "twice", "canary", "a few"])
        options: dict[str, Any] = {"query": query, "once_per": self._once_per}
        if style == "canary":
            options["pace"] = {"canary": 3, "watch": {"nanos": 200_000_000}}
        if style == "a few":
            options["limit"] = 5
        plans = [self._plan(options) for _ in range(2 if style == "twice" else 1)]
        jobs = [self._call("StartReplay", job_id=plan.job_id).job for plan in plans if plan.total]
        for job in jobs:
            self._follow(job)
        return bool(jobs)

    def _plan(self, options: dict[str, Any]) -> Any:
        plan = self._call("PlanReplay", **options).plan
        fans_out = any(each.reason == pb.OMISSION_REASON_FAN_OUT for each in plan.omissions)
        if plan.total or not fans_out or not self._queue.retries:
            return plan
        remedies = [{"to": self._queue.retries}, {"include": [pb.INCLUSION_FAN_OUT]}]
        return self._call("PlanReplay", **options, **self._dice.choice(remedies)).plan

    def _follow(self, job: Any) -> None:
        """Many payments fail again, so jobs do pause."""
        while not job.HasField("end_time"):
            if job.state == pb.JOB_STATE_PAUSED:
                self._call(self._dice.choice(["ResumeJob", "CancelJob"]), id=job.id)
            time.sleep(POLL_S)
            job = self._call("GetJob", id=job.id).job
