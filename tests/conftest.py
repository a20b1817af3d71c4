"""Real homes, with the integrations in `custom_components`."""

import json
from pathlib import Path

import ifaddr
import pytest

from sandbox_testing import CommandError, Home, twin

COMPONENTS = Path(__file__).with_name("custom_components")


class Kit:
    """What the tests do again and again."""

    components = COMPONENTS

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
            **options,
        )

    async def twin(self, scenario, *domains, **options):
        custom = [COMPONENTS / each for each in domains if (COMPONENTS / each).exists()]
        return await twin(
            scenario,
            domains=domains,
            directory=self.directory,
            custom_components=custom,
            **options,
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
        return listed["integrations"][integration]["asks"]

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


@pytest.fixture
def no_network():
    """Skip a test whose integrations would search the network or call the internet."""
    if any(each.name != "lo" for each in ifaddr.get_adapters()):
        pytest.skip("This needs a network namespace that has only loopback")
