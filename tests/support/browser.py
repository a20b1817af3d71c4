"""Chromium on the real frontend. Set SCREENSHOTS to a folder to get pictures."""

from contextlib import asynccontextmanager, contextmanager
import os
from pathlib import Path

from playwright.async_api import async_playwright, expect
from tests.support.servers import find, lacking

from sandbox_host.admin.cli.folder import assemble
from sandbox_testing import Home, eventually
from sandbox_testing._config_dir import HOST, _write_store, has_owner

AXE = Path(__file__).parents[2] / ".tools/node/node_modules/axe-core/axe.min.js"
PANEL_FILES = "/api/sandbox/panel/"
PATIENCE_MS = 45_000
SCREENS = {
    "desktop": {"width": 1280, "height": 860},
    "phone": {"width": 375, "height": 760},
}

FINDINGS = """async (panel) => {
  const {violations} = await axe.run(panel, {resultTypes: ["violations"]});
  return violations
    .filter((each) => ["serious", "critical"].includes(each.impact))
    .flatMap((each) => each.nodes.map((it) => `${it.html}: ${it.failureSummary}`));
}"""
# Home Assistant's client rejects with plain objects, which a page error does not show.
REJECTIONS = """addEventListener("unhandledrejection", (event) =>
  console.error(`Unhandled: ${JSON.stringify(event.reason)} ${event.reason?.stack}`))"""
SIDEWAYS = """(panel) =>
  [...panel.shadowRoot.querySelectorAll("main, nav, .dialog-body")]
  .filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.tagName)"""


class Visitor:
    """Does in the browser what a user would, and counts the clicks."""

    def __init__(self, page):
        self.page, self.panel = page, page.locator("sandbox-panel")
        self.home = None
        self.screen = "desktop"
        self.clicks = 0
        self.errors = []
        self.requests = []
        self._is_home_away = False
        page.on("console", self._on_console)
        page.on("pageerror", lambda error: self._note(f"{error} {error.stack}"))
        page.on(
            "request", lambda it: self._is_in_panel and self.requests.append(it.url)
        )

    @property
    def _is_in_panel(self):
        return self.page.url.startswith(f"{self.home.url}/sandbox")

    def _on_console(self, message):
        if message.type == "error":
            self._note(f"{message.text} {message.location['url']}")

    def _note(self, error):
        if self._is_in_panel and (PANEL_FILES in error or not self._is_home_away):
            self.errors.append(error)

    @contextmanager
    def outage(self):
        """Count only the panel's errors, since a frontend that is cut off has many."""
        self._is_home_away = True
        yield
        self._is_home_away = False

    async def use(self, screen, scheme="light"):
        self.screen = screen
        await self.page.set_viewport_size(SCREENS[screen])
        await self.page.emulate_media(color_scheme=scheme)

    async def open(self, path):
        await self.page.goto(f"{self.home.url}{path}")

    def text(self, text):
        return self.page.get_by_text(text).filter(visible=True).first

    def role(self, role, name):
        return self.panel.get_by_role(role, name=name).filter(visible=True).first

    async def sees(self, text):
        await expect(self.text(text)).to_be_visible()

    async def click(self, target):
        self.clicks += 1
        await target.click()

    async def press(self, name):
        button = self.page.get_by_role("button", name=name, exact=True)
        await self.click(button.filter(visible=True).last)

    async def follow(self, name):
        await self.click(self.role("link", name))

    async def type(self, name, text):
        await self.page.locator(f"input[name={name}]").fill(text)

    async def choose(self, label, choice):
        await self.role("combobox", label).select_option(label=choice)

    async def picture(self, name):
        if folder := os.environ.get("SCREENSHOTS"):
            await self.page.wait_for_timeout(700)
            await self.page.screenshot(path=Path(folder, f"{name}-{self.screen}.png"))

    async def inspect(self, name):
        """Check that the panel, as it is now, serves everyone and fits the screen."""
        await self.picture(name)
        if not await self.page.evaluate("'axe' in window"):
            await self.page.add_script_tag(path=AXE)
        assert not (findings := await self.panel.evaluate(FINDINGS)), "\n".join(
            findings
        )
        assert not (too_wide := await self.panel.evaluate(SIDEWAYS)), too_wide
        assert not self.errors, self.errors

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
        dialog = self.page.locator("dialog-add-integration")
        await dialog.locator("input").first.fill(name)
        await dialog.get_by_text(name, exact=True).click()


class VisitedHome(Home):
    """Has Sandbox's files only. It is onboarded in the browser."""

    def __init__(self, config_dir, visitor, **options):
        super().__init__(config_dir, forked=True, **options)
        self.visitor, visitor.home, self.sandboxed = visitor, self, True
        assemble(config_dir / "custom_components/sandbox")
        # These two steps use the internet.
        done = {"done": ["core_config", "analytics"]}
        _write_store(config_dir, "onboarding", 4, done)

    async def _connect(self, process, run):
        if not has_owner(self.config_dir):
            await eventually(lambda: process.accepts_connections(HOST, self.port), 120)
            await self.visitor.onboard()
        return await super()._connect(process, run)


@asynccontextmanager
async def visiting():
    browser_path = find("chromium", "google-chrome")
    if not AXE.exists():
        lacking("axe-core is missing: run scripts/setup-node")
    expect.set_options(timeout=PATIENCE_MS)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=browser_path)
        page = await browser.new_page(
            viewport=SCREENS["desktop"],
            locale="en-US",
            permissions=["clipboard-read", "clipboard-write"],
            reduced_motion="reduce",
            service_workers="block",
        )
        page.set_default_timeout(PATIENCE_MS)
        await page.add_init_script(REJECTIONS)
        visitor = Visitor(page)
        try:
            yield visitor
        finally:
            await visitor.picture("last")
            await browser.close()
