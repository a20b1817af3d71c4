"""Tells the user which sandbox has used up its room on the disk."""

from collections.abc import Callable, Collection
import logging

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.messages.keeper_pb2 import Disk, Policy

from ...model.const import DOMAIN, PRIVATE_FOLDER
from ...util.markdown import code
from ...util.phrases import Phrase
from ..endings import ending

_LOGGER = logging.getLogger(__name__)

PREFIX = "disk_"

_FILLERS: HassKey[set[str]] = HassKey("sandbox.disk_fillers")


def cause_of(disk: Disk, policy: Policy) -> Phrase:
    """Return why a process was ended, or is held."""
    if disk.is_over_quota:
        return ending("over_disk", used=disk.used, limit=policy.limits.disk)
    return ending("disk_full", used=disk.used)


@callback
def async_watch(
    hass: HomeAssistant,
    policy: Policy,
    members: Callable[[], Collection[str]],
    on_freed: Callable[[], None],
) -> Callable[[Disk], None]:
    """Return what follows the reports on a process that is about to start.

    Its policy is told whether the process before it has filled the disk.
    """
    fillers = hass.data.setdefault(_FILLERS, set())
    policy.has_filled_disk = policy.group in fillers
    fillers.discard(policy.group)
    issue = ir.async_get(hass).async_get_issue(DOMAIN, PREFIX + policy.group)
    # That it was restarted stays true until it has another limit.
    if issue and issue.data != _data(policy, is_held=False):
        ir.async_delete_issue(hass, DOMAIN, issue.issue_id)

    def on_disk(disk: Disk) -> None:
        _show(hass, policy, members(), disk)
        if disk.state == Disk.STATE_FREED:
            fillers.discard(policy.group)
            on_freed()
        elif not disk.is_over_quota:
            fillers.add(policy.group)

    return on_disk


def _show(
    hass: HomeAssistant, policy: Policy, domains: Collection[str], disk: Disk
) -> None:
    group, is_held = policy.group, disk.state == Disk.STATE_HELD
    if disk.state != Disk.STATE_FILLED:
        # To have ignored a restart must not hide that it is held.
        ir.async_delete_issue(hass, DOMAIN, PREFIX + group)
    if disk.state == Disk.STATE_FREED:
        return
    if is_held:
        cause = cause_of(disk, policy).in_english()
        _LOGGER.warning("Sandbox %s may not write: %s", group, cause)
    key = "disk_quota" if disk.is_over_quota else "disk_low"
    ir.async_create_issue(
        hass,
        DOMAIN,
        PREFIX + group,
        data=_data(policy, is_held=is_held),
        is_fixable=False,
        issue_domain=next(iter(domains)) if len(domains) == 1 else None,
        severity=ir.IssueSeverity.ERROR if is_held else ir.IssueSeverity.WARNING,
        translation_key=f"{key}_held" if is_held else key,
        translation_placeholders={
            "integrations": ", ".join(sorted(domains)) or group,
            "group": group,
            "folder": code(f"{PRIVATE_FOLDER}/{group}"),
            "used": str(disk.used),
            "limit": str(policy.limits.disk),
        },
    )


def _data(policy: Policy, *, is_held: bool) -> dict[str, str | int | float | None]:
    return {"limit": policy.limits.disk, "is_held": is_held}
