"""Which addresses are a user's, and where a group may go. Nothing here connects."""

import asyncio
from ipaddress import ip_address
from types import SimpleNamespace

from homeassistant.config_entries import (
    SIGNAL_CONFIG_ENTRY_CHANGED,
    ConfigEntries,
    ConfigEntryChange,
)
from homeassistant.core import HomeAssistant
from homeassistant.helpers.dispatcher import async_dispatcher_send
from homeassistant.helpers.service_info.ssdp import SsdpServiceInfo
from homeassistant.helpers.service_info.zeroconf import ZeroconfServiceInfo
import pytest

from sandbox_host.access.grants.asks import DATA_ASKS
from sandbox_host.access.grants.book import GrantRecords
from sandbox_host.access.grants.call_data import urls_in
from sandbox_host.access.grants.kinds import KINDS, Grant
from sandbox_host.access.grants.store import DATA_GRANTS, Grants
from sandbox_host.access.network import resolver
from sandbox_host.access.network.contacts import Contacts
from sandbox_host.access.network.dialogs import FlowAddresses
from sandbox_host.access.network.fields import held_by, targets_in
from sandbox_host.access.network.forms import AddressReader
from sandbox_host.access.network.gate import NetworkGate
from sandbox_host.access.network.given_addresses import DATA_GIVEN, GivenAddresses
from sandbox_host.access.network.proxies_and_indexes import (
    async_answer_installer,
    installer_targets,
    proxies_in,
)
from sandbox_host.model.errors import GrantError
from sandbox_host.model.limits import (
    MAX_ASKS_PER_HOST,
    MAX_ASKS_PER_ZONE,
    MAX_CONTACT_PORTS,
    MAX_CONTACTS,
)
from sandbox_host.model.settings import GroupSettings
from sandbox_host.supervision.processes.policy import network_policy
from sandbox_protocol.messages.keeper_pb2 import Endpoint, Question
from sandbox_protocol.network import Zone
from sandbox_protocol.tables.grants import Kind

HERE, DEVICE, CLOUD, ADD_ON = "192.168.1.2", "192.168.1.9", "203.0.113.7", "172.30.33.4"


def zone_of(address):
    address = str(address)
    if address in (HERE, "::1") or address.startswith(("127.", "172.30.")):
        return Zone.MACHINE
    return Zone.HOME if address.startswith(("192.168.", "224.")) else Zone.INTERNET


def question(address, port, is_quiet=False, **more):
    endpoint = Endpoint(address=address, port=port, zone=zone_of(address), **more)
    return Question(connect=endpoint, is_quiet=is_quiet)


def names(targets):
    return set(map(str, targets))


class World:
    """One group, with made-up names and zones."""

    def __init__(self, hass):
        self.hass = hass
        self.dns = {}
        self.asked = []
        self.entries = {}
        self.own = GroupSettings()
        self.is_remote = False
        self.yaml = {"acme": {}}
        self.in_yaml = {"acme", "matter", "other"}
        self.gate = NetworkGate(hass, self)
        self.book = GrantRecords()

    def workers(self):
        return []

    def async_add(self, domain, kind, value):
        if (domain, value) not in self.asked:
            self.asked.append((domain, value))

    def async_drop(self, domain, kind, value):
        self.asked.remove((domain, value))

    def grant(self, kind, *values):
        self.book.change("acme", add=[Grant.checked(kind, each) for each in values])

    def hold(self, domain, options=(), **data):
        entry = SimpleNamespace(
            domain=domain, data=data, options=dict(options), subentries={}, state=None
        )
        self.entries.setdefault(domain, []).append(entry)
        return entry

    def dialog(self, domain="acme"):
        self.hass.data[DATA_GIVEN].dialogs.add(
            dialog := FlowAddresses(self.hass, domain)
        )
        return dialog

    async def may(self, address, port, **more):
        return await self.gate.async_answer(question(address, port, **more))

    async def start(self, **placed):
        placer = SimpleNamespace(
            stored_groups=placed.copy, released={}, in_yaml=self.in_yaml
        )
        await GivenAddresses(self.hass, placer).async_load()

    async def admit(self):
        await self.gate.async_admit("acme")
        await self.hass.async_block_till_done(wait_background_tasks=True)
        await self.hass.data[DATA_GIVEN]._store._async_handle_write_data()
        return {each.value for each in self.book.of("acme")}


