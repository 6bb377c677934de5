"""Letters go back to their dead-letter queues as they came."""

from collections import Counter

from harness.adoption import peek, restart_with_drains, sizes
from harness.amqp import Amqp
from harness.api import pb
from harness.draining import await_letters, failure_reasons, rabbit_config, run_job
from harness.letters import count
from harness.ports import free_port
from harness.specimens import ON_RABBITMQ, park_specimens
from harness.waiting import wait_until


def drained(start_dlo, node, queue, expected=1, **options):
    dlo = start_dlo(rabbit_config(node.url(), [queue]), **options)
    await_letters(dlo, expected)
    return dlo


def test_a_message_keeps_its_deaths_key_and_properties(any_rabbitmq, unique_name, start_dlo):
    with Amqp(any_rabbitmq, unique_name) as amqp:
        dead, copy = amqp.queue("dead", queue_type="quorum"), amqp.queue("copy")
        dlx = amqp.exchange("dlx", "fanout", {dead: "", copy: ""})
        work = amqp.queue("work", dead_letter_exchange=dlx)
        shop = amqp.exchange("shop", "direct", {work: "order.paid"})
        amqp.send("order.paid", b"7", shop, message_id="m", headers={"tenant": "acme"})
        amqp.reject(work)
        before = amqp.take(copy)
        dlo = drained(start_dlo, any_rabbitmq, dead)
        restart_with_drains(dlo)

        assert run_job(dlo, return_to_source=True).published == 1

        after = amqp.take(dead)
        headers = after.headers
        assert headers.pop("x-dlo-return") and not headers.pop("x-delivery-count", 0)
        assert headers == before.headers and headers["x-death"][0]["queue"] == work
        assert (after.routing_key, after.properties.message_id) == ("order.paid", "m")
        assert amqp.depth(copy) == amqp.depth(work) == 0


def test_a_return_to_a_deleted_queue_leaves_the_letter_open(amqp, dead, start_dlo):
    amqp.send(dead)
    dlo = drained(start_dlo, amqp.node, dead)
    restart_with_drains(dlo)
    amqp.channel.queue_delete(dead)
    assert "does not exist" in failure_reasons(dlo, run_job(dlo, return_to_source=True))[0]
    assert count(dlo, "state:open") == 1


def test_it_is_refused_while_a_pattern_matches_the_queue(amqp, dead, start_dlo):
    amqp.send(dead)
    dlo = drained(start_dlo, amqp.node, dead)
    dlo.config["brokers"]["rabbit"]["management"] = f"http://127.0.0.1:{free_port()}"
    restart_with_drains(dlo, "*.dead")
    assert "dlo drains" in dlo.cli("replay", "state:open", "--return", status=2).stderr


def test_it_is_refused_while_another_replica_drains(amqp, dead, start_dlo):
    amqp.send(dead)
    draining = drained(start_dlo, amqp.node, dead)
    wait_until(lambda: draining.call("ListDrains").drains[0].replicas, "its first report")
    dlo = start_dlo(rabbit_config(amqp.node.url()), database=draining.database)
    assert "dlo drains" in dlo.cli("replay", "state:open", "--return", "--yes", status=2).stderr
    draining.stop()
    dlo.cli("replay", "state:open", "--return", "--yes")
    assert amqp.depth(dead) == 1


def test_it_is_allowed_as_soon_as_a_reload_has_dropped_the_drain(amqp, dead, start_dlo):
    amqp.send(dead)
    dlo = drained(start_dlo, amqp.node, dead)
    wait_until(lambda: dlo.call("ListDrains").drains[0].replicas, "its first report")

    dlo.reload(rabbit_config(amqp.node.url()))

    assert run_job(dlo, return_to_source=True).published == amqp.depth(dead) == 1


def test_a_drain_settles_a_return_that_got_no_answer(amqp, dead, start_dlo):
    amqp.send(dead)
    dlo = drained(start_dlo, amqp.node, dead, env={"DLO_FAILPOINTS": "replay.confirm=once"})
    restart_with_drains(dlo)
    assert run_job(dlo, return_to_source=True).in_doubt == 1

    restart_with_drains(dlo, dead)
    states = [(each.state, each.doubt) for each in await_letters(dlo, 2)]
    assert states == [(pb.STATE_RETURNED, 0), (pb.STATE_OPEN, 0)]


def test_every_framework_is_read_alike_by_a_look_and_after_a_return(rabbitmq, start_dlo):
    vhost = "returns"
    rabbitmq.ctl("add_vhost", vhost)
    rabbitmq.ctl("set_permissions", "-p", vhost, "guest", ".*", ".*", ".*")
    url, drains = rabbitmq.url(vhost), [each.dead for each in ON_RABBITMQ]
    with Amqp(rabbitmq, "to", vhost) as amqp:
        park_specimens(amqp)
    looked = sum(
        (Counter(sizes(peek(url, queue, "--broker", "rabbit")[0])) for queue in drains), Counter()
    )
    dlo = start_dlo(rabbit_config(url, drains))
    first = {each.id: each for each in await_letters(dlo, len(drains))}
    assert sizes(dlo.json("causes")) == looked

    restart_with_drains(dlo)
    assert run_job(dlo, return_to_source=True).published == len(drains)
    restart_with_drains(dlo, *drains)
    for letter in await_letters(dlo, len(drains), "state:open"):
        before = first[letter.previous_id]
        assert letter.message.headers.pop().name == "x-dlo-return"
        if "CC" not in [each.name for each in before.message.headers]:
            assert letter.message == before.message, before.source.queue
        assert (letter.origin, letter.cause_id) == (before.origin, before.cause_id)


def test_a_stream_gives_only_the_returned_copy_again(amqp, start_dlo):
    stream = amqp.queue("dead", queue_type="stream")
    amqp.send(stream, message_id="m")
    dlo = drained(start_dlo, amqp.node, stream)
    restart_with_drains(dlo)
    assert run_job(dlo, return_to_source=True).published == 1

    restart_with_drains(dlo, stream)
    states = [(each.state, each.doubt) for each in await_letters(dlo, 2)]
    assert states == [(pb.STATE_RETURNED, 0), (pb.STATE_OPEN, 0)]
