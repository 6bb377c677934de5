"""Archiving to a real MinIO, through faults, kills and races."""

from urllib.parse import parse_qs
from xml.etree import ElementTree

import pytest

from harness.api import pb
from harness.cold import KEYS, archived, export, load, message_ids, old_letter, parse
from harness.letters import count
from harness.minio import KEY_ID, SECRET
from harness.waiting import PATIENCE_S, wait_until

pytestmark = pytest.mark.slow

ALL = [f"m-{n}" for n in range(25)]
NO_PROXY = {"no_proxy": "*"}
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
STATIC = {"access_key_id": KEY_ID, "secret_access_key": SECRET}


@pytest.fixture
def bucket(minio):
    return minio.make_bucket()


@pytest.fixture
def start(start_dlo, s3_front, bucket):
    def start_with_letters(credentials=STATIC, env=None, state="DISCARDED", **settings):
        archive = {"url": f"s3://{bucket}/cold é+/dlo", "endpoint": s3_front.url}
        archive |= {"automatic": False, "file_letters": 10} | credentials | settings
        dlo = start_dlo({"keys": KEYS, "archive": archive}, env=NO_PROXY | (env or {}))
        load(dlo, [old_letter(n, state) for n in range(25)])
        return dlo

    return start_with_letters


def finished(dlo, run):
    def ended():
        now = dlo.call("GetArchiveRun", id=run.id).run
        return now if now.HasField("end_time") else None

    return wait_until(ended, "the run to end")


def assert_all_archived_once(dlo, minio, bucket):
    assert count(dlo) == 0
    assert message_ids(archived(dlo)) == ALL
    files = dlo.json("archive", "verify")[0]["fileCount"]
    assert len(minio.objects(bucket)) == 2 * files + 2  # With the manifest and store-id.


def test_a_reload_brings_new_keys_but_no_other_bucket(start, minio, bucket):
    dlo = start()
    archive = dlo.config["archive"]
    dlo.reload(dlo.config | {"archive": archive | {"secret_access_key": "outdated"}})
    with pytest.raises(AssertionError, match="SignatureDoesNotMatch"):
        load(dlo, [old_letter(0)])

    assert dlo.reload(dlo.config | {"archive": archive})["changed"] == "archive.secret_access_key"
    dlo.reload(dlo.config | {"archive": archive | {"url": "s3://other", "access_key_id": "other"}})

    assert dlo.call("GetStatus").restart_keys == ["archive.url"]
    dlo.cli("archive", "run")
    assert_all_archived_once(dlo, minio, bucket)


def test_letters_go_to_s3_and_come_back(start, start_dlo, minio, bucket, s3_front):
    variables = {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET}
    dlo = start({}, variables, storage_class="REDUCED_REDUNDANCY")
    before = export(dlo)
    dlo.cli("archive", "run")
    assert_all_archived_once(dlo, minio, bucket)
    for key, storage_class in minio.objects(bucket).items():
        assert key.startswith("cold é+/dlo/month=2024-03/") or key == "cold é+/dlo/store-id"
        assert (storage_class == "REDUCED_REDUNDANCY") == key.endswith(".zst")
    assert all(len(each.headers["x-amz-content-sha256"]) == 64 for each in s3_front.requests)

    new = start_dlo(dlo.config, env=NO_PROXY | variables)
    assert new.json("archive", "list")[0]["letterCount"] == 25
    new.cli("archive", "restore", "queue:orders", "--yes")
    assert export(new) == before


def test_a_web_identity_is_traded_for_credentials_once(start, minio, bucket, s3_front, tmp_path):
    """MinIO would need an OpenID provider, so the front gives credentials from AssumeRole."""
    (tmp_path / "token").write_text("a.b+c\n")
    grant = minio.assume_role().encode()
    s3_front.meddle = lambda request, forward: (
        (200, grant) if request.method == "POST" else forward()
    )
    env = {
        "AWS_WEB_IDENTITY_TOKEN_FILE": tmp_path / "token",
        "AWS_ROLE_ARN": "arn:aws:iam::1:role/dlo",
        "AWS_ENDPOINT_URL_STS": s3_front.url,
    }
    dlo = start({}, env)
    dlo.cli("archive", "run")
    assert_all_archived_once(dlo, minio, bucket)
    (form,) = (parse_qs(each.body.decode()) for each in s3_front.requests if each.method == "POST")
    assert (form["WebIdentityToken"], form["RoleArn"]) == (["a.b+c"], [env["AWS_ROLE_ARN"]])


