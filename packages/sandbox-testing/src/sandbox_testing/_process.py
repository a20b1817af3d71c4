"""Home Assistant's process, and the port that it listens on."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
import socket
import subprocess
import sys

from ._config_dir import HOST
from ._forking import Forked
from ._waiting import eventually

# Longer than any orderly stop of a test's home, shorter than a test's patience.
_STOP_TIMEOUT = 60.0
_CONSOLE_LINES = 40


@contextmanager
def reserve_port(port: int) -> Iterator[int]:
    """Keep `port`, or any free one for 0, from other homes. OSError if it is in use.

    Linux lets a server share a port with a socket that is bound but not listening,
    and hands that port to nobody who asks for a free one.
    """
    with socket.socket() as placeholder:
        placeholder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        placeholder.bind((HOST, port))
        port = placeholder.getsockname()[1]
        if sys.platform != "linux":
            placeholder.close()
        yield port


class HassProcess:
    """One run of Home Assistant. Its output goes to `console.log`."""

    _popen: subprocess.Popen[bytes] | Forked

    def __init__(
        self,
        config_dir: Path,
        python: Path,
        *,
        skip_pip: bool,
        env: Mapping[str, str],
        forked: bool,
    ) -> None:
        self._console = config_dir / "console.log"
        # -P keeps this package's folder off the home's import path.
        launch = [str(python), "-P", str(Path(__file__).with_name("_launch.py"))]
        arguments = ["--config", str(config_dir), "--log-no-color"]
        if skip_pip:
            arguments.append("--skip-pip")
        elif find_spec("hass_frontend"):
            # Any version serves a test, and another would be a very large download.
            arguments += ["--skip-pip-packages", "home-assistant-frontend"]
        env = {**env, "HOME_PROBE_WATCH_STDIN": "1"}
        with self._console.open("wb") as console:
            if forked and sys.platform == "linux":
                self._popen = Forked(launch, arguments, env, console)
            else:
                self._popen = subprocess.Popen(
                    [*launch, *arguments],
                    env=env,
                    stdin=subprocess.PIPE,
                    stdout=console,
                    stderr=subprocess.STDOUT,
                    # Ctrl-C must not reach it: our SIGTERM would be a second signal,
                    # which cuts its stop short.
                    start_new_session=True,
                )
        self.pid = self._popen.pid

    def console_tail(self) -> str:
        """Return the last lines of output, less tracebacks' frames, for a failure."""
        output = self._console.read_text(errors="replace")
        lines = [line for line in output.splitlines() if line[:1].strip()]
        return "\n".join([f"The end of {self._console}:", *lines[-_CONSOLE_LINES:]])

    async def accepts_connections(self, host: str, port: int) -> bool:
        """Return whether it listens yet. AssertionError if it never will."""
        if (code := self._popen.poll()) is not None:
            raise AssertionError(f"Home Assistant exited with code {code}")
        try:
            _, writer = await asyncio.open_connection(host, port)
        except ConnectionError:
            return False
        writer.close()
        await writer.wait_closed()
        return True

    async def wait(self, timeout: float = _STOP_TIMEOUT) -> int:
        """Wait for it to exit, and return its exit code."""

        def has_exited() -> bool:
            return self._popen.poll() is not None

        await eventually(has_exited, timeout)
        return self._popen.wait()

    async def stop(self) -> None:
        """Stop it in an orderly way. If that hangs, kill it and fail."""
        self._popen.terminate()
        try:
            await self.wait()
        except AssertionError:
            raise AssertionError(
                f"Home Assistant did not stop in {_STOP_TIMEOUT:g} s.\n"
                f"{self.console_tail()}"
            ) from None
        finally:
            # Only main is killed, so that a test can see a child that outlives it.
            self._popen.kill()
            self._popen.communicate()