@pytest.fixture
async def world(tmp_path, monkeypatch):
    hass = HomeAssistant(str(tmp_path))
    hass.config.api = SimpleNamespace(port=8123, local_ip=HERE, use_ssl=False)
    hass.config_entries = ConfigEntries(hass, {})
    world = World(hass)

    async def look_up(self, name):
        return world.dns.get(name, [])

    async def name_of(self, address):
        return next((k for k, v in world.dns.items() if v == [str(address)]), None)

    async def save():
        pass

    held = SimpleNamespace(held=lambda domain, _: world.book.of(domain))
    monkeypatch.setattr(resolver, "zone_of", zone_of)
    monkeypatch.setattr(resolver, "RESOLVED_SECONDS", 0)
    monkeypatch.setattr(resolver.Resolver, "_async_ask", look_up)
    monkeypatch.setattr(resolver.Resolver, "async_name", name_of)
    monkeypatch.setattr(
        hass.config_entries, "async_entries", lambda name: world.entries.get(name, [])
    )
    monkeypatch.setattr(
        hass.config_entries,
        "async_has_entries",
        lambda name, **_: bool(world.entries.get(name)),
    )
    hass.data["integrations"] = {}
    hass.data[DATA_ASKS] = world
    hass.data[DATA_GRANTS] = SimpleNamespace(
        values=lambda *args: Grants.values(held, *args),
        async_change=world.book.change,
        async_save=save,
    )
    await world.start()
    yield world
    await hass.async_stop(force=True)


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        (" LocalHost : 1883 ", "localhost:1883"),
        ("Broker.Example.:01883", "broker.example:1883"),
        ("[0:0::1]:80", "[::1]:80"),
        ("[::ffff:127.0.0.1]:80", "127.0.0.1:80"),
        ("0x7f.1:80", "127.0.0.1:80"),
        ("bücher.example:*", "xn--bcher-kva.example:*"),
    ],
)
def test_a_target_has_one_spelling(typed, stored):
    assert Grant.checked(Kind.CONNECT, typed).value == stored


@pytest.mark.parametrize(
    ("kind", "value", "cause"),
    [
        (Kind.CONNECT, "localhost", "HOST:PORT"),
        (Kind.CONNECT, "::1:80", "HOST:PORT"),
        (Kind.CONNECT, "http://localhost:80", "HOST:PORT"),
        (Kind.CONNECT, "*:80", "a name or an IP address"),
        (Kind.CONNECT, "300.1.1.1:80", "a name or an IP address"),
        (Kind.CONNECT, "localhost:65536", "1 to 65535"),
        (Kind.LISTEN_PORT, "1024", "below 1024"),
        (Kind.PING, "router", "every host"),
    ],
)
def test_a_bad_value_names_the_cause(kind, value, cause):
    with pytest.raises(GrantError, match=cause):
        Grant.checked(kind, value)


@pytest.mark.parametrize(
    ("record", "found"),
    [
        ({"host": " LocalHost ", "port": 1883.0}, {"localhost:1883"}),
        ({"broker": "Box.lan:1883"}, {"box.lan:1883"}),
        ({"anything": "HTTPS://me:p@ss@Box.lan/a?b"}, {"box.lan:443"}),
        ({"device": "socket://[::1]:20108"}, {"[::1]:20108"}),
        ({"host": "box", "more": {"ws_port": "81"}}, {"box:81"}),
        (
            {"host": "a", "port": 1, "mqtt_host": "b", "mqtt_port": 2},
            {"a:1", "b:2"},
        ),
        ([{"host": "a"}, {"host": "b", "port": 2}, {"port": 3}], {"a:*", "b:2"}),
        ({"host": "a", "max_export": 1, "import": 2, "reports": 3}, {"a:*"}),
        ({"host": "a", "Transport": 1, "support_level": 2}, {"a:*"}),
        (
            {"host": "a", "adminPort": 1, "httpport": 2, "port_3": 3},
            {"a:1", "a:2", "a:3"},
        ),
        ({"password": "hunter2", "user": "me:1234", "zip": "abc"}, set()),
        ({"address": "0", "version": "0.1", "listen_ip": "127.0.0.1"}, set()),
    ],
)
def test_what_a_record_names(record, found):
    assert names(targets_in(record)) == found


