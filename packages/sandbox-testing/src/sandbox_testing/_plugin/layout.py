"""Which integration a test is for, going by the folders around it."""

from pathlib import Path
import sys
from types import ModuleType

# Where the harness has `async_fire_time_changed`: for custom integrations, and in Core.
_HARNESS_HELPERS = ("pytest_homeassistant_custom_component.common", "tests.common")


def harness_helpers() -> list[ModuleType]:
    """Return the harness's module of helpers, if the tests have imported it."""
    modules = filter(None, map(sys.modules.get, _HARNESS_HELPERS))
    return [each for each in modules if hasattr(each, "_async_fire_time_changed")]


def is_like_core(root: Path) -> bool:
    """Return whether a checkout has Home Assistant Core's layout of tests."""
    return (root / "tests" / "components").is_dir() and (
        root / "tests" / "common.py"
    ).is_file()


def built_in_under_test(path: Path) -> str | None:
    """Return the domain of a file under `tests/components/<domain>/`."""
    for folder in path.parents:
        if folder.parts[-3:-1] == ("tests", "components"):
            return folder.name
    return None


def custom_under_test(path: Path, root: Path) -> list[str]:
    """Return the integrations in the nearest `custom_components` of a checkout.

    One among the tests, or that is a link, is taken for a fixture.
    """
    for folder in (
        root,
        *(each for each in path.parents if "tests" not in each.parts[-2:]),
    ):
        manifests = folder.glob("custom_components/*/manifest.json")
        if found := sorted(
            e.parent.name for e in manifests if not e.parent.is_symlink()
        ):
            return found
    return []
