"""A newcomer's first hour with the panel, at a desktop's width and at a phone's.

One home and one browser serve every job, since starting them is most of the cost.
"""

import asyncio
import json
from pathlib import Path
import re
import shutil

from playwright.async_api import expect
from tests.support.browser import VisitedHome, visiting

import sandbox_host
from sandbox_testing import eventually

LIGHT = "light.porch_lantern"
PASSWORD = "hunter2-in-the-entry"
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
THREE = ("Lantern", "Watch Tower", "Moon")
MANY = Path(__file__).with_name("many_integrations.js")


async def test_every_job_of_the_panel(kit, no_network):
    custom = [kit.components / each for each in ("lantern", "watchtower")]
    async with visiting() as visitor:
        # The frontend logs an error in a home that has no recorder.
        options = {"custom_components": custom, "configuration": "recorder:"}
        home = VisitedHome(kit.directory / "home", visitor, **options)
        kit.set_limit(home, "CODE_WATCH_SECONDS", 1)
        async with home:
            await furnish(home)
            await install(visitor)
            await visitor.use("phone", "dark")
            await first_run(visitor, home)
            await visitor.use("desktop")
            await move_three_in(visitor, home)
            for screen, scheme in (("desktop", "light"), ("phone", "dark")):
                await visitor.use(screen, scheme)
                await do_each_job(kit, visitor, home)
            await move_three_out(visitor)
            await visitor.use("desktop")
            await outside_the_panel(kit, visitor, home)
            await in_another_language(visitor, home)
            await with_many_integrations(visitor)

            own = (home.url, f"blob:{home.url}")
            assert [e for e in visitor.requests if not e.startswith(own)] == []
            assert visitor.errors == []


async def furnish(home):
    """Add what the user had before Sandbox."""
    brand = home.config_dir / ".cache/brands/integrations/uptime"
    brand.mkdir(parents=True)
    shutil.copy(Path(sandbox_host.__file__).with_name("brand") / "icon.png", brand)
    await home.flow("lantern", {"place": "Porch"})
    await home.flow("watchtower", {"password": PASSWORD})
    for domain in ("moon", "uptime"):
        await home.flow(domain, {})
    members = {"name": "Outdoor lights", "entities": [LIGHT], "hide_members": False}
    await home.flow("group", {"next_step_id": "light"}, members)
    await home.wait_for_state(LIGHT, "off")


async def install(visitor):
    await visitor.add("Sandbox")
    await visitor.sees("Integrations that you add from now on")
    await visitor.press("Submit")
    await visitor.sees("Restart Home Assistant to start using sandboxes")
    await visitor.open("/config/integrations/integration/sandbox")
    await visitor.page.locator("ha-icon-button[href^='/sandbox']").click()
    await visitor.sees("Protect your home")
    await visitor.inspect("welcome")


async def first_run(visitor, home):
    await visitor.inspect("welcome")
    await visitor.press("See what can move")
    await visitor.sees("5 integrations move, with one restart")
    for name in (*THREE, "Uptime"):
        await expect(visitor.role("checkbox", f"{name} Moves to")).to_be_checked()
    await expect(visitor.role("checkbox", "Group Stays")).not_to_be_checked()
    await visitor.sees("works on your other entities")
    await visitor.inspect("proposal")
    dialog = visitor.panel.get_by_role("dialog")
    for box in await dialog.locator(".move > label input").all():
        await box.uncheck()
    await visitor.role("checkbox", "Uptime Stays").check()
    await visitor.press("Move at next restart")
    await visitor.sees("1 integration moves when Home Assistant restarts")
    await expect(visitor.text("Protect your home")).to_be_hidden()


async def select_three(visitor):
    await visitor.open("/profile")
    visitor.clicks = 0
    if visitor.screen == "phone":
        await visitor.click(visitor.page.locator("ha-menu-button").last)
    await visitor.click(visitor.page.locator("#sidebar-panel-sandbox"))
    for name in THREE:
        await visitor.click(visitor.role("checkbox", f"Select {name}"))
    await visitor.inspect("selected")


async def move_three_in(visitor, home):
    await select_three(visitor)
    await visitor.press("Move to a sandbox")
    await visitor.sees("3 integrations move, with one restart")
    await expect(visitor.role("checkbox", "Fire the event")).to_be_checked()
    for risky in ("Control your lights", "Add pages and scripts"):
        await expect(visitor.role("checkbox", risky)).not_to_be_checked()
    await visitor.inspect("move")
    with visitor.outage():
        await visitor.press("Move and restart")
        assert visitor.clicks <= 8
        assert await home.wait_for_exit() == 100
        await home.restart()
        # The page has stayed open, and finds its way back.
        await visitor.sees("4 of 6 integrations in a sandbox")
        # What the frontend has failed to load meanwhile would fail again later.
        await visitor.open("/profile")
    for domain in ("lantern", "watchtower", "moon", "uptime"):
        await home.entry(domain)
        assert await home.sandbox_pid(domain)
        assert not await home.imported_modules(domain)
    assert (await held(home)).get("fire") == ["patrol_began"]
    assert "control" not in await held(home)