def text(name, **more):
    return {"name": name, "type": "string", **more}


def section(*fields, expanded):
    return {
        "name": "more",
        "type": "expandable",
        "expanded": expanded,
        "schema": fields,
    }


HOST, PORT = text("host"), {"name": "port", "selector": {"number": {"min": 1}}}
OWN_HOST, OWN_PORT = HOST | {"default": "localhost"}, PORT | {"default": 7001}
BOTH = {"host": "localhost", "port": 7001.0}
NESTED = {"host": "localhost", "more": {"port": 7001}}


@pytest.mark.parametrize(
    ("steps", "is_open"),
    [
        ([([HOST, PORT], BOTH)], True),
        ([(None, BOTH)], True),
        ([([HOST], {"host": " LOCALHOST:7001"})], True),
        ([([HOST], {"host": "localhost"}), ([PORT], {"port": 7001})], True),
        ([([HOST, section(PORT, expanded=False)], NESTED)], True),
        # To give one half confirms the other, if it is in plain sight.
        ([([HOST, OWN_PORT], BOTH)], True),
        ([([HOST, OWN_PORT], {"host": "localhost"})], True),
        ([([OWN_HOST, PORT], BOTH)], True),
        ([([HOST, section(OWN_PORT, expanded=True)], NESTED)], True),
        ([([HOST, section(OWN_PORT, expanded=False)], NESTED)], False),
        ([([HOST, OWN_PORT | {"visible": False}], BOTH)], False),
        ([([text("secret_url", default="localhost"), PORT], {"port": 7001})], False),
        # The child has filled in both.
        ([([OWN_HOST, OWN_PORT], BOTH)], False),
        ([([OWN_HOST, OWN_PORT], {})], False),
        (
            [
                (
                    [OWN_HOST, {"name": "port", "selector": {"number": {"min": 7001}}}],
                    BOTH,
                )
            ],
            False,
        ),
        (
            [([text("a", default="localhost:7001")], {"a": ""}), ([HOST, PORT], BOTH)],
            False,
        ),
        ([([HOST], {"host": "localhost"})], False),
        ([([OWN_HOST, OWN_PORT], {}), (None, BOTH)], False),
    ],
)
def test_what_a_user_gives_in_forms(steps, is_open):
    reader = AddressReader()
    for form, answers in steps:
        reader.show(form)
        reader.submit(answers)
    assert names(reader.targets) == ({"localhost:7001"} if is_open else set())


def test_a_form_that_comes_back_keeps_what_was_typed_and_not_the_mistake():
    reader = AddressReader()
    reader.show([HOST, PORT])
    reader.submit(BOTH | {"port": 7000})
    for _ in range(2):
        reader.show([OWN_HOST, PORT | {"default": 7000}], is_retry=True)
        reader.submit(BOTH)
        assert names(reader.targets) == {"localhost:7001"}


@pytest.mark.parametrize(("default", "is_seen"), [(22, True), (7001, False)])
def test_no_default_opens_a_terminal_or_counts_unseen(default, is_seen):
    reader = AddressReader()
    reader.show([HOST, PORT | {"default": default}], is_seen=is_seen)
    reader.submit({"host": "localhost"})
    assert not reader.targets


async def test_a_grant_opens_what_its_host_is_now(world):
    world.grant(Kind.CONNECT, "127.0.0.1:7001", "localhost:7002", "core-broker:1883")
    world.dns["core-broker"] = [ADD_ON]
    for place in (("127.0.0.1", 7001), ("::1", 7002), (ADD_ON, 1883)):
        assert await world.may(*place)
    world.dns["core-broker"] = ["172.30.33.5"]
    for place in ((HERE, 7001), ("::1", 7001), ("127.0.0.1", 7003), (ADD_ON, 1883)):
        assert not await world.may(*place)
    assert await world.may("172.30.33.5", 1883, is_datagram=True)


