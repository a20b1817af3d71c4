"""How two peers agree that they can work together."""

from typing import Final

from ..errors import HandshakeError
from ..messages.channel_pb2 import Ready, Welcome
from ..text import one_line

# Raise both with any change to the messages: no code is kept for an older peer.
MIN_PROTOCOL: Final = 3
MAX_PROTOCOL: Final = 3


def ready(group: str, home_assistant: str) -> Ready:
    """Return a child's first message."""
    return Ready(
        min_protocol=MIN_PROTOCOL,
        max_protocol=MAX_PROTOCOL,
        home_assistant=home_assistant,
        group=group,
    )


def welcome(child: Ready, group: str, home_assistant: str) -> Welcome:
    """Return main's answer, with the newest protocol that both speak."""
    protocol = min(child.max_protocol, MAX_PROTOCOL)
    if protocol < max(child.min_protocol, MIN_PROTOCOL):
        raise HandshakeError(
            f"The client speaks protocol {child.min_protocol} to {child.max_protocol}"
            f" and the host {MIN_PROTOCOL} to {MAX_PROTOCOL}. Upgrade the older one"
        )
    # Registry rows and entity properties cross in the shape of the running release.
    if child.home_assistant != home_assistant:
        raise HandshakeError(
            f"The client runs Home Assistant {one_line(child.home_assistant)} and the"
            f" host {home_assistant}. Install the same release for both"
        )
    if child.group != group:
        raise HandshakeError(
            f"The client is for group {one_line(child.group)}, not for {group}"
        )
    return Welcome(protocol=protocol)