async def move_three_out(visitor):
    await select_three(visitor)
    await visitor.press("Move")
    await visitor.sees("Move only what you trust")
    await visitor.sees("3 integrations move, with one restart")
    await visitor.press("Move at next restart")
    assert visitor.clicks <= 8
    await visitor.sees("3 integrations move when Home Assistant restarts")
    await visitor.follow("Moon")
    await visitor.press("Cancel the move")
    await visitor.follow("Back to all integrations")
    await visitor.sees("2 integrations move when Home Assistant restarts")


async def do_each_job(kit, visitor, home):
    # As the first page, so that nothing else has loaded the pickers.
    await visitor.open("/sandbox")
    await compare(visitor)
    await visitor.follow("Watch Tower")
    await visitor.sees(re.compile("It runs alone in the sandbox .*, because you moved"))
    async with await asyncio.start_server(lambda _, it: it.close(), "127.0.0.1") as hub:
        await answer(visitor, home, port := hub.sockets[0].getsockname()[1])
        await let_into_the_frontend(visitor, home)
        await add_permission(visitor, home)
        await close_the_internet(kit, visitor, home, port)
    await read_activity(visitor)
    await set_limits(kit, visitor, home)
    await crash(kit, visitor, home)
    await update_and_go_back(kit, visitor, home)
    await share_a_sandbox(kit, visitor, home)
    await change_a_default(visitor, home)


async def compare(visitor):
    names = visitor.panel.locator("tbody a.name")
    await expect(names.first).to_have_text("Watch Tower")
    row = visitor.panel.locator("tbody tr").first
    await expect(row).to_contain_text(re.compile(r"Running.*\d\d MiB.*\d%"))
    await expect(row.locator("svg.memory path.area")).to_be_attached()
    own = visitor.panel.locator("tfoot")
    await expect(own).to_contain_text(re.compile(r"Home Assistant itself.*\d\d MiB"))
    await expect(visitor.panel.locator("sandbox-avatar img")).to_have_count(1)
    await visitor.inspect("overview")

    await visitor.role("button", "Name").focus()
    await visitor.page.keyboard.press("Enter")
    await expect(names.first).to_have_text("Group")
    await visitor.page.keyboard.press("Enter")
    await expect(names.first).to_have_text("Watch Tower")
    await visitor.role("searchbox", "Search").fill(" TOWER watch")
    await expect(names).to_have_text(["Watch Tower"])


async def held(home, part="grants"):
    listed = await home.ws("sandbox/grants", integration="watchtower")
    return listed["integrations"]["watchtower"][part]


async def comes_to_hold(home, kind, value, part="grants"):
    async def holds():
        return value in (await held(home, part)).get(kind, ())

    await eventually(holds)


async def answer(visitor, home, port):
    await home.call("watchtower.patrol", light=LIGHT, port=port)
    request = visitor.role("group", f"127.0.0.1:{port}")
    await expect(request).to_be_visible()
    await visitor.inspect("request")
    await request.get_by_role("button", name="Allow", exact=True).click()
    await expect(visitor.role("switch", f"127.0.0.1:{port}")).to_be_checked()

    name = re.compile(f"Control {LIGHT}")
    switch = visitor.role("switch", name)
    if visitor.screen == "desktop":
        await visitor.role("group", name).get_by_text("Don't allow").click()
    else:
        await switch.uncheck()
    await comes_to_hold(home, "control", LIGHT, "declined")
    await home.call("light.turn_off", entity_id=LIGHT)
    await home.call("watchtower.patrol", light=LIGHT)
    assert (await home.state(LIGHT))["state"] == "off"
    await visitor.sees("Declined")
    await switch.check()
    await comes_to_hold(home, "control", LIGHT)
    await home.call("watchtower.patrol", light=LIGHT, port=port, say=MARKUP)
    assert (await home.state(LIGHT))["state"] == "on"


async def let_into_the_frontend(visitor, home):
    name, is_wanted = "Add pages and scripts", visitor.screen == "desktop"
    if is_wanted:
        await visitor.role("group", name).get_by_text("Allow", exact=True).click()
    else:
        await visitor.role("switch", name).uncheck()

    async def is_in_force():
        return ("watchtower" in await home.ws("get_panels")) == is_wanted

    await eventually(is_in_force)


