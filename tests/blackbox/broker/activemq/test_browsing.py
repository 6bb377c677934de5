"""A look at a queue, and a return to it, on Classic and Artemis."""

from harness.adoption import peek, restart_with_drains, sizes
from harness.draining import await_letters, failure_reasons, run_job
from harness.letters import count


def kill(broker, queue, amount):
    broker.send(queue, [{"kind": "text", "body": str(number)} for number in range(amount)])
    broker.fail(queue, amount)
    return broker.dead_letters(queue)


def test_a_look_and_a_return_keep_the_origin(any_activemq, unique_name, start_dlo):
    broker = any_activemq
    dead = kill(broker, unique_name, 3)
    causes, _ = peek(broker.url(), dead, "--broker", "amq")
    assert (causes[0]["origin"]["queue"], causes[0]["openCount"]) == (unique_name, 3)

    dlo = start_dlo(broker.config(dead))
    first = await_letters(dlo, 3)
    assert sizes(dlo.json("causes")) == sizes(causes)
    restart_with_drains(dlo)
    assert run_job(dlo, return_to_source=True).published == 3
    assert sizes(peek(broker.url(), dead, "--broker", "amq")[0]) == sizes(causes)

    restart_with_drains(dlo, dead)
    for before, after in zip(first, await_letters(dlo, 3, "state:open"), strict=True):
        assert (after.origin, after.source, after.doubt) == (before.origin, before.source, 0)
        assert (after.message.id, after.cause_id) == (before.message.id, before.cause_id)


def test_artemis_tells_origins_past_the_200_that_it_lists(artemis, unique_name):
    dead = kill(artemis, unique_name, 230)
    (cause,), said = peek(artemis.url(), dead)
    assert (cause["origin"]["queue"], cause["openCount"]) == (unique_name, 230)
    assert "warning" not in said
    assert artemis.depth(dead) == 230


def test_classic_may_show_only_a_page(activemq5, unique_name):
    queue = f"paged.{unique_name}"
    activemq5.send(queue, [{"kind": "plain"}] * 450)
    (cause,), said = peek(activemq5.url(), queue)
    assert cause["openCount"] == 400 and "there may be more" in said


def test_a_plain_queue_of_artemis_takes_a_return_once_dlo_may_ask(artemis, unique_name, start_dlo):
    artemis.send(unique_name, [{"kind": "text", "body": "parked"}])
    (cause,), said = peek(artemis.url(user="guest"), unique_name)
    assert cause["openCount"] == 1 and "needs `manage`" in said
    dlo = start_dlo(artemis.config(unique_name, url=artemis.url(user="guest")))
    await_letters(dlo, 1)
    restart_with_drains(dlo)
    assert "needs `manage`" in failure_reasons(dlo, run_job(dlo, return_to_source=True))[0]
    assert count(dlo, "state:open") == 1

    dlo.config = artemis.config()
    assert run_job(dlo.restart(), return_to_source=True).published == 1
    assert artemis.take_texts(unique_name) == ["parked"]
