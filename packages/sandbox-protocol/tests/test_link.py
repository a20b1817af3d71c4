"""A link between two ends in one process, over carriers that a test can cut."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime, timedelta
import random
import socket
import ssl

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
import pytest

from sandbox_protocol import ChannelClosedError, HandshakeError, ProtocolError
from sandbox_protocol.errors import LinkCutError, LinkEndedError
from sandbox_protocol.limits import MAX_HANDSHAKE_BYTES, WINDOW_BYTES
from sandbox_protocol.link import link as link_module
from sandbox_protocol.link.link import Link
from sandbox_protocol.link.records import Kind, Record
from sandbox_protocol.link.secure import SecureConnection
from sandbox_protocol.messages.streams_pb2 import Chunk, Read

KEY = bytes(range(32))


class End:
    """One end of a carrier. It loses all that is sent once `room` is used up."""

    def __init__(self):
        self.arrived = asyncio.Queue()
        self.sent = bytearray()
        self.room = float("inf")
        self.is_silent = False

    async def send_bytes(self, data):
        self.sent += data
        self.room -= len(data)
        if self.room < 0:
            self.cut()
            raise ConnectionResetError
        if not self.is_silent:
            self.other.arrived.put_nowait(data)
        await asyncio.sleep(0)

    async def receive_bytes(self):
        if (data := await self.arrived.get()) is None:
            raise TypeError
        return data

    def cut(self):
        for end in (self, self.other):
            end.room = -1
            while not end.arrived.empty():
                end.arrived.get_nowait()
            end.arrived.put_nowait(None)


def carriers():
    near, far = End(), End()
    near.other, far.other = far, near
    return near, far


async def connect(near, far, key=KEY):
    return await asyncio.gather(
        SecureConnection.async_accept(near, KEY),
        SecureConnection.async_dial(far, key),
        return_exceptions=True,
    )


class Pair:
    """Both ends of a link."""

    def __init__(self):
        self.main, self.client = Link("client"), Link("main")
        self.writers = []

    async def connect(self):
        self.ends = carriers()
        links = zip((self.main, self.client), await connect(*self.ends), strict=True)
        self.carrying = asyncio.gather(*(k.async_carry(v) for k, v in links))
        await asyncio.sleep(0)

    async def pipe(self):
        """Return a reader and a writer for each end."""
        (near, ours), (far, theirs) = socket.socketpair(), socket.socketpair()
        self.client.accept(self.main.open(ours).number, theirs)
        ends = [await asyncio.open_connection(sock=each) for each in (near, far)]
        self.writers += [writer for _, writer in ends]
        return ends


@pytest.fixture
async def pair():
    made = Pair()
    await made.connect()
    yield made
    for link in (made.main, made.client):
        link.end("over")
    await made.carrying
    for writer in made.writers:
        writer.transport.abort()


@pytest.fixture
def quick_beats(monkeypatch):
    monkeypatch.setattr(link_module, "BEAT_SECONDS", 0.01)


async def test_nothing_crosses_in_the_clear():
    near, far = carriers()
    main, client = await connect(near, far)

    await client.async_send(b"precious" * 100_000)

    assert await main.async_receive() == b"precious" * 100_000
    assert b"precious" not in far.sent
    assert KEY not in near.sent + far.sent


@pytest.mark.parametrize("flood", ["frames", "packets"])
async def test_a_flood_lets_the_loop_turn(flood):
    near, far = carriers()
    main, client = await connect(near, far)
    frames = 1000 if flood == "frames" else 1
    for _ in range(1000 - frames):
        near.arrived.put_nowait(b"")
    for _ in range(frames):
        await client.async_send(b"")
    asyncio.get_running_loop().call_soon((turned := asyncio.Event()).set)

    for _ in range(frames):
        await main.async_receive()

    assert turned.is_set()


async def test_both_ends_refuse_another_key():
    outcomes = await connect(*carriers(), key=bytes(32))

    assert [type(each) for each in outcomes] == [HandshakeError] * 2


async def test_a_certificate_does_not_stand_in_for_the_key(tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=sandbox")
    certificate = x509.CertificateBuilder(
        name, name, key.public_key(), 1, now, now + timedelta(1)
    ).sign(key, hashes.SHA256())
    pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    (path := tmp_path / "main.pem").write_bytes(
        certificate.public_bytes(pem)
        + key.private_bytes(pem, form, serialization.NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    near, far = carriers()

    _, outcome = await asyncio.gather(
        SecureConnection(near, context).async_shake_hands(),
        SecureConnection.async_dial(far, KEY),
        return_exceptions=True,
    )

    assert isinstance(outcome, HandshakeError)
    assert isinstance(outcome.__cause__, ssl.SSLCertVerificationError)


async def test_a_recorded_handshake_opens_nothing():
    near, far = carriers()
    await connect(near, far)
    replayed, _ = carriers()
    replayed.arrived.put_nowait(bytes(far.sent))

    with pytest.raises(HandshakeError):
        await SecureConnection.async_accept(replayed, KEY)


async def test_a_handshake_without_end_is_refused():
    near, _ = carriers()
    # The start of a hello of 64 KiB, in records of 1 KiB.
    for body in (b"\1\0\xff\xff", *[bytes(1024)] * (MAX_HANDSHAKE_BYTES // 1024)):
        near.arrived.put_nowait(b"\x16\3\1" + len(body).to_bytes(2) + body)

    with pytest.raises(HandshakeError, match="too long"):
        await SecureConnection.async_accept(near, KEY)


async def test_changed_data_ends_the_connection():
    near, far = carriers()
    main, client = await connect(near, far)
    await client.async_send(b"lock")
    packet = bytearray(near.arrived.get_nowait())
    packet[-1] ^= 1
    near.arrived.put_nowait(bytes(packet))

    with pytest.raises(ChannelClosedError, match="changed"):
        await main.async_receive()


@pytest.mark.parametrize("seed", range(8))
async def test_every_byte_arrives_once_through_cuts(pair, seed):
    rng = random.Random(seed)

    async def exchange(size):
        ends = await pair.pipe()
        sent = [rng.randbytes(size), rng.randbytes(size // 2)]
        for (_, writer), data in zip(ends, sent, strict=True):
            writer.write(data)
            writer.write_eof()
        assert [await reader.read() for reader, _ in reversed(ends)] == sent

    sizes = (0, 1, 70_000, 300_000, WINDOW_BYTES + 70_000)
    done, cuts = asyncio.gather(*map(exchange, sizes)), 0
    while not done.done():
        rng.choice(pair.ends).room = (
            rng.randrange(10 ** rng.randint(2, 7)) if cuts else 9
        )
        await asyncio.wait((done, pair.carrying), return_when=asyncio.FIRST_COMPLETED)
        cuts += 1
        await pair.connect()
    await done

    assert cuts > 1
    async with asyncio.timeout(30):
        while len(pair.main._pipes) + len(pair.client._pipes) > 2:
            await asyncio.sleep(0.001)


async def test_a_reader_that_rests_holds_up_only_its_own_pipe(pair):
    (_, full), _ = await pair.pipe()
    full.write(bytes(3 * WINDOW_BYTES))

    async def answer(request):
        return Chunk(data=b"%d" % request.source)

    pair.client.channel.on_call(Read, answer)
    pair.client.channel.start()
    pair.main.channel.start()
    for number in range(300):
        chunk = await pair.main.channel.call(Read(source=number), Chunk)
        assert chunk.data == b"%d" % number

    assert full.transport.get_write_buffer_size() > WINDOW_BYTES


async def test_a_pipe_that_is_closed_during_a_cut_closes_at_the_peer(pair):
    _, (reader, _) = await pair.pipe()
    pair.ends[0].is_silent = True
    pair.main._pipes[1].close()
    await asyncio.sleep(0.01)
    await pair.connect()

    assert await reader.read() == b""


async def test_the_peer_is_told_why_a_link_ends(pair):
    _, (reader, _) = await pair.pipe()

    pair.main.end("unpaired")

    reason = await pair.client.async_wait_ended()
    assert (type(reason), str(reason)) == (LinkEndedError, "unpaired")
    assert await reader.read() == b""
    assert pair.client.channel.is_closed


async def test_silence_loses_the_connection_and_then_the_link(quick_beats, pair):
    assert await pair.main.async_is_alive()
    for end in pair.ends:
        end.is_silent = True

    await pair.carrying
    assert not await pair.main.async_is_alive()
    assert not pair.main.is_connected
    assert pair.main.reason is None

    for link in (pair.main, pair.client):
        assert isinstance(await link.async_wait_ended(), LinkCutError)


@pytest.mark.parametrize(
    "payloads",
    [
        [b""],
        [bytes([99]) + bytes(12)],
        [Record(Kind.DATA, 0, 5, b"gap")],
        [Record(Kind.END, 0, 5)],
        [Record(Kind.TAKEN, 0, 5)],
        [Record(Kind.DATA, 0, 0, bytes(WINDOW_BYTES + 1))],
    ],
)
async def test_a_record_against_the_rules_ends_the_link(payloads):
    main, client = await connect(*carriers())
    link = Link("client")
    carrying = asyncio.create_task(link.async_carry(main))

    for each in payloads:
        await client.async_send(bytes(each))

    assert isinstance(await carrying, ProtocolError)
    assert link.channel.is_closed


def test_any_bytes_are_a_record_or_refused():
    rng, parsed = random.Random(1), 0
    for _ in range(2000):
        payload = bytes([rng.randrange(8)]) + rng.randbytes(rng.randrange(24))
        with suppress(ProtocolError):
            assert bytes(Record.parse(payload)) == payload
            parsed += 1

    assert 500 < parsed < 1500
