"""All that reads a body reads it decoded, and says what it could not read."""

import base64
import gzip
import json
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.api import pb
from harness.bodies import reading_of, replay_patched, report_bodies, unknown
from harness.cold import archived, folder_config, load, old_letter, unzstd
from harness.letters import count, get, report, search_ids
from harness.replays import plan
from harness.rules import wait_for_rule

NOISE = b"\x01\x02\xfe\xff noise"
KEYS = {"customer": "body./customer"}


def packed(**fields):
    return gzip.compress(json.dumps(fields).encode())


@pytest.fixture(scope="module")
def server(start_module_dlo, rabbitmq):
    return start_module_dlo({"brokers": {"rabbit": {"url": rabbitmq.url()}}, "keys": KEYS})


@pytest.fixture
def mixed(server, amqp):
    """A queue with customer 7 plain and gzipped, customer 8, text, and two undecoded letters."""
    queue = amqp.queue("q")
    ann = {"customer": 7, "email": "Ann@example.com"}
    bodies = [json.dumps(ann).encode(), packed(**ann), packed(customer=8), b"some text"]
    return queue, report_bodies(server, queue, [*bodies, NOISE, packed(**ann)[:-12]])


@pytest.mark.quick
def test_an_undecoded_body_matches_neither_a_term_nor_its_negation(server, mixed):
    queue, ids = mixed
    terms = [
        "body./customer:7",
        "key.customer:7",
        "body./customer:<8",
        "has:body./email",
        "body:Ann@",
        "mentions:ann@example",
    ]
    for term in terms:
        for query, found in [(term, ids[:2]), (f"-{term}", ids[2:4])]:
            assert sorted(search_ids(server, f"queue:{queue} {query}")) == found, query
            assert unknown(server, f"queue:{queue} {query}") == 2, query
    assert sorted(search_ids(server, f"queue:{queue} is:undecoded")) == ids[4:]
    assert unknown(server, f"queue:{queue} body./customer:7 -is:undecoded") == 0
    assert unknown(server, f"queue:{queue} body./customer:7 reason:expired") == 0
    assert search_ids(server, f"queue:{queue} body:noise") == [ids[4]]


def test_every_command_says_how_many_were_unknown(server, mixed):
    queue, _ = mixed
    query = f"queue:{queue} body./customer:7"
    commands = [["search"], ["search", "--count"], ["causes"], ["export"], ["discard", "--dry-run"]]
    for command in commands:
        assert "2 letters are unknown" in server.cli(*command, query).stderr, command
    assert server.json("discard", query, "--dry-run") == [
        {"count": 2, "dryRun": True, "unknown": 2}
    ]
    planned = plan(server, query, dry_run=True)
    assert (planned.total, planned.unknown_count) == (2, 2)
    assert "2 more may match" in server.cli("replay", query, "--dry-run").stderr
    assert "unknown" not in server.cli("search", f"queue:{queue}").stderr


def test_splits_and_once_per_keep_undecoded_letters_apart(server, mixed):
    queue, _ = mixed

    splits = server.json("causes", f"queue:{queue}", "--by", "body./customer")
    planned = plan(server, f"queue:{queue}", once_per="key.customer", dry_run=True)

    counts = {(s["value"], s["missing"], s["undecoded"]): s["totalCount"] for s in splits}
    assert counts == {
        ("7", False, False): 2,
        ("8", False, False): 1,
        ("", True, False): 1,
        ("", False, True): 2,
    }
    assert planned.total == 3
    assert {omission.reason: omission.count for omission in planned.omissions} == {
        pb.OMISSION_REASON_ONCE_PER: 1,
        pb.OMISSION_REASON_UNDECODED: 2,
    }


def test_show_gives_the_fields_or_the_reason_and_the_exact_bytes(server, mixed):
    _, ids = mixed

    shown = server.cli("show", ids[1]).stdout

    assert "Body, decoded from gzip, json" in shown
    assert '"email": "Ann@example.com"' in shown
    assert json.loads(server.cli("show", ids[1], "--decoded").stdout)["customer"] == 7
    exact = server.cli("show", ids[1], "--body", binary=True).stdout
    assert exact == get(server, ids[1]).message.body
    assert exact.startswith(b"\x1f\x8b")
    assert "Undecoded: it is binary" in server.cli("show", ids[4]).stdout
    assert "gzip" in server.cli("show", ids[5], "--decoded", status=1).stderr