def test_doctor_names_each_right_that_the_bucket_lacks(start, minio, bucket, s3_front):
    dlo = start()
    dlo.cli("archive", "run")

    def doctor(status):
        where = ["--config", dlo.config_path, "--database", dlo.database_url]
        return dlo.cli("doctor", *where, env=NO_PROXY, status=status).stdout

    def without(method, part):
        denied = (403, b"<Error><Code>AccessDenied</Code></Error>")
        s3_front.meddle = lambda request, forward: (
            denied if request.method == method and part in request.path else forward()
        )
        return doctor(status=1)

    assert "it belongs to this store" in doctor(status=0)
    assert "it cannot be reached" in without("GET", "list-type")
    assert "it cannot be read" in without("GET", "manifest.json")
    assert "it cannot be written: S3 answered 403 AccessDenied" in without("PUT", "")
    assert "a trial file cannot be read" in without("GET", "doctor-")
    assert_all_archived_once(dlo, minio, bucket)
    assert "nothing can be erased" in without("DELETE", "")


@pytest.fixture
def agent(container_agent, minio):
    """It gives credentials that MinIO takes."""

    def mint():
        grant = ElementTree.fromstring(minio.assume_role())
        names = ["AccessKeyId", "SecretAccessKey", "SessionToken"]
        return tuple(grant.findtext(f".//{{*}}{name}") for name in names)

    container_agent.mint = mint
    return container_agent


def test_a_containers_credentials_are_fetched_once_and_past_any_proxy(
    start, minio, bucket, agent, s3_front
):
    """The front is also the proxy: it would record a request for the agent."""
    env = {"AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{agent.url}/creds?id=7"}
    env |= {"AWS_CONTAINER_AUTHORIZATION_TOKEN": agent.token_file.read_text()}
    env |= {"http_proxy": s3_front.url, "no_proxy": "localhost", "NO_PROXY": "localhost"}
    dlo = start({}, env, endpoint=f"http://localhost:{minio.port}")
    dlo.cli("archive", "run")
    assert_all_archived_once(dlo, minio, bucket)
    assert ([asked.path for asked in agent.asked], s3_front.requests) == (["/creds?id=7"], [])


def test_a_containers_credentials_are_renewed_before_they_expire(start, agent, s3_front):
    def verify_until(condition):
        wait_until(lambda: dlo.cli("archive", "verify") and condition())

    agent.life_s = 0
    dlo = start({}, agent.env | {"AWS_CONTAINER_AUTHORIZATION_TOKEN": "the file comes first"})
    agent.life_s = 12
    dlo.cli("archive", "verify")
    first = list(agent.given.values())[-1]

    agent.refusal = 500, "pod-s3cret-1 is not known"
    verify_until(lambda: "the old ones still hold" in dlo.logs())

    agent.token_file.write_text("\ufeffpod-s3cret-2\r\n\r\n")
    agent.refusal = None
    verify_until(lambda: s3_front.requests[-1].headers["x-amz-security-token"] != first.token)
    assert agent.asked[-1].authorization == "pod-s3cret-2"
    assert not any(secret in dlo.logs() for secret in ["s3cret", first.secret, first.token])


def test_an_agents_failure_is_named_and_not_quoted(start, agent):
    agent.life_s = 0
    dlo = start({}, agent.env)
    agent.refusal = 403, {"code": "AccessDenied", "message": "pod-s3cret-1"}

    def complaint():
        text = dlo.cli("archive", "run", status=1).stderr
        assert "s3cret" not in text + dlo.logs()
        return text

    assert "container's credentials: the agent answered 403 AccessDenied" in complaint()
    agent.refusal = 200, {"AccessKeyId": "A", "SecretAccessKey": "s3cret", "Token": "s3cret"}
    assert "lacks a key id, a secret, a token or a time of expiry" in complaint()
    agent.token_file.write_text("s3cret\r\nX-Other: 1")
    assert "holds a line break" in complaint()
    agent.token_file.unlink()
    assert str(agent.token_file) in complaint()
    assert count(dlo) == 25


def test_nothing_leaves_the_store_until_s3_has_it(start, minio, bucket, s3_front):
    dlo = start()

    def fails(method, suffix, answer, complaint):
        def meddle(request, forward):
            picked = request.method == method and request.path.endswith(suffix)
            return answer(forward) if picked else forward()

        s3_front.meddle = meddle
        assert complaint in dlo.cli("archive", "run", status=1).stderr
        assert count(dlo) == 25

    fails("PUT", ".zst", lambda _: (503, b"<Error><Code>SlowDown</Code></Error>"), "503 SlowDown")
    fails("GET", ".zst", lambda _: (500, b"<html>"), "500")
    fails("PUT", ".zst", lambda _: (200, b"<Error/>"), "is missing")
    fails("GET", ".zst", lambda forward: (200, forward()[1][:-1]), "cut short")
    fails("GET", ".zst", lambda forward: (200, forward()[1][::-1]), "was altered")
    fails("PUT", "manifest.json", lambda _: (403, b""), "403")

    lost = set()

    def loses_each_first_answer(request, forward):
        answer = forward()
        if request.method != "PUT" or request.path in lost:
            return answer
        return lost.add(request.path)

    s3_front.meddle = loses_each_first_answer
    dlo.cli("archive", "run")
    assert_all_archived_once(dlo, minio, bucket)


