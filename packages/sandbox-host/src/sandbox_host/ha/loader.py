"""The loader's view of an integration.

The loader insists on its own `Integration` class, and imports the real package on
any miss in its caches. So a stand-in is the real object, with its imports replaced.
This module imports nothing of ours, since `boot` needs it whatever else is broken.
"""

from collections.abc import Callable, Iterable, Mapping
from inspect import iscoroutinefunction, signature
from pathlib import Path
import sys
from types import ModuleType
from typing import Any, NoReturn

from homeassistant import loader
from homeassistant.core import HomeAssistant
from homeassistant.loader import Integration

_NOWHERE = ".cache/sandbox.nowhere"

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


type Load = Callable[[ModuleType], Integration | None]
"""The loader's own way to resolve one domain, from the root that it is given."""

type _Resolve = Callable[[HomeAssistant, ModuleType, str, Load], Integration | None]


def on_resolve(
    resolve: _Resolve, uninstalled: Callable[[HomeAssistant], Iterable[str]]
) -> None:
    """Have `resolve` answer for each domain, in the loader's thread.

    It is also asked for the `uninstalled` custom domains, which have no folder.
    """
    load: Any = Integration.resolve_from_root
    if getattr(load, "resolve", None) is resolve:
        return
    # Every integration is resolved through this, so it must fit what it wraps.
    signature(load).bind(HomeAssistant, ModuleType, str)
    if iscoroutinefunction(load):
        raise TypeError("The loader of this release resolves in the event loop")
    # Without this name, only git sources are lost.
    scan: Any = getattr(loader, "_get_custom_components", None)

    def resolve_from_root(
        hass: HomeAssistant, root: ModuleType, domain: str, *args: Any, **kwargs: Any
    ) -> Integration | None:
        return resolve(
            hass, root, domain, lambda root: load(hass, root, domain, *args, **kwargs)
        )

    def get_custom_components(
        hass: HomeAssistant, *args: Any, **kwargs: Any
    ) -> dict[str, Integration]:
        found: dict[str, Integration] = scan(hass, *args, **kwargs)
        root = sys.modules.get(loader.PACKAGE_CUSTOM_COMPONENTS)
        for domain in set(uninstalled(hass)).difference(found):
            if root and (integration := resolve_from_root(hass, root, domain)):
                found[domain] = integration
        return found

    vars(resolve_from_root)["resolve"] = resolve
    Integration.resolve_from_root = staticmethod(resolve_from_root)  # type: ignore[assignment,method-assign]
    if scan:
        loader._get_custom_components = get_custom_components


def file_names(integration: Integration) -> set[str]:
    """Return what the loader found at the top of an integration's folder."""
    return integration._top_level_files


def replace_code(
    integration: Integration,
    component: ModuleType,
    platforms: Mapping[str, ModuleType],
    dependencies: list[str],
    after_dependencies: list[str],
) -> None:
    """Make an integration load these modules, and need only these dependencies."""

    def get_component(preload_platforms: bool = False) -> ModuleType:
        integration._cache[integration.domain] = component
        return component

    def import_platform(platform_name: str) -> ModuleType:
        if platform_name not in platforms:
            name = f"{integration.pkg_path}.{platform_name}"
            raise ModuleNotFoundError(f"No module named '{name}'", name=name)
        return platforms[platform_name]

    _override(integration, get_component, import_platform, set(platforms), dependencies)
    vars(integration)["after_dependencies"] = after_dependencies


def block(integration: Integration, reason: str) -> None:
    """Make an integration impossible to load."""

    def refuse(*args: Any) -> NoReturn:
        raise ImportError(f"{integration.domain} cannot be loaded. {reason}")

    _override(integration, refuse, refuse, set(), [])
    vars(integration)["disabled"] = reason
    if not integration.is_built_in:
        # Nobody has checked its data files.
        integration.file_path = Path(integration.hass.config.path(_NOWHERE))
        integration._top_level_files = set()


def blocked(hass: HomeAssistant, domain: str, reason: str) -> Integration:
    """Return a custom integration that cannot be loaded, and hides a built-in one."""
    name = f"{loader.PACKAGE_CUSTOM_COMPONENTS}.{domain}"
    integration = Integration(hass, name, Path(), {"domain": domain, "name": domain})
    block(integration, reason)
    return integration


def _override(
    integration: Integration,
    get_component: Callable[..., ModuleType],
    import_platform: Callable[[str], ModuleType],
    platforms: set[str],
    dependencies: list[str],
) -> None:
    # Blocking must work in a release that lacks this name, too.
    files: set[str] = getattr(integration, "_top_level_files", set())
    # The manifest stays as it is, for the frontend. These take precedence over it.
    vars(integration).update(
        _get_component=get_component,
        _import_platform=import_platform,
        _top_level_files=(files & _DATA_FILES) | platforms,
        _all_dependencies=None,
        dependencies=dependencies,
        after_dependencies=[],
        requirements=[],
        # There is nothing to import, and at the start that thread has a long queue.
        import_executor=False,
    )
