"""Pairing and unpairing. They are no actions, since a trace would keep the code."""

from collections.abc import Mapping
import sys
from typing import Any, Final

from homeassistant.core import HomeAssistant
from homeassistant.exceptions import ServiceValidationError
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.typing import VolDictType

from sandbox_protocol.errors import CodeError
from sandbox_protocol.link.codes import key_in
from sandbox_protocol.text import one_line

from ...ha.releases import vol
from ...loading.stand_in import DATA_STAND_INS
from ...model.const import DOMAIN, GROUP_NAME, MAIN
from ...model.limits import CODE_SECONDS
from ...placement.names import group_named
from ...supervision.remote.machines import DATA_MACHINES
from ..services import Command
from . import command_lines

_GROUP: Final[VolDictType] = {vol.Required("group"): cv.string}


async def _async_pair(hass: HomeAssistant, data: Mapping[str, Any]) -> dict[str, Any]:
    group = await _async_group(hass, data["group"])
    if not GROUP_NAME.fullmatch(group):
        raise _refusal("bad_sandbox_name", group)
    if group == MAIN:
        raise _refusal("cannot_pair_itself", group)
    if hass.data[DATA_STAND_INS].manager.settings.of(group).external:
        raise _refusal("cannot_pair_external", group)
    code = hass.data[DATA_MACHINES].async_new_code(group)
    commands = [
        {
            "url": url,
            "python": command_lines.with_python(group, url, code.text),
            "docker": command_lines.with_docker(group, url, code.text),
        }
        for url in command_lines.async_urls(hass, data.get("url"))
    ]
    return {
        "group": group,
        "code": code.text,
        "expires": code.expires.isoformat(),
        "seconds": CODE_SECONDS,
        "command": commands[0]["python"],
        "commands": commands,
        "install": command_lines.to_install(),
        "python": "{}.{}".format(*sys.version_info),
    }


async def _async_check_code(
    hass: HomeAssistant, data: Mapping[str, Any]
) -> dict[str, Any]:
    try:
        key = key_in(data["code"])
    except CodeError:
        return {"is_open": False}
    held = hass.data[DATA_MACHINES].find(key.id)
    return {"is_open": bool(held and held.key == key)}


async def _async_unpair(hass: HomeAssistant, data: Mapping[str, Any]) -> dict[str, Any]:
    group, machines = await _async_group(hass, data["group"]), hass.data[DATA_MACHINES]
    was_remote = machines.get(group) is not None
    # This voids its codes, which a sandbox can have before it is remote.
    await machines.async_unpair(group, run_here=data["run_here"])
    if not was_remote:
        raise _refusal("not_remote", group)
    return {"group": group}


async def _async_group(hass: HomeAssistant, text: str) -> str:
    placer = hass.data[DATA_STAND_INS].placer
    return await hass.async_add_executor_job(group_named, placer, text)


def _refusal(key: str, name: str) -> ServiceValidationError:
    return ServiceValidationError(
        translation_domain=DOMAIN,
        translation_key=key,
        translation_placeholders={"name": one_line(name, 100)},
    )


COMMANDS: Final = {
    "pair": Command(_async_pair, {**_GROUP, vol.Optional("url"): cv.string}),
    "check_code": Command(_async_check_code, {vol.Required("code"): cv.string}),
    "unpair": Command(
        _async_unpair, {**_GROUP, vol.Optional("run_here", default=False): cv.boolean}
    ),
}