async def add_permission(visitor, home):
    scope, choice, value = {
        "desktop": ("Areas", "Kitchen", "area:kitchen"),
        "phone": ("Entities", "Outdoor lights", "light.outdoor_lights"),
    }[visitor.screen]
    await visitor.press("Add a permission")
    await visitor.choose("For", scope)
    await visitor.panel.locator("ha-selector ha-generic-picker").last.click()
    await visitor.panel.locator("ha-picker-combo-box input").fill(choice)
    await visitor.panel.locator("ha-picker-combo-box").get_by_text(choice).first.click()
    await visitor.inspect("picker")
    await visitor.panel.locator("form.add .filled").click()
    await comes_to_hold(home, "read", value)

    await visitor.press("Add a permission")
    await visitor.choose("For", "A pattern, such as light.*")
    await visitor.role("combobox", "Value").fill(MARKUP)
    await visitor.page.keyboard.press("Enter")
    await expect(visitor.panel.get_by_role("alert")).to_contain_text(MARKUP)
    await visitor.press("Cancel")
    await visitor.inspect("permissions")


async def stored(home):
    path = home.config_dir / ".storage/sandbox.settings"
    return json.loads(path.read_text())["data"]


async def own_options(home):
    groups = (await home.ws("sandbox/info"))["groups"]
    [name] = (k for k, v in groups.items() if "watchtower" in v["integrations"])
    return (await stored(home))["groups"][name]


async def close_the_internet(kit, visitor, home, port):
    await visitor.follow("Network")
    await visitor.sees(re.compile(rf"This machine · Ports? .*{port}"))
    pid = await home.sandbox_pid("watchtower")
    await visitor.role("switch", re.compile("^Internet")).click()
    await kit.replaced(home, pid, "watchtower")
    is_closed = (await own_options(home)).get("internet") is False
    assert is_closed == (visitor.screen == "desktop")
    await visitor.inspect("network")


async def read_activity(visitor):
    await visitor.follow("Activity")
    deeds = ("Performed light.turn_on", "Was refused light.turn_on", "Fired the event")
    for text in (*deeds, MARKUP):
        await visitor.sees(text)
    await expect(
        visitor.panel.locator("sandbox-integration :is(b, img)")
    ).to_have_count(0)
    await visitor.inspect("activity")


async def set_limits(kit, visitor, home):
    await visitor.follow("Limits")
    await expect(visitor.panel.locator(".meter")).to_have_count(5)
    await visitor.sees(re.compile(r"\d\d MiB in use"))
    memory = {"desktop": 300, "phone": 400}[visitor.screen]
    await visitor.type("memory", str(memory))
    await visitor.inspect("limits")
    await visitor.role("textbox", "Paths to read").fill(".storage")
    await visitor.press("Save")
    await visitor.sees("Nothing was changed, because a path cannot be used.")

    pid = await home.sandbox_pid("watchtower")
    await visitor.role("textbox", "Paths to read").fill(" www \n\n")
    await visitor.press("Save")
    await kit.replaced(home, pid, "watchtower")
    options = await own_options(home)
    assert (options["memory"], options["read_paths"]) == (memory, ["www"])


async def crash(kit, visitor, home):
    await visitor.follow("Crashes")
    before = await visitor.panel.locator(".crash").count()
    pid = await home.sandbox_pid("watchtower")
    await kit.error(home.call("watchtower.crash"))
    await kit.replaced(home, pid, "watchtower")
    await expect(visitor.panel.locator(".crash")).not_to_have_count(before)
    await visitor.sees("It used memory that was not its own")
    await visitor.sees("It happened in the code of Watch Tower")
    await visitor.text("Show the stack").click()
    await visitor.sees(re.compile(r"watchtower/__init__.py:\d+ in crash"))
    await visitor.inspect("crashes")

    page = visitor.page
    await page.evaluate("window.board = navigator.clipboard; board.writeText('')")
    if visitor.screen == "phone":
        # As over plain HTTP.
        await page.evaluate("Object.defineProperty(navigator, 'clipboard', {}) && 0")
    await visitor.role("button", "Copy report").click()
    report = await eventually(lambda: page.evaluate("board.readText()"))
    assert "SIGSEGV" in report
    assert PASSWORD not in report


