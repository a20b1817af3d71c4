"""The admin panel: its WebSocket commands, and in `web` the page that uses them."""

from homeassistant.core import HomeAssistant, callback
from homeassistant.setup import async_when_setup

from ..services import RESTART_ONLY, UPDATE, Command
from ..typed_names import by_domain
from ..websocket_api import register
from . import moves, options, permissions
from .feed import Feed, register_feed
from .integration import IntegrationFeed
from .overview import OverviewFeed
from .serving import async_serve

_FEEDS: dict[str, type[Feed]] = {
    "subscribe": OverviewFeed,
    "subscribe_integration": IntegrationFeed,
    "subscribe_options": options.OptionsFeed,
}
_COMMANDS = {
    "answer": Command(by_domain(permissions.async_answer), permissions.FIELDS),
    "preview_move": Command(moves.async_preview_move, moves.FIELDS),
    "restart_only": RESTART_ONLY,
    "set_options": Command(options.async_set, options.FIELDS),
    "update": UPDATE,
}


@callback
def async_setup(hass: HomeAssistant) -> None:
    """Register the commands, and the page if the home comes to have a frontend."""
    for name, feed in _FEEDS.items():
        register_feed(hass, name, feed)
    for name, command in _COMMANDS.items():
        register(hass, name, command)
    async_when_setup(hass, "frontend", async_serve)
