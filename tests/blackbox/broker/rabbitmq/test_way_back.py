"""After a replay, a retry reaches the failed queue alone, and a second death comes back."""

import pika
import pytest

from harness.amqp import Amqp
from harness.api import pb
from harness.draining import (
    await_job,
    await_letters,
    failure_reasons,
    rabbit_config,
    run_job,
    start_job,
)
from harness.letters import report, report_all, report_request
from harness.replays import plan

KEY = "order.pay"
OWN = r"^dlo\.replay\."
RIGHTS = {  # To configure, to write and to read.
    "recommended": (OWN, ".*", ".*"),
    "least": ("^$", r"^amq\.default$", r"\.dead$"),
    "no-configure": ("^$", ".*", ".*"),
    "no-bind": (OWN, OWN + r"|^amq\.default$", ".*"),
    "no-read": (OWN, ".*", r"\.dead$"),
    "no-publish": (OWN, r"^(?!dlo\.)", ".*"),
    "no-default": (OWN, r"^(?!amq\.default$)", ".*"),
}
EACH_TYPE = pytest.mark.parametrize("queue_type", ["classic", "quorum"])


@pytest.fixture
def amqp(any_rabbitmq, unique_name):
    with Amqp(any_rabbitmq, unique_name) as channel:
        yield channel


@pytest.fixture(scope="module")
def accounts(any_rabbitmq):
    def binaries(*texts):
        return ", ".join('<<"{}">>'.format(text.replace("\\", "\\\\")) for text in texts)

    calls = []
    for name, rights in RIGHTS.items():
        calls += [
            f"add_user({binaries(name, name, 'tests')})",
            f"set_permissions({binaries(name, '/', *rights, 'tests')})",
        ]
    any_rabbitmq.ctl("eval", ", ".join(f"rabbit_auth_backend_internal:{c}" for c in calls) + ".")


@pytest.fixture
def start_as(start_dlo, accounts, amqp, dead):
    return lambda user: start_dlo(rabbit_config(amqp.node.url("/", user, user), [dead]))


@pytest.fixture
def dlo(start_as):
    return start_as("recommended")


def keyed(queue, key=KEY, **fields):
    origin = {"queue": queue, "exchange": "orders", "routing_key": key}
    return report_request("", origin=origin, **fields)


def retry(amqp, taken):
    amqp.channel.basic_publish(taken.exchange, taken.routing_key, taken.body, taken.properties)


def has_exchange(amqp, name):
    try:
        with amqp.connection.channel() as spare:
            spare.exchange_declare(name, passive=True)
    except pika.exceptions.ChannelClosedByBroker:
        return False
    return True


@EACH_TYPE
@pytest.mark.quick
def test_a_retry_and_a_second_death_each_come_back_once(dlo, amqp, dead, queue_type):
    sibling, bystander = amqp.queue("sibling"), amqp.queue("bystander")
    dlx = amqp.exchange("dlx", "direct", {dead: KEY, bystander: f"{amqp.prefix}.work"})
    work = amqp.queue("work", dead_letter_exchange=dlx, queue_type=queue_type)
    amqp.send(KEY, exchange=amqp.exchange("orders", "topic", {work: "#", sibling: "#"}))
    amqp.reject(work)
    await_letters(dlo, 1)

    assert run_job(dlo).published == 1
    retry(amqp, amqp.take(work))
    assert amqp.reject(work).routing_key == KEY
    await_letters(dlo, 2)
    assert run_job(dlo).published == 1
    assert amqp.reject(work).routing_key == KEY

    assert await_letters(dlo, 3)[-1].replay_count == 2
    assert [amqp.depth(each) for each in (work, sibling, bystander)] == [0, 1, 0]


