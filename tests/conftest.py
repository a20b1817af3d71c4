"""Real homes, with the integrations in `custom_components`."""

import json
import os
from pathlib import Path
import signal

import ifaddr
import pytest
from tests.support.far_away import far_away  # noqa: F401
from tests.support.lan import lan  # noqa: F401
from tests.support.package_index import index  # noqa: F401
from tests.support.servers import lacking

from sandbox_testing import CommandError, Home, eventually, twin

COMPONENTS = Path(__file__).with_name("custom_components")
LAMP = "light.node_lamp_0"
MECHANISM = "HASS_SANDBOX_CONFINEMENT"
MECHANISMS = ("namespaces", "landlock")


def pytest_addoption(parser):
    parser.addoption(
        "--remote",
        action="store_true",
        help="run only the twin tests, with the sandbox on another machine",
    )
    parser.addoption(
        "--linger",
        action="store_true",
        help="wait before each look at issues, notifications and requests",
    )


def pytest_configure(config):
    marker = "local_twin(reason): what it compares cannot work from another machine"
    config.addinivalue_line("markers", marker)
    if config.getoption("remote"):
        config.pluginmanager.import_plugin("tests.support.far_twins")
    if config.getoption("linger"):
        config.pluginmanager.import_plugin("tests.support.lingering")


def forked_if_possible(options):
    """Start a home afresh if it has an interpreter or variables of its own."""
    return {"forked": not (options.get("python") or options.get("env"))} | options


class Kit:
    """What the tests do again and again."""

    components = COMPONENTS
    lamp = LAMP

    def __init__(self, directory):
        self.directory = directory

    def home(self, *custom, sandboxes=None, **options):
        """Return a home with each custom integration in a group of its own name."""
        return Home(
            self.directory / "home",
            sandboxes={name: name for name in custom}
            if sandboxes is None
            else sandboxes,
            custom_components=[COMPONENTS / name for name in custom],
            **forked_if_possible(options),
        )

    async def twin(self, scenario, *domains, **options):
        custom = [COMPONENTS / each for each in domains if (COMPONENTS / each).exists()]
        return await twin(
            scenario,
            domains=domains,
            directory=self.directory,
            custom_components=custom,
            **forked_if_possible(options),
        )

    def seed(self, key, data):
        """Give both twins a store in its first format, which they will migrate."""
        for name in ("plain", "sandboxed"):
            path = self.directory / name / ".storage" / key
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps({"key": key, "version": 1, "data": data}))

    def seed_entries(self, **by_domain):
        """Give both twins an entry for each domain, with the domain as its id."""
        common = {"version": 1, "source": "user", "data": {}}
        entries = [
            common | {"entry_id": domain, "domain": domain, "title": domain} | fields
            for domain, fields in by_domain.items()
        ]
        self.seed("core.config_entries", {"entries": entries})

    @staticmethod
    async def add_gadget(home, host="hub", **answers):
        steps = await home.flow(
            "gadget", {"next_step_id": "connect"}, {"host": host, **answers}
        )
        return steps[-1]["result"]

    @staticmethod
    def set_limit(home, name, value):
        """Change a limit that has no option, for the home's next start."""
        path = home.config_dir / "custom_components/sandbox/model/limits.py"
        path.write_text(f"{path.read_text()}{name} = {value}\n")

    @staticmethod
    async def group(home, name):
        return (await home.ws("sandbox/info"))["groups"][name]

    async def require_mechanism(self, home, name):
        """Check that a group is confined in the way that the environment asks for."""
        wanted = os.environ.get(MECHANISM)
        in_force = (await self.group(home, name))["confinement"]
        if wanted and in_force != wanted:
            lacking(f"This machine offers {in_force} in place of {wanted}")

    async def replaced(self, home, pid, domain="gadget"):
        """Wait until another process than this one has the entry, and return it."""

        async def new_pid():
            groups = (await home.ws("sandbox/info"))["groups"].values()
            [own] = (each for each in groups if domain in each["integrations"])
            return (
                own["state"] == "running" and (own.get("machine") or own)["pid"] != pid
            )

        await eventually(new_pid, 90)
        await home.entry(domain)
        return await home.sandbox_pid(domain)

    @staticmethod
    async def entries_saved(home, text):
        """Wait until Home Assistant has written its entries, with this text in them."""
        path = home.config_dir / ".storage/core.config_entries"
        await eventually(lambda: path.exists() and text in path.read_text())

    async def main_job(self, home):
        """Add `gadget`, use it, kill its process, and find it back with its data."""
        await self.add_gadget(home)
        await home.call("light.turn_on", entity_id=LAMP)
        assert (await home.state(LAMP))["state"] == "on"
        await self.run(home, "save", answer=42)
        os.kill(pid := await home.sandbox_pid("gadget"), signal.SIGKILL)
        pid = await self.replaced(home, pid)
        assert await self.saved(home) == 42
        return pid

    async def saved(self, home):
        """Return what `main_job` has stored, once the entry is loaded."""
        await home.entry("gadget", timeout=90)
        return (await self.run(home, "look"))["saved"].get("answer")

    @staticmethod
    async def fix(home, issue_id, answer=()):
        """Submit the fix flow of one of Sandbox's issues, and return its last step."""
        path, issue = "/api/repairs/issues/fix", {"issue_id": issue_id}
        step = await home.request("POST", path, {"handler": "sandbox", **issue})
        return await home.request("POST", f"{path}/{step['flow_id']}", dict(answer))

    @staticmethod
    async def run(home, deed, /, **arguments):
        """Have `gadget` do something, and return the result."""
        data = {"deed": deed, "with": arguments}
        return (await home.call("gadget.run", return_response=True, **data))["result"]

    @staticmethod
    async def error(awaitable):
        """Return the error that a command must end in."""
        with pytest.raises(CommandError) as caught:
            await awaitable
        return caught.value.error

    @staticmethod
    async def device(home, name):
        devices = await home.ws("config/device_registry/list")
        return next(each for each in devices if each["name"] == name)

    @staticmethod
    async def issues(home, domain="sandbox"):
        listed = (await home.ws("repairs/list_issues"))["issues"]
        return {each["issue_id"]: each for each in listed if each["domain"] == domain}

    @staticmethod
    async def grant(home, integration, **grants):
        """Give grants, which a plain home has no use for."""
        if home.sandboxed:
            await home.ws("sandbox/grant", integration=integration, **grants)

    @staticmethod
    async def revoke(home, integration, **grants):
        await home.ws("sandbox/revoke", integration=integration, **grants)

    @staticmethod
    async def asks(home, integration):
        """Return what an integration has been refused, as lists by kind."""
        listed = await home.ws("sandbox/grants", integration=integration)
        return listed["integrations"][integration]["refused"]

    @staticmethod
    def transitions(events, prefix=""):
        return [
            [data["entity_id"], data["new_state"] and data["new_state"]["state"]]
            for data in (event["data"] for event in events)
            if data["entity_id"].startswith(prefix)
        ]


@pytest.fixture
def kit(tmp_path):
    return Kit(tmp_path)


@pytest.fixture(params=MECHANISMS)
def mechanism(request, monkeypatch):
    """Run a test under each way of confining."""
    monkeypatch.setenv(MECHANISM, request.param)
    return request.param


@pytest.fixture
def no_network():
    """For a test whose integrations would search the network or call the internet."""
    if {each.name for each in ifaddr.get_adapters()} - {"lo", "testlan"}:
        lacking("This needs the network namespace that scripts/test makes")
