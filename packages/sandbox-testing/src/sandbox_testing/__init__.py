"""A pytest plugin for an integration's own tests, and real homes to compare."""

from ._client import Client
from ._comparing import compare
from ._errors import CommandError
from ._home import Home
from ._twin import See, twin
from ._waiting import eventually

# `pytest -p sandbox_testing` finds the plugin by this. Importing the package does not.
pytest_plugins = [f"{__name__}._plugin"]

__all__ = ["Client", "CommandError", "Home", "See", "compare", "eventually", "twin"]
