"""Short ways to wait for drains, and to replay what they stored."""

from collections.abc import Sequence
from typing import Any

from harness.api import Client, pb
from harness.letters import count, search
from harness.waiting import wait_until


def rabbit_config(url: str, drain: Sequence[object] = (), **broker: Any) -> dict[str, Any]:
    """A config whose one broker is named rabbit."""
    return {"brokers": {"rabbit": {"url": url, "drain": list(drain), **broker}}}


def await_letters(client: Client, expected: int, query: str = "") -> list[Any]:
    """Waits for that many letters, expects no more, and returns them oldest first."""
    wait_until(lambda: count(client, query) >= expected, f"{expected} letters for {query!r}")
    letters = search(client, query)
    assert len(letters) == expected
    return letters[::-1]


def await_drain(client: Client, error: str = "", **fields: Any) -> Any:
    """Waits until the first drain has these fields, and `error` in its last error."""

    def matching() -> Any:
        drain = client.call("ListDrains").drains[0]
        same = all(getattr(drain, name) == value for name, value in fields.items())
        return drain if same and error in drain.last_error else None

    return wait_until(matching, f"a drain with {fields} {error}")


def start_job(client: Client, query: str = "state:open", **plan: Any) -> str:
    job_id = client.call("PlanReplay", query=query, **plan).plan.job_id
    return str(client.call("StartReplay", job_id=job_id).job.id)


def await_job(client: Client, job_id: str) -> Any:
    """Waits until it is done or paused."""

    def ended() -> Any:
        job = client.call("GetJob", id=job_id).job
        return job if job.state != pb.JOB_STATE_RUNNING else None

    return wait_until(ended, "the job to end")


def run_job(client: Client, query: str = "state:open", **plan: Any) -> Any:
    return await_job(client, start_job(client, query, **plan))


def failure_reasons(client: Client, job: Any) -> list[str]:
    return [failure.reason for failure in client.call("ListJobFailures", id=job.id).failures]


def fan_out(client: Client, query: str = "state:open", **plan: Any) -> str:
    """What a plan says of the letters that it leaves out as fan-out; empty when there are none."""
    omissions = client.call("PlanReplay", query=query, dry_run=True, **plan).plan.omissions
    return "".join(each.text for each in omissions if each.reason == pb.OMISSION_REASON_FAN_OUT)


def left_out(client: Client, query: str = "state:open", **plan: Any) -> dict[int, int]:
    """How many letters a plan leaves out for each OmissionReason."""
    omissions = client.call("PlanReplay", query=query, dry_run=True, **plan).plan.omissions
    return {each.reason: each.count for each in omissions}
