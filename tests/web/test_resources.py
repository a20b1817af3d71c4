"""The dashboard resources that an integration adds for its own cards."""

import json

import pytest

from sandbox_host.features.web.web_names import path_on_main
from sandbox_testing import eventually

USERS = "/local/users.js"
OWN = ["/deck/card.js?v=1", "/local/community/dealer-cards/ace.js", "/local/joker.js"]
YAML = f"""
dealer:
lovelace:
  resource_mode: yaml
  resources: [{{url: {USERS}, type: module}}, {{url: "{OWN[0]}", type: module}}]
"""


def prepare(kit):
    for name in ("plain", "sandboxed"):
        (www := kit.directory / name / "www").mkdir(parents=True)
        (www / "users.js").write_text("")


async def listed(home, *expected):
    async def is_so():
        urls = sorted(each["url"] for each in await home.ws("lovelace/resources"))
        return urls == sorted(expected)

    await eventually(is_so)


async def load(home, url):
    async with home._live.session.get(url) as reply:
        return await reply.text() if reply.ok else reply.status


async def change(home, put=(), drop=()):
    return await home.ws("dealer/change", put=[*put], drop=[*drop])


async def answer(home, is_yes):
    await home.ws("sandbox/answer", integration="dealer", frontend=is_yes)


async def asked(kit, home):
    issue = (await kit.issues(home))["frontend_dealer"]
    lines = issue["translation_placeholders"]["additions"].splitlines()
    return sorted(each.strip("-` ") for each in lines)


async def check_guards(kit, home):
    foreign = [USERS, "https://example.invalid/dealer.js", "/hacsfiles/dealer/a.js"]
    foreign += ["/local/dealer/../users.js", "/api/states"]
    assert (await change(home, put=foreign))["urls"] == OWN
    await listed(home, USERS, *OWN)
    gaps = (await kit.issues(home))["gaps_dealer"]["translation_placeholders"]["gaps"]
    assert gaps.splitlines() == [f"- `dashboard resource {url}`" for url in foreign]


async def check_withdrawal(home):
    await home.flow("sandbox", {})
    await answer(home, False)
    await listed(home, USERS)
    assert await load(home, "/local/joker.js") == 404
    book = home.config_dir / ".storage/sandbox.resources"
    await eventually(lambda: book.exists() and "null" in book.read_text())
    assert len(json.loads(book.read_text())["data"]["added"]["dealer"]) == 3

    await home.stop()
    await home.start()
    assert (await change(home))["urls"] == OWN
    await listed(home, USERS)
    await answer(home, True)
    await listed(home, USERS, *OWN)


async def test_stored_resources_are_the_same(kit):
    async def scenario(home, see):
        await home.ws("lovelace/resources/create", res_type="module", url=USERS)
        if home.sandboxed:
            assert await asked(kit, home) == OWN
            await listed(home, USERS)
            assert await load(home, "/local/joker.js") == 404
            await kit.fix(home, "frontend_dealer")
            await listed(home, USERS, *OWN)
            assert await kit.issues(home) == {}
            await check_guards(kit, home)
            await check_withdrawal(home)
        see("scripts", [await load(home, url) for url in OWN])

        seen = await change(home, put=["/deck/card.js?v=2"], drop=[OWN[2]])
        see("changed", [seen["mode"], seen["resources"]])
        assert (USERS in seen["urls"]) is not home.sandboxed
        await listed(home, USERS, "/deck/card.js?v=2", OWN[1])
        [ace] = [e for e in await home.ws("lovelace/resources") if e["url"] == OWN[1]]
        see("item", ace | {"id": len(ace["id"])})
        await home.ws("lovelace/resources/delete", resource_id=ace["id"])
        await listed(home, USERS, "/deck/card.js?v=2")
        assert OWN[1] not in (await change(home))["urls"]

    prepare(kit)
    seen = await kit.twin(scenario, "dealer", configuration="dealer:")

    assert seen["scripts"] == ['console.log("dealt");\n'] * 3
    assert seen["changed"] == ["storage", 3]


async def test_resources_in_yaml_are_the_same(kit):
    async def scenario(home, see):
        await change(home, put=["/deck/card.js?v=2"])
        if home.sandboxed:
            # What the user has listed stays, and runs only with consent.
            await listed(home, USERS, OWN[0])
            assert await asked(kit, home) == OWN
            assert await load(home, OWN[0]) == 403
            await kit.fix(home, "frontend_dealer")
        await listed(home, USERS, "/deck/card.js?v=2", *OWN[1:])
        see("list", await home.ws("lovelace/resources"))
        see("script", await load(home, OWN[0]))
        see("mode", (await change(home))["mode"])

    prepare(kit)
    seen = await kit.twin(scenario, "dealer", configuration=YAML)

    assert (seen["mode"], seen["script"]) == ("yaml", 'console.log("dealt");\n')


@pytest.mark.parametrize(
    ("url", "path"),
    [
        ("/a%20b/c.js?v=1/../2#x", "/a b/c.js"),
        ("//example.invalid/a.js", None),
        ("/\\example.invalid/a.js", None),
        ("/\t/example.invalid/a.js", None),
        ("/a/%2E%2e/b.js", None),
        ("/a%00.js", None),
        ("a.js", None),
        (None, None),
    ],
)
def test_only_a_plain_path_is_on_main(url, path):
    assert path_on_main(url) == path
