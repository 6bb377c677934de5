"""Archiving to a real MinIO, through faults, kills and races."""

from urllib.parse import parse_qs

import pytest

from harness.api import pb
from harness.cold import KEYS, archived, export, load, message_ids, old_letter, parse
from harness.letters import count
from harness.minio import KEY_ID, SECRET
from harness.waiting import PATIENCE_S, wait_until

pytestmark = pytest.mark.slow

ALL = [f"m-{n}" for n in range(25)]
# Whatever the user has in them must not reach a test.
NO_AWS = dict.fromkeys(
    ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_REGION"], ""
) | {"AWS_DEFAULT_REGION": "", "AWS_WEB_IDENTITY_TOKEN_FILE": "", "no_proxy": "*"}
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
        dlo = start_dlo({"keys": KEYS, "archive": archive}, env=NO_AWS | (env or {}))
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

    new = start_dlo(dlo.config, env=NO_AWS | variables)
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
        return dlo.cli("doctor", *where, env=NO_AWS, status=status).stdout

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
        dlo.database.sql("UPDATE archive_lease SET leased_until = now()")
    s3_front.behave()
    assert finished(dlo.start(), run).moved == 25
    assert_all_archived_once(dlo, minio, bucket)
    assert [entry["count"] for entry in dlo.json("audit", "--action", "archive")] == [25]


def test_a_replica_that_lost_the_lease_changes_nothing(start, start_dlo, minio, bucket, s3_front):
    slow = start()
    reached, release = s3_front.hold("GET", ".filter")
    run = slow.call("RunArchive").run
    assert reached.wait(PATIENCE_S)
    slow.database.sql("UPDATE archive_lease SET holder = gen_random_uuid(), leased_until = now()")
    other = start_dlo(slow.config, database=slow.database, env=NO_AWS)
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
