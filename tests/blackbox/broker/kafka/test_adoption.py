"""A look at a topic, and a return to it."""

from harness.adoption import peek, restart_with_drains, sizes
from harness.draining import await_letters, run_job
from harness.kafka import spring_headers


def test_a_look_shares_its_limit_among_partitions_and_leaves_no_group(kafka, unique_name):
    kafka.create(unique_name, partitions=3)
    for partition, amount in ((0, 300), (2, 100)):
        record = {"partition": partition, "headers": spring_headers(f"from{partition}")}
        kafka.produce(unique_name, [record] * amount)
    group = f"group.id={unique_name}"

    causes, said = peek(kafka.url(), unique_name, "--limit", 40, "--option", group)
    assert list(sizes(causes).values()) == [30, 10] and "of about 400" in said
    causes, said = peek(kafka.url(), f"{unique_name}*", "--option", group)
    assert list(sizes(causes).values()) == [300, 100] and "warning" not in said
    groups = kafka.admin.list_consumer_groups().result().valid
    assert unique_name not in [each.group_id for each in groups]


def test_a_record_returns_to_its_partition_unless_a_pattern_drains_it(
    kafka, unique_name, start_dlo
):
    kafka.create(unique_name, partitions=3)
    record = {"partition": 2, "key": b"k", "value": b"7", "headers": spring_headers("orders")}
    kafka.produce(unique_name, [record])
    dlo = start_dlo({"brokers": {"events": kafka.broker(f"{unique_name}*")}})
    await_letters(dlo, 1)
    assert "dlo drains" in dlo.cli("replay", "state:open", "--return", status=2).stderr

    restart_with_drains(dlo)
    assert "there twice" in dlo.cli("replay", "state:open", "--return", "--dry-run").stderr
    run_job(dlo, return_to_source=True)
    before, after = kafka.read(unique_name)
    assert (after.partition(), after.key(), after.value()) == (2, b"k", b"7")
    assert after.headers()[:-1] == before.headers()
