"""Static tokens that expire, and sign-ins that keep failing."""

import hashlib
import json
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from grpc import StatusCode

from harness.api import Client
from harness.server import run_dlo
from harness.web import connect


def entry(token, name=None, **more):
    digest = hashlib.sha256(token.encode()).hexdigest()
    return {"name": name or token, "role": "admin", "sha256": digest, **more}


def in_days(days):
    return datetime.now(UTC) + timedelta(days=days)


def test_a_token_is_made_for_teams_and_stops_when_it_expires(start_dlo, clock):
    flags = ["--role", "operator", "--team", "pay", "--team", "ship", "--expires", "2d"]
    made = run_dlo("token", "ann", *flags)
    config = made.stderr[made.stderr.index("tokens:") :]
    config += "teams: {pay: {origins: ['*/pay']}, ship: {origins: ['*/ship']}}"
    dlo = start_dlo(config, token=made.stdout.strip(), env=clock.env)
    clock.set(1)
    assert dlo.call("GetCaller").teams == ["pay", "ship"]
    clock.set(3)
    refusal = dlo.refusal("GetCaller")
    assert refusal.code() == StatusCode.UNAUTHENTICATED
    assert refusal.details().startswith('the token "ann" expired at')

    flags[-1] = "2999-03-01"
    printed = json.loads(run_dlo("token", "ann", *flags, "--json").stdout)
    assert (printed["teams"], printed["expires"]) == (["pay", "ship"], "2999-03-01T00:00:00Z")


@pytest.mark.parametrize(
    "flag", ["--expires=2020-01-01", "--expires=0s", "--expires=soon", "--team=", "--team=a,b"]
)
def test_a_token_that_could_not_work_is_not_made(flag):
    refusal = run_dlo("token", "ann", "--role", "viewer", flag, status=2)
    assert flag.split("=")[0] in refusal.stderr and refusal.stdout == ""


def test_a_server_whose_tokens_have_all_expired_stays_closed(start_dlo):
    dlo = start_dlo({"tokens": [entry("old", expires="2020-01-01")]})
    assert connect(dlo, "GetCaller").status == 401
    for expires in (None, "90d", "01/02/2030"):
        error = dlo.reload({"tokens": [entry("old", expires=expires)]})["error"]
        assert "expected a date or a time" in error


def test_doctor_warns_two_weeks_before(doctor):
    tokens = [
        entry("lasting"),
        entry("later", expires=in_days(20).date()),
        entry("soon", expires=in_days(13)),
        entry("gone", "later", expires=in_days(-1).isoformat()),
    ]
    found = [json.dumps(each) for each in doctor({"tokens": tokens}) if each["check"] == "token"]
    later, soon, gone = found
    assert "works until" in later and "WARNING" not in later
    assert "WARNING" in soon and "expires in 12d23h" in soon and "dlo token" in soon
    assert "WARNING" in gone and "expired at" in gone and "remove this one" in gone


def test_refusals_slow_down_and_good_callers_at_that_address_do_not(start_dlo):
    dlo = start_dlo({"tokens": [entry("good")]}, token="good")
    wrong = {"Authorization": "Bearer wrong"}
    for _ in range(20):
        assert connect(dlo, "GetCaller").status == 401
    assert "keep failing" not in dlo.logs()

    with closing(Client(dlo.address, "wrong")) as client:
        calls = [client.future("GetCaller") for _ in range(300)]
        assert dlo.call("GetCaller").name == "good"
        assert connect(dlo, "GetCaller", headers={"Authorization": "Bearer good"}).status == 200
        assert {call.code() for call in calls} == {StatusCode.UNAUTHENTICATED}
        for call in [client.future("GetCaller") for _ in range(20)]:
            call.cancel()

        # No load on the machine can make a wait shorter.
        for refuse in (
            lambda: client.refusal("GetCaller").details(),
            lambda: connect(dlo, "GetCaller", headers=wrong).json["message"],
        ):
            began = time.monotonic()
            assert refuse() == "this server does not know the token"
            assert time.monotonic() - began >= 2
        (warning,) = (each for each in dlo.log_records() if "keep failing" in each["message"])
        assert warning["from"] == "127.0.0.1"

        waiting = client.future("GetCaller")
        dlo.stop()
        assert waiting.code() != StatusCode.OK
