"""The loader's view of an integration.

The loader insists on its own `Integration` class, and imports the real package on
any miss in its caches. So a stand-in is the real object, with its imports replaced.
This module imports nothing of ours, since `boot` needs it whatever else is broken.
"""

from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any, NoReturn

from homeassistant.core import HomeAssistant
from homeassistant.loader import Integration

NEEDS = (
    "homeassistant.loader:Integration._all_dependencies",
    "homeassistant.loader:Integration._cache",
    "homeassistant.loader:Integration._get_component",
    "homeassistant.loader:Integration._import_platform",
    "homeassistant.loader:Integration._top_level_files",
    "homeassistant.loader:Integration.resolve_from_root",
)

_DATA_FILES = frozenset(
    {
        "brand",
        "conditions.yaml",
        "icons.json",
        "services.yaml",
        "translations",
        "triggers.yaml",
    }
)


def on_resolve(place: Callable[[HomeAssistant, Integration], None]) -> None:
    """Have `place` see each integration before the loader does, in its thread."""
    resolve: Any = Integration.resolve_from_root
    if getattr(resolve, "place", None) is place:
        return

    def resolve_from_root(hass: HomeAssistant, *args: Any) -> Integration | None:
        integration: Integration | None = resolve(hass, *args)
        if integration:
            place(hass, integration)
        return integration

    vars(resolve_from_root)["place"] = place
    Integration.resolve_from_root = staticmethod(resolve_from_root)  # type: ignore[assignment, method-assign]


def replace_code(
    integration: Integration,
    component: ModuleType,
    platforms: Mapping[str, ModuleType],
    dependencies: list[str],
    after_dependencies: list[str],
) -> None:
    """Make an integration load these modules, and need only these dependencies."""
    files = integration._top_level_files
    present = {name for name in platforms if name in files or f"{name}.py" in files}

    def get_component(preload_platforms: bool = False) -> ModuleType:
        integration._cache[integration.domain] = component
        return component

    def import_platform(platform_name: str) -> ModuleType:
        if platform_name not in present:
            name = f"{integration.pkg_path}.{platform_name}"
            raise ModuleNotFoundError(f"No module named '{name}'", name=name)
        return platforms[platform_name]

    _override(integration, get_component, import_platform, present, dependencies)
    vars(integration)["after_dependencies"] = after_dependencies


def block(integration: Integration, reason: str) -> None:
    """Make an integration impossible to load."""

    def refuse(*args: Any) -> NoReturn:
        raise ImportError(f"{integration.domain} cannot be loaded. {reason}")

    _override(integration, refuse, refuse, set(), [])
    vars(integration)["disabled"] = reason


def _override(
    integration: Integration,
    get_component: Callable[..., ModuleType],
    import_platform: Callable[[str], ModuleType],
    platforms: set[str],
    dependencies: list[str],
) -> None:
    # The manifest stays as it is, for the frontend. These take precedence over it.
    vars(integration).update(
        _get_component=get_component,
        _import_platform=import_platform,
        _top_level_files=(integration._top_level_files & _DATA_FILES) | platforms,
        _all_dependencies=None,
        dependencies=dependencies,
        after_dependencies=[],
        requirements=[],
    )
