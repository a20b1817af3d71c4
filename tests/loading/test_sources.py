"""Custom code from a git source, served on loopback."""

from io import BytesIO
import json
import shutil
import tarfile

from aiohttp import web
from aiohttp.test_utils import TestServer
import pytest

from sandbox_host.model.limits import MAX_ARCHIVE_BYTES
from sandbox_testing import Home, eventually

ONE, TWO, LINKED = "1" * 40, "2" * 40, "3" * 40

CODE = """
async def async_setup_entry(hass, entry):
    hass.states.async_set("{domain}.code", "{mark}")
    hass.services.async_register("{domain}", "greet", lambda call: None)
    return True
"""
FLOW = """
from homeassistant.config_entries import ConfigFlow

class Flow(ConfigFlow, domain="{domain}"):
    async def async_step_user(self, user_input=None):
        return self.async_create_entry(title="Entry", data={{}})
"""


def files_of(domain, mark):
    manifest = {"domain": domain, "name": mark, "version": "1", "config_flow": True}
    return {
        "manifest.json": json.dumps(manifest),
        "__init__.py": CODE.format(domain=domain, mark=mark),
        "config_flow.py": FLOW.format(domain=domain),
        "services.yaml": f"greet:\n  fields:\n    {mark}:\n      example: 1",
    }


class Forge:
    """Serves each commit's tarball."""

    def __init__(self):
        self.tarballs = {}
        self.served = []
        app = web.Application()
        app.router.add_get("/{domain}/archive/{commit}.tar.gz", self._archive)
        self.server = TestServer(app, host="127.0.0.1")

    async def _archive(self, request):
        if (key := tuple(request.match_info.values())) not in self.tarballs:
            raise web.HTTPNotFound
        self.served.append(key)
        return web.Response(body=self.tarballs[key])

    def source(self, domain, commit):
        return [str(self.server.make_url(f"/{domain}.git")), commit]

    def add(self, domain, commit, mark, link=None):
        folder = f"repository-{commit}/custom_components/{domain}"
        with tarfile.open(
            fileobj=(content := BytesIO()), mode="w:gz", pax_headers={"comment": commit}
        ) as archive:
            for name, text in files_of(domain, mark).items():
                member = tarfile.TarInfo(f"{folder}/{name}")
                member.size = len(text)
                archive.addfile(member, BytesIO(text.encode()))
            if link:
                member = tarfile.TarInfo(f"{folder}/icons.json")
                member.type, member.linkname = tarfile.SYMTYPE, link
                archive.addfile(member)
        self.tarballs[domain, commit] = content.getvalue()
        return self.source(domain, commit)


@pytest.fixture
async def forge():
    forge = Forge()
    async with forge.server:
        yield forge


@pytest.fixture
def home(kit):
    """A home in which `local` is installed, and `distant` is not."""
    (local := kit.directory / "local").mkdir()
    for name, text in files_of("local", "installed").items():
        (local / name).write_text(text)
    return Home(
        kit.directory / "home",
        sandboxes={"curator": "main", "local": "custom"},
        custom_components=[kit.components / "curator", local],
        configuration="curator:",
        forked=True,
    )


async def issue(kit, home, issue_id, containing=""):
    async def placeholders():
        found = (await kit.issues(home)).get(issue_id, {})
        shown = found.get("translation_placeholders", {})
        return shown if containing in " ".join(shown.values()) else None

    return await eventually(placeholders)


async def require_code(home, domain, mark):
    """The child runs that code, and main has the data files that came with it."""
    await home.wait_for_state(f"{domain}.code", mark)
    await home.sandbox_pid(domain)
    assert (await home.ws("manifest/get", integration=domain))["name"] == mark
    assert list((await home.ws("get_services"))[domain]["greet"]["fields"]) == [mark]


async def add_distant(home, source, **others):
    await home.call("curator.name", distant=source, **others)

    async def is_offered():
        offered = await home.request("GET", "/api/config/config_entries/flow_handlers")
        return "distant" in offered

    await eventually(is_offered)
    await home.flow("distant")


