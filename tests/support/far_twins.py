"""`scripts/test --remote`: the twin tests, with the sandboxed twin's group far away.

The group is paired before the home's first start, so no process on main ever runs it.
"""

from datetime import UTC, datetime
import inspect
from pathlib import Path
import re
import socket

import pytest
from tests.support.far_away import ON_THE_LAN
from tests.support.lan import MAIN, ip
from tests.support.servers import Addresses

from sandbox_client.launch.remote.keys import Keys
from sandbox_host.model.pairings import Pairing, save_pairings
from sandbox_protocol.link.codes import key_in, new_code
from sandbox_testing import Home, _twin

GROUP = "twin"
# Main's network hands out the ports from 32768 on.
_FAR_PORTS = (20000, 29999)
_SETTINGS = "/proc/sys/net/ipv4"


def pytest_collection_modifyitems(config, items):
    """Keep the tests that call `twin`, unless they are marked `local_twin`."""
    twins = [each for each in items if _calls_twin(each)]
    twins = [each for each in twins if not each.get_closest_marker("local_twin")]
    config.hook.pytest_deselected(items=[each for each in items if each not in twins])
    items[:] = twins


def _calls_twin(item):
    in_suite = item.path.is_relative_to(Path(__file__).parents[1])
    return in_suite and re.search(r"\btwin\(", inspect.getsource(item.function))


def _lend_loopback(host, home):
    """Lead a host's loopback to the devices and servers that the test runs on main's.

    They stand for what runs beside a client. The ports that the host hands out stay
    its own, and the home's port is not there, as on any other machine.
    """
    low, high = _FAR_PORTS
    Path(_SETTINGS, "conf/testlan/route_localnet").write_text("1")
    for name, value in (
        ("conf/eth0/route_localnet", 1),
        ("conf/eth0/accept_local", 1),
        ("ip_local_port_range", f"{low} {high}"),
    ):
        host.run("sh", "-c", f"echo {value} >{_SETTINGS}/{name}")
    ip(
        f"route add 127.0.0.0/8 via {MAIN} src {host.address} table 7",
        f"rule add priority 1 dport {low}-{high} table local",
        f"rule add priority 2 dport {home.port} table local",
        "rule add priority 3 to 127.0.0.0/8 iif lo dport 1-65534 table 7",
        *("rule add priority 4 table local", "rule delete priority 0"),
        there=host.there,
    )


class LanTwin(Home):
    """A home whose URL holds on other machines too."""

    def __init__(self, config_dir, **options):
        super().__init__(config_dir, http=ON_THE_LAN, **options)

    @property
    def url(self):
        return f"http://{MAIN}:{self.port}"


class FarTwin(LanTwin):
    """A home whose group is on `host`, and whose start waits for that group."""

    def __init__(self, host, config_dir, **options):
        super().__init__(config_dir, **options)
        self.host, self.client = host, None
        self._env = options.get("env")
        self._is_proven = False

    async def __aexit__(self, error, *rest):
        await super().__aexit__(error, *rest)
        assert error or self._is_proven, "Nothing was found on the other machine"

    def _pair(self):
        (keep := self.host.directory / GROUP).mkdir()
        key = Keys(keep, key_in(new_code())).tries[0].key
        (self.config_dir / ".storage").mkdir(parents=True, exist_ok=True)
        pairing = Pairing(key, datetime.now(UTC), b"", self.host.address)
        save_pairings(self.config_dir, {GROUP: pairing})
        _lend_loopback(self.host, self)
        self.client = self.host.client(self, GROUP, None, env=self._env)

    async def start(self):
        """Wait for what a boot waits for only if the group is local."""
        if not self.client:
            self._pair()
        await super().start()
        try:
            await self.client.running(self)
        except BaseException:
            await self.stop()
            raise

    async def ws(self, command, /, **fields):
        """Leave out the issue which says that main's folders are out of reach."""
        result = await super().ws(command, **fields)
        if command == "repairs/list_issues":
            issues, own = result["issues"], f"remote_paths_{GROUP}"
            issues[:] = [each for each in issues if each["issue_id"] != own]
        return result

    async def sandbox_pid(self, domain):
        """Also prove that the group is remote. `twin` asks this of every domain."""
        pid = await super().sandbox_pid(domain)
        group = (await self.ws("sandbox/info"))["groups"][GROUP]
        if domain in group["integrations"]:
            assert self.host.runs(pid), f"{domain} is not on the other machine"
            assert self.host.run("ls", "-A", self.config_dir) == ""
            self._is_proven = True
        return pid


@pytest.fixture(autouse=True)
def far_twins(far_away, monkeypatch):
    """Make `twin` use another machine. Other fixtures start on its network."""
    host, homes = far_away.host(), []
    monkeypatch.setattr(Addresses, "main", MAIN)
    monkeypatch.setattr(Addresses, "sandbox", host.address)

    def caller():
        with (device := far_away.host()).network():
            bound = socket.socket(type=socket.SOCK_DGRAM)
        bound.bind((device.address, 0))
        return bound

    monkeypatch.setattr(Addresses, "caller", caller)

    def new_home(config_dir, **options):
        if "sandboxes" not in options:
            return LanTwin(config_dir, **options)
        homes.append(FarTwin(host, config_dir, **options))
        return homes[-1]

    monkeypatch.setattr(_twin, "Home", new_home)
    yield
    assert homes, "The test has made no twins"
