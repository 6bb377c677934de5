"""An ordered replay and its copy on a real Kafka."""

from harness.api import pb
from harness.draining import run_job
from harness.letters import report
from harness.replays import plan


def test_a_field_overrules_offsets_and_a_split_account_is_warned_of(kafka, unique_name, start_dlo):
    topic, staging = unique_name, f"{unique_name}-staging"
    kafka.create(topic, partitions=2)
    kafka.create(staging, partitions=1)
    dlo = start_dlo({"brokers": {"events": kafka.broker()}})
    for offset, n in enumerate([10, 9, 1, 2]):
        origin = {"queue": topic, "partition": 1, "offset": offset}
        report(dlo, topic, body=b'{"n": %d}' % n, origin=origin)

    def warnings(**fields):
        found = plan(dlo, "state:open", dry_run=True, order_by="body./n", **fields).warnings
        return "".join(each.text for each in found if each.kind == pb.WARNING_KIND_ORDER_NOT_KEPT)

    assert warnings() == ""
    report(dlo, topic, body=b'{"n": 0}', origin={"queue": topic, "partition": 0, "offset": 0})
    assert "has 2 partitions" in warnings()
    assert warnings(copy=True, to=staging) == ""

    assert run_job(dlo, order_by="body./n", copy=True, to=staging).published == 5
    assert run_job(dlo, order_by="body./n").published == 5

    in_order = [b'{"n": %d}' % n for n in (0, 1, 2, 9, 10)]
    assert [each.value() for each in kafka.read(staging)] == in_order
    assert [each.value() for each in kafka.read(topic) if each.partition() == 1] == in_order[1:]
