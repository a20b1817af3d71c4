"""How a client and main come together, over a real WebSocket."""

import asyncio
from contextlib import AsyncExitStack
from datetime import UTC, datetime
import json
import shutil
import ssl

import aiohttp
from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
)
import pytest
from tests.support.doorstep import Doorstep

from sandbox_client.launch.remote import agent
from sandbox_client.launch.remote.dialing import address_of, async_dialed
from sandbox_client.launch.remote.errors import CommandError, UnknownKeyError
from sandbox_client.launch.remote.updating.installation import describe
from sandbox_host.model.errors import NewerFormatError, PlacementError
from sandbox_host.model.limits import FAILURE_BURST, MAX_HANDSHAKES
from sandbox_host.model.pairings import PAIRINGS_FILE, load_pairings
from sandbox_host.supervision.remote import machine, machines, strangers
from sandbox_host.supervision.remote.machine import Status
from sandbox_protocol import ChannelClosedError
from sandbox_protocol.link import link
from sandbox_protocol.link.codes import Key, key_in, new_code
from sandbox_protocol.link.greeting import async_read
from sandbox_protocol.messages.remote.greeting_pb2 import Answer, Greeting, Hello
from sandbox_protocol.wire.handshake import MAX_PROTOCOL
from sandbox_protocol.wire.urls import LINK_PATH
from sandbox_testing import eventually

UNKNOWN = "knows neither a key nor a code"


@pytest.fixture
async def main(tmp_path, monkeypatch):
    for name in ("MIN_REDIAL_SECONDS", "REFUSED_REDIAL_SECONDS"):
        monkeypatch.setattr(agent, name, 0.05)
    monkeypatch.setattr(strangers, "PENALTY_SECONDS", 0)
    # Beats come quickly, and no stall of the tests makes a peer look dead.
    monkeypatch.setattr(link, "BEAT_SECONDS", 0.2)
    monkeypatch.setattr(link, "SILENT_BEATS", 1000)
    monkeypatch.setattr(link, "RESUME_BEATS", 1000)
    doorstep = Doorstep(tmp_path)
    await doorstep.start()
    yield doorstep
    await doorstep.close()


@pytest.fixture
async def client(main):
    return await main.client(main.code()).connected()


async def without(main, client):
    """Stop a client, and return its machine once main has heard of that."""
    await client.stop()
    shed = main.machines.get("shed")
    await eventually(lambda: shed.status is Status.AWAY)
    return shed


def keys_of(client):
    stored = json.loads((client.keep / "key.json").read_text())
    return [each["id"] for each in stored["keys"]]


def greeting_like(main, **changes):
    hello = Hello(protocol=MAX_PROTOCOL, installation=describe())
    fields = {"group": "shed", "hello": hello}
    return Greeting(**fields | {"instance": b"another", "attempt": 1} | changes)


async def answer_to(main, key, greeting):
    async with async_dialed(address_of(main.url), key) as connection:
        await connection.async_send(greeting.SerializeToString())
        return await async_read(connection, Answer)


async def test_a_group_is_remote_once_its_code_is_used(main):
    code = main.code("Garden shed")
    assert (main.settings.remote, main.pauses) == (set(), [])

    client = main.client(code.lower(), name=" garden  SHED")

    assert await main.ask("Garden shed") == "first"
    assert (main.settings.remote, main.pauses) == ({"Garden shed"}, ["Garden shed"])
    for file in (main.config_dir / PAIRINGS_FILE, client.keep / "key.json"):
        assert file.stat().st_mode & 0o777 == 0o600
        assert key_in(code).secret.hex() not in file.read_text()


async def test_a_code_works_once_and_its_client_can_be_restarted(main):
    code, spare = main.code(), main.code()
    first = await main.client(code).connected()
    await main.client(code, keep="second").says(UNKNOWN)
    await main.client(spare, keep="third").says(UNKNOWN)
    await first.stop()
    assert first.deeds == ["serves", "stops", "The client was stopped"]
    await eventually(lambda: main.machines.get("shed").status is Status.AWAY)

    for again in (code, None, new_code()):
        await (await main.client(again).connected()).stop()

    assert main.pauses == ["shed"]


