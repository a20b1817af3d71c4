"""The files of a sandboxed custom integration that main itself reads.

Home Assistant trusts these: it obeys YAML's tags, follows links, and lets one bad file
fail a request about all integrations. And it reads them at any later time. So the
loader is given a folder of main's own, with checked copies.
"""

from .copy import CheckedCopy, copy_checked

__all__ = ["CheckedCopy", "copy_checked"]
