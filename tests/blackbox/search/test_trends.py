"""Failures over time, by reason and by cause."""

from datetime import UTC, datetime, timedelta

import pytest
from grpc import StatusCode

from harness.api import pb
from harness.letters import report


def test_letters_fall_into_the_bucket_in_which_they_failed(dlo):
    now = datetime.now(UTC)

    def fail(queue, reason, days_ago):
        time = now - timedelta(days=days_ago)
        return report(dlo, queue, failure={"reason": reason, "time": time}).cause_id

    (asked,) = {fail("orders", pb.REASON_ERROR, days) for days in (0.5, 0.4, 2.5, 3.5)}
    fail("refunds", pb.REASON_ERROR, 0.5)
    fail("refunds", pb.REASON_EXPIRED, 1.5)

    trends = dlo.call("GetTrends", bucket_hours=24, bucket_count=3, cause_ids=[asked, "0" * 16])

    reasons = {each.reason: list(each.counts) for each in trends.reasons}
    assert reasons == {pb.REASON_ERROR: [1, 0, 3], pb.REASON_EXPIRED: [0, 1, 0]}
    assert [(each.cause_id, list(each.counts)) for each in trends.causes] == [(asked, [1, 0, 2])]
    end = trends.start_time.ToDatetime(UTC) + timedelta(days=3)
    assert end.minute == 0 and now < end <= datetime.now(UTC) + timedelta(hours=1)
    assert [len(each.counts) for each in dlo.call("GetTrends").reasons] == [24]


@pytest.mark.parametrize(
    "fields",
    [
        {"bucket_hours": 745},
        {"bucket_count": 201},
        {"cause_ids": ["nonsense"]},
        {"cause_ids": ["0" * 16] * 1001},
    ],
)
def test_a_bad_request_is_refused_by_its_field(shared_dlo, fields):
    refusal = shared_dlo.refusal("GetTrends", **fields)
    assert refusal.code() == StatusCode.INVALID_ARGUMENT
    assert next(iter(fields)) in refusal.details()
