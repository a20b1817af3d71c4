"""Opens what lies below a trusted folder, and follows no link on the way."""

from sandbox_protocol.folders.nofollow import open_file, open_folder

__all__ = ["open_file", "open_folder"]
