"""A user of an integration's own, and the parts of Home Assistant that it may use."""

from functools import partial

import aiohttp
import pytest

from sandbox_testing import eventually

pytestmark = pytest.mark.usefixtures("no_network")

DOMAIN = "hall_screen"
# The time of the last change, the channel, the extended id, and the name.
DATASET = "0e080000000000010000000300000f020811111111222222220304486f6d65"
PARTS = ["dashboards", "thread", "web_server"]


async def run(home, deed, **arguments):
    data = {"deed": deed, "with": arguments}
    return (await home.call(f"{DOMAIN}.run", return_response=True, **data))["result"]


async def is_signed_in(home, account):
    headers = {"Authorization": f"Bearer {account['token']}"}
    async with aiohttp.request("GET", f"{home.url}/api/", headers=headers) as reply:
        return reply.ok


async def is_signed_out(home, account):
    return not await is_signed_in(home, account)


async def check_without_grants(kit, home):
    assert await run(home, "dashboards") == {}
    assert await run(home, "dataset") is None
    await kit.error(run(home, "fetch", url=home.url))
    refusal = await kit.error(run(home, "sign_in", name="Hall"))
    assert "permission for the user Hall" in refusal["message"]
    asks = await kit.asks(home, DOMAIN)
    assert (asks["account"], asks["use"]) == (["Hall"], PARTS[:2])
    await kit.error(kit.grant(home, DOMAIN, account=["Supervisor"]))
    await kit.error(kit.grant(home, DOMAIN, use=["*"]))


async def check_limits(kit, home):
    account = await run(home, "sign_in", name="Hall")
    own, owner = {"user_id": account["id"]}, {"user_id": home.user_id}
    for deed, arguments, words in (
        ("sign_in", {"name": "Hall", "group": "system-admin"}, "administrator"),
        ("change_user", own | {"group_ids": ["system-admin"]}, "administrator"),
        ("change_user", own | {"name": "Another"}, "permission"),
        ("change_user", owner | {"name": "Hall"}, "only its own"),
        ("add_token", owner, "only its own"),
        ("remove_user", owner, "only its own"),
        ("save_dashboard", {}, "cannot change"),
    ):
        assert words in (await kit.error(run(home, deed, **arguments)))["message"]
    assert await is_signed_in(home, account)

    await kit.revoke(home, DOMAIN, account=["Hall"], use=PARTS)
    await eventually(partial(is_signed_out, home, account))
    assert await run(home, "dashboards") == {}
    assert await run(home, "dataset") is None


async def test_an_account_and_each_part_take_a_grant(kit):
    async def scenario(home, see):
        async def system_users():
            users = await home.ws("config/auth/list")
            return [each for each in users if each["name"] == "Hall"]

        await home.ws("thread/add_dataset_tlv", source="test", tlv=DATASET)
        [dataset] = (await home.ws("thread/list_datasets"))["datasets"]
        await home.ws("thread/set_preferred_dataset", dataset_id=dataset["dataset_id"])
        if home.sandboxed:
            await check_without_grants(kit, home)
        await kit.grant(home, DOMAIN, account=["Hall"], use=PARTS)

        await home.ws("lovelace/dashboards/create", url_path="in-hall", title="Hall")
        content = {"views": [{"title": "Door"}]}
        await home.ws("lovelace/config/save", url_path="in-hall", config=content)
        see("dashboards", await run(home, "dashboards"))
        see("dataset", await run(home, "dataset"))
        see("web server", await run(home, "fetch", url=f"{home.url}/api/"))

        account = await run(home, "sign_in", name="Hall")
        own = {"user_id": account["id"]}
        assert await is_signed_in(home, account)
        await run(home, "change_user", **own, group_ids=["system-read-only"])
        see("users", await system_users())
        await run(home, "sign_out", **own)
        assert await is_signed_out(home, account)
        await run(home, "remove_user", **own)
        assert not await system_users()
        if home.sandboxed:
            await check_limits(kit, home)

    seen = await kit.twin(scenario, DOMAIN, configuration=f"thread:\n{DOMAIN}:\n")

    assert seen["dashboards"]["in-hall"][-1] == {"views": [{"title": "Door"}]}
    assert seen["dashboards"]["None"][-1] is None
    assert (seen["dataset"], seen["web server"]) == (DATASET, 401)
    assert [each["group_ids"] for each in seen["users"]] == [["system-read-only"]]


async def test_an_entry_gets_its_user_back(kit):
    domain = "porch_screen"

    async def can_sign_in():
        return await is_signed_in(
            home, await home.call(f"{domain}.show", return_response=True)
        )

    async def is_asking():
        return await kit.asks(home, domain) == {"account": ["Porch"]}

    async def reload():
        path = f"/api/config/config_entries/entry/{entry['entry_id']}/reload"
        await home.request("POST", path)

    async with kit.home(domain) as home:
        await home.flow(domain)
        entry = await home.entry(domain, "setup_retry")
        await kit.grant(home, domain, account=["Porch"])
        await reload()
        assert await can_sign_in()

        await kit.revoke(home, domain, account=["Porch"])
        assert not await can_sign_in()
        await kit.grant(home, domain, account=["Porch"])
        await eventually(can_sign_in)

        # As when it comes from main with its user.
        await kit.revoke(home, domain, account=["Porch"])
        await reload()
        await home.entry(domain, "setup_retry")
        await eventually(is_asking)
