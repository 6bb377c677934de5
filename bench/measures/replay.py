"""An unthrottled job to RabbitMQ, beside a publisher that only pipelines and awaits confirms."""

import time
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

from bench.letters import sample_letters
from bench.results import Comparison, Sample, Series
from bench.runner import Bench
from harness.amqp import Amqp
from harness.letters import report_all
from harness.process import run
from harness.rabbitmq import RabbitMQ
from harness.replays import job_of, start

LETTERS = 100_000
SMALL_JOB_SHARE = 10


def _bare_publisher(bench: Bench, node: RabbitMQ, count: int) -> Callable[[str], Sample]:
    program, messages = bench.folder / "bare_publisher", bench.folder / "messages.tsv"
    source = Path(__file__).parents[1] / "bare_publisher.c"
    run(["cc", "-O2", "-Wall", "-Wextra", "-Werror", "-o", program, source, "-lrabbitmq"])
    with messages.open("w") as file:
        for letter in sample_letters(count):
            fields = [letter.message_id, letter.correlation_id, letter.body.decode()]
            mark = f"letter={letter.message_id};job={letter.correlation_id};count=1"
            headers = {**letter.headers, "x-dlo-replay": mark}  # So that both send as much.
            print(*fields, *chain(*headers.items()), sep="\t", file=file)
    return lambda queue: Sample(count / float(run([program, node.url(), queue, messages])))


def _job(bench: Bench, node: RabbitMQ, count: int) -> Callable[[str], Sample]:
    """The time is the job's, from its start to its last record. The memory takes in its plan."""
    reports = [letter.as_report() for letter in sample_letters(count)]

    def replay(queue: str) -> Sample:
        for report in reports:
            report.letter.origin.queue = queue
        with bench.dlo({"brokers": {"rabbit": {"url": node.url()}}}) as dlo:
            report_all(dlo, reports)
            dlo.restart()  # So that its peak memory is that of the replay.
            job_id = start(dlo, "state:open")
            while not (job := job_of(dlo, job_id)).HasField("end_time"):
                if job.detail:
                    raise RuntimeError(f"the job is held up: {job.detail}")
                time.sleep(0.25)
            microseconds = job.end_time.ToMicroseconds() - job.start_time.ToMicroseconds()
            return Sample(job.published / microseconds * 1e6, dlo.process.peak_rss_bytes())

    return replay


def _memory(series: Series, count: int) -> Series:
    peaks = [Sample((sample.peak_rss_bytes or 0) / 1e6) for sample in series.samples]
    return Series(f"memory for a replay of {count:,}", "MB", peaks)


def measure(bench: Bench) -> Iterator[Comparison]:
    count = bench.scaled(LETTERS)
    few = max(1, count // SMALL_JOB_SHARE)
    with RabbitMQ() as node, Amqp(node, "replay") as amqp:

        def into_new_queue(send: Callable[[str], Sample], expected: int) -> Callable[[], Sample]:
            def contender() -> Sample:
                queue = amqp.queue("orders")
                sample = send(queue)
                if (arrived := amqp.depth(queue)) != expected:
                    raise RuntimeError(f"{arrived} of {expected} messages arrived")
                amqp.channel.queue_delete(queue)
                return sample

            return contender

        large, bare, small = bench.interleave(
            "letters/s",
            {
                "replay to RabbitMQ": into_new_queue(_job(bench, node, count), count),
                "a bare pipelined publisher": into_new_queue(
                    _bare_publisher(bench, node, count), count
                ),
                "a small replay": into_new_queue(_job(bench, node, few), few),
            },
        )
    yield Comparison(large, bare, target=0.6)
    yield Comparison(_memory(large, count), _memory(small, few), target=1.25, lower_is_better=True)
