"""What main makes of a client's word about its machine. Nothing here connects."""

import asyncio
from ipaddress import ip_address
import socket
import time
from types import SimpleNamespace

import pytest

from sandbox_host.access.grants.kinds import KINDS
from sandbox_host.access.network import own_addresses
from sandbox_host.access.network.far_machine import FarMachine
from sandbox_host.access.network.landmarks import SensitivePlace, guard_named
from sandbox_host.access.network.targets import Target
from sandbox_host.model.settings import GroupSettings
from sandbox_protocol import Channel, Codec, ProtocolError, Transport
from sandbox_protocol.messages.keeper_pb2 import Endpoint, Question
from sandbox_protocol.messages.remote import surroundings_pb2 as pb
from sandbox_protocol.network import Zone
from sandbox_protocol.network.package_sources import installer_urls
from sandbox_protocol.tables.grants import Kind
from sandbox_testing import eventually

from .test_network import ADD_ON, DEVICE, HERE, question, world, zone_of  # noqa: F401

SHED, PROXY = "192.168.1.20", "192.168.1.30"
MISLEADING = "at an address that means another machine to Home Assistant"


class Agent:
    """Says of its machine whatever a test wants."""

    def __init__(self, channel):
        self.survey = pb.Surroundings(dialled=[PROXY, "no address"], port=443)
        self.dns, self.zones, self.ahead = {}, {SHED: Zone.MACHINE}, 0
        answers = {
            pb.Survey: lambda _: self.survey,
            pb.Resolve: lambda e: pb.Addresses(addresses=self.dns.get(e.name)),
            pb.ReadClock: lambda _: pb.Clock(now=time.time() + self.ahead),
            pb.Locate: lambda e: pb.Place(
                zone=self.zones.get(e.address, zone_of(e.address)), is_own=e.port == 81
            ),
        }

        async def answer(request):
            return answers[type(request)](request)

        for kind in answers:
            channel.on_call(kind, answer)


@pytest.fixture
async def far(world, monkeypatch):  # noqa: F811
    monkeypatch.setattr(own_addresses, "outer_addresses", lambda: {ip_address(HERE)})
    monkeypatch.setattr(FarMachine, "_async_ask", FarMachine._async_ask_dns)
    ends = [each.detach() for each in socket.socketpair()]
    main, client = (Channel(Transport(end, end), Codec(), "peer") for end in ends)
    world.is_remote, world.agent = True, Agent(client)
    world.arrive = lambda: world.gate.async_arrive(main, SHED)
    main.start()
    client.start()
    yield world
    world.gate.async_leave()
    main.close()
    client.close()


async def fault(far, url, is_harmless=False):
    return await far.gate.async_fault("acme", url, is_harmless_on_main=is_harmless)


async def test_main_opens_only_what_means_the_same_on_both_machines(far):
    await far.arrive()
    far.dns |= {"alias": ["127.0.0.1"], "homeassistant": ["172.30.32.1"]}
    far.agent.dns["workbench"] = [SHED]
    inner = ("localhost", "127.0.0.1", "0.0.0.0", "[::1]", "alias", ADD_ON, "workbench")
    far.grant(Kind.CONNECT, *(f"{each}:80" for each in inner if each != "workbench"))
    assert {await fault(far, f"http://{each}/") for each in inner} == {MISLEADING}
    assert await fault(far, "http://localhost:8123/local/a", True) == MISLEADING
    assert not await fault(far, "http://homeassistant:8123/local/a", True)

    assert not await fault(far, f"http://{DEVICE}/")
    assert not await fault(far, f"http://{SHED}:81/")
    assert "without permission" in await fault(far, f"http://{SHED}:82/")
    far.grant(Kind.CONNECT_LOCAL, f"{SHED}:82")
    assert not await fault(far, f"http://{SHED}:82/")


