"""What a keeper gets of this machine's own environment."""

from collections.abc import Iterable
from fnmatch import translate
import os
from pathlib import Path
import re

from ..limits import INSTALL_HTTP_SECONDS

MECHANISM_VARIABLE = "HASS_SANDBOX_CONFINEMENT"

# What Python and libraries need. Any other variable may hold a secret.
_FOR_ALL = (
    *("HOME", "LANG", "LANGUAGE", "LC_*", "PATH", "PYTHON*", "TZ"),
    *("LD_LIBRARY_PATH", "LD_PRELOAD", "MALLOC_*"),
    *("CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "SSL_CERT_DIR", "SSL_CERT_FILE"),
)
_THIS_PYTHON = ("PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE")
_PROXIES = ("*_PROXY", "*_proxy")
_FOR_INSTALLER = ("UV_*", "HTTP_TIMEOUT", *_PROXIES)
_UV_CONFIG = ("~/.config/uv/uv.toml", "/etc/uv/uv.toml")


def wanted_mechanism() -> str:
    """Return the confinement that this machine is to use. Empty is the best."""
    return os.environ.get(MECHANISM_VARIABLE, "")


def uv_config() -> Path | None:
    """Return the file that uv would take its indexes from. This blocks."""
    names = filter(None, (os.environ.get("UV_CONFIG_FILE"), *_UV_CONFIG))
    paths = (Path(name).expanduser().absolute() for name in names)
    return next(filter(os.path.isfile, paths), None)


def child_environment(roots: Iterable[Path] = (), python: str = "") -> dict[str, str]:
    """Return the variables for integrations. A proxy's password is not among them.

    `roots` hold the client and the protocol, where those are not installed. Another
    interpreter than this one has its own packages, the client among them.
    """
    proxies = {k: v for k, v in _variables(_PROXIES).items() if "@" not in v}
    variables = _variables(_FOR_ALL) | proxies
    # Home Assistant's images have jemalloc run a thread, and the last option wins.
    # With a second thread, a process neither forks safely nor gets a user namespace.
    if options := variables.get("MALLOC_CONF"):
        variables["MALLOC_CONF"] = f"{options},background_thread:false"
    if python:
        return {k: v for k, v in variables.items() if k not in _THIS_PYTHON}
    search = variables.get("PYTHONPATH")
    if folders := [*roots, *(search.split(os.pathsep) if search else ())]:
        # The process starts in another folder.
        variables["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, folders))
    return variables


def installer_environment(
    roots: Iterable[Path] = (), python: str = ""
) -> dict[str, str]:
    """Return the variables for installing, which say where packages come from.

    This blocks.
    """
    variables = {"HTTP_TIMEOUT": str(INSTALL_HTTP_SECONDS)}
    variables |= child_environment(roots, python) | _variables(_FOR_INSTALLER)
    if config := uv_config():
        variables["UV_CONFIG_FILE"] = str(config)
    return variables


def _variables(patterns: Iterable[str]) -> dict[str, str]:
    is_wanted = re.compile("|".join(map(translate, patterns))).match
    return {name: os.environ[name] for name in os.environ if is_wanted(name)}
