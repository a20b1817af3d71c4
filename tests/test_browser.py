"""A newcomer's first hour, in Chromium against the real frontend.

With SCREENSHOTS set to a folder, the pictures of each step go there.
"""

import os
from pathlib import Path
import re
import shutil
import signal

from playwright.async_api import async_playwright, expect
import pytest

from sandbox_host.cli.folder import assemble
from sandbox_testing import Home, eventually
from sandbox_testing._config_dir import _write_store, has_owner

from .servers import find

LIGHT = "light.porch_lantern"
PATIENCE_MS = 45_000


class Visitor:
    """Does in the browser what a user would."""

    def __init__(self, page, pictures):
        self.page, self.pictures = page, pictures
        self.home = None

    async def open(self, path):
        await self.page.goto(f"{self.home.url}{path}")

    def text(self, text):
        return self.page.get_by_text(text).filter(visible=True).first

    async def sees(self, text):
        await expect(self.text(text)).to_be_visible(timeout=PATIENCE_MS)

    async def press(self, name):
        button = self.page.get_by_role("button", name=name, exact=True)
        await button.filter(visible=True).last.click()

    async def type(self, name, text):
        await self.page.locator(f"input[name={name}]").fill(text)

    async def pick(self, choice):
        """Choose in the first list of the open form."""
        await self.page.locator("ha-form ha-selector-select").first.click()
        await self.page.get_by_text(choice, exact=True).last.click()

    async def picture(self, name):
        await self.page.wait_for_timeout(700 if "SCREENSHOTS" in os.environ else 0)
        await self.page.screenshot(path=self.pictures / f"{name}.png")

    async def onboard(self):
        login = self.home.login
        await self.open("/")
        await self.press("Create my smart home")
        await self.type("name", "Owner")
        await self.type("username", login.username)
        await self.type("password", login.password)
        await self.type("password_confirm", login.password)
        await self.press("Create account")
        await self.press("Finish")
        await self.sees("Settings")

    async def add(self, name):
        await self.open("/config/integrations/dashboard")
        await self.press("Add integration")
        await self.page.locator("dialog-add-integration input").first.fill(name)
        await (
            self.page.locator("dialog-add-integration")
            .get_by_text(name, exact=True)
            .click()
        )

    async def open_repair(self, title):
        await self.open("/config/repairs")
        await self.page.get_by_role("button", name=title).click()

    async def restart_for(self, title):
        await self.open_repair(title)
        await self.sees("Submit to restart now")
        await self.press("Submit")
        assert await self.home.wait_for_exit() == 100
        await self.home.restart()

    async def open_options(self, item):
        await self.open("/config/integrations/integration/sandbox")
        await self.press("Configure")
        await self.sees("See where each one runs")
        await self.picture("menu")
        await self.page.locator("step-flow-menu").get_by_text(item, exact=True).click()


class VisitedHome(Home):
    """Is onboarded in the browser, and then signed in to as usual."""

    def __init__(self, config_dir, visitor):
        super().__init__(config_dir)
        self.visitor, visitor.home, self.sandboxed = visitor, self, True
        assemble(config_dir / "custom_components/sandbox")
        # These two steps use the internet.
        done = {"done": ["core_config", "analytics"]}
        _write_store(config_dir, "onboarding", 4, done)

    async def _connect(self, process, run):
        if not has_owner(self.config_dir):
            await eventually(lambda: process.accepts_connections(self.port), 120)
            await self.visitor.onboard()
        return await super()._connect(process, run)


@pytest.fixture
async def visitor(tmp_path):
    browser_path = find("chromium", "google-chrome")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=browser_path)
        page = await browser.new_page(
            viewport={"width": 1100, "height": 760},
            locale="en-US",
            reduced_motion="reduce",
            service_workers="block",
        )
        page.set_default_timeout(PATIENCE_MS)
        visitor = Visitor(page, Path(os.environ.get("SCREENSHOTS", tmp_path)))
        yield visitor
        await visitor.picture("last")
        await browser.close()


async def test_from_onboarding_to_moving_back(kit, visitor, no_network):
    async with VisitedHome(kit.directory / "home", visitor) as home:
        page, custom = visitor.page, home.config_dir / "custom_components"
        await visitor.add("Sandbox")
        await visitor.sees("Integrations that you add from now on")
        await visitor.picture("add")
        await visitor.press("Submit")
        await visitor.sees("Restart Home Assistant to start using sandboxes")
        await visitor.picture("added")
        shutil.copytree(kit.components / "lantern", custom / "lantern")
        await visitor.restart_for("Restart to start using sandboxes")

        await visitor.add("Lantern")
        await visitor.sees("Where it hangs")
        await visitor.type("place", "Porch")
        await visitor.press("Submit")
        await home.wait_for_state(LIGHT, "off")
        lantern = await kit.device(home, "Porch lantern")
        await visitor.open(f"/config/devices/device/{lantern['id']}")
        await page.locator("ha-entity-toggle ha-switch").click()
        await home.wait_for_state(LIGHT, "on")

        sandbox = await kit.device(home, "Sandbox custom")
        await visitor.open(f"/config/devices/device/{sandbox['id']}")
        await visitor.sees("Running")
        os.kill(pid := await home.sandbox_pid("lantern"), signal.SIGKILL)
        await visitor.sees("Crashed")
        await kit.replaced(home, pid, "lantern")
        await visitor.sees("Running")
        await visitor.sees(re.compile(r"\d\sMiB"))
        await visitor.sees(re.compile(r"\d%"))
        await visitor.picture("device")
        state = await home.wait_for_state(LIGHT, "on")
        assert state["attributes"]["at_home"] is None

        await visitor.open_repair("lantern asks for access")
        await visitor.sees("was refused permission to")
        await visitor.picture("grant")
        await visitor.press("Submit")

        async def can_read():
            return (await home.state(LIGHT))["attributes"].get("at_home") == "0"

        await eventually(can_read)
        await visitor.open_options("Grants")
        await visitor.pick("Lantern (lantern)")
        await visitor.press("Next")
        await visitor.sees("zone.home (Home)")
        await visitor.picture("grants")
        await visitor.press("Submit")
        await visitor.sees("Options successfully saved")
        assert await kit.asks(home, "lantern") == {}
        assert await can_read()
        await visitor.open_options("Limits")
        await visitor.pick("custom (lantern)")
        await visitor.press("Next")
        await visitor.sees("A change restarts the sandbox")
        await visitor.picture("limits")
        pid = await home.sandbox_pid("lantern")
        await page.locator("ha-form input[type=number]").first.fill("512")
        await visitor.press("Submit")
        await kit.replaced(home, pid, "lantern")

        await visitor.open_options("Integrations")
        await visitor.sees("it is a custom integration")
        await visitor.picture("integrations")
        await visitor.pick("Lantern (lantern)")
        await visitor.press("Next")
        await visitor.sees("It keeps its entries")
        await visitor.pick("main (no sandbox)")
        await visitor.picture("move")
        await visitor.press("Submit")
        await visitor.sees("when you next restart")
        await visitor.picture("moved")
        await visitor.restart_for("Restart to move lantern to main")

        await home.wait_for_state(LIGHT, "on")
        assert await home.imported_modules("lantern")
        await visitor.open(f"/config/devices/device/{lantern['id']}")
        await page.locator("ha-entity-toggle ha-switch").click()
        await home.wait_for_state(LIGHT, "off")