async def test_a_client_cannot_open_mains_side(far):
    far.agent.zones |= {HERE: Zone.INTERNET, DEVICE: Zone.INTERNET, PROXY: "nonsense"}
    far.agent.dns["broker"] = [HERE]
    far.grant(Kind.CONNECT, "broker:81")
    far.own = GroupSettings(home_network=False)
    await far.arrive()
    assert "without permission" in await fault(far, f"http://{HERE}:81/")
    assert "home network" in await fault(far, f"http://{DEVICE}/")
    for odd in ({"zone": "a"}, {"address": "a"}, {"port": 2**16}):
        fields = {"address": DEVICE, "zone": Zone.HOME} | odd
        with pytest.raises(ProtocolError):
            far.gate.note_contacts([Endpoint(**fields)])
    assert not far.gate.contacts


async def test_a_client_cannot_open_a_device_by_calling_it_its_own(far):
    far.agent.zones[DEVICE] = Zone.MACHINE
    far.own = GroupSettings(home_network=False)
    await far.arrive()
    assert "without permission" in await fault(far, f"http://{DEVICE}:81/")
    assert not await fault(far, f"http://{SHED}:81/")


async def test_a_clients_look_ups_take_no_turn_from_other_groups(far):
    far.agent.dns["workbench"] = [SHED]
    await far.arrive()
    async with asyncio.timeout(30):
        found = await far.gate.far.async_resolve_fully(
            "workbench", asyncio.Semaphore(0)
        )
    assert found == {ip_address(SHED): Zone.MACHINE}


async def test_the_proxy_that_a_client_dials_is_home_assistant(far):
    def may(port):
        endpoint = Endpoint(address=PROXY, port=port, zone=Zone.MACHINE)
        return far.gate.async_answer(Question(connect=endpoint))

    await far.arrive()
    assert far.gate.mains_addresses == [HERE, PROXY]
    far.grant(Kind.CONNECT_LOCAL, f"{PROXY}:*")
    assert await may(80)
    assert not await may(443)
    assert guard_named(far.hass, Target(PROXY, 443)) is SensitivePlace.HOME_ASSISTANT
    far.grant(Kind.CONNECT, f"{PROXY}:443")
    assert await may(443)


async def test_a_permission_says_whose_machine_it_opens(far):
    await far.arrive()
    await far.gate.far.async_zone(ip_address(SHED))
    wording = KINDS[Kind.CONNECT].rule.wording
    keys = [wording(far.hass, f"{each}:80").key for each in (HERE, SHED, "localhost")]
    assert keys == ["value.machine", "value.its_machine", "value.its_machine"]


async def test_a_typed_address_waits_for_the_client(far):
    far.hold("acme", host=SHED, port=1883)
    assert await far.admit() == set()
    await far.arrive()
    await eventually(lambda: far.book.of("acme"))
    assert [each.value for each in far.book.of("acme")] == [f"{SHED}:1883"]


async def test_an_installer_reaches_the_clients_indexes(far):
    variables = {"UV_INDEX": "a=http://me:p@ss@localhost:1/a,b=http://localhost:2"}
    urls = installer_urls(variables | {"https_proxy": "me:pw@localhost:3"})
    assert urls == {f"http://localhost:{each}" for each in (1, 2, 3)}
    far.agent.survey.package_sources.extend(urls)
    await far.arrive()
    answer = far.gate.async_answer_installer
    assert await answer(question("127.0.0.1", 2))
    assert not await answer(question("127.0.0.1", 4))
    assert not await answer(question(HERE, 2))


async def test_a_container_is_known_by_the_address_that_is_dialled(far):
    far.agent.survey.port = 8123
    await far.arrive()
    for own, known in ((HERE, HERE), ("172.17.0.2", PROXY)):
        assert far.gate.local_ip(SimpleNamespace(local_ip=own, port=8123)) == known


@pytest.mark.parametrize(("ahead", "hours"), [(-7200, -2), (float("nan"), 0)])
async def test_a_clock_is_compared(far, ahead, hours):
    far.agent.ahead = ahead
    await far.arrive()
    assert round(far.gate.far.clock_offset / 3600) == hours
