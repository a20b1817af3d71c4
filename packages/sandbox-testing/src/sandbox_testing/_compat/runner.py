"""Running suites side by side, each plain and then sandboxed."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .comparing import Comparison, compare
from .errors import CompatError
from .process import Pytest
from .reports import write_failures
from .reuse import PlainRun
from .runs import Run
from .suites import Suite

_PLAIN_FILE = "plain.json"


@dataclass(frozen=True, kw_only=True)
class Runner:
    """The command line's choices, and the running of suites by them."""

    python: str
    lane: str
    grants: Sequence[str]
    domains: Sequence[str]
    force: bool
    exclude: Sequence[str]
    select: Sequence[str]
    pytest_arguments: Sequence[str]
    timeout: float
    jobs: int
    output: Path
    reuse_plain: Path | None
    show: Callable[[str], None]

    async def run(self, suites: Sequence[Suite]) -> list[Comparison]:
        """Compare each suite. One that cannot be run does not stop the others."""
        slots = asyncio.Semaphore(self.jobs)
        workers = max(1, self.jobs // len(suites))

        async def run_one(suite: Suite) -> Comparison:
            async with slots:
                try:
                    comparison = await self._compare(suite, workers)
                except (CompatError, OSError) as err:
                    comparison = Comparison(
                        name=suite.name, domains=self._measured(suite), error=str(err)
                    )
            write_failures(self.output, comparison)
            return comparison

        return await asyncio.gather(*map(run_one, suites))

    def _measured(self, suite: Suite) -> list[str]:
        """Return the domains whose set-up makes a test count."""
        forced = self._forced(suite)
        own = [domain for domain in suite.domains if not forced or domain in forced]
        return own or forced

    def _forced(self, suite: Suite) -> list[str]:
        return sorted({*self.domains, *(suite.domains if self.force else ())})

    async def _compare(self, suite: Suite, workers: int) -> Comparison:
        folder = self.output / suite.name
        folder.mkdir(exist_ok=True)
        selection = [*self.select, "--", *self.pytest_arguments]
        pytest = Pytest(
            python=self.python,
            folder=suite.folder,
            arguments=[*suite.paths, *self.pytest_arguments],
            select=self.select,
            workers=workers,
            timeout=self.timeout,
        )

        async def run(kind: str, *options: str) -> Run:
            def show(text: str) -> None:
                self.show(f"{suite.name}, {kind}: {text}")

            show("starting")
            return await pytest.run(options, folder / f"{kind}.log", show)

        async def run_plain() -> Run:
            plain = await run("plain")
            PlainRun(plain, selection).write(folder / _PLAIN_FILE)
            return plain

        if earlier := self._earlier(suite):
            earlier.write(folder / _PLAIN_FILE)
            sandboxed = await run("sandboxed", *self._plugin_options(suite))
            if (plain := earlier.matching(sandboxed, selection)) is None:
                self.show(f"{suite.name}: the earlier plain run is out of date")
                plain = await run_plain()
        else:
            plain = await run_plain()
            sandboxed = await run("sandboxed", *self._plugin_options(suite))
        return compare(suite.name, self._measured(suite), plain, sandboxed)

    def _earlier(self, suite: Suite) -> PlainRun | None:
        if self.reuse_plain is None:
            return None
        if not (path := self.reuse_plain / suite.name / _PLAIN_FILE).exists():
            self.show(f"{suite.name}: no earlier plain run in {self.reuse_plain}")
            return None
        self.show(f"{suite.name}, plain: reusing {path}")
        return PlainRun.read(path)

    def _plugin_options(self, suite: Suite) -> list[str]:
        return [
            *("-p", "sandbox_testing", f"--sandbox-lane={self.lane}"),
            *(f"--sandbox-domain={domain}" for domain in self._forced(suite)),
            *(f"--sandbox-grant={grant}" for grant in self.grants),
            *(f"--sandbox-exclude={glob}" for glob in self.exclude),
        ]
