"""Running pytest once, with the recorder."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
import json
import os
from pathlib import Path
import signal
from tempfile import TemporaryDirectory

from .errors import CompatError
from .runs import Recording, Run

_RECORDER = "sandbox_compat_recorder"
# Seconds between looks at the record, and so between lines of progress.
_POLL_INTERVAL = 5
# Enough of the log's end to hold pytest's own last words.
_TAIL_BYTES = 2000
_TAIL_LINES = 8


@dataclass(frozen=True, kw_only=True)
class Pytest:
    """What the plain and the sandboxed run of a suite have in common."""

    python: str
    folder: Path
    arguments: Sequence[str]
    select: Sequence[str]
    workers: int
    timeout: float

    async def run(
        self, options: Sequence[str], log: Path, show: Callable[[str], None]
    ) -> Run:
        """Run the tests to their end, or raise `CompatError`."""
        recording = Recording()
        with TemporaryDirectory(prefix="sandbox-compat-") as scratch:
            record = Path(scratch, "record.jsonl")
            process = await self._start(options, record, log)
            try:
                async with asyncio.timeout(self.timeout):
                    exit_code = await _follow(process, record, recording, show)
                fault = recording.fault(exit_code)
            except TimeoutError:
                fault = f"was stopped after {self.timeout:g} s{recording.place}"
            finally:
                # The group holds xdist's workers, and whatever the tests started.
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                await process.wait()
        if fault:
            raise CompatError(f"pytest {fault}. {log.name} ends with:\n{_tail(log)}")
        return recording.run

    async def _start(
        self, options: Sequence[str], record: Path, log: Path
    ) -> asyncio.subprocess.Process:
        source = files(__package__).joinpath("recorder.py").read_bytes()
        record.with_name(f"{_RECORDER}.py").write_bytes(source)
        settings = {"record": str(record), "workers": self.workers}
        paths = [os.environ.get("PYTHONPATH"), str(record.parent)]
        with log.open("wb") as output:
            return await asyncio.create_subprocess_exec(
                *(self.python, "-m", "pytest", "-p", _RECORDER, *options),
                *("--continue-on-collection-errors", "--maxfail=0", "--color=no"),
                *self.arguments,
                cwd=self.folder,
                env={
                    **os.environ,
                    "PYTHONPATH": os.pathsep.join(filter(None, paths)),
                    "SANDBOX_COMPAT_RECORDER": json.dumps(
                        {**settings, "select": self.select}
                    ),
                },
                stdin=asyncio.subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )


async def _follow(
    process: asyncio.subprocess.Process,
    record: Path,
    recording: Recording,
    show: Callable[[str], None],
) -> int:
    """Read the record as it grows, and return the exit code."""
    offset = shown = 0
    while True:
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), _POLL_INTERVAL)
        finally:
            exit_code = process.returncode
            offset = _read(record, offset, recording)
        if len(results := recording.run.results) > shown:
            shown = len(results)
            failed = sum(result.outcome == "failed" for result in results.values())
            show(f"{shown}/{len(recording.collected)} tests, {failed} failed")
        if exit_code is not None:
            return exit_code


def _read(record: Path, offset: int, recording: Recording) -> int:
    """Take in the whole lines after `offset`, and return where they end."""
    with suppress(FileNotFoundError), record.open("rb") as events:
        events.seek(offset)
        for line in events:
            if line.endswith(b"\n"):
                recording.add(json.loads(line))
                offset += len(line)
    return offset


def _tail(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - _TAIL_BYTES))
        lines = file.read().decode(errors="replace").strip().splitlines()
    return "\n".join(lines[-_TAIL_LINES:])
