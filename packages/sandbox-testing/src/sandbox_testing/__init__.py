"""Run real Home Assistant processes, with and without the sandbox, and compare them."""

from ._client import Client
from ._comparing import compare
from ._errors import CommandError
from ._home import Home
from ._twin import See, twin
from ._waiting import eventually

__all__ = ["Client", "CommandError", "Home", "See", "compare", "eventually", "twin"]
