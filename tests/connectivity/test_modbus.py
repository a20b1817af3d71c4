"""Sandboxes use main's Modbus connections, against pymodbus's simulator."""

import asyncio
from contextlib import asynccontextmanager
import json
import os
import signal
import socket
import tty

from aiohttp import web
from aiohttp.test_utils import TestServer
from fronius_modbus.testing import MpptModuleSpec, build_sunspec_map
from pymodbus import FramerType
from pymodbus.server import ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice
from tests.support.servers import HOST, Addresses, free_port

from sandbox_testing import eventually

_YAML = """
sandbox:
  groups:
    poller:
      devices: [{}]
modbus:
  - name: cellar
    type: tcp
    host: {}
    port: {}
    sensors:
      - name: Pump
        address: 100
"""
_SOLAR_API = {
    "GetInverterInfo.cgi": {"1": {"DT": 1, "UniqueID": "77", "CustomName": "Roof"}},
    "GetInverterRealtimeData.cgi": {"PAC": {"Unit": "W", "Value": 1200}},
}


@asynccontextmanager
async def simulator(port=None, framer=FramerType.SOCKET):
    """Run an inverter that has one string of panels, and ten more registers at 100."""
    string = MpptModuleSpec("String 1", current=50, voltage=3000, power=1500, energy=9)
    registers = build_sunspec_map([string]) | dict.fromkeys(range(100, 110), 5)
    data = [
        SimData(address, values=value, datatype=DataType.UINT16)
        for address, value in sorted(registers.items())
    ]
    port = port or free_port()
    server = ModbusTcpServer(SimDevice(1, data), address=(HOST, port), framer=framer)
    server.port = port
    await server.serve_forever(background=True)
    try:
        yield server
    finally:
        await server.shutdown()


@asynccontextmanager
async def serial_port():
    """Give the path of a terminal, with an inverter at the other end of its line."""
    near, far = os.openpty()
    tty.setraw(far)
    loop = asyncio.get_running_loop()
    async with simulator(framer=FramerType.RTU) as device:
        with socket.create_connection((HOST, device.port)) as line:
            loop.add_reader(near, lambda: line.sendall(os.read(near, 256)))
            loop.add_reader(line, lambda: os.write(near, line.recv(256)))
            try:
                yield os.ttyname(far)
            finally:
                loop.remove_reader(line)
                loop.remove_reader(near)
                os.close(near)
                os.close(far)


def solar_api():
    async def answer(request):
        name = request.path.rpartition("/")[2]
        if name == "GetAPIVersion.cgi":
            return web.json_response({"APIVersion": 1, "BaseURL": "/solar_api/v1/"})
        if name not in _SOLAR_API:
            raise web.HTTPNotFound
        head = {"Status": {"Code": 0}, "Timestamp": "2026-01-01T12:00:00+00:00"}
        return web.json_response({"Head": head, "Body": {"Data": _SOLAR_API[name]}})

    app = web.Application()
    app.router.add_get("/{path:.*}", answer)
    return TestServer(app, host=HOST)


async def connections(home):
    return (await home.ws("modbus/connections/list"))["connections"]


async def ask(home, link, method, *args, is_temporary=False, **kwargs):
    data = {"link": link, "method": method, "args": args, "kwargs": kwargs}
    return await home.call(
        "poller.ask", return_response=True, is_temporary=is_temporary, **data
    )


async def add_fronius(home, api, device):
    await home.flow(
        "fronius", {"host": f"{HOST}:{api.port}", "modbus_port": device.port}
    )
    return await home.entry("fronius")


async def test_fronius_reads_its_inverter(kit):
    async def scenario(home, see):
        entry = await add_fronius(home, api, device)
        see("fronius", await home.snapshot("fronius"))
        # A remote sandbox makes its own links, which main does not list.
        is_shared = Addresses.are_alike()
        see("connections", is_shared and await connections(home))
        path = f"/api/config/config_entries/entry/{entry['entry_id']}/reload"
        await home.request("POST", path)
        see("after a reload", is_shared and await connections(home))
        assert not await kit.issues(home)

    async with simulator() as device, solar_api() as api:
        seen = await kit.twin(scenario, "fronius")

    states = {k: v["state"] for k, v in seen["fronius"]["states"].items()}
    assert states["sensor.roof_mppt_1_dc_power"] == "1500"
    if Addresses.are_alike():
        assert [each["connected"] for each in seen["after a reload"]] == [True]


