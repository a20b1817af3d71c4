"""Drives `intruder` in a real child, next to `bystander` on main."""

from contextlib import asynccontextmanager
from dataclasses import dataclass
import os
from pathlib import Path
from pkgutil import resolve_name
import re
import signal

from sandbox_protocol.messages.channel_pb2 import Envelope, Error, Frame, Value
from sandbox_protocol.messages.lifecycle.entries_pb2 import RunEntry
from sandbox_protocol.tables.classes import home_assistant_codec
from sandbox_testing import Home, eventually

COMPONENTS = Path(__file__).parents[1] / "custom_components"
VALUES = home_assistant_codec(resolve_name).values
# The frontend gets each of these whole, so one bad record would spoil it for all.
SHARED_LISTS = (
    "config/area_registry/list",
    "config/device_registry/list",
    "config/entity_registry/list",
    "config/entity_registry/list_for_display",
    "config_entries/flow/progress",
    "config_entries/get",
    "get_panels",
    "get_services",
    "get_states",
    "persistent_notification/get",
    "repairs/list_issues",
)


@dataclass
class Answer:
    """What the child is to say to main's calls of one kind: a result or an Error."""

    to: type
    message: object


class Intruder:
    def __init__(self, home):
        self.home = home

    async def prepare(self):
        """Learn the bystander's ids, and how the handlers on main are called."""
        home = self.home
        self.pid = await home.sandbox_pid("intruder")
        self.handlers = await self.ask("handlers")
        self.entry_id = (await home.entry("bystander"))["entry_id"]
        [self.device_id] = (
            each["id"]
            for each in await home.ws("config/device_registry/list")
            if each["config_entry_id"] == self.entry_id
        )
        await self.send(Answer(RunEntry, Value(value=b"true")))

        async def is_settled():
            seen = await self.ask("look")
            return not any(each.startswith("flow ") for each in seen)

        # Home Assistant adds entries of its own just after the start, through flows.
        await eventually(is_settled)
        self._before = await self._foreign()

    async def ask(self, what, **about):
        reply = await self.home.call(
            "bystander.ask", return_response=True, what=what, about=about
        )
        return reply["answer"]

    def load(self, messages):
        script = Frame(envelopes=map(self._envelope, messages)).SerializeToString()
        (self.home.config_dir / "sandbox/intruder/script").write_bytes(script)

    async def play(self):
        return (await self.home.call("intruder.play", return_response=True))["outcomes"]

    async def send(self, *messages):
        """Return for each message the text of its error, its raw result, or None."""
        self.load(messages)
        return [
            bytes.fromhex(each["result"]) if isinstance(each, dict) else each
            for each in await self.play()
        ]

    async def refusal(self, *messages):
        """Return what main said against the messages, as an error or in its log."""
        start = len(self.home.log)
        errors = [each for each in await self.send(*messages) if isinstance(each, str)]
        if not errors:
            await self._flush_log()
        return "\n".join([*errors, *re.findall("Refused .*", self.home.log[start:])])

    async def _flush_log(self):
        mark = f"mark {len(self.home.log)}."
        await self.home.call("system_log.write", message=mark)
        await eventually(lambda: mark in self.home.log)

    async def gaps(self):
        """Return the lines of the repair issue that names what does not cross."""
        issues = (await self.home.ws("repairs/list_issues"))["issues"]
        [issue] = (each for each in issues if each["issue_id"] == "gaps_intruder")
        return re.findall("`(.*)`", issue["translation_placeholders"]["gaps"])

    async def assert_no_harm(self):
        """Main lives, the channel too, and nothing foreign has changed."""
        home = self.home
        now, before = await self._foreign(), self._before
        changed = {
            name: (before.get(name), now.get(name))
            for name in now.keys() | before.keys()
            if now.get(name) != before.get(name)
        }
        assert not changed, changed
        assert all(
            each.lower().startswith("intruder")
            for each in await self.ask("forged_events")
        )
        assert await home.request("GET", "/api/bystander") == "bystander"
        await self.ask("save")
        for command in SHARED_LISTS:
            await home.ws(command)
        assert await home.sandbox_pid("intruder") == self.pid

    async def crash(self):
        """Kill the child, and go on with the next."""
        home, old = self.home, self.pid
        os.kill(old, signal.SIGKILL)

        async def is_back():
            group = (await home.ws("sandbox/info"))["groups"]["intruder"]
            entries = await home.ws("config_entries/get", domain="intruder")
            return group["pid"] not in (old, None) and all(
                each["state"] not in ("setup_retry", "setup_in_progress")
                for each in entries
            )

        await eventually(is_back)
        await self.prepare()

    async def assert_restart_works(self):
        """Main can load what it has saved."""
        home = self.home
        await home.restart()
        assert not (await home.ws("get_config"))["recovery_mode"]
        before = self.entry_id, self.device_id
        await self.prepare()
        assert (self.entry_id, self.device_id) == before

    async def _foreign(self):
        folder = self.home.config_dir
        files = (
            ".storage/bystander",
            ".storage/sandbox.placements",
            "configuration.yaml",
        )
        return await self.ask("look") | {
            "files": [(folder / each).read_text() for each in files],
            "groups": [
                each.name
                for each in folder.glob(".storage/sandbox/*")
                if each.name != "intruder"
            ],
        }

    def _envelope(self, message):
        if isinstance(message, bytes):
            return Envelope(kind=Envelope.KIND_LINES, body=message)
        if isinstance(message, Answer):
            name, message = message.to.DESCRIPTOR.full_name, message.message
            is_error = isinstance(message, Error)
            kind = Envelope.KIND_ERROR if is_error else Envelope.KIND_RESULT
        else:
            name = message.DESCRIPTOR.full_name
            is_call = name in self.handlers["call"]
            kind = Envelope.KIND_CALL if is_call else Envelope.KIND_PUSH
        return Envelope(kind=kind, type=name, body=message.SerializeToString())


@asynccontextmanager
async def intruded(directory, configuration=""):
    """Give the intruder of a running home."""
    async with Home(
        directory / "home",
        sandboxes={"intruder": "intruder", "bystander": "main"},
        custom_components=[COMPONENTS / "intruder", COMPONENTS / "bystander"],
        configuration=f"intruder:\n{configuration}",
        forked=True,
    ) as home:
        await home.flow("bystander")
        intruder = Intruder(home)
        await intruder.prepare()
        yield intruder