@EACH_TYPE
@pytest.mark.parametrize("dlx_key", ["the letter's key", "the first queue", "the new queue"])
def test_a_second_death_after_to_comes_back(dlo, amqp, dead, work, dlx_key, queue_type):
    key = work if dlx_key == "the first queue" else KEY
    bound = f"{amqp.prefix}.new" if dlx_key == "the new queue" else key
    dlx = amqp.exchange("dlx", "direct", {dead: bound})
    new = amqp.queue("new", dead_letter_exchange=dlx, queue_type=queue_type)
    amqp.send(key, exchange="" if key == work else amqp.exchange("orders", "direct", {work: key}))
    amqp.reject(work)
    await_letters(dlo, 1)

    assert run_job(dlo, to=new).published == 1
    taken = amqp.reject(new)
    await_letters(dlo, 2)
    assert run_job(dlo).published == 1
    amqp.reject(new)

    assert await_letters(dlo, 3)[-1].origin.queue == new
    assert taken.routing_key == key and "BCC" not in taken.headers
    assert amqp.depth(work) == 0


def test_a_second_death_that_comes_back_by_both_keys_is_sent_once(start_dlo, amqp, dead, work):
    also_dead = amqp.queue("also-dead")
    dlo = start_dlo(rabbit_config(amqp.node.url(), [dead, also_dead]))
    dlx = amqp.exchange("dlx", "direct", {dead: KEY, also_dead: f"{amqp.prefix}.new"})
    new = amqp.queue("new", dead_letter_exchange=dlx)
    report_all(dlo, [keyed(work)])
    run_job(dlo, to=new)

    amqp.reject(new)
    await_letters(dlo, 3)

    assert run_job(dlo).published == 1


def test_a_retry_after_to_reaches_the_new_queue_alone(dlo, amqp, work):
    new = amqp.queue("new")
    report(dlo, "", origin={"queue": work, "routing_key": work})

    run_job(dlo, to=new)
    retry(amqp, amqp.take(new))

    assert (amqp.depth(new), amqp.depth(work)) == (1, 0)


def test_a_retry_loop_does_not_double_what_was_sent_with_to(dlo, amqp, dead):
    wait = amqp.queue("wait", message_ttl=1, dead_letter_exchange="")
    dlx = amqp.exchange("dlx", "fanout", {wait: ""})
    work, new = (amqp.queue(name, dead_letter_exchange=dlx) for name in ("work", "new"))
    amqp.send(work)
    amqp.reject(work)
    amqp.send(dead, headers=amqp.take(work).headers)
    await_letters(dlo, 1)

    run_job(dlo, to=new)
    amqp.reject(new)

    amqp.take(work)
    assert amqp.depth(new) == 0


def test_a_letter_from_another_rabbitmq_keeps_its_key(start_dlo, amqp, work):
    dlo = start_dlo({"brokers": {name: {"url": amqp.node.url()} for name in ("east", "west")}})
    origin = {"broker": "east", "queue": work, "exchange": "orders", "routing_key": KEY}
    report(dlo, "", origin=origin)

    run_job(dlo, broker="west")

    assert amqp.take(work).routing_key == KEY


@pytest.mark.parametrize("key", [KEY, None])
def test_what_spring_parks_after_a_replay_names_its_queue(dlo, amqp, dead, work, key):
    report_all(dlo, [keyed(work, key or work)])
    run_job(dlo)
    taken = amqp.take(work)
    spring = {"x-original-exchange": taken.exchange, "x-original-routingKey": taken.routing_key}

    amqp.send(dead, headers=taken.headers | spring)

    first, second = await_letters(dlo, 2)
    assert (second.origin.queue, second.previous_id) == (work, first.id)
    run_job(dlo)
    assert amqp.take(work).routing_key == taken.routing_key


def test_a_queue_that_is_made_anew_during_a_job_gets_the_rest(start_dlo, amqp, proxy_to):
    proxy = proxy_to(amqp.node.port)
    dlo = start_dlo(rabbit_config(amqp.node.url(port=proxy.port)))
    work = amqp.queue("work")
    report_all(dlo, [keyed(work, body=b"pay %d" % number) for number in range(3)])
    job_id = start_job(dlo, pace={"rate": 1})
    first = amqp.take(work)

    proxy.stall()
    amqp.channel.queue_delete(work)
    assert not has_exchange(amqp, first.exchange)
    amqp.queue("work")
    proxy.restore()

    job = await_job(dlo, job_id)
    assert (job.published, job.in_doubt) == (3, 0)
    assert [each.body for each in amqp.take_all(work)] == [b"pay 1", b"pay 2"]


