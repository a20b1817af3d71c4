"""Views that are WebSockets, and views that check a signature themselves."""

import asyncio
from contextlib import suppress
import os
import random
import signal

import aiohttp
import pytest

from sandbox_host.features.web.sockets import Frames
from sandbox_testing import eventually

LINE = "/api/switchboard/line"
CHECKED = "/api/switchboard/checked"
# The home runs these, and a sandbox that does not use them is spared their import.
UNUSED = ("camera", "conversation", "lovelace", "stream")
MIB = 1024 * 1024


async def heard(socket):
    message = await socket.receive(30)
    data = message.data
    return [message.type.name, data.hex() if isinstance(data, bytes) else data]


async def refusal(session, path):
    with pytest.raises(aiohttp.WSServerHandshakeError) as caught:
        await session.ws_connect(path)
    return caught.value.status


async def ending(home, note):
    async def find():
        ends = (await home.request("GET", f"{LINE}/notes"))["ends"]
        return next((each[1:] for each in ends if each[0] == note), None)

    return await eventually(find)


async def see_messages(home, see):
    connect = home._live.session.ws_connect
    large = random.Random(1).randbytes(1_500_000)
    for compress in (0, 15):
        options = {"protocols": ["one", "two"], "autoping": False, "compress": compress}
        async with connect(f"{LINE}/echo", **options) as socket:
            see(f"agreed {compress}", [socket.protocol, socket.compress])
            for data in (large, b""):
                await socket.send_bytes(data)
                assert await socket.receive_bytes() == data[::-1]
            await socket.ping(b"a")
            for text in ("grüß", "who", "bye"):
                await socket.send_str(text)
            see(f"talk {compress}", [await heard(socket) for _ in range(4)])
    async with connect(f"{LINE}/heart", autoping=False) as socket:
        see("heartbeat", await heard(socket))
    async with connect(f"{LINE}/echo") as socket:
        # The header of a frame that is over the view's own limit.
        socket._writer.transport.write(b"\x82\xff" + (3 * MIB).to_bytes(8))
        see("too large", await heard(socket))
    async with connect(f"{LINE}/echo") as socket:
        await socket.send_str("fail")
        see("failed", await heard(socket))
    async with connect(f"{LINE}/echo?note=closed") as socket:
        await socket.close(code=4000)
    see("closed", await ending(home, "closed"))
    async with connect(f"{LINE}/echo?note=dropped") as socket:
        await socket.send_str("last words")
        socket._writer.transport.close()
    see("dropped", (await ending(home, "dropped"))[0])


async def see_access(home, see):
    see("no handshake", (await home._live.session.get(f"{LINE}/echo")).status)
    async with aiohttp.ClientSession(home.url) as anyone:
        see("anonymous", await refusal(anyone, f"{LINE}/echo"))
        by_main = (await home.ws("auth/sign_path", path=f"{LINE}/echo"))["path"]
        by_view = await (await home._live.session.get(f"{LINE}/sign")).text()
        for path in (by_main, by_view):
            async with anyone.ws_connect(path) as socket:
                await socket.send_str("in")
                assert await socket.receive_str() == "IN"
            assert await refusal(anyone, path.replace("echo", "deaf")) == 401

        signed = (await home.ws("auth/sign_path", path=f"{CHECKED}/list"))["path"]
        path, signature = await (await anyone.get(signed)).json()
        assert (signature in signed) is not home.sandboxed
        again = await anyone.get(f"{CHECKED}/part?authSig={signature}")
        see("checked", [path, (await again.json())[0]])
        see("forged", (await anyone.get(f"{signed}x")).status)
        if home.sandboxed:
            mains = (await home.ws("auth/sign_path", path="/api/states"))["path"]
            query = mains.partition("?")[2]
            assert (await anyone.get(f"{CHECKED}/list?{query}")).status == 403


