"""Has each sandbox take its part in "check configuration"."""

import asyncio
from typing import TYPE_CHECKING

from homeassistant.core import HomeAssistant
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.check_config import HomeAssistantConfig

from sandbox_protocol.messages import configuration_pb2 as pb
from sandbox_protocol.text import printable

from .._seams.checking import open_check
from ..limits import CHECK_SECONDS, MAX_FINDINGS
from ..stand_ins import DATA_STAND_INS
from .sections import Section, named_in, read_config, section_of

if TYPE_CHECKING:
    from ..stand_in import StandIn


def add_to_checks(hass: HomeAssistant) -> None:
    """Have each check of the configuration ask the sandboxes too."""
    open_check(hass, async_add_findings)


async def async_add_findings(hass: HomeAssistant, result: HomeAssistantConfig) -> None:
    """Add what the sandboxes find in their sections to main's own result."""
    by_domain = hass.data[DATA_STAND_INS].by_domain
    if not (domains := sorted(named_in(result) & by_domain.keys())):
        return
    config_dir = hass.config.config_dir
    try:
        config = await hass.async_add_executor_job(read_config, config_dir)
    except (HomeAssistantError, OSError) as err:
        result.add_error(f"The configuration changed while it was checked: {err}")
        return
    checks = (
        _async_check(by_domain[each], section_of(config, [each], config_dir))
        for each in domains
    )
    for domain, findings in zip(domains, await asyncio.gather(*checks), strict=True):
        for message in findings.errors[:MAX_FINDINGS]:
            result.add_error(printable(message), domain)
        for message in findings.warnings[:MAX_FINDINGS]:
            result.add_warning(printable(message), domain)


async def _async_check(stand_in: StandIn, section: Section) -> pb.Findings:
    try:
        async with asyncio.timeout(CHECK_SECONDS):
            bridge = await stand_in.async_bridge()
            request = pb.CheckSection(
                integration=stand_in.domain,
                section=section.message(bridge.channel.codec.values),
            )
            return await bridge.call(request, pb.Findings)
    except TimeoutError:
        cause = f"its sandbox did not answer within {CHECK_SECONDS} s"
    except Exception as err:  # noqa: BLE001
        cause = str(err)
    # Only a warning, since a restart may be just what a broken sandbox needs.
    warning = f"The configuration of {stand_in.domain} was not checked: {cause}"
    return pb.Findings(warnings=[printable(warning)])
