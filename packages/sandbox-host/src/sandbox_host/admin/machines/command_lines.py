"""What a user pastes into a shell on another machine."""

from contextlib import suppress
from ipaddress import ip_address
import shlex
import socket

from homeassistant.const import SERVER_PORT, __version__
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.network import NoURLAvailableError, get_url
from homeassistant.util.network import is_ip_address, is_loopback
from yarl import URL

_SCHEMES = {"http": "ws", "https": "wss", "ws": "ws", "wss": "wss"}
_KEEP = ".local/share/hass-sandbox"


def with_python(group: str, url: str, code: str) -> str:
    """Return the command that pairs a client which is installed there."""
    words = shlex.join(["--name", group, "--url", url, "--pair", code])
    # The shell does not expand a tilde in quotes.
    keep = f"~/{shlex.quote(f'{_KEEP}/{group}')}"
    return f"python -m sandbox_client {words} --keep {keep}"


def with_docker(group: str, url: str, code: str) -> str:
    """Return the command that builds and pairs a client, in a checkout."""
    values = {"GROUP": group, "URL": url, "PAIR": code}
    variables = " ".join(f"{k}={shlex.quote(v)}" for k, v in values.items())
    return f"{variables} docker compose -f deploy/compose.yaml up -d"


def to_install() -> str:
    """Return the command that installs a client for this home, in a checkout."""
    packages = "./packages/sandbox-protocol ./packages/sandbox-client"
    return f"pip install homeassistant=={__version__} {packages}"


@callback
def async_urls(hass: HomeAssistant, seen_at: str | None = None) -> list[str]:
    """Return where another machine may reach this home, the likeliest first.

    `seen_at` is the address that the user's browser has.
    """
    known = [_home_url(hass), seen_at, _home_url(hass, prefer_external=True)]
    urls = [url for each in known if each and (url := _for_a_client(each))]
    if not urls:
        api = hass.config.api
        scheme = "wss" if api and api.use_ssl else "ws"
        return [f"{scheme}://{socket.gethostname()}:{api.port if api else SERVER_PORT}"]
    return [*dict.fromkeys(urls)]


def _home_url(hass: HomeAssistant, prefer_external: bool | None = None) -> str | None:
    with suppress(NoURLAvailableError):
        return get_url(hass, prefer_external=prefer_external)
    return None


def _for_a_client(text: str) -> str | None:
    """Return a web address as a client's, unless only this machine can use it."""
    with suppress(ValueError):
        url = URL(text.strip())
        if url.scheme in _SCHEMES and url.host and not _is_this_machine(url.host):
            return str(url.origin().with_scheme(_SCHEMES[url.scheme]))
    return None


def _is_this_machine(host: str) -> bool:
    if is_ip_address(host):
        return is_loopback(address := ip_address(host)) or address.is_unspecified
    return host.rpartition(".")[2] == "localhost"