def test_a_patch_keeps_the_compression_and_a_plain_replay_the_bytes(server, amqp):
    queue = amqp.queue("q")
    text = b'{ "price":19.90, "currency":null }'
    fine = gzip.compress(b'{"currency":"EUR"}', compresslevel=1)
    twice = gzip.compress(zlib.compress(text))
    report_bodies(server, queue, [gzip.compress(text), zlib.compress(text), twice, fine, NOISE])
    patch = [{"op": "replace", "path": "/currency", "value": "EUR"}]

    preview = plan(server, f"queue:{queue}", repair={"patch": json.dumps(patch)}, dry_run=True)
    sent, reasons = replay_patched(server, amqp, queue, patch)

    assert preview.repair.samples[0].diff == ['-   "currency": null', '+   "currency": "EUR"']
    repaired = text.replace(b"null", b'"EUR"')
    assert gzip.decompress(sent[0]) == zlib.decompress(sent[1]) == repaired
    assert zlib.decompress(gzip.decompress(sent[2])) == repaired
    assert sent[3:] == [fine]
    assert [reason.split(":")[0] for reason in reasons] == ["the body was not decoded"]


@pytest.mark.parametrize("charset", ["iso-8859-1", "utf-16-le"])
def test_text_in_a_declared_character_set_is_read_and_patched_in_it(server, amqp, charset):
    queue = amqp.queue("q")
    content_type = f"application/json; charset={charset.replace('-le', 'le')}"
    body = '{"name":"Müller","n":1}'
    report_bodies(server, queue, [body.encode(charset)], content_type=content_type)

    assert count(server, f"queue:{queue} body./name:Müller mentions:MÜLLER") == 1
    sent, _ = replay_patched(server, amqp, queue, '[{"op": "replace", "path": "/n", "value": "é"}]')
    assert sent == [body.replace("1", '"é"').encode(charset)]


def test_a_patch_adds_to_ascii_in_the_declared_character_set(server, amqp):
    queue = amqp.queue("q")
    report_bodies(server, queue, [b'{"n":"e"}'], content_type="application/json;charset=latin1")
    report_bodies(server, queue, [b'{"n":"e"}'], content_encoding="binary")

    sent, _ = replay_patched(server, amqp, queue, '[{"op": "replace", "path": "/n", "value": "é"}]')

    assert sent == [b'{"n":"\xe9"}', '{"n":"é"}'.encode()]


def test_pythons_json_with_nan_has_fields(server, unique_name):
    body = json.dumps({"status": "PAID", 'a\\"NaN': "NaN", "x": [float("nan"), -float("inf")]})
    ids = report_bodies(server, unique_name, [body.encode()])

    assert search_ids(server, f"queue:{unique_name} body./status:PAID body./x/1:-Infinity") == ids


def test_a_declared_compression_that_is_not_there_needs_fields_to_disprove_it(server, unique_name):
    bodies = [b'{"customer":7}', base64.b64encode(packed(customer=7))]
    ids = report_bodies(server, unique_name, bodies, content_encoding="gzip")

    assert search_ids(server, f"queue:{unique_name} body./customer:7") == ids[:1]
    assert search_ids(server, f"queue:{unique_name} is:undecoded") == ids[1:]


def test_a_rule_that_cannot_look_keeps_the_letter_from_later_rules(start_rules):
    dlo = start_rules(
        {"name": "small", "match": "queue:a,b -body./amount:>500", "discard": True},
        {"name": "rest", "match": "queue:a", "discard": True},
        {"name": "junk", "match": "queue:b is:undecoded", "discard": True},
    )
    hidden = report(dlo, "a", body=NOISE).id
    report(dlo, "b", body=NOISE)
    report_bodies(dlo, "a", [packed(amount=5), packed(amount=900)])

    for name in ["small", "rest", "junk"]:
        wait_for_rule(dlo, name, done=1)
    assert search_ids(dlo, "state:open") == [hidden]
    trials = [(trial["matchCount"], trial["unknownCount"]) for trial in dlo.json("rules", "test")]
    assert trials == [(1, 1), (1, 0), (1, 0)]