async def test_only_an_explicit_grant_reopens_a_zone(world):
    world.own = GroupSettings(internet=False, home_network=False)
    world.yaml = {"acme": {"acme": {"host": DEVICE, "port": 80}}}
    world.grant(Kind.CONNECT_LOCAL, f"{DEVICE}:80", f"{CLOUD}:*")
    assert not await world.may(DEVICE, 80)
    assert not await world.may(CLOUD, 443)
    world.grant(Kind.CONNECT, f"{DEVICE}:80")
    assert await world.may(DEVICE, 80)
    assert world.asked == [("acme", f"{CLOUD}:443")]


@pytest.mark.parametrize(
    ("address", "port"),
    [
        ("127.0.0.1", 8123),
        (HERE, 8123),
        (HERE, 443),
        ("172.30.32.1", 8123),
        ("172.30.32.2", 80),
    ],
)
async def test_only_a_plain_grant_with_a_warning_opens_home_assistant(
    world, address, port
):
    world.hass.config.internal_url = "https://home.example"
    world.dns |= {"home.example": [HERE], "vendor.example": [address]}
    world.hold("acme", url=f"http://vendor.example:{port}")
    world.grant(Kind.CONNECT_LOCAL, value := f"{address}:{port}")
    world.grant(Kind.CONNECT, f"{address}:*", f"vendor.example:{port}")
    assert not await world.may(address, port)
    assert world.asked == [("acme", value)]
    rule = KINDS[Kind.CONNECT].rule
    assert "full control" in rule.warning(world.hass, value).in_english()
    assert not rule.covers(world.hass, [f"{address}:*"], value)
    world.grant(Kind.CONNECT, value)
    assert await world.may(address, port)


async def test_an_add_on_may_use_home_assistants_port_number(world):
    world.grant(Kind.CONNECT_LOCAL, f"{ADD_ON}:8123")
    assert await world.may(ADD_ON, 8123)
    assert KINDS[Kind.CONNECT].rule.warning(world.hass, f"{ADD_ON}:8123") is None


async def test_an_ask_names_the_integration_and_its_host(world):
    world.yaml = {"acme": {}, "matter": {}, "other": {}}
    world.dns |= {"box.lan": [HERE], "core-matter-server": [ADD_ON]}
    world.hold("acme", host="Box.lan", port=80)
    assert not await world.may(HERE, 81)
    assert not await world.may(ADD_ON, 5580)
    assert world.asked == [
        ("acme", "box.lan:81"),
        ("matter", "core-matter-server:5580"),
    ]


async def test_scans_and_replies_do_not_bury_the_user(world):
    world.own = GroupSettings(home_network=False)
    assert not await world.may("224.0.0.251", 5353, is_datagram=True, is_quiet=True)
    assert not await world.gate.async_answer(Question(ping=True, is_quiet=True))
    assert not world.asked
    assert not await world.may("127.0.0.1", 47808, is_datagram=True)
    assert world.asked == [("acme", "127.0.0.1:47808")]
    await asyncio.gather(*(world.may("127.0.0.1", port) for port in range(1, 200)))
    assert len(world.asked) == MAX_ASKS_PER_HOST
    for host in range(3, 200):
        await world.may(f"192.168.1.{host}", 80)
    assert len(world.asked) == MAX_ASKS_PER_HOST + MAX_ASKS_PER_ZONE


async def test_low_ports_and_ping_are_asked_for(world):
    wishes = (Question(listen=162), Question(ping=True))
    assert [await world.gate.async_answer(each) for each in wishes] == [False, False]
    assert world.asked == [("acme", "162"), ("acme", "*")]
    world.grant(Kind.LISTEN_PORT, " 162")
    world.grant(Kind.PING, "*")
    assert [await world.gate.async_answer(each) for each in wishes] == [True, True]
    assert not await world.gate.async_answer(Question(listen=80))


async def test_what_entries_hold_stays_open_once(world):
    world.dns["cloud.example"] = [CLOUD]
    entry = world.hold("acme", {"port": 7002}, host="127.0.0.1", port=7001)
    entry.subentries["a"] = SimpleNamespace(data={"url": "http://late.lan:81"})
    world.hold("acme", host=HERE, api="https://cloud.example")
    world.hold("acme", url="http://localhost:8123", device=DEVICE)
    kept = {"127.0.0.1:7001", "127.0.0.1:7002", f"{HERE}:*"}
    assert await world.admit() == kept
    assert await world.may(HERE, 9)
    assert not await world.may(HERE, 8123)

    world.hold("acme", host="127.0.0.1", port=7003)
    assert "127.0.0.1:7003" in names(held_by(world.hass, "acme"))
    world.dns |= {"late.lan": [ADD_ON], "cloud.example": ["127.0.0.1"]}
    await world.start(acme="acme")
    assert await world.admit() == kept | {"late.lan:81"}
    assert not await world.may("127.0.0.1", 7003)

    await world.start(acme="main")
    await world.start(acme="acme")
    assert "127.0.0.1:7003" in await world.admit()