def test_an_upload_that_is_cut_or_never_answered_is_made_again(start, minio, bucket, proxy_to):
    proxy = proxy_to(minio.port)
    dlo = start(endpoint=f"http://127.0.0.1:{proxy.port}")
    proxy.cut_at(ZSTD_MAGIC)
    proxy.stall_from(b".filter HTTP/1.1")

    run = dlo.call("RunArchive").run
    wait_until(lambda: proxy.is_stalled, "the second upload")
    proxy.half_open()
    assert count(dlo) == 25

    assert (finished(dlo, run).moved, proxy.cut_short) == (25, 1)
    assert_all_archived_once(dlo, minio, bucket)


def test_a_wrong_secret_is_named_and_not_quoted(start):
    dlo = start()
    dlo.config["archive"]["secret_access_key"] = "not-the-secret"
    complaint = dlo.restart().cli("archive", "run", status=1).stderr
    assert "403 SignatureDoesNotMatch" in complaint
    assert "not-the-secret" not in complaint + dlo.logs()
    assert count(dlo) == 25


def test_a_run_that_is_killed_at_each_step_is_finished(start, minio, bucket, s3_front):
    dlo = start()
    steps = [
        ("PUT", ".zst", 1),
        ("PUT", "manifest.json", 2),
        ("GET", ".filter", 2),
        ("DELETE", "", 1),
    ]
    run = None
    for step in steps:
        reached, release = s3_front.hold(*step)
        if run:
            dlo.start()
        else:
            run = dlo.call("RunArchive").run
        assert reached.wait(PATIENCE_S), step
        dlo.kill()
        release.set()
        dlo.database.sql("UPDATE archive_lease SET lease_ends_at = now()")
    s3_front.behave()
    assert finished(dlo.start(), run).moved == 25
    assert_all_archived_once(dlo, minio, bucket)
    assert [entry["count"] for entry in dlo.json("audit", "--action", "archive")] == [25]


def test_a_replica_that_lost_the_lease_changes_nothing(start, start_dlo, minio, bucket, s3_front):
    slow = start()
    reached, release = s3_front.hold("GET", ".filter")
    run = slow.call("RunArchive").run
    assert reached.wait(PATIENCE_S)
    slow.database.sql("UPDATE archive_lease SET holder = gen_random_uuid(), lease_ends_at = now()")
    other = start_dlo(slow.config, database=slow.database, env=NO_PROXY)
    assert finished(other, run).state == pb.RUN_STATE_DONE
    release.set()
    slow.process.wait_for_log("another replica has taken the run over")
    assert_all_archived_once(other, minio, bucket)


@pytest.mark.parametrize("step", [("PUT", ".zst", 1), ("PUT", "manifest.json", 2)])
def test_a_reopen_and_an_erase_during_a_run_win(start, s3_front, step):
    dlo = start()
    reached, release = s3_front.hold(*step)
    run = dlo.call("RunArchive").run
    assert reached.wait(PATIENCE_S)
    assert dlo.call("ReopenLetters", query="key.order:3").count == 1
    erasure = list(dlo.pages("EraseLetters", query="key.order:4"))[-1].run
    release.set()

    run = finished(dlo, run)
    assert (run.moved, run.stayed, finished(dlo, erasure).state) == (23, 2, pb.RUN_STATE_DONE)
    assert message_ids(parse(export(dlo, "state:open"))) == ["m-3"]
    assert message_ids(archived(dlo)) == ALL[:3] + ALL[5:]
    assert dlo.json("archive", "verify")[0]["letterCount"] == 23


def test_a_replay_during_a_run_wins(start, s3_front, amqp, rabbitmq):
    dlo = start(state="OPEN", open_after="30d")
    dlo.config["brokers"] = {"rabbit": {"url": rabbitmq.url()}}
    dlo.restart()
    queue = amqp.queue("target")
    reached, release = s3_front.hold("PUT", ".zst")
    run = dlo.call("RunArchive").run
    assert reached.wait(PATIENCE_S)
    dlo.cli("replay", "key.order:3", "--broker", "rabbit", "--to", queue, "--yes")
    release.set()
    assert finished(dlo, run).stayed == 1
    assert (count(dlo, "state:replayed"), archived(dlo, "key.order:3")) == (1, [])

    dlo.cli("archive", "restore", "key.order:5", "--yes")
    dlo.cli("replay", "state:open", "--broker", "rabbit", "--to", queue, "--yes")
    assert amqp.depth(queue) == 2
