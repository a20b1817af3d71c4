"""An integration's crashes, each with a report for its author.

Nothing can tell a secret from other text. So a report is not filtered, but is made
only of versions, fixed words and places in code: never of a log line, a thread's name,
an entry's value or anything that the process printed.
"""

from datetime import datetime
import platform
from typing import Any

from homeassistant.const import __version__
from homeassistant.core import HomeAssistant
from homeassistant.loader import Integration, async_get_integrations

from ...loading.stand_in import DATA_STAND_INS
from ...model.const import DOMAIN
from ...model.limits import KEPT_CRASHES
from ...supervision.crashes.crash import Crash


async def async_describe(
    hass: HomeAssistant, domain: str, group: str
) -> list[dict[str, Any]]:
    """Return the last crashes, newest first, also in sandboxes that it has left."""
    found = [
        (time, crash)
        for name, supervisor in hass.data[DATA_STAND_INS].manager.supervisors.items()
        for time, crash in supervisor.crashes.of(domain)
        if crash.hosted or name == group
    ]
    found.sort(key=lambda each: each[0], reverse=True)
    integrations = await async_get_integrations(hass, {domain, DOMAIN})
    versions = {
        name: str(each.version)
        for name, each in sorted(integrations.items())
        if isinstance(each, Integration) and each.version
    }
    return [
        {
            "time": time.timestamp(),
            "cause": crash.in_words.as_dict(),
            "culprit": crash.culprit,
            "stack": stack_of(crash),
            "report": report(domain, time, crash, versions),
        }
        for time, crash in found[:KEPT_CRASHES]
    ]


def stack_of(crash: Crash) -> str:
    """Return where each thread was, innermost call first, for a developer."""
    places = sorted(crash.stacks.places, key=lambda each: not each["current"])
    return "\n\n".join(
        "\n  ".join([_heading(each), *each["frames"]]) for each in places
    )


def _heading(place: dict[str, Any]) -> str:
    if place["current"]:
        return "The thread that crashed:"
    return "1 thread:" if place["threads"] == 1 else f"{place['threads']} threads:"


def report(domain: str, time: datetime, crash: Crash, versions: dict[str, str]) -> str:
    """Return Markdown for a bug tracker. It is in English, as those are."""
    facts = {
        "Cause": crash.summary,
        "Time": time.isoformat(timespec="seconds"),
        "Running for": "it was starting"
        if crash.uptime is None
        else f"{crash.uptime:.0f} s",
        "Integrations in the process": ", ".join(sorted(crash.hosted)) or "none yet",
        **{f"Installed version of {name}": each for name, each in versions.items()},
        "Home Assistant": __version__,
        "Python": f"{platform.python_version()} on {platform.machine()}",
    }
    lines = [f"The sandbox that runs `{domain}` crashed.", ""]
    lines += (f"- {name}: {value}" for name, value in facts.items())
    if stack := stack_of(crash):
        lines += ("", "```text", stack, "```")
    return "\n".join(lines)