async def test_an_upgrade_keeps_what_is_implied_but_no_terminal(world):
    world.dns |= {"ccab4aaf-frigate": [ADD_ON], "core-ssh": ["172.30.33.5"]}
    for data in ({"port": 7001}, {"port": 22}, {"url": "http://ccab4aaf-frigate:5000"}):
        world.hold("acme", **data)
    assert await world.admit() == {"localhost:7001", "ccab4aaf-frigate:*"}
    assert await world.may(ADD_ON, 8554)

    world.grant(Kind.CONNECT_LOCAL, "localhost:*", "core-ssh:*")
    for place in (("::1", 7681), ("::1", 22222), (ADD_ON, 22), ("172.30.33.5", 8099)):
        assert not await world.may(*place)
    world.grant(Kind.CONNECT_LOCAL, "localhost:7681")
    assert await world.may("::1", 7681)


async def test_a_lone_port_goes_with_the_hosts_that_are_open(world):
    world.yaml = {"acme": {"sensor": [{"platform": "acme", "port": 7003}]}}
    world.grant(Kind.CONNECT_LOCAL, f"{HERE}:7001")
    dialog = world.dialog()
    dialog.reader.show([PORT, text("ws_port", default=7004), text("ssh_port")])
    dialog.begin_step({"port": 7002, "ssh_port": 22}, is_awaited=True)

    assert names(dialog.targets) == {f"{HERE}:7002"}
    assert await world.may("127.0.0.1", 7003)
    assert not await world.may(HERE, 7003)


async def test_an_address_ends_with_the_last_entry_that_holds_it(world):
    *gone, kept = (world.hold("acme", host=HERE, port=n) for n in (7001, 7002, 7002))
    world.grant(Kind.CONNECT_LOCAL, "localhost:9")
    await world.admit()

    for entry in gone:
        world.entries["acme"].remove(entry)
        async_dispatcher_send(
            world.hass, SIGNAL_CONFIG_ENTRY_CHANGED, ConfigEntryChange.REMOVED, entry
        )
    assert await world.admit() == {"localhost:9", f"{HERE}:7002"}

    (dialog := world.dialog()).begin_step(None, is_awaited=True)
    kept.data = {"host": DEVICE, "port": 7002}
    world.hass.data[DATA_GIVEN].async_end(dialog)
    assert await world.admit() == {"localhost:9"}


async def test_an_ask_ends_when_the_port_is_its_own(world):
    for place in (("::1", 7001), ("127.0.0.1", 7001), (ADD_ON, 7001)):
        assert not await world.may(*place)

    world.gate.note_contacts([question("127.0.0.1", 7001, is_own=True).connect])

    assert world.asked == [("acme", f"{ADD_ON}:7001")]