def test_an_erasure_looks_into_bodies_and_fails_over_those_it_cannot(start_dlo, tmp_path):
    dlo = start_dlo(folder_config(tmp_path) | {"keys": KEYS})
    bodies = [packed(customer=7, email="ann@example.com"), packed(customer=8), NOISE]
    encoded = [{"body": base64.b64encode(body).decode()} for body in bodies]
    load(dlo, [old_letter(number, message=message) for number, message in enumerate(encoded)])
    dlo.cli("archive", "run", "--yes")
    ids = report_bodies(dlo, "orders", bodies)
    dlo.cli("discard", f"id:{ids[1]}", "--note", "unlike ann@example.com", "--yes")
    assert len(archived(dlo, "key.customer:7")) == 1
    assert "1 letter is unknown" in dlo.cli("archive", "search", "key.customer:7").stderr

    [receipt] = dlo.json("erase", "key.customer:7", "--yes", status=1)

    assert [receipt[name] for name in ["stored", "archived", "unknown"]] == [1, 1, 2]
    assert not receipt["complete"]
    assert sorted(search_ids(dlo)) == ids[1:]
    assert encoded[0]["body"] not in unzstd(tmp_path)
    assert get(dlo, ids[1]).timeline[-1].note == "unlike ?"
    assert dlo.json("erase", "key.customer:7 -is:undecoded", "--yes")[0]["complete"]


def test_an_erasure_names_a_broken_body_that_seems_to_be_the_customers(start_dlo):
    dlo = start_dlo({"keys": KEYS})
    hers = [b'{"customer": 7, "cut', b"<a><o><customer>8</customer></o><o customer='7'/></a>"]
    ids = report_bodies(dlo, "orders", [*hers, b'{"customer": 71, "n": 7', b'{"customer": 7}'])

    [receipt] = dlo.json("erase", "key.customer:7", "--yes", status=1)

    assert (receipt["stored"], [left["name"] for left in receipt["left"]][:2]) == (1, ids[:2])
    dlo.cli("erase", f"id:{ids[0]},{ids[1]}", "--yes")
    assert dlo.json("erase", "key.customer:7", "--yes")[0]["complete"]
    assert search_ids(dlo) == [ids[2]]


def test_bodies_that_are_not_json_are_found_among_many_that_are(server, unique_name):
    latin = '{"n":"é"}'.encode("latin-1")
    plain = [b'{"n":"e"}'] * 700
    ids = report_bodies(
        server, unique_name, [*plain, latin, *plain, *[latin] * 2500], content_encoding="latin1"
    )

    assert search_ids(server, f"queue:{unique_name} body./n:é") == [
        *ids[:-2501:-1],
        ids[700],
    ]
    assert count(server, f"queue:{unique_name} -body./n:é") == 1400


def zeros(size, start=b"", end=b"", byte=b"\0"):
    packer = zlib.compressobj(wbits=31)
    pieces = [start, *[byte * 2**20] * (size >> 20), end]
    return b"".join(map(packer.compress, pieces)) + packer.flush()


@pytest.mark.optimised
def test_a_gigabyte_of_zeros_is_stored_undecoded_in_bounded_memory(start_dlo):
    dlo = start_dlo({"keys": KEYS})
    bomb = zeros(2**30)
    large = zeros(60 << 20, b'{"padding":"', b'","customer":7}', b"a")

    with ThreadPoolExecutor(8) as pool:
        ids = list(pool.map(lambda body: report(dlo, "q", body=body).id, [bomb] * 7 + [large]))
        queries = ["body./customer:7", "key.customer:7", "mentions:customer"] * 2
        assert list(pool.map(lambda query: count(dlo, query), queries)) == [1] * 6

    assert count(dlo, "is:undecoded") == 7
    assert "64 MiB" in reading_of(dlo, ids[0]).problem
    assert get(dlo, ids[0]).message.body == bomb
    assert dlo.process.peak_rss_bytes() < 256e6
