"""Keeps a child from filling the disk, on a file system that has no quotas.

The keeper measures, and ends a child that passes its quota or goes on writing to a disk
that is nearly full. Ending each successor too would never let it clean up, and giving
each some room would add up. So a successor without room is *held*: the kernel
lets it read and delete, and write nothing, until there is room again.
"""

from .quota import Quota

__all__ = ["Quota"]
