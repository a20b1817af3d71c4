"""Start a home whose `demo` integration runs in a sandbox, and report on it."""

import argparse
import asyncio
from contextlib import suppress
from pathlib import Path
import signal
import socket
import sys
import time

from homeassistant.const import RESTART_EXIT_CODE, SERVER_PORT

from sandbox_testing import Home

DOMAIN = "demo"
GROUP = "demo"
LIGHT = "light.bed_light"
FOLDER = Path(__file__).resolve().parent.parent / ".demo"

# Well under the time that a sandbox takes to start, so that a crash shows.
POLL_INTERVAL = 0.2

WELCOME = """
Home Assistant is running at {home.url}
Log in as {home.login.username} with the password {home.login.password}

  process {home.pid:<8} Home Assistant: the frontend, automations and registries
  process {pid:<8} the sandbox "{group}": all the code of the {domain} integration,
  {blank:<16} with {entities} entities and {devices} devices

Crash the sandbox from another terminal, and watch it recover here:

  kill -KILL {pid}

The log is {home.config_dir}/home-assistant.log. Ctrl-C stops the home.
"""


def choose_port() -> int:
    """Return Home Assistant's usual port if it is free, else 0 for any."""
    try:
        socket.create_server(("127.0.0.1", SERVER_PORT)).close()
    except OSError:
        return 0
    return SERVER_PORT


async def welcome(home: Home) -> None:
    """Add the integration if it is new, and say what runs where."""
    if not await home.ws("config_entries/get", domain=DOMAIN):
        await home.start_flow(DOMAIN, "import", {})
    await home.entry(DOMAIN)
    snapshot = await home.snapshot(DOMAIN)
    print(
        WELCOME.format(
            home=home,
            pid=await home.sandbox_pid(DOMAIN),
            group=GROUP,
            domain=DOMAIN,
            blank="",
            entities=len(snapshot["states"]),
            devices=len(snapshot["devices"]),
        )
    )


async def report_changes(home: Home) -> None:
    """Print a line whenever the sandbox or one of its lights changes."""
    previous = None
    while True:
        group = (await home.ws("sandbox/info"))["groups"].get(GROUP, {})
        light = await home.state(LIGHT) or {}
        process = f" as process {group['pid']}" if group.get("pid") else ""
        line = (
            f"sandbox {group.get('state', 'stopped')}{process}, "
            f"{LIGHT} is {light.get('state', 'gone')}"
        )
        if line != previous:
            print(time.strftime("%H:%M:%S"), line)
            previous = line
        await asyncio.sleep(POLL_INTERVAL)


async def run() -> int:
    """Run the home until it stops, restarting it when its user asks for that."""
    if task := asyncio.current_task():
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    # An integration is assigned before it has entries, so only in a new home.
    is_new = not (FOLDER / ".storage" / "core.config_entries").exists()
    sandboxes = {DOMAIN: GROUP} if is_new else {}
    print(f"Starting Home Assistant in {FOLDER} ...")
    async with Home(
        FOLDER, sandboxes=sandboxes, port=choose_port(), password="sandbox"
    ) as home:
        while True:
            await welcome(home)
            with suppress(ConnectionError):
                await report_changes(home)
            code = await home.wait_for_exit()
            if code != RESTART_EXIT_CODE:
                print(f"Home Assistant exited with code {code}.")
                return code
            print("Restarting Home Assistant ...")
            await home.restart()


if __name__ == "__main__":
    argparse.ArgumentParser(prog="scripts/demo", description=__doc__).parse_args()
    try:
        sys.exit(asyncio.run(run()))
    except KeyboardInterrupt, asyncio.CancelledError:
        print("\nStopped. Delete .demo/ to start from a new home next time.")
