"""A custom integration is a Bluetooth proxy only with permission."""

from contextlib import asynccontextmanager
import time

from aiohttp import web
from tests.support.proxies import THERMOMETER, bthome, gaps, scanners, until_scanner

from sandbox_testing import eventually

SOURCE, GATEWAY = "AA:00:00:00:00:01", "C8:25:2D:8E:9C:2C"
BEACON, UNHEARD = "BB:00:00:00:00:01", "BB:00:00:00:00:02"


@asynccontextmanager
async def serve_ruuvi_gateway():
    async def history(_):
        now = int(time.time())
        tag = {"rssi": -70, "timestamp": now - 5, "data": bthome(20, packet=1).hex()}
        data = {"timestamp": now, "gw_mac": GATEWAY, "tags": {THERMOMETER: tag}}
        return web.json_response({"data": data})

    app = web.Application()
    app.router.add_get("/history", history)
    await (runner := web.AppRunner(app, shutdown_timeout=0.1)).setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        yield f"127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


async def test_a_scanner_takes_a_permission_and_a_source_of_its_own(kit):
    async with (
        serve_ruuvi_gateway() as host,
        kit.home("repeater", configuration="repeater:\n") as home,
    ):
        events = await home.subscribe("bluetooth/subscribe_advertisements")

        def heard():
            return {e["address"]: e for event in events for e in event.get("add", ())}

        await home.call("repeater.add", source=SOURCE)
        await home.call("repeater.hear", source=SOURCE, address=UNHEARD, maker=1)
        assert await eventually(lambda: kit.asks(home, "repeater")) == {
            "use": ["bluetooth_proxy"]
        }
        assert not await scanners(home)

        await kit.grant(home, "repeater", use=["bluetooth_proxy"])
        assert (await scanners(home))[SOURCE]["name"] == f"attic ({SOURCE})"
        for maker in (1, 2):
            await home.call("repeater.hear", source=SOURCE, address=BEACON, maker=maker)
        await eventually(
            lambda: "2" in heard().get(BEACON, {}).get("manufacturer_data", ())
        )
        beacon = heard()[BEACON]
        assert beacon["manufacturer_data"] == {"1": "01", "2": "01"}
        assert (beacon["name"], beacon["tx_power"]) == ("Beacon", 4)

        # A built-in proxy needs no permission, and no other can take its place.
        await home.flow("ruuvi_gateway", {"host": host, "token": "token"})
        await eventually(lambda: THERMOMETER in heard(), 60)
        await home.sandbox_pid("ruuvi_gateway")
        assert time.time() - heard()[THERMOMETER]["time"] > 4
        await home.call("repeater.add", source=GATEWAY)
        await home.call("repeater.hear", source=GATEWAY, address=UNHEARD, maker=1)

        async def is_told():
            return GATEWAY in str(await gaps(kit, home))

        await eventually(is_told)
        await kit.revoke(home, "repeater", use=["bluetooth_proxy"])
        await until_scanner(home, SOURCE, is_there=False)
        assert list(await scanners(home)) == [GATEWAY]
        assert UNHEARD not in heard()