async def update_and_go_back(kit, visitor, home):
    pid = await home.sandbox_pid("watchtower")
    version = {"desktop": "2.0.0", "phone": "3.0.0"}[visitor.screen]
    path = home.config_dir / "custom_components/watchtower/manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"version": version}))
    await visitor.sees(f"Version {version} is ready")
    await visitor.inspect("update")
    await visitor.press("Update")
    pid = await kit.replaced(home, pid, "watchtower")
    await visitor.sees(f"Custom · Version {version}")
    await visitor.press("Go back to 1.0.0")
    await visitor.sees("Its settings and stored data also go back")
    await visitor.press("Go back")
    await kit.replaced(home, pid, "watchtower")
    await visitor.sees(f"You went back from version {version}")
    pid = await home.sandbox_pid("watchtower")
    await visitor.press("Restart")
    await kit.replaced(home, pid, "watchtower")
    await visitor.sees("Custom · Version 1.0.0")
    assert (await home.ws("manifest/get", integration="watchtower"))[
        "version"
    ] == "1.0.0"


async def share_a_sandbox(kit, visitor, home):
    """Move to a sandbox with a new name, and see a neighbour's permission in one."""
    await visitor.follow("Back to all integrations")
    await visitor.role("searchbox", "Search").fill("")
    await visitor.follow("Lantern")
    origin = {"desktop": "custom.lantern", "phone": "desktop"}[visitor.screen]
    folder = home.config_dir / "sandbox" / origin
    (folder / f"{visitor.screen}.db").write_text("kept")
    await visitor.press("Move")
    await visitor.choose("Move to", "A new sandbox that you name")
    await visitor.role("textbox", "Name of the sandbox").fill("a/b")
    await visitor.sees("A sandbox cannot be named")
    await visitor.role("textbox", "Name of the sandbox").fill(f" {visitor.screen} ")
    await visitor.sees("These files stay behind")
    await visitor.text("Take extra files along").click()
    await visitor.role("textbox", "Extra files").fill(f"{visitor.screen}.db\n")
    await visitor.sees("1 integration moves. Home Assistant keeps running")
    await visitor.press("Move now")
    await visitor.sees(f"It runs alone in the sandbox {visitor.screen}")
    await home.entry("lantern")
    assert (await kit.group(home, visitor.screen))["integrations"] == ["lantern"]
    assert (folder.with_name(visitor.screen) / f"{visitor.screen}.db").exists()

    await kit.grant(home, "uptime", history=[LIGHT])
    await visitor.follow("Back to all integrations")
    await visitor.follow("Moon")
    await visitor.sees("It shares the sandbox built-in with Uptime")
    await visitor.sees(f"Read the history of {LIGHT}")
    await visitor.inspect("shared")
    await visitor.follow("Back to all integrations")


async def change_a_default(visitor, home):
    await visitor.follow("Settings")
    await visitor.role("switch", "A sandbox for each new built-in").click()

    async def is_stored():
        is_on = (await stored(home)).get("group_per_integration", False)
        return is_on == (visitor.screen == "desktop")

    await eventually(is_stored)
    await visitor.inspect("settings")
    await visitor.follow("Back to all integrations")
    await visitor.sees("Restart to change where new integrations go")
    await visitor.picture("busy")


async def outside_the_panel(kit, visitor, home):
    """A sandbox is a device too, and a request is a repair issue too."""
    device = await kit.device(home, "Sandbox custom.watchtower")
    await visitor.open(f"/config/devices/device/{device['id']}")
    await visitor.sees("Crashed")
    await visitor.sees(re.compile(r"\d\sMiB"))
    await visitor.picture("device")
    await visitor.open("/config/repairs")
    await visitor.page.get_by_role("button", name="watchtower asks for").click()
    await visitor.sees("Control your lights")
    await visitor.picture("grant")
    await visitor.page.get_by_role("link", name="panel").click()
    await visitor.follow("Back to all integrations")


async def in_another_language(visitor, home):
    """Polish has more plural forms than English, which fills in for what it lacks."""
    texts = {"protection": {"outside": {"few": "{count} poza", "other": "{count}?"}}}
    path = home.config_dir / "custom_components/sandbox/translations/pl.json"
    path.write_text(json.dumps({"config_panel": {"ui": texts}}))
    locale = {"language": "pl", "number_format": "language"}
    await home.ws("frontend/set_user_data", key="language", value=locale)
    await visitor.sees("2 poza")
    await visitor.sees(re.compile(r"\d,\d\s?%"))
    await visitor.sees("4 of 6 integrations in a sandbox")


async def with_many_integrations(visitor):
    assert await visitor.panel.evaluate(MANY.read_text()) == {
        "rows": 150,
        "touchedByAState": 0,
        "touchedByOneFigure": 1,
        "touchedByOneRow": 1,
        "keepsFocus": True,
        "subscriptionsLeft": 0,
    }
