"""A real Celery worker, which retries a task to the exchange and key that it was given."""

import sys

import pytest

from harness.amqp import Amqp
from harness.draining import await_letters, rabbit_config, run_job
from harness.frameworks import SOURCES
from harness.process import Process, run

CELERY = [sys.executable, "-m", "celery", "--workdir", SOURCES, "-A", "celery_shop"]
WORKER = ["worker", "--pool=solo", "--without-mingle", "--without-gossip", "--without-heartbeat"]


@pytest.mark.parametrize(("node", "queue_type"), [("rabbitmq", "classic"), ("rabbitmq4", "quorum")])
def test_a_replayed_task_that_retries_is_run_again(
    request, start_dlo, unique_name, tmp_path, node, queue_type
):
    bug = tmp_path / "bug"
    bug.touch()
    with Amqp(request.getfixturevalue(node), unique_name) as amqp:
        dead = amqp.queue("dead")
        # On a quorum queue, Celery puts a retry's countdown in front of the key.
        amqp.exchange("dlx", "topic", {dead: "#.order.pay"})
        dlo = start_dlo(rabbit_config(amqp.node.url(), [dead]))
        shop = {
            "SHOP_BROKER": amqp.node.url(),
            "SHOP_PREFIX": unique_name,
            "SHOP_TYPE": queue_type,
            "SHOP_BUG": bug,
        }
        with Process([*CELERY, *WORKER, "--loglevel=info"], tmp_path / "log", shop) as worker:
            worker.wait_for_log("ready.")
            for order in ("good", "bad"):
                run([*CELERY, "call", "pay", f'--args=["{order}"]'], shop)
            await_letters(dlo, 2)
            bug.unlink()

            assert run_job(dlo).published == 2

            worker.wait_for_log("PAID good")
            *_, second_death = await_letters(dlo, 3)
            assert b"bad" in second_death.message.body
            assert worker.log().count("PAID") == 1
