"""A host and a port, however they are written."""

from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address
import re
import socket
from typing import Final, NamedTuple, Self

from sandbox_protocol.network import Address, canonical

LOCALHOST: Final = "localhost"

# FFmpeg and go2rtc disagree on the port of RTSP over TLS.
_DEFAULT_PORTS: Final[Mapping[str, tuple[int, ...]]] = {
    **dict.fromkeys(("http", "mmsh", "ws"), (80,)),
    **dict.fromkeys(("https", "rtmps", "wss"), (443,)),
    **dict.fromkeys(("rtsps", "rtspx"), (322, 443)),
    **dict.fromkeys(("socks4", "socks4a", "socks5", "socks5h"), (1080,)),
    **dict.fromkeys(("rtp", "srt", "tcp", "tls", "udp"), ()),
    "ftp": (21,),
    "mms": (1755,),
    "mqtt": (1883,),
    "mqtts": (8883,),
    "mysql": (3306,),
    "postgresql": (5432,),
    "redis": (6379,),
    "rtmp": (1935,),
    "rtsp": (554,),
}

_NAME = re.compile(r"(?=.{1,240}\Z)[\w-]+(\.[\w-]+)*", re.ASCII)
_NUMBERS = re.compile(r"((0x[0-9a-f]*|\d+)(\.|\Z)){1,4}", re.ASCII)
_PORT = re.compile(r"(\d{1,5})(\.0*)?", re.ASCII)
_URL = re.compile(r"(?:([a-z][a-z0-9+.-]*)://)?([^/?#]*)", re.IGNORECASE)
# FFmpeg needs no slashes, and takes a protocol within another, as in `cache:http:`.
_FETCHED = re.compile(
    rf"(?:[a-z]{{1,12}}[+:]){{0,8}}?({'|'.join(_DEFAULT_PORTS)}):/*(?=[^/ ])",
    re.IGNORECASE,
)
_DROPPED_FROM_URLS = str.maketrans("", "", "\t\r\n")


class Target(NamedTuple):
    """What a grant opens."""

    host: str
    """A name in lower case, or a canonical address."""
    port: int | None
    """None is every port."""

    @classmethod
    def parse(cls, value: str) -> Self:
        """Read `HOST:PORT` or `HOST:*`. Raise `ValueError` with the cause."""
        host, _, port = (each.strip() for each in value.rpartition(":"))
        if not host or "/" in value or (":" in host and host[0] != "["):
            raise ValueError(
                "give HOST:PORT, such as localhost:1883 or [::1]:1883, or HOST:* for"
                " every port"
            )
        return cls(host_of(host), None if port == "*" else port_of(port))

    def __str__(self) -> str:
        """Return it as a grant has it."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{host}:{self.port or '*'}"

    def has_port(self, port: int | None) -> bool:
        """Return whether a port is among its own."""
        return self.port in (None, port)


class Location(NamedTuple):
    """Where a URL leads, or a host that may have a port after it."""

    host: str
    port: int | None
    """The one that is written."""
    scheme: str

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read one. Raise `ValueError` if programs could disagree on it."""
        found = _URL.match(text.strip())
        assert found
        scheme, authority = (found[1] or "").lower(), found[2]
        # To a browser, a backslash ends the host.
        if "\\" in authority and scheme.startswith("http"):
            raise ValueError("a URL has no backslash")
        host = authority.rpartition("@")[2] if scheme else authority
        port = ""
        if "]:" in host or host.count(":") == 1:
            host, _, port = host.rpartition(":")
        return cls(host_of(host), port_of(port) if port else None, scheme)

    @property
    def ports(self) -> tuple[int, ...]:
        """Return each port that it may mean. There is none if that is unknown."""
        return (self.port,) if self.port else _DEFAULT_PORTS.get(self.scheme, ())


def as_fetched(text: str) -> str | None:
    """Return the URL that a program could open for some text, if any."""
    text = text.strip().translate(_DROPPED_FROM_URLS)
    found = _FETCHED.match(text)
    return f"{found[1]}://{text[found.end() :]}" if found else None


def host_of(text: str) -> str:
    """Return the one spelling of a host. Raise `ValueError` if it is none."""
    host = text.strip().lower()
    with suppress(ValueError, OSError):
        if ":" in host:
            return str(canonical(host.removeprefix("[").removesuffix("]")))
        host = (host if host.isascii() else host.encode("idna").decode()).rstrip(".")
        if _NUMBERS.fullmatch(host):
            # The C library takes `127.1` and `0x7f000001` for addresses too.
            return str(canonical(socket.inet_aton(host)))
        if _NAME.fullmatch(host):
            return host
    raise ValueError("a host is a name or an IP address")


def port_of(value: object) -> int:
    """Return a port, which the frontend may send as a float. Raise `ValueError`."""
    found = _PORT.fullmatch(str(value).strip())
    if not found or not 0 < int(found[1]) < 2**16:
        raise ValueError("a port is a number from 1 to 65535")
    return int(found[1])


def address_of(host: str) -> Address | None:
    """Return the address that a host is, unless it is a name."""
    try:
        return ip_address(host)
    except ValueError:
        return None
