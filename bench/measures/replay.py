"""An unthrottled job to RabbitMQ, beside its shovel and a publisher that only awaits confirms."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from bench.letters import SampleLetter
from bench.load import in_batches
from bench.publisher import BarePublisher
from bench.results import Comparison, Sample, Series
from bench.runner import Bench, polling, replay_rate
from harness.amqp import Amqp
from harness.draining import rabbit_config
from harness.rabbitmq import RabbitMQ
from harness.waiting import wait_until

LETTERS = 100_000
SMALL_JOB_SHARE = 10

Sender = Callable[[str], Sample]  # Given the queue to send to.


def _replay_mark(letter: SampleLetter) -> dict[str, str]:
    """So that the baselines send as much as a job does."""
    return {"x-dlo-replay": f"letter={letter.message_id};job={letter.correlation_id};count=1"}


def _job(bench: Bench, node: RabbitMQ, letters: Sequence[SampleLetter]) -> Sender:
    reports = in_batches(bench, letters)

    def replay(queue: str) -> Sample:
        with bench.dlo(rabbit_config(node.url())) as dlo:
            reports.send(dlo)
            dlo.restart()  # So that its peak memory is that of the plan and the job.
            return Sample(replay_rate(dlo, queue), dlo.process.peak_rss_bytes())

    return replay


def _shovel(amqp: Amqp, publisher: BarePublisher, count: int) -> Sender:
    """It runs inside the broker. It is timed from the last look that found its target empty."""

    def shovel(queue: str) -> Sample:
        source = amqp.queue("dead")
        publisher.send(amqp.node, source)
        ends = {
            "src-uri": "amqp://",
            "src-queue": source,
            "dest-uri": "amqp://",
            "dest-queue": queue,
        }
        definition = json.dumps(ends | {"ack-mode": "on-confirm", "src-delete-after": count})
        start = time.monotonic()
        with ThreadPoolExecutor() as thread:
            begun = thread.submit(amqp.node.ctl, "set_parameter", "shovel", queue, definition)
            for _ in polling("the shovel", count):
                if (depth := amqp.depth(queue)) >= count or (begun.done() and begun.exception()):
                    break
                start = start if depth else time.monotonic()
            seconds = time.monotonic() - start
            begun.result()
        wait_until(lambda: not amqp.consumers(source), "the shovel to end")
        return Sample(count / seconds)

    return shovel


def _memory(series: Series, count: int) -> Series:
    peaks = [Sample(sample.peak_rss_bytes / 1e6) for sample in series.samples]
    return Series(f"memory for a replay of {count:,}", "MB", peaks)


def measure(bench: Bench) -> Iterator[Comparison]:
    letters = bench.letters(bench.scaled(LETTERS))
    count = len(letters)
    few = max(1, count // SMALL_JOB_SHARE)
    publisher = BarePublisher(bench, letters, _replay_mark)

    def into_new_queue(send: Sender, expected: int = count) -> Callable[[], Sample]:
        def contender() -> Sample:
            queue = amqp.queue("orders")
            sample = send(queue)
            if (arrived := amqp.depth(queue)) != expected:
                raise RuntimeError(f"{arrived} of {expected} messages arrived")
            amqp.channel.queue_delete(queue)
            return sample

        return contender

    with RabbitMQ(4, plugins=["rabbitmq_shovel"]) as node, Amqp(node, "replay") as amqp:
        large, shovelled, bare, small = bench.interleave(
            "letters/s",
            {
                "replay to RabbitMQ": into_new_queue(_job(bench, node, letters)),
                "RabbitMQ's shovel": into_new_queue(_shovel(amqp, publisher, count)),
                "a bare pipelined publisher": into_new_queue(
                    lambda queue: Sample(count / publisher.send(node, queue))
                ),
                "a small replay": into_new_queue(_job(bench, node, letters[:few]), few),
            },
        )
    yield Comparison(large, shovelled, target=0.8)
    yield Comparison(large, bare, target=0.7)
    yield Comparison(_memory(large, count), _memory(small, few), target=1.25, lower_is_better=True)