async def test_code_comes_from_the_pinned_commit(kit, home, forge):
    async with home:
        for commit in ("v1.0", "main", ONE[:7]):
            await home.call("curator.name", distant=forge.source("distant", commit))
            shown = await issue(kit, home, "source_refused_distant", repr(commit))
            assert "is not a full commit sha" in shown["cause"]
            assert shown["current"] == "none"
        linked = forge.add("distant", LINKED, "linked", link="../../secrets.yaml")
        await home.call("curator.name", distant=linked)
        await issue(kit, home, "source_refused_distant", "icons.json' is a link")
        assert (await kit.error(home.flow("distant")))["status"] == 404

        # With no code so far it is there at once. Any other change waits for a start.
        local = forge.add("local", ONE, "pinned")
        await add_distant(home, forge.add("distant", ONE, "one"), local=local)
        await home.flow("local")
        await require_code(home, "distant", "one")
        await require_code(home, "local", "installed")
        assert set(await kit.issues(home)) == {"source_restart_local"}

        two = forge.add("distant", TWO, "two")
        await home.call("curator.name", distant=two, local=local)
        shown = await issue(kit, home, "source_restart_distant")
        assert ONE in shown["current"]
        assert TWO in shown["next"]
        assert len(forge.served) == len(set(forge.served)) == 4
        moving = home.call("sandbox.assign", integration="distant", group="main")
        assert "runs only in a sandbox" in (await kit.error(moving))["message"]

        # Neither the server nor a resolver is there for this start.
        forge.tarballs.clear()
        await home.restart()
        await require_code(home, "distant", "two")
        await require_code(home, "local", "pinned")
        await issue(kit, home, "source_unclaimed_distant")

        await home.call(
            "curator.name", distant=forge.source("distant", ONE), local=local
        )
        shown = await issue(kit, home, "source_refused_distant", "status 404")
        assert TWO in shown["current"]
        assert set(await kit.issues(home)) == {"source_refused_distant"}
        cached = (home.config_dir / ".cache/sandbox.sources/distant").iterdir()
        assert [each.name for each in cached] == [TWO]


async def test_no_other_code_stands_in(kit, home, forge):
    async with home:
        await home.flow("local")
        tag = forge.source("local", "v1")
        await add_distant(home, forge.add("distant", ONE, "one"), local=tag)
        shown = await issue(kit, home, "source_refused_local")
        assert shown["current"] == "that which is installed"

        # A backup has the pins, and not the cache.
        await home.stop()
        shutil.rmtree(home.config_dir / ".cache")
        tarball = forge.tarballs.pop(("distant", ONE))
        await home.start()
        await issue(kit, home, "source_refused_distant", "status 404")
        for domain in ("local", "distant"):
            await home.entry(domain, "not_loaded")
        forge.tarballs["distant", ONE] = tarball
        await home.wait_for_state("distant.code", "one", timeout=120)
        await require_code(home, "distant", "one")

        await issue(kit, home, "source_unclaimed_local")
        fix = {"handler": "sandbox", "issue_id": "source_unclaimed_local"}
        step = await home.request("POST", "/api/repairs/issues/fix", json=fix)
        await home.request(
            "POST", f"/api/repairs/issues/fix/{step['flow_id']}", json={}
        )
        await issue(kit, home, "source_restart_local", "custom_components")
        await home.restart()
        await require_code(home, "local", "installed")

        await home.call("curator.name", curator=tag, moon=tag)
        await issue(kit, home, "source_refused_curator", "is in Home Assistant itself")
        await issue(kit, home, "source_refused_moon", "is a built-in integration")

        forge.tarballs["distant", TWO] = bytes(MAX_ARCHIVE_BYTES + 1)
        await home.call("curator.name", distant=forge.source("distant", TWO))
        await issue(kit, home, "source_refused_distant", f"over {MAX_ARCHIVE_BYTES}")
