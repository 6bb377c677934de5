"""Two installations in one consumer group: the first keeps a topic, and the second says so."""

import re
from contextlib import closing

import pytest
from confluent_kafka import TopicPartition

from harness.api import pb
from harness.draining import await_drain, await_letters
from harness.letters import count
from harness.server import run_dlo
from harness.waiting import wait_until

REMEDY = "a group.id of its own"
DOWN, RUNNING = pb.DRAIN_STATE_DOWN, pb.DRAIN_STATE_RUNNING


class Group:
    """A consumer group, and a topic of four partitions."""

    def __init__(self, kafka, name):
        self.kafka, self.name, self.topic = kafka, name, f"{name}-dlt"
        kafka.create(self.topic, partitions=4)

    def config(self, drain=None, **options):
        options = {"group.id": self.name} | options
        return {"brokers": {"events": self.kafka.broker(drain or self.topic, options=options)}}

    def produce(self, topic=None):
        """One record for each partition."""
        self.kafka.produce(topic or self.topic, [{"value": b"", "partition": n} for n in range(4)])

    def await_commits(self, total):
        wait_until(lambda: self.kafka.committed(self.name, self.topic) == total, "the commits")

    def members(self):
        described = self.kafka.admin.describe_consumer_groups([self.name])[self.name].result()
        return {each.member_id: len(each.assignment.topic_partitions) for each in described.members}

    def marks(self):
        with closing(self.kafka.consumer(self.name)) as consumer:
            offsets = consumer.committed([TopicPartition(self.topic, n) for n in range(4)])
        return {each.metadata for each in offsets if each.metadata}

    def commit_without_marks(self, offset):
        """As dlo 0.1.0 did, and as a reset by Kafka's own tools does."""
        with closing(self.kafka.consumer(self.name)) as consumer:
            offsets = [TopicPartition(self.topic, n, offset) for n in range(4)]
            consumer.commit(offsets=offsets, asynchronous=False)


@pytest.fixture
def group(kafka, unique_name):
    return Group(kafka, unique_name)


def doctor(dlo, database_url=None):
    arguments = ["--config", dlo.config_path, "--database", database_url or dlo.database_url]
    return run_dlo("doctor", *arguments, status=1).stdout


def test_the_second_store_takes_nothing_and_is_told_the_remedy(group, start_dlo, database):
    first = start_dlo(group.config())
    wait_until(group.marks, "the mark on the empty topic")
    members = group.members()

    second = start_dlo(group.config())
    await_drain(second, REMEDY, state=DOWN)
    group.produce()
    await_letters(first, 4)
    assert group.members() == members
    assert doctor(second).count(REMEDY) == doctor(second, database.url).count(REMEDY) == 1

    first.stop()
    group.produce()
    second.stop()
    assert REMEDY in doctor(second)
    await_drain(second.start(), REMEDY, state=DOWN)
    await_letters(first.start(), 8)
    assert count(second) == 0

    second.config = group.config(**{"group.id": f"{group.name}-2"})
    await_letters(second.restart(), 8)


def test_of_two_stores_that_start_at_once_one_gets_everything(group, start_dlo):
    group.produce()
    both = [start_dlo(group.config(), wait=False) for _ in range(2)]

    group.await_commits(4)
    for dlo in both:
        dlo.wait_until_serving()
    loser, winner = sorted(both, key=count)
    await_drain(loser, REMEDY, state=DOWN)
    group.produce()
    await_letters(winner, 8)
    assert count(loser) == 0


def test_offsets_without_a_mark_stay_with_the_store_that_has_their_records(group, start_dlo):
    group.produce()
    first = start_dlo(group.config())
    group.await_commits(4)
    first.stop()
    first.database.sql("DELETE FROM dedupe")  # So that reading anything again would show.
    group.commit_without_marks(1)
    group.produce()

    second = start_dlo(group.config())
    await_drain(second, "take_over_from: unmarked", state=DOWN)
    await_letters(first.start(), 8)
    await_drain(second, "another installation of dlo", state=DOWN)
    assert count(second) == 0


def test_a_member_that_leaves_no_mark_is_not_disturbed(group, start_dlo):
    with closing(group.kafka.consumer(group.name)) as older:
        older.subscribe([group.topic])
        wait_until(lambda: older.poll(0.05) or older.assignment(), "the assignment")
        members = group.members()

        await_drain(start_dlo(group.config()), REMEDY, state=DOWN)
        assert group.members() == members


def test_a_store_takes_over_from_the_one_that_it_names_once_that_has_stopped(group, start_dlo):
    group.produce()
    old = start_dlo(group.config())
    group.await_commits(4)
    new = start_dlo(group.config())
    error = await_drain(new, REMEDY).last_error

    new.config = group.config(take_over_from=re.findall("take_over_from: (.*)", error)[0])
    await_drain(new.restart(), "stop it", state=DOWN)
    old.stop()
    group.produce()

    assert {letter.source.offset for letter in await_letters(new, 4)} == {1}
    await_drain(new, state=RUNNING)
    group.await_commits(8)
    await_drain(old.start(), REMEDY, state=DOWN)


def test_stores_share_a_group_for_different_topics(group, start_dlo):
    own, late = f"{group.name}-own-dlt", f"{group.name}-late-dlt"
    group.kafka.create(own, partitions=4)
    first, second = start_dlo(group.config()), start_dlo(group.config(own))
    group.produce()
    group.produce(own)
    await_letters(first, 4)
    await_letters(second, 4)

    # A pattern that takes in another's topic keeps its own, and claims no new one.
    group.kafka.create(late, partitions=4)
    group.produce(late)
    second.config = group.config(f"{group.name}-*")
    await_drain(second.restart(), group.topic, state=DOWN)
    group.produce(own)
    assert {letter.source.queue for letter in await_letters(second, 8)} == {own}
    assert await_drain(second).state == DOWN

    first.config = group.config(late)
    await_letters(first.restart(), 8)