async def test_a_code_expires(main, monkeypatch):
    monkeypatch.setattr(machines, "CODE_SECONDS", 0)

    await main.client(main.code()).says(UNKNOWN)

    assert not main.machines.get("shed")


async def test_a_wrong_name_is_named_and_leaves_the_code_unused(main):
    code = main.code()
    with pytest.raises(CommandError, match=r"code is for the sandbox 'shed'.*'barn'"):
        await main.client(code, name="barn").task
    await (await main.client(code).connected()).stop()

    with pytest.raises(CommandError, match="key is for the sandbox 'shed'"):
        await main.client(name="barn").task


async def test_a_pairing_outlasts_the_loss_of_its_answer_and_of_its_client(main):
    main.may_pause.clear()
    first = main.client(code := main.code())
    await eventually(lambda: main.pauses)
    await first.stop()
    main.may_pause.set()
    await eventually(lambda: main.machines.get("shed"))

    await main.client(code).connected()

    assert keys_of(first) == [main.machines.get("shed").pairing.key.id]


async def test_a_full_disk_leaves_the_code_unused(main, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(machines, "save_pairings", fail)
        client = main.client(main.code())
        await client.says("cannot store the pairing: No space")
        assert not main.settings.remote

    await client.connected()


async def test_a_cut_resumes_the_link_and_a_restart_begins_another(main, client):
    first = main.machines.get("shed").link
    main.cut()
    assert await main.ask() == "first"
    assert (main.machines.get("shed").link, client.deeds) == (first, ["serves"])

    # The link is still there for the sandboxes that stop after the server has.
    await main.runner.cleanup()
    assert await main.ask() == "first"
    await main.stop()
    await client.says("Connection refused")
    await main.start()

    assert main.machines.get("shed").hello.protocol == MAX_PROTOCOL
    assert await main.ask() == "first"
    assert client.deeds == ["serves", "Home Assistant is stopping", "serves"]


async def test_a_second_client_with_the_key_is_named_and_waits(main, client):
    shutil.copytree(client.keep, main.directory / "copy")
    await main.client(keep="copy").says("Another client with the same key")
    shed = main.machines.get("shed")
    assert shed.rival == f"{shed.hello.host_name} (127.0.0.1)"
    assert (await main.ask(), client.deeds) == ("first", ["serves"])

    await client.stop()
    await main.clients[-1].connected()

    assert (await main.ask(), shed.rival) == ("copy", "")


async def test_a_rival_that_gives_up_is_forgotten(main, client, monkeypatch):
    monkeypatch.setattr(machine, "RIVAL_SECONDS", 0)
    shed = main.machines.get("shed")

    answer = await answer_to(main, shed.pairing.key, greeting_like(main))

    assert answer.verdict == Answer.VERDICT_REFUSED
    await eventually(lambda: not shed.rival)


async def test_a_restarted_client_takes_over_from_a_silent_one(
    main, client, monkeypatch
):
    shed = await without(main, client)
    async with async_dialed(address_of(main.url), shed.pairing.key) as silent:
        await silent.async_send(greeting_like(main).SerializeToString())
        assert (await async_read(silent, Answer)).verdict == Answer.VERDICT_LINKED
        old, asked = shed.link, asyncio.Event()
        is_alive = old.async_is_alive
        monkeypatch.setattr(old, "async_is_alive", lambda: asked.set() or is_alive())
        restarted = main.client()
        await asked.wait()
    await restarted.connected()

    assert old.reason
    assert (await main.ask(), shed.rival) == ("first", "")


async def test_a_greeting_that_comes_late_ends_no_link(main, client):
    shed = main.machines.get("shed")
    late = greeting_like(main, instance=shed.instance, attempt=shed.attempt)

    answer = await answer_to(main, shed.pairing.key, late)

    assert answer.verdict == Answer.VERDICT_REFUSED
    assert (await main.ask(), client.deeds) == ("first", ["serves"])


async def test_another_release_gets_no_link(main, client):
    shed = await without(main, client)
    hello = Hello(host_name="a\nb" * 500)
    hello.installation.home_assistant = "2020.1.0\n"

    answer = await answer_to(main, shed.pairing.key, greeting_like(main, hello=hello))

    assert answer.verdict == Answer.VERDICT_OUTDATED
    await eventually(lambda: shed.status is Status.OUTDATED)
    assert (shed.link, shed.hello.installation.home_assistant) == (None, "2020.1.0\\n")
    assert shed.hello.host_name.isprintable()
    assert len(shed.hello.host_name) < 500


async def test_unpairing_ends_an_update(main, client):
    shed = await without(main, client)
    hello = Hello(installation={"will_update": True})
    async with async_dialed(address_of(main.url), shed.pairing.key) as connection:
        await connection.async_send(
            greeting_like(main, hello=hello).SerializeToString()
        )
        await async_read(connection, Answer)
        assert await connection.async_receive()
        assert shed.status is Status.UPDATING

        await main.machines.async_unpair("shed", run_here=False)

        with pytest.raises(ChannelClosedError):
            await connection.async_receive()


@pytest.mark.parametrize(
    "changes",
    [
        {"group": "x" * 20_000},
        {"new_key_id": "../x"},
        {"new_secret": b"short"},
    ],
)
async def test_a_bad_greeting_pairs_nothing(main, changes):
    key = Key.new()
    fields = {"group": "shed", "hello": Hello()}
    fields |= {"new_key_id": key.id, "new_secret": key.secret}

    with pytest.raises(ChannelClosedError):
        await answer_to(main, key_in(main.code()), Greeting(**fields | changes))

    assert not main.machines.get("shed")


async def test_a_code_cannot_take_the_key_of_another_group(main, client):
    taken = main.machines.get("shed").pairing.key.id
    greeting = greeting_like(main, group="barn", new_key_id=taken, new_secret=bytes(32))

    answer = await answer_to(main, key_in(main.code("barn")), greeting)

    assert answer.verdict == Answer.VERDICT_REFUSED
    assert main.settings.remote == {"shed"}


async def test_unpairing_ends_the_link_and_a_new_code_gives_a_new_key(main, client):
    old = keys_of(client)
    await main.machines.async_unpair("shed", run_here=False)
    assert main.machines.get("shed").status is Status.UNPAIRED
    assert load_pairings(main.config_dir) == {"shed": None}
    await client.says(UNKNOWN)
    assert client.deeds == ["serves", "This machine was unpaired"]
    assert keys_of(client) == old
    await client.stop()

    client = await main.client(main.code()).connected()
    assert keys_of(client) == [main.machines.get("shed").pairing.key.id] != old

    await main.machines.async_unpair("shed", run_here=True)
    await client.says(UNKNOWN)
    assert (main.settings.remote, load_pairings(main.config_dir)) == (set(), {})


async def test_a_new_pairing_replaces_the_client(main, client):
    await main.client(main.code(), keep="second").connected()

    assert await main.ask() == "second"
    await client.says(UNKNOWN)
    assert client.deeds == ["serves", "Another machine was paired in its place"]


@pytest.mark.parametrize(
    ("group", "why"), [("Main", "no sandbox"), ("box", "external"), ("a/b", "cannot")]
)
async def test_what_cannot_be_paired(main, group, why):
    main.yaml["groups"] = {"box": {"external": True}}

    with pytest.raises(PlacementError, match=why):
        main.code(group)


@pytest.mark.parametrize(
    ("content", "error"),
    [
        ("{", PlacementError),
        ('{"version": 1, "data": {"groups": {"shed": {}}}}', PlacementError),
        ('{"version": 1, "data": {"groups": {"../x": null}}}', PlacementError),
        ('{"version": 2, "data": {}}', NewerFormatError),
    ],
)
def test_pairings_that_cannot_be_read_are_not_taken_for_none(tmp_path, content, error):
    (path := tmp_path / PAIRINGS_FILE).parent.mkdir()
    path.write_text(content)

    with pytest.raises(error):
        load_pairings(tmp_path)


async def test_failures_are_slowed_but_a_client_at_that_address_is_not(
    main, client, monkeypatch, caplog
):
    await client.stop()
    monkeypatch.setattr(strangers, "PENALTY_SECONDS", 3600)
    monkeypatch.setattr(strangers, "FAILURES_PER_SECOND", 1e-9)
    monkeypatch.setattr(strangers, "MAX_PENALTIES", 2)
    wrong_keys = [Key.new(), Key(keys_of(client)[0], bytes(32))]

    async def fail(key):
        with pytest.raises(UnknownKeyError):
            await answer_to(main, key, Greeting())

    for number in range(FAILURE_BURST):
        await fail(wrong_keys[number % 2])
    slowed = [asyncio.create_task(fail(each)) for each in wrong_keys]
    await eventually(lambda: main.view._strangers._penalties == 2)
    await fail(wrong_keys[0])
    await main.client().connected()

    assert caplog.text.count("127.0.0.1 keeps dialing") == 1
    assert all(each.cancel() for each in slowed)
    await asyncio.wait(slowed)


async def test_silent_strangers_cannot_keep_a_client_out(main, client, monkeypatch):
    await client.stop()
    monkeypatch.setattr(strangers, "PROOF_SECONDS", 3600)
    url = f"{main.url}{LINK_PATH}/{keys_of(client)[0]}"
    async with AsyncExitStack() as stack:
        session = await stack.enter_async_context(aiohttp.ClientSession())
        silent = [
            await stack.enter_async_context(session.ws_connect(url))
            for _ in range(MAX_HANDSHAKES + 1)
        ]
        assert (await silent[0].receive()).type is aiohttp.WSMsgType.CLOSE
        await main.client().connected()

        await silent[-1].send_bytes(bytes(100_000))
        assert (await silent[-1].receive()).type is not aiohttp.WSMsgType.BINARY
        assert (await session.get(url)).status == 426

    await eventually(lambda: not main.view._strangers._proving)


async def test_only_a_few_greetings_wait_for_their_turn(main, client, monkeypatch):
    shed = await without(main, client)
    monkeypatch.setattr(strangers, "PROOF_SECONDS", 3600)
    monkeypatch.setattr(strangers, "MAX_HANDSHAKES", 1)
    waiting, turn = [], asyncio.Event()

    async def wait():
        waiting.append(True)
        await turn.wait()

    monkeypatch.setattr(shed.greetings, "async_wait", wait)
    words = main, shed.pairing.key, greeting_like(main)
    first = asyncio.create_task(answer_to(*words))
    await eventually(lambda: waiting)
    second = asyncio.create_task(answer_to(*words))

    with pytest.raises(ChannelClosedError):
        await first
    turn.set()
    assert (await second).verdict == Answer.VERDICT_LINKED


async def test_wss_needs_no_certificate_that_is_valid(main, tmp_path):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=elsewhere.invalid")
    dates = [datetime(year, 1, 1, tzinfo=UTC) for year in (2000, 2001)]
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, *dates)
    (pem := tmp_path / "server.pem").write_bytes(
        builder.sign(key, SHA256()).public_bytes(Encoding.PEM)
        + key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    await web.TCPSite(main.runner, "127.0.0.1", 0, ssl_context=context).start()
    address = f"127.0.0.1:{main.runner.addresses[-1][1]}"

    await main.client(main.code(), keep="plain", url=f"ws://{address}").says("wss://")
    main.client(main.code(), url=f"WSS://{address}/")

    assert await main.ask() == "first"


async def test_a_client_says_each_reason_once(main, caplog):
    caplog.set_level("INFO")
    main.client(main.code(), url=f"{main.url}/prefix")
    await eventually(lambda: len(main.transports) > 3)

    assert caplog.text.count("Sandbox does not answer there") == 1
    url = main.url.replace("http", "wss")
    await main.client(main.code(), keep="tls", url=url).says("does not speak TLS")


@pytest.mark.parametrize(
    ("typed", "dialed"),
    [
        (" WS://Home.Local:8123/ \n", "ws://home.local:8123"),
        ("https://example.org/ha//?a=b#c", "wss://example.org/ha"),
        ("http://[FE80::1]:8123", "ws://[fe80::1]:8123"),
    ],
)
def test_addresses_as_people_type_them(typed, dialed):
    assert str(address_of(typed) / "x") == f"{dialed}/x"


@pytest.mark.parametrize(
    "typed", ["ws://", "ws:home", "ws://a:port", "ws://fe80::1:8123", "ws://a:hush@b"]
)
def test_a_wrong_address_is_named(typed):
    with pytest.raises(CommandError, match="ws://HOST:8123") as raised:
        address_of(typed)

    assert "hush" not in str(raised.value)
