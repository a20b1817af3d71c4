"""What of the file system a confined process gets. Both mechanisms give the same."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from glob import glob
from importlib.util import find_spec
import os
from pathlib import Path
import ssl
import sys
import zoneinfo

from sandbox_protocol.messages.keeper_pb2 import Policy

# Programs, libraries, and what they read to resolve names and check certificates.
# Home Assistant tells its kind of install by the files on the second line.
# Not all of /etc and /sys, since root needs no capability to read the keys there.
_SYSTEM = """
    /bin /lib /lib64 /sbin /usr /nix/store
    /.dockerenv /OFFICIAL_IMAGE /run/.containerenv
    /etc/alpine-release /etc/alternatives /etc/ca-certificates /etc/crypto-policies
    /etc/fonts /etc/gai.conf /etc/group /etc/host.conf /etc/hosts /etc/ld.so.cache
    /etc/ld-musl-*.path /etc/localtime /etc/mime.types /etc/nsswitch.conf
    /etc/os-release /etc/passwd /etc/pki/ca-trust /etc/pki/tls/certs /etc/protocols
    /etc/resolv.conf /etc/services /etc/ssl/cert.pem /etc/ssl/certs
    /etc/ssl/openssl.cnf /etc/timezone
    /sys/block /sys/bus /sys/class /sys/dev /sys/devices /sys/fs/cgroup /sys/kernel/mm
"""
_DEVICES = "/dev/full /dev/null /dev/random /dev/urandom /dev/zero"
_CERTIFICATE_VARIABLES = ("CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE")
_PACKAGES = ("homeassistant", "sandbox_client", "sandbox_protocol")


class Access(IntEnum):
    """What may be done with a path and all below it."""

    READ = 1
    DEVICE = 2
    WRITE = 3


@dataclass(frozen=True, slots=True)
class View:
    """The paths that a process gets."""

    access: dict[Path, Access]
    """By real path."""
    links: dict[Path, Path]
    """Other names that must lead to these."""

    def access_to(self, *paths: Path) -> int:
        """Return the most that is given for any of these very paths, or 0."""
        return max((self.access.get(each, 0) for each in paths), default=0)

    def may_write(self, path: Path) -> bool:
        """Return whether a real path lies in a writable one."""
        return self.access_to(path, *path.parents) == Access.WRITE


def view_of(policy: Policy) -> View:
    """Return the view that a policy gives on this machine, as it is now."""
    wanted = {
        Access.READ: [*matches(_SYSTEM.split()), *python(), *policy.code],
        Access.DEVICE: matches([*_DEVICES.split(), *policy.devices]),
        Access.WRITE: [policy.home, policy.temp, *policy.write_paths],
    }
    wanted[Access.READ] += policy.read_paths
    hidden = Path(policy.hidden).resolve() if policy.hidden else None
    view = View({}, {})
    for access, names in wanted.items():
        for path in map(Path, filter(os.path.exists, names)):
            if (real := path.resolve()) != path:
                view.links[path] = real
            view.access.update(dict.fromkeys(_around(real, hidden), access))
    return view


def matches(patterns: list[str]) -> list[str]:
    """Return the paths that match any of these patterns."""
    return [path for each in patterns for path in glob(each)]  # noqa: PTH207


def python() -> list[str]:
    """Return where this interpreter, its packages, certificates and zones are."""
    specs = filter(None, map(find_spec, _PACKAGES))
    certificates = ssl.get_default_verify_paths()
    names = (
        *(sys.prefix, sys.base_prefix, sys.executable, *sys.path),
        # For a virtual environment that is also the config folder.
        *(f"{sys.prefix}/pyvenv.cfg", f"{sys.prefix}/bin"),
        *(each for spec in specs for each in spec.submodule_search_locations or ()),
        *(certificates.cafile, certificates.capath),
        *zoneinfo.TZPATH,
        *map(os.environ.get, _CERTIFICATE_VARIABLES),
        *os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep),
        *os.environ.get("LD_PRELOAD", "").replace(os.pathsep, " ").split(),
    )
    # An empty or relative entry would mean the working folder, which is the root.
    return [name for name in names if name and name.startswith("/") and name != "/"]


def _around(path: Path, hidden: Path | None) -> Iterator[Path]:
    """Yield paths that together are all of `path` but `hidden`."""
    # `is_relative_to` would take a tenth of a keeper's start.
    if hidden is None or hidden.parts[: len(path.parts)] != path.parts:
        yield path
    elif path != hidden:
        for each in path.iterdir():
            if not each.is_symlink():
                yield from _around(each, hidden)