async def check_back_pressure(home):
    """A side that does not read stops the other, once the buffers are full."""
    connect, counts = home._live.session.ws_connect, [0]

    async def has_stalled(count):
        await asyncio.sleep(0.3)
        counts.append(await count())
        assert counts[-1] < 64 * MIB
        return counts[-1] == counts[-2] > 0

    async def sent_by_view():
        return (await home.request("GET", f"{LINE}/notes"))["sent"]

    flood = await connect(f"{LINE}/flood")
    await eventually(lambda: has_stalled(sent_by_view))
    for _ in range(counts[-1] // (256 * 1024) + 20):
        await flood.receive_bytes()
    flood._writer.transport.abort()

    deaf, sent = await connect(f"{LINE}/deaf"), []

    async def shout():
        with suppress(ConnectionError):
            while True:
                await deaf.send_bytes(bytes(MIB))
                sent.append(MIB)
                await asyncio.sleep(0)

    async def sent_by_client():
        return sum(sent)

    shouting = asyncio.create_task(shout())
    await eventually(lambda: has_stalled(sent_by_client))
    shouting.cancel()
    deaf._writer.transport.abort()


async def check_the_end_of_a_process(home):
    async def kill():
        os.kill(await home.sandbox_pid("switchboard"), signal.SIGKILL)

    for end in (kill, lambda: home.call("sandbox.restart", integration="switchboard")):
        async with home._live.session.ws_connect(f"{LINE}/echo") as socket:
            await socket.send_str("up")
            assert await socket.receive_str() == "UP"
            await end()
            assert await heard(socket) == ["CLOSE", 1001]
    assert await home.request("GET", f"{LINE}/notes") == {"sent": 0, "ends": []}


async def test_a_websocket_is_the_same(kit):
    async def scenario(home, see):
        await see_messages(home, see)
        await see_access(home, see)
        if home.sandboxed:
            await check_back_pressure(home)
            imports = await home.request("GET", f"{LINE}/imports")
            assert not {f"homeassistant.components.{e}" for e in UNUSED} & {*imports}
            assert await kit.issues(home) == {}
            await check_the_end_of_a_process(home)
            await home.wait_for_log("Error handling request")
            assert home.log.count("Error handling request") == 1

    seen = await kit.twin(
        scenario,
        "switchboard",
        configuration="switchboard:\n" + "".join(f"{each}:\n" for each in UNUSED),
    )

    assert [seen["agreed 0"], seen["agreed 15"]] == [["two", 0], ["two", 15]]
    assert seen["talk 15"] == [
        ["PONG", b"a!".hex()],
        ["TEXT", "GRÜSS"],
        ["TEXT", '"Owner"'],
        ["CLOSE", 4321],
    ]
    assert (seen["heartbeat"], seen["too large"]) == (["PING", ""], ["CLOSE", 1009])
    assert (seen["closed"], seen["dropped"]) == ([None, 4000], "last words")
    assert [seen[each] for each in ("no handshake", "anonymous", "forged")] == [
        400,
        401,
        403,
    ]
    assert seen["checked"] == [f"{CHECKED}/list"] * 2


def frame(opcode, size):
    length = (
        bytes([size])
        if size < 126
        else b"\x7e" + size.to_bytes(2)
        if size < 65536
        else b"\x7f" + size.to_bytes(8)
    )
    return bytes([0x80 | opcode]) + length + b"\x88" * size


@pytest.mark.parametrize("seed", range(20))
def test_frames_are_followed_however_they_are_cut(seed):
    rng, data, ends = random.Random(seed), b"", {0}
    for _ in range(12):
        size = rng.choice([0, 1, 125, 126, 65535, 65536])
        data += frame(rng.choice([0, 1, 2, 9]), size)
        ends.add(len(data))
    near = {min(end + rng.randrange(12), len(data)) for end in ends}
    cuts = sorted({*rng.sample(sorted(ends), 6), *near, len(data)})
    frames, start = Frames(), 0

    for cut in cuts:
        frames.feed(data[start:cut])
        start = cut
        assert frames.may_close is (cut in ends)
    frames.feed(frame(8, 2))
    assert not frames.may_close