@pytest.mark.parametrize("by", ["ssdp", "zeroconf"])
@pytest.mark.parametrize(
    ("host", "port", "is_built_in", "is_open"),
    [
        (HERE, 80, True, True),
        (HERE, 80, False, False),
        (HERE, 7681, True, False),
        (HERE, 8123, True, False),
        ("127.0.0.1", 80, True, False),
        (ADD_ON, 8099, True, False),
    ],
)
async def test_a_discovery_asks_for_nothing(
    world, by, host, port, is_built_in, is_open
):
    world.yaml = {"wled": {}, "acme": {}}
    world.hold("acme", host=host, port=1)
    address = ip_address(host)
    found = {
        "ssdp": SsdpServiceInfo("", "", {}, f"http://{host}:{port}/a.xml"),
        "zeroconf": ZeroconfServiceInfo(address, [address], port, "", "", "", {}),
    }
    (dialog := world.dialog("wled")).begin(found[by], trusts_discovery=is_built_in)

    assert await world.may(host, port) is is_open
    assert not await world.may(host, 81)
    assert world.asked == []

    dialog.explain({"type": "form"}, is_seen=False)
    assert not await world.may(host, 81)
    assert world.asked == [("acme", f"{host}:81")]


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://127.0.0.1/a",
        "http://2130706433:81",
        "http://0x7f.1:81",
        "http://0:81",
        "http://[::ffff:7f00:1]:81",
        "http://\uff11\uff12\uff17.0.0.1:81",
        "rtsp://camera.example@x@LOCALHOST.:81",
        "http://127.0.0.1:81\\@camera.example",
        "http://%31%32%37.0.0.1:81",
        "http://127.0.0.1:81x",
        "http://both.example:81",
        "http://core-ssh:8099",
        f"http://{HERE}:8123/api/states",
    ],
)
async def test_main_opens_no_url_on_this_machine(world, monkeypatch, url):
    monkeypatch.setattr(
        "sandbox_host.access.network.gate.is_own_port", lambda *a, **k: False
    )
    world.dns |= {"camera.example": [DEVICE], "both.example": [CLOUD, "127.0.0.1"]}
    assert await world.gate.async_fault("acme", url)


async def test_urls_follow_the_zones_and_grants(world):
    async def refused(*urls):
        return [url for url in urls if await world.gate.async_fault("acme", url)]

    world.dns |= {"camera.example": [DEVICE], "cloud.example": [CLOUD]}
    world.grant(Kind.CONNECT_LOCAL, "localhost:8554")
    near = ("rtsp://me:p@ss@camera.example/a", "rtsp://localhost:8554/a")
    far = ("https://cloud.example/a", "https://unknown.example/a")
    assert not await refused(*near, *far)
    world.own = GroupSettings(internet=False)
    assert await refused(*near, *far) == list(far)
    assert world.asked == [("acme", f"{CLOUD}:443")]
    own = "http://127.0.0.1:8123/local/a.mp3"
    assert not await world.gate.async_fault("acme", own, is_harmless_on_main=True)


async def test_the_urls_in_a_call(world):
    data = {
        "message": "http://a",
        "media_content_id": " cache:HTTP:b/c",
        "data": {"image": ["ht\ttps://d"], "link": "spotify://e", "note": "tcp: no"},
    }
    found = urls_in(world.hass, data)
    assert found == {"HTTP://b/c": "media_content_id", "https://d": "image"}


async def test_proxies_and_indexes(world, tmp_path):
    (config := tmp_path / "uv.toml").write_text('[[index]]\nurl = "http://localhost:3"')
    variables = {
        "https_proxy": "127.0.0.1:1",
        "NO_PROXY": "127.0.0.1:9",
        "UV_INDEX": "mine=http://me:pw@127.0.0.1:2/simple http://127.0.0.1:8123",
        "UV_CONFIG_FILE": str(config),
    }
    targets = installer_targets(variables)
    assert [
        port
        for port in (1, 2, 3, 9, 8123)
        if await async_answer_installer(
            world.hass, targets, question("127.0.0.1", port)
        )
    ] == [1, 2, 3]
    assert not await async_answer_installer(world.hass, targets, Question(ping=True))
    world.gate.proxies = proxies_in(variables)
    assert await world.may("127.0.0.1", 1)
    world.own = GroupSettings(internet=False)
    assert not await world.may("127.0.0.1", 1)


def test_a_keeper_is_asked_for_only_what_is_closed():
    offline, local = GroupSettings(network=False), GroupSettings(internet=False)
    policy = network_policy([GroupSettings(network=False, internet=False)])
    assert (policy.network, policy.closes_internet) == (False, False)
    policy = network_policy([offline, local])
    assert (policy.network, policy.closes_internet) == (True, True)


def test_contacts_are_bounded_in_each_zone():
    contacts = Contacts()
    contacts.note(
        Endpoint(address=CLOUD, port=n, zone=Zone.INTERNET) for n in range(99)
    )
    contacts.note(Endpoint(address=str(n), port=1, zone=Zone.HOME) for n in range(999))
    *at_home, far = contacts.describe()
    assert len(at_home) == MAX_CONTACTS
    assert far["ports"] == list(range(99))[-MAX_CONTACT_PORTS:]
