"""`dlo login` and `dlo logout`, and the commands that use a saved login."""

import json
import subprocess
import urllib.error
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from harness import sanitizers
from harness.api import Client
from harness.letters import report_all, report_request
from harness.paths import DLO
from harness.process import environment


@pytest.fixture
def env(tmp_path):
    return {"XDG_CONFIG_HOME": tmp_path}


@pytest.fixture(scope="module")
def server(start_module_dlo, shared_provider):
    return start_module_dlo(shared_provider.config())


def file_of(dlo, env):
    return env["XDG_CONFIG_HOME"] / f"dlo/logins/{dlo.address}.json"


def saved(dlo, env):
    return json.loads(file_of(dlo, env).read_text())


def edit(dlo, env, **members):
    file_of(dlo, env).write_text(json.dumps(saved(dlo, env) | members))


def test_a_login_serves_later_commands_until_the_logout(server, shared_provider, env):
    assert "dlo login" in server.cli("causes", env=env, status=1).stderr
    printed = shared_provider.log_in(server, "id-ann", env)
    assert f"Signed on to {server.address} as sso:ann, with the role operator for pay." in printed
    login = saved(server, env)
    assert login["token"] not in printed and login["refreshToken"] not in printed
    assert file_of(server, env).stat().st_mode & 0o777 == 0o600
    assert file_of(server, env).parent.stat().st_mode & 0o777 == 0o700
    server.cli("causes", env=env)
    assert "does not know" in server.cli("causes", "--token", "other", env=env, status=1).stderr

    server.cli("logout", env=env)
    assert not file_of(server, env).exists()
    with pytest.raises(urllib.error.HTTPError, match="400") as refusal:
        shared_provider.post(
            "/token",
            client_id="dlo",
            grant_type="refresh_token",
            refresh_token=login["refreshToken"],
        )
    refusal.value.close()
    assert "not signed on" in server.cli("causes", env=env, status=1).stderr
    assert "not signed on" in server.cli("logout", env=env).stderr


def test_a_login_that_fails_says_why(server, shared_provider, shared_dlo, env):
    assert "declined" in shared_provider.log_in(server, "stranger", env, status=1)
    assert not file_of(server, env).exists()
    assert "bob may not use dlo" in shared_provider.log_in(server, "id-bob", env, status=1)
    assert "has no single sign-on" in shared_dlo.cli("login", env=env, status=1).stderr


def test_a_login_is_sent_only_to_the_server_that_it_was_made_for(start_dlo, shared_provider, env):
    first, second = (start_dlo(shared_provider.config()) for _ in range(2))
    shared_provider.log_in(first, "id-ann", env)
    assert "not signed on" in second.cli("causes", env=env, status=1).stderr
    file_of(first, env).rename(file_of(second, env))
    assert "login of another server" in second.cli("causes", env=env, status=1).stderr
    file_of(second, env).rename(file_of(first, env))

    edit(first, env, tls=True)
    assert "not sent without" in first.cli("causes", env=env, status=1).stderr
    edit(first, env, tls=False)
    first.reload(shared_provider.config(client_id="pss"))
    assert "another provider or client" in first.cli("causes", env=env, status=1).stderr


def test_a_file_that_is_open_or_damaged_is_not_used(server, shared_provider, env):
    shared_provider.log_in(server, "id-ann", env)
    file_of(server, env).chmod(0o644)
    assert "open to other users" in server.cli("causes", env=env, status=1).stderr
    shared_provider.log_in(server, "id-ann", env | {"DLO_TOKEN": "ignored"})
    server.cli("causes", env=env)
    file_of(server, env).write_text("{")
    assert "not a login that dlo saved" in server.cli("causes", env=env, status=1).stderr


def test_commands_side_by_side_renew_a_login_once(server, shared_provider, env):
    shared_provider.log_in(server, "id-ann", env)
    first = saved(server, env)
    edit(server, env, renewAt=0)
    before = shared_provider.asked("/token")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: server.cli("causes", env=env), range(4)))
    assert shared_provider.asked("/token") == before + 1
    assert saved(server, env)["refreshToken"] != first["refreshToken"]


def test_a_running_command_outlives_its_token(start_dlo, provider, clock, env):
    dlo = start_dlo(provider.config(audience="dlo-api"), env=clock.env)
    with closing(Client(dlo.address, provider.token("id-ada", kind="access_token"))) as admin:
        report_all(admin, (report_request("pay.in", key=str(each)) for each in range(2500)))
    provider.log_in(dlo, "id-ann", env)
    first = saved(dlo, env)["token"]
    command = [DLO, "search", "--limit=0", "--json", "--server", dlo.address]
    variables = environment(sanitizers.CLIENT_ENVIRONMENT | env)
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE) as search:
        # It now waits for room in the pipe, with pages still to ask for.
        search.stdout.readline()
        clock.set(1)
        provider.change(daysAhead=1)
        assert len(search.stdout.readlines()) == 2499
    assert search.returncode == 0
    assert saved(dlo, env)["token"] != first


def test_an_outage_of_the_provider_ends_no_login(start_dlo, provider, env):
    dlo = start_dlo(provider.config())
    provider.log_in(dlo, "id-ann", env)
    provider.change(isDown=True)
    edit(dlo, env, renewAt=0)
    dlo.cli("causes", env=env)
    edit(dlo, env, expiresAt=0)
    failure = dlo.cli("causes", env=env, status=1).stderr
    assert "cannot renew" in failure and "dlo login" not in failure
    provider.change(isDown=False)
    dlo.cli("causes", env=env)

    provider.change(people={"id-ann": {"groups": []}})
    edit(dlo, env, renewAt=0)
    assert "may not use dlo" in dlo.cli("causes", env=env, status=1).stderr
    edit(dlo, env, expiresAt=0, refreshToken="withdrawn")
    failure = dlo.cli("causes", env=env, status=1).stderr
    assert "invalid_grant" in failure and "dlo login" in failure

    provider.change(isDown=True)
    assert "could not end it at the provider" in dlo.cli("logout", env=env, status=1).stderr
    assert not file_of(dlo, env).exists()
