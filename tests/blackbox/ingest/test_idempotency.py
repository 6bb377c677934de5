"""A caller's key makes a retry harmless, and never makes two messages one."""

from collections import defaultdict

from harness.letters import count, get, report, report_all, report_request
from harness.locks import await_blocked_write, locked


def test_a_repeated_key_answers_with_the_first_letter(shared_dlo, unique_name):
    first = report(shared_dlo, unique_name, "timeout", key="k", body=b"first")
    again = report(shared_dlo, unique_name, "another bug", key="k", body=b"first")

    assert (first.duplicate, again.duplicate) == (False, True)
    assert (again.id, again.cause_id) == (first.id, first.cause_id)
    assert get(shared_dlo, first.id).message.body == b"first"
    (cause,) = shared_dlo.call("ListCauses", query=f"queue:{unique_name}").causes
    assert (cause.id, cause.total_count) == (first.cause_id, 1)


def test_one_key_for_two_messages_keeps_both_and_knows_a_retry_of_each(shared_dlo, unique_name):
    one, two, again = (
        report(shared_dlo, unique_name, key="k", body=body) for body in (b"1", b"2", b"2")
    )
    batch = report_all(
        shared_dlo, (report_request(unique_name, key="k", body=body) for body in (b"3", b"1", b"3"))
    )

    duplicates = [each.duplicate for each in (one, two, again, *batch)]
    assert duplicates == [False, False, True, False, True, True]
    assert (again.id, batch[1].id, batch[2].id) == (two.id, one.id, batch[0].id)
    assert count(shared_dlo, f"queue:{unique_name} -is:doubtful") == 3


def test_one_key_and_body_with_another_header_is_kept_in_doubt(shared_dlo, unique_name):
    def send(account, deliveries):
        headers = [
            {"name": "account", "text": account},
            {"name": "x-delivery-count", "int32": deliveries},
        ]
        return report(shared_dlo, unique_name, key="k", message={"headers": headers})

    first, redelivered, other, retried = send("a", 1), send("a", 2), send("b", 1), send("b", 1)

    assert (redelivered.id, retried.id) == (first.id, other.id)
    assert (get(shared_dlo, first.id).doubt, get(shared_dlo, other.id).doubt) == (0, 2)


def test_equal_letters_without_a_key_may_be_two_payments(shared_dlo, unique_name):
    for _ in range(2):
        assert not report(shared_dlo, unique_name, message={"id": "m-1"}).duplicate
    assert count(shared_dlo, f"queue:{unique_name}") == 2


def test_keys_differ_by_origin_and_by_every_byte(shared_dlo, unique_name):
    pairs = [("a", "bc"), ("ab", "c"), ("b", "bc"), ("a", "bc\0x"), ("a", "bc\0y"), ("a", "BC")]
    requests = (report_request(unique_name + queue, key=key) for queue, key in pairs)

    assert not any(result.duplicate for result in report_all(shared_dlo, requests))
    assert count(shared_dlo, f"queue:{unique_name}*") == len(pairs)


def test_a_key_repeated_inside_a_batch_is_stored_once(shared_dlo, unique_name):
    requests = (report_request(unique_name, key=key) for key in "aba")
    first, other, repeat = report_all(shared_dlo, requests)

    assert first.id == repeat.id != other.id
    assert (first.duplicate, other.duplicate, repeat.duplicate) == (False, False, True)
    assert count(shared_dlo, f"queue:{unique_name}") == 2


def test_a_caller_that_gives_up_and_retries_gets_one_letter(shared_dlo, unique_name):
    request = report_request(unique_name, key="k")
    with locked(shared_dlo.database, "dedupe"):
        abandoned = shared_dlo.future("ReportDeadLetter", request)
        await_blocked_write(shared_dlo.database)
        assert abandoned.cancel()
        retry = shared_dlo.future("ReportDeadLetter", request)

    assert get(shared_dlo, retry.result().id).origin.queue == unique_name
    assert count(shared_dlo, f"queue:{unique_name}") == 1


def test_a_key_outlives_a_kill(shared_dlo, unique_name):
    first = report(shared_dlo, unique_name, key="k")
    shared_dlo.kill()
    shared_dlo.start()

    again = report(shared_dlo, unique_name, key="k")
    assert (again.id, again.duplicate) == (first.id, True)


def test_two_replicas_racing_on_the_same_keys_store_each_once(shared_dlo, start_dlo, unique_name):
    replica = start_dlo(database=shared_dlo.database)
    keys = [f"key-{number}" for number in range(600)]
    calls = []
    for first in range(0, len(keys), 50):
        batch = keys[first : first + 50]
        # Opposite orders would deadlock a store that did not sort its keys.
        for server, order in [(shared_dlo, batch), (replica, batch[::-1])] * 2:
            requests = [report_request(unique_name, key=key) for key in order]
            calls.append((order, server.future("ReportDeadLetters", requests=requests)))

    answers = defaultdict(list)
    for order, call in calls:
        for key, result in zip(order, call.result().results, strict=True):
            answers[key].append(result)

    for results in answers.values():
        assert len({result.id for result in results}) == 1
        assert sorted(result.duplicate for result in results) == [False, True, True, True]
    assert count(replica, f"queue:{unique_name}") == len(keys)


def test_a_replay_that_fails_again_under_the_same_key_is_kept(shared_dlo, unique_name):
    first = report(shared_dlo, unique_name, key="pay-7")
    mark = f"letter={first.id};job=019a4912-6d00-7c3e-9f41-5b2e8a7d10c4;count=1"
    replayed = {"headers": [{"name": "x-dlo-replay", "text": mark}]}

    second = report(shared_dlo, unique_name, key="pay-7", message=replayed)

    assert not second.duplicate
    assert report(shared_dlo, unique_name, key="pay-7", message=replayed).id == second.id