def test_an_exchange_that_is_not_durable_is_left_alone(dlo, amqp, work):
    amqp.channel.exchange_declare(f"dlo.replay.{work}", "fanout", auto_delete=True)
    amqp.channel.queue_bind(work, f"dlo.replay.{work}", "")
    report_all(dlo, [keyed(work)])

    assert run_job(dlo).published == 1

    taken = amqp.take(work)
    amqp.channel.exchange_declare(taken.exchange, "fanout", durable=True, auto_delete=True)
    assert taken.routing_key == KEY and has_exchange(amqp, f"dlo.replay.{work}")


def test_a_plan_leaves_nothing_on_the_broker_and_takes_nothing_away(dlo, amqp, work):
    report_all(dlo, [keyed(work)] * 2)
    amqp.send(work, b"live")

    assert plan(dlo, "state:open").total == 2
    assert not has_exchange(amqp, f"dlo.replay.{work}")
    run_job(dlo, limit=1)
    assert plan(dlo, "state:open").total == 1

    method, _, _ = amqp.channel.basic_get(work, auto_ack=True)
    assert not method.redelivered
    retry(amqp, amqp.take(work))
    assert amqp.depth(work) == 1


@pytest.mark.parametrize("user", ["least", "no-configure", "no-bind", "no-read", "no-publish"])
def test_without_a_right_letters_are_left_out_until_included(start_as, amqp, work, user):
    dlo = start_as(user)
    namesake = amqp.queue("namesake")
    report_all(dlo, [keyed(work, namesake), keyed(work, work), report_request(work)])

    planned = plan(dlo, "state:open")
    job = run_job(dlo, include=[pb.INCLUSION_NO_WAY_BACK])

    (omission,) = planned.omissions
    assert (planned.total, omission.reason) == (2, pb.OMISSION_REASON_NO_WAY_BACK)
    assert f"set_permissions -p VHOST USER '{OWN}' '.*' '.*'" in omission.text
    assert job.published == 3
    assert [(each.exchange, each.routing_key) for each in amqp.take_all(work)] == [("", work)] * 3
    assert amqp.depth(namesake) == 0 and not has_exchange(amqp, f"dlo.replay.{work}")


def test_without_the_default_exchange_dlo_uses_its_own(start_as, amqp, work):
    dlo = start_as("no-default")
    report(dlo, work)

    assert run_job(dlo).published == 1

    taken = amqp.take(work)
    assert (taken.exchange, taken.routing_key) == (f"dlo.replay.{work}", work)


def test_an_exclusive_queue_has_no_way_back(dlo, amqp):
    queue = amqp.channel.queue_declare(f"{amqp.prefix}.mine", exclusive=True).method.queue
    report_all(dlo, [keyed(queue)])

    (omission,) = plan(dlo, "state:open").omissions

    assert "exclusive to another connection" in omission.text
    assert run_job(dlo, include=[pb.INCLUSION_NO_WAY_BACK]).published == 1


def test_a_name_with_a_line_break_reaches_no_other_queue(dlo, amqp, work):
    report_all(dlo, [keyed(work + "\n")])

    job = run_job(dlo)

    assert "does not exist" in failure_reasons(dlo, job)[0]
    assert amqp.depth(work) == 0


def test_a_stream_fans_out(dlo, amqp):
    stream = amqp.queue("stream", queue_type="stream")
    report_all(dlo, [keyed(stream)] * 50)

    (omission,) = plan(dlo, "state:open").omissions
    job = run_job(dlo, include=[pb.INCLUSION_FAN_OUT])

    assert omission.reason == pb.OMISSION_REASON_FAN_OUT and "it is a stream" in omission.text
    assert (job.state, job.published) == (pb.JOB_STATE_DONE, 50)
