"""The errors of the wire. Each says whose fault it was."""


class SandboxError(Exception):
    """Base class of the errors in this package."""


class ProtocolError(SandboxError):
    """The peer sent something that the protocol does not allow."""


class HandshakeError(SandboxError):
    """The two sides cannot work together."""


class EncodeError(SandboxError):
    """This side tried to send what does not fit. The channel is unharmed."""


class ChannelClosedError(SandboxError):
    """The peer is gone."""


class LinkEndedError(ChannelClosedError):
    """The other machine has ended the link, for the reason that it gives."""


class LinkCutError(LinkEndedError):
    """The other machine was out of reach for longer than a link lasts."""


class RemoteError(SandboxError):
    """The peer raised an error of a class that this side does not know."""


class UnsupportedUrlError(SandboxError):
    """A URL names no transport that exists."""


class CodeError(SandboxError):
    """What the user gave as a pairing code is none."""
