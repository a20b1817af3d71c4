"""The agent's own errors. Each message is for the user."""

from sandbox_protocol import SandboxError


class CommandError(SandboxError):
    """The command cannot work as it is, so trying again would not help."""


class DialError(SandboxError):
    """Main is out of reach, which may pass."""


class UnknownKeyError(DialError):
    """Whatever has answered does not take a key. It may not have been main."""
