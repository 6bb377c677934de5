"""What a standalone Pulsar cannot be made to do: redirects, proxies, and damage on the way."""

import pytest

from harness import pulsar_wire as wire
from harness.api import pb
from harness.draining import await_drain, await_letters
from harness.letters import count
from harness.pulsar_wire import PulsarPeer, entry, frame
from harness.waiting import wait_until

TOPIC = "persistent://public/default/dead"
REDIRECT, CONNECT_THERE = 0, 1
DOWN = pb.DRAIN_STATE_DOWN


def always(data):
    return lambda _: data


def flipped(data):
    return data[:-1] + bytes([data[-1] ^ 1])


def looks_up(url, kind, **flags):
    flags = {{"authoritative": 5, "proxied": 8}[name]: int(on) for name, on in flags.items()}
    return lambda asked: frame(wire.LOOKUP + 1, {1: url, 3: kind, 4: asked[2]} | flags)


@pytest.fixture
def start(start_dlo):
    return lambda peer, **options: start_dlo(
        {"brokers": {"bus": {"url": peer.url, "drain": ["dead"], "options": options}}}
    )


def test_a_look_up_follows_redirects_to_the_owner(start):
    with PulsarPeer() as first, PulsarPeer() as leader, PulsarPeer(always(entry(b"pay"))) as owner:
        first.answers[wire.LOOKUP] = looks_up(leader.url, REDIRECT, authoritative=True)
        leader.answers[wire.LOOKUP] = looks_up(owner.url, CONNECT_THERE)

        await_letters(start(first, token="secret"), 1)

        assert [peer.asked(wire.LOOKUP)[0][3] for peer in (first, leader)] == [[0], [1]]
        assert owner.asked(wire.CONNECT)[0][3] == [b"secret"]
        assert not first.asked(wire.SUBSCRIBE) + leader.asked(wire.SUBSCRIBE)


def test_a_broker_behind_a_proxy_is_reached_through_it(start):
    with PulsarPeer(always(entry(b"pay"))) as proxy, PulsarPeer() as hidden:
        proxy.answers[wire.LOOKUP] = looks_up(hidden.url, CONNECT_THERE, proxied=True)

        await_letters(start(proxy), 1)

        assert proxy.asked(wire.CONNECT)[-1][6] == [hidden.url.removeprefix("pulsar://").encode()]
        assert hidden.heard == []


def test_redirects_in_a_circle_end(start):
    with PulsarPeer() as peer:
        peer.answers[wire.LOOKUP] = looks_up(peer.url, REDIRECT)

        await_drain(start(peer, timeout="2s"), "redirected a look-up more than 20", state=DOWN)


def test_an_older_broker_is_not_asked_what_would_create_the_topic(start):
    names = [f"{TOPIC}-partition-0", f"{TOPIC}-partition-1", f"{TOPIC}-too"]
    with PulsarPeer() as peer:
        peer.answers[wire.CONNECT] = always(frame(wire.CONNECTED, {1: "2.10", 2: 19}))
        peer.answers[wire.TOPICS] = lambda asked: frame(wire.TOPICS + 1, {1: asked[1], 2: names})

        await_drain(start(peer), state=pb.DRAIN_STATE_RUNNING)

        assert [asked[1][0].decode() for asked in peer.asked(wire.SUBSCRIBE)] == names[:2]
        assert not peer.asked(wire.PARTITIONS)


def test_pings_are_answered_and_silence_is_noticed(start):
    with PulsarPeer() as peer:
        peer.answers[wire.FLOW] = always(frame(wire.PING, {}))
        dlo = start(peer, timeout="2s")
        wait_until(lambda: peer.asked(wire.PONG), "a pong")

        peer.answers = {}

        await_drain(dlo, state=DOWN)


def test_a_wrong_checksum_is_read_again_before_it_is_believed(start):
    def hurt_once(deliveries):
        return entry(b"on the way") if deliveries else flipped(entry(b"on the way"))

    hurt = always(flipped(entry(b"at rest!")))
    with PulsarPeer(always(entry(b"first")), hurt_once, hurt, always(entry(b"last"))) as peer:
        letters = await_letters(start(peer), 4)

        assert [(each.message.body, each.source.defect) for each in letters] == [
            (b"first", ""),
            (b"on the way", ""),
            (b"at rest ", "its checksum is wrong, so it is kept as it came"),
            (b"last", ""),
        ]
        wait_until(lambda: len(peer.acknowledged) == 4, "the acknowledgements")
        assert peer.deliveries == [1, 2, 2, 2]


def test_a_message_past_the_limit_stays_on_the_broker_and_is_named(start):
    with PulsarPeer(always(bytes(66 << 20)), always(entry(b"next"))) as peer:
        dlo = start(peer)

        await_drain(dlo, f"message 7:0 of {TOPIC} is larger than dlo's limit", state=DOWN)
        assert await_letters(dlo, 1)[0].message.body == b"next"
        wait_until(lambda: peer.acknowledged, "the acknowledgement")
        assert peer.acknowledged == {1}


@pytest.mark.parametrize(
    ("data", "error"),
    [
        (b"\xff" * 8, "a frame of 4294967295 bytes, and the limit is"),
        (b"\0\0\0\6\0\0\0\2\x08\x09", "a frame that holds no valid command"),
    ],
    ids=["huge", "empty"],
)
def test_a_damaged_frame_ends_the_connection(start, data, error):
    with PulsarPeer() as peer:
        peer.answers[wire.FLOW] = always(data)

        await_drain(start(peer), error, state=DOWN)


def test_a_letter_waits_on_the_broker_until_its_schema_can_be_read(start):
    with PulsarPeer(always(entry(b"text", {wire.SCHEMA_VERSION: bytes(8)}))) as peer:
        answer = {2: 2, 3: "the ledger is away"}
        peer.answers[wire.GET_SCHEMA] = lambda asked: frame(
            wire.GET_SCHEMA + 1, {1: asked[1]} | answer
        )
        dlo = start(peer, timeout="2s")
        await_drain(dlo, "the ledger is away", state=DOWN)
        assert (count(dlo), peer.acknowledged) == (0, set())

        answer = {4: {1: "dead", 3: b"", 4: 1}}

        assert await_letters(dlo, 1)[0].source.defect == ""
        await_drain(dlo, state=pb.DRAIN_STATE_RUNNING)
