"""A real Home Assistant process, driven from outside as its owner."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from functools import partial
import os
from pathlib import Path
import secrets
import sys
from typing import Any, Self
from urllib.parse import urlsplit

from ._client import Client
from ._config_dir import HOST, PROBE, has_owner, lay_out
from ._http import Login, onboard, sign_in
from ._process import HassProcess, reserve_port
from ._snapshot import take_snapshot
from ._waiting import eventually

# A start takes seconds, but far longer beside other homes or without bytecode.
_START_TIMEOUT = 120.0


class Home(Client):
    """Home Assistant on loopback, running while the context is open.

    `sandboxes` maps domains to groups. With None the sandbox is not installed at
    all. `custom_components` are folders to copy in, `configuration` is YAML for
    `configuration.yaml`, and `env` adds to the environment. `port` 0 is any free
    port, and `http` holds the server's other settings. `password` is that of the user
    `owner`. `python` is the interpreter that runs it, if not this one. With `forked`,
    it is forked from a process that has imported Home Assistant already. That starts
    sooner, but is no use for measuring, or for an `env` that an import would read.
    """

    def __init__(
        self,
        config_dir: Path,
        *,
        sandboxes: Mapping[str, str] | None = None,
        custom_components: Iterable[Path] = (),
        configuration: str = "",
        skip_pip: bool = True,
        env: Mapping[str, str] | None = None,
        port: int = 0,
        http: Mapping[str, Any] | None = None,
        password: str = "sandbox-testing",
        python: Path | None = None,
        forked: bool = False,
    ) -> None:
        self.config_dir = config_dir.absolute()
        self.sandboxed = sandboxes is not None
        self.port = port
        self.login = Login("owner", password)
        self._launch = partial(
            HassProcess,
            self.config_dir,
            python or Path(sys.executable),
            skip_pip=skip_pip,
            env={**os.environ, **(env or {})},
            forked=forked,
        )
        self._lay_out = partial(
            lay_out,
            self.config_dir,
            http=http or {},
            sandboxes=sandboxes,
            custom_components=tuple(custom_components),
            configuration=configuration,
        )
        self._laid_out = False
        self._process: HassProcess | None = None
        self._run = AsyncExitStack()
        self._reservation = ExitStack()

    async def __aenter__(self) -> Self:
        with ExitStack() as reservation:
            self.port = reservation.enter_context(reserve_port(self.port))
            await self.start()
            self._reservation = reservation.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        with self._reservation:
            await self.stop()

    @property
    def url(self) -> str:
        """The address of the home, which a restart keeps."""
        return f"http://{HOST}:{self.port}"

    @property
    def pid(self) -> int:
        """The process id of main."""
        return self._started.pid

    @property
    def log(self) -> str:
        """The text of `home-assistant.log`, which every start begins anew."""
        return (self.config_dir / "home-assistant.log").read_text(errors="replace")

    async def wait_for_log(self, text: str) -> None:
        """Wait until the log has a text. Home Assistant writes it in the background."""
        await eventually(lambda: text in self.log)

    @property
    def _started(self) -> HassProcess:
        if self._process is None:
            raise RuntimeError("The home is not running")
        return self._process

    async def start(self) -> None:
        """Start Home Assistant and wait until it is running.

        Only the first start writes to the folder, so later edits to it last.
        """
        if self._process is not None:
            raise RuntimeError("The home was started already: stop it first")
        async with AsyncExitStack() as run:
            self.port = run.enter_context(reserve_port(self.port))
            if is_first := not self._laid_out:
                await asyncio.to_thread(self._lay_out, port=self.port)
                self._laid_out = True
            process = self._launch()
            run.push_async_callback(process.stop)
            try:
                config = await self._connect(process, run)
                if is_first and config["recovery_mode"]:
                    raise AssertionError("Home Assistant started in recovery mode")
                if is_first and "backup" in config["components"]:
                    # Its entities come after the start, and would race with a test.
                    await self.entry("backup", timeout=_START_TIMEOUT)
            except Exception as err:
                err.add_note(process.console_tail())
                raise
            self._process, self._run = process, run.pop_all()

    async def _connect(
        self, process: HassProcess, run: AsyncExitStack
    ) -> dict[str, Any]:
        """Sign in once the home listens, and return its configuration once it runs."""

        async def running_config() -> dict[str, Any] | None:
            config = await self.ws("get_config")
            return config if config["state"] == "RUNNING" else None

        # A home with several addresses listens on one after the other.
        for host in {HOST, urlsplit(self.url).hostname or HOST}:
            is_up = partial(process.accepts_connections, host, self.port)
            await eventually(is_up, _START_TIMEOUT)
        get_token = sign_in if has_owner(self.config_dir) else onboard
        await run.enter_async_context(
            self.connected(self.url, partial(get_token, login=self.login))
        )
        return await eventually(running_config, _START_TIMEOUT)

    async def stop(self) -> None:
        """Stop Home Assistant in an orderly way, if it is running."""
        self._process = None
        await self._run.aclose()

    async def restart(self) -> None:
        """Stop and start. Subscriptions and other users' connections end."""
        await self.stop()
        await self.start()

    async def wait_for_exit(self) -> int:
        """Wait until a home that is stopping by itself has, and return its code."""
        return await self._started.wait()

    @asynccontextmanager
    async def as_user(
        self, admin: bool = False, read_only: bool = False
    ) -> AsyncIterator[Client]:
        """Create a user, and give their connection to the home."""
        if admin and read_only:
            raise ValueError("A user cannot be both an admin and read-only")
        group = "admin" if admin else "read-only" if read_only else "users"
        created = await self.ws(
            "config/auth/create", name="Guest", group_ids=[f"system-{group}"]
        )
        user_id = created["user"]["id"]
        login = Login(user_id, secrets.token_hex())
        await self.ws(
            "config/auth_provider/homeassistant/create",
            user_id=user_id,
            **login._asdict(),
        )
        client = Client()
        async with client.connected(self.url, partial(sign_in, login=login)):
            yield client

    async def start_flow(
        self, domain: str, source: str, data: Any = None
    ) -> dict[str, Any]:
        """Start a config flow from any source, and return its first step.

        A form comes without its schema. `continue_flow` takes the flow on.
        """
        step: dict[str, Any] = await self.ws(
            f"{PROBE}/start_flow", domain=domain, source=source, data=data
        )
        return step

    async def snapshot(self, domain: str) -> dict[str, Any]:
        """Return all that the home shows of an integration.

        `entries` and `devices` are lists. `entities` (registry rows) and `states`
        are keyed by entity id, and `actions` by name.
        """
        return await take_snapshot(self, domain)

    async def imported_modules(self, domain: str) -> list[str]:
        """Return the modules that main has loaded from an integration's folder."""
        modules: list[str] = await self.ws(f"{PROBE}/modules", domain=domain)
        return modules

    async def sandbox_pid(self, domain: str) -> int:
        """Return the process that runs `domain`, having checked that main does not.

        Raises AssertionError unless it is a live process other than main, and main
        has imported none of the integration's code. The client of a remote group must
        share this machine's process ids.
        """
        if not self.sandboxed:
            raise AssertionError(f"{domain} is not sandboxed: this is a plain home")
        groups = (await self.ws("sandbox/info"))["groups"]
        pids: list[int] = [
            (group.get("machine") or group)["pid"]
            for group in groups.values()
            if domain in group["integrations"] and group["state"] == "running"
        ]
        if len(pids) != 1:
            raise AssertionError(f"{domain} is not in one running group: {groups}")
        [pid] = pids
        if pid == self.pid:
            raise AssertionError(f"{domain} runs in main's own process")
        try:
            os.kill(pid, 0)
        except ProcessLookupError:
            raise AssertionError(f"The process of {domain}, {pid}, is gone") from None
        if modules := await self.imported_modules(domain):
            raise AssertionError(f"Main has imported {', '.join(modules)}")
        return pid
