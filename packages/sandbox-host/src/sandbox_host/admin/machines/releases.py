"""Puts into words how a client's release differs from main's, and the step to take."""

from typing import Final

from homeassistant.const import __version__
from homeassistant.core import HomeAssistant, callback
from homeassistant.loader import async_get_loaded_integration

from sandbox_protocol.limits import MIB, UPDATE_ROOM_BYTES
from sandbox_protocol.messages.remote.releases_pb2 import Failure, Installation

from ...model.const import DOMAIN
from ...util.markdown import code
from ...util.phrases import Phrase
from .command_lines import to_install

_FROM_AN_IMAGE: Final = (Installation.CONTAINER, Installation.KUBERNETES)
# With these out of the way, a client updates itself, however it is installed.
_OBSTACLES: Final = {
    Failure.NO_ROOM: Phrase(
        "release_step.no_room", {"size": f"{UPDATE_ROOM_BYTES // MIB} MiB"}
    ),
    Failure.NO_PACKAGES: Phrase("release_step.no_packages"),
}


def is_only_completed(theirs: Installation) -> bool:
    """Return whether a client has main's release, and is adding libraries to it."""
    is_same = theirs.home_assistant == __version__
    return is_same and theirs.is_bare and theirs.will_update


def needs_help(theirs: Installation) -> bool:
    """Return whether a client cannot be left to update itself."""
    return bool(theirs.failure.cause) or not theirs.will_update


@callback
def async_both(hass: HomeAssistant, theirs: Installation) -> dict[str, str]:
    """Return the names of the two releases, in Markdown."""
    if theirs.home_assistant != __version__:
        return {
            "theirs": code(f"Home Assistant {theirs.home_assistant}"),
            "ours": code(f"Home Assistant {__version__}"),
        }
    version = async_get_loaded_integration(hass, DOMAIN).version or __version__
    return {
        "theirs": Phrase("release_step.other_build").in_words(hass),
        "ours": code(f"Sandbox {version}"),
    }


def steps(theirs: Installation) -> list[Phrase]:
    """Return why a client has not updated itself, and what the user can do."""
    failure = theirs.failure
    if failure.cause in _OBSTACLES:
        step = _OBSTACLES[failure.cause]
    elif theirs.kind in _FROM_AN_IMAGE:
        step = Phrase("release_step.image")
    elif failure.cause == Failure.PYTHON_TOO_OLD:
        step = Phrase("release_step.python")
    else:
        step = Phrase("release_step.by_hand", {"command": to_install()})
    why = Phrase("release_step.failed", {"cause": failure.detail})
    return [why, step] if failure.cause else [step]
