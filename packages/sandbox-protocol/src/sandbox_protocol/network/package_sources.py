"""The proxies and package indexes that a machine's own configuration names."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
import re
import tomllib

# A variable may list several, each with a name and `=` before it.
_URL = re.compile(r"([a-z][a-z0-9+.-]*)://(?:[^/\s]*@)?([^/?#\s,]+)", re.IGNORECASE)


def proxy_urls(environment: Mapping[str, str]) -> set[str]:
    """Return the proxies of a process with these variables, without passwords."""
    return _urls_in(
        [
            value if "://" in value else f"http://{value}"
            for name, value in environment.items()
            if name.lower().endswith("_proxy") and name.lower() != "no_proxy"
        ]
    )


def installer_urls(environment: Mapping[str, str]) -> set[str]:
    """Return where an installer with these variables gets packages. This blocks."""
    settings: list[object] = [v for k, v in environment.items() if k.startswith("UV_")]
    if config := environment.get("UV_CONFIG_FILE"):
        # uv says what is wrong with its file.
        with suppress(OSError, ValueError):
            settings.append(tomllib.loads(Path(config).read_text("utf-8")))
    return proxy_urls(environment) | _urls_in(settings)


def _urls_in(settings: object) -> set[str]:
    found = (each for text in _texts(settings) for each in _URL.findall(text))
    return {f"{scheme}://{place}" for scheme, place in found}


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
