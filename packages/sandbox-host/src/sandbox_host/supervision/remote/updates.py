"""Gives a client what it needs to run the same release as main."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

from homeassistant.const import REQUIRED_PYTHON_VER, __version__
from homeassistant.core import HomeAssistant
from homeassistant.helpers.singleton import singleton
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol import ChannelClosedError, limits
from sandbox_protocol.link.secure import Connection
from sandbox_protocol.messages.remote.releases_pb2 import Installation, Release
from sandbox_protocol.releases import PACKAGES, digest, read_package

from ...util import bundle

# What the client and the protocol import. Home Assistant's constraints pick versions.
REQUIREMENTS = ("orjson", "protobuf", "psutil", "serialx")
_FINISH = ("-m", "sandbox_client.launch.remote.updating.equipping")


@dataclass(frozen=True, slots=True)
class _Offer:
    code: dict[str, str]
    """The digest of each package that main has."""
    frame: bytes


# Read once: an update of Sandbox replaces the files before main runs them.
_DATA_OFFER: HassKey[_Offer] = HassKey("sandbox.release")


async def async_fits(hass: HomeAssistant, installation: Installation) -> bool:
    """Return whether a client may run as it is. If not, ask it to update itself."""
    code = (await _async_offer(hass)).code
    may_add = installation.will_update and not hass.config.skip_pip
    return (
        installation.home_assistant == __version__
        and all(installation.code.get(name) == each for name, each in code.items())
        and not (installation.is_bare and may_add)
    )


async def async_send_release(hass: HomeAssistant, connection: Connection) -> None:
    """Send main's release, and return when the client is no longer building it."""
    frame = (await _async_offer(hass)).frame
    with suppress(ChannelClosedError, TimeoutError):
        async with asyncio.timeout(limits.RELEASE_SECONDS):
            await connection.async_send(frame)
            await connection.async_receive()
        for _ in range(int(limits.UPDATE_SECONDS / limits.BEAT_SECONDS)):
            async with asyncio.timeout(limits.BEAT_SECONDS * limits.RESUME_BEATS):
                await connection.async_receive()


@singleton(_DATA_OFFER, async_=True)
async def _async_offer(hass: HomeAssistant) -> _Offer:
    return await hass.async_add_executor_job(_read_offer)


def _read_offer() -> _Offer:
    found = {name: read_package(at) for name in PACKAGES if (at := bundle.find(name))}
    code = {name: digest(files) for name, files in found.items()}
    release = Release(
        home_assistant=__version__,
        python=REQUIRED_PYTHON_VER,
        requirements=REQUIREMENTS,
        finish=[*_FINISH, *(f"{name}={each}" for name, each in code.items())],
    )
    if len(found) == len(PACKAGES):
        with ZipFile(content := BytesIO(), "w", ZIP_DEFLATED) as archive:
            for files in found.values():
                for name, data in files.items():
                    archive.writestr(name, data)
        release.archive = content.getvalue()
    return _Offer(code, release.SerializeToString())