async def test_a_unit_answers_and_fails_as_on_main(kit):
    async def scenario(home, see):
        await home.flow("poller")
        await kit.grant(home, "poller", use=["modbus"], connect=[f"{HOST}:*"])
        async with (
            simulator() as device,
            simulator(framer=FramerType.RTU) as gateway,
        ):
            tcp = {"kind": "Tcp", "host": HOST, "port": device.port}
            rtu = {"kind": "Serial", "device": f"socket://{HOST}:{gateway.port}"}
            read = ("read_holding_registers", 100, 3)
            see("temporary", await ask(home, tcp, *read, is_temporary=True))
            see("none held", await connections(home))
            for method, *args in (
                ("require_timeout", 20),
                ("set_message_spacing", 0.001),
                ("write_register", 100, 7),
                ("write_registers", 101, [8, 9]),
                ("mask_write_register", 102, 0xFF, 0x100),
                ("read_write_registers", 100, 3, 105, [1]),
                ("read_input_registers", 5000, 1),
                ("read_coils", 1600, 3),
                ("get_comm_event_counter",),
                ("read_device_identification",),
                ("report_server_id",),
                ("disconnect",),
            ):
                see(method, await ask(home, tcp, method, *args))
            see("by name", await ask(home, tcp, read[0], address=100, count=3))
            see("serial server", await ask(home, rtu, *read))
            conflict = await kit.error(ask(home, rtu | {"baudrate": 300}, *read))
            see("conflict", conflict["translation_key"])
        await home.wait_for_state("poller.link", "lost")
        gone = await ask(home, tcp, "require_timeout", None)
        see("gone", gone["result"])

    seen = await kit.twin(scenario, "poller")

    assert seen["by name"] == {
        "result": "[7, 8, 265]",
        "code": "None",
        "connected": True,
    }
    assert seen["serial server"]["result"] == "[5, 5, 5]"
    assert "ILLEGAL_DATA_ADDRESS" in seen["read_input_registers"]["code"]
    assert not seen["disconnect"]["connected"]


async def test_a_connection_is_shared_by_permission_and_outlasts_a_crash(kit):
    async def read(link):
        return (await ask(home, link, "read_holding_registers", 100, 1))["result"]

    async def holders():
        shared = (each for each in await connections(home) if each["source"] != "yaml")
        return [sorted(each["units"]) for each in shared]

    async with (
        simulator() as device,
        simulator() as other,
        solar_api() as api,
        serial_port() as port,
        kit.home("poller", configuration=_YAML.format(port, HOST, other.port)) as home,
    ):
        fronius = (await add_fronius(home, api, device))["entry_id"]
        assert "fronius" in (await kit.group(home, "built-in.fronius"))["integrations"]
        poller = (await home.flow("poller"))[-1]["result"]["entry_id"]
        tcp = {"kind": "Tcp", "host": HOST, "port": device.port}

        async def proposed():
            return "Modbus" in json.dumps(await kit.issues(home))

        await eventually(proposed)
        assert "no permission" in await read(tcp)
        await kit.grant(home, "poller", use=["modbus"])
        assert "on this machine, without permission" in await read(tcp)
        assert await holders() == [[fronius]]
        await kit.grant(home, "poller", connect=[f"{HOST}:{device.port}"])
        assert await read(tcp) == "[5]"
        assert await holders() == [sorted([fronius, poller])]
        assert len(device.active_connections) == 1

        # Main connects to the address that it has checked, and looks up no name again.
        await kit.grant(home, "poller", connect=[f"localhost:{device.port}"])
        named = tcp | {"host": "localhost"}
        assert await read(named) == "[5]"
        assert "localhost" not in json.dumps(await connections(home))
        assert len(device.active_connections) == 1

        file = {"kind": "Serial", "device": str(home.config_dir / "secrets.yaml")}
        assert "no permission" in await read(file)
        await kit.grant(home, "poller", use=["modbus_serial"])
        assert "is no serial port" in await read(file)
        assert await read({"kind": "Serial", "device": port}) == "[5]"
        await kit.error(home.call("poller.hub"))
        assert "gaps_poller" in await kit.issues(home)

        [link] = device.active_connections
        os.kill(pid := await home.sandbox_pid("poller"), signal.SIGKILL)
        await kit.replaced(home, pid, "poller")
        assert await holders() == [[fronius]]
        assert await read(tcp) == "[5]"
        assert [*device.active_connections] == [link]

        await kit.revoke(home, "poller", use=["modbus"])
        assert await holders() == [[fronius]]
