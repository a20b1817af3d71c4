"""Pairing and unpairing in the panel, with a real client on another machine."""

import shlex

from playwright.async_api import expect
from tests.support.browser import VisitedHome, visiting
from tests.support.far_away import ON_THE_LAN
from tests.support.lan import MAIN

MARKUP = "<b>shed</b>"


async def test_a_click_and_one_command(far_away, kit):
    async with visiting() as visitor:
        # The frontend logs an error in a home that has no recorder.
        home = VisitedHome(
            kit.directory / "home",
            visitor,
            configuration="recorder:",
            sandboxes={"lantern": "porch"},
            custom_components=[kit.components / "lantern"],
            http=ON_THE_LAN,
        )
        async with home:
            await home.flow("lantern", {"place": "Porch"})
            url = f"http://{MAIN}:{home.port}"
            await home.ws("config/core/update", internal_url=url)

            await visitor.open("/sandbox")
            # As on plain HTTP.
            await visitor.page.evaluate(
                "board = navigator.clipboard; delete Navigator.prototype.clipboard"
            )
            await visitor.press("Add a machine")
            await visitor.role("textbox", "Name").fill("Shed")
            await visitor.press("Show the command")
            await visitor.press("Copy command")
            await visitor.sees("The command is copied")
            await visitor.inspect("machine-command")
            words = shlex.split(await visitor.page.evaluate("board.readText()"))
            said = dict(zip(words[3::2], words[4::2], strict=True))
            host = far_away.host()
            host.run("sh", "-c", 'echo "$0" >/proc/sys/kernel/hostname', MARKUP)
            host.client(home, said["--name"], said["--pair"], url=said["--url"])
            await visitor.sees(f"The sandbox Shed now runs on {MARKUP}.")
            await visitor.press("Done")
            await visitor.sees(host.address)
            await visitor.inspect("machine-list")

            await visitor.use("phone", "dark")
            await visitor.follow("Lantern")
            await visitor.press("Run on another machine")
            await visitor.sees("that machine runs Lantern")
            await visitor.choose("Run it with", "Docker")
            await visitor.sees("docker compose")
            await visitor.inspect("machine-command")
            await visitor.press("Close")
            await visitor.press("Move")
            await visitor.choose("Move to", f"Sandbox Shed, on {MARKUP}")
            await visitor.press("Move now")
            await visitor.sees("Its machine")
            await visitor.inspect("machine-page")

            await visitor.press("Unpair: Shed")
            await visitor.inspect("machine-unpair")
            await visitor.press("Unpair")
            await visitor.sees("Sandbox Shed has no machine")
            await visitor.press("Run here: Shed")
            await visitor.press("Run here")
            await expect(
                visitor.role("button", "Run on another machine")
            ).to_be_visible()
            assert visitor.errors == []
