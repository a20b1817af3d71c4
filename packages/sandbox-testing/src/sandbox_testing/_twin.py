"""Run one scenario in a plain home and a sandboxed one, and demand the same result."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from pathlib import Path
import time
from typing import Any, TypedDict, Unpack
from zoneinfo import ZoneInfo

from ._comparing import compare
from ._home import Home
from ._masking import Masker

type See = Callable[[str, Any], None]
type Scenario = Callable[[Home, See], Awaitable[object]]


class HomeOptions(TypedDict, total=False):
    """The arguments of `Home` that both twins share."""

    custom_components: Iterable[Path]
    configuration: str
    skip_pip: bool
    env: Mapping[str, str] | None
    forked: bool


async def twin(
    scenario: Scenario,
    *,
    domains: Iterable[str],
    directory: Path,
    group: str = "twin",
    **home_options: Unpack[HomeOptions],
) -> dict[str, Any]:
    """Run `scenario(home, see)` in both homes at once, and return what it saw.

    `see(label, value)` records a copy of a value. Ids, tokens, context ids, times
    within the run, the port and the folder are masked. An MD5 digest looks like an
    id, so compare content by a longer one.

    Raises AssertionError if the homes differ, if nothing was seen, or if one of
    `domains` is not running in a sandbox when the scenario ends.
    """
    __tracebackhide__ = True
    sandboxes = dict.fromkeys(domains, group)
    if isinstance(domains, str) or not sandboxes:
        raise ValueError("domains must list at least one domain to sandbox")
    options = home_options.copy()
    options["custom_components"] = tuple(options.get("custom_components", ()))
    # Lists that Home Assistant makes from sets then have one order in every run.
    options["env"] = {"PYTHONHASHSEED": "0", **(options.get("env") or {})}

    # Both run to their end, so that neither home is left half stopped.
    plain, sandboxed = await asyncio.gather(
        _observe(scenario, Home(directory / "plain", **options), ()),
        _observe(
            scenario,
            Home(directory / "sandboxed", sandboxes=sandboxes, **options),
            list(sandboxes),
        ),
        return_exceptions=True,
    )
    if isinstance(plain, BaseException):
        plain.add_note(f"In the plain home, {directory / 'plain'}")
        raise plain
    if isinstance(sandboxed, BaseException):
        sandboxed.add_note(f"Only in the sandboxed home, {directory / 'sandboxed'}")
        raise sandboxed
    compare(plain, sandboxed)
    return sandboxed


async def _observe(
    scenario: Scenario, home: Home, sandboxed_domains: Sequence[str]
) -> dict[str, Any]:
    seen: dict[str, Any] = {}

    def see(label: str, value: Any) -> None:
        if label in seen:
            raise ValueError(f"The label {label!r} is used twice")
        seen[label] = deepcopy(value)

    started = time.time()
    async with home:
        time_zone = ZoneInfo((await home.ws("get_config"))["time_zone"])
        await scenario(home, see)
        if not seen:
            raise AssertionError("The scenario observed nothing: it never called see()")
        for domain in sandboxed_domains:
            await home.sandbox_pid(domain)
    masker = Masker(home.config_dir, home.port, time_zone, started, time.time())
    return {label: masker.mask(value) for label, value in seen.items()}
