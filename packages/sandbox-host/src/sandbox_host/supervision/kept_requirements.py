"""A group's requirements as they were before an update. Everything here blocks.

They are hard links, which `GroupFolders.own_requirements` parts before an installer
runs. Without them, going back installs what the previous manifest lists.
"""

import os
from pathlib import Path
import shutil

from sandbox_protocol.folders.tidying import remove_tree

from ..model.const import KEPT_REQUIREMENTS_FOLDER
from ..model.folders import GroupFolders
from ..util.disk import listing


def keep(folders: GroupFolders, domain: str) -> None:
    """Keep the requirements for one integration, if that can be done."""
    staging = (kept := _place(folders, domain)).with_name("new")
    try:
        shutil.copytree(
            folders.requirements, staging, symlinks=True, copy_function=os.link
        )
        staging.rename(kept)
    except OSError:
        drop(folders.config, domain)


def put_back(folders: GroupFolders, domain: str) -> None:
    """Give a group what is kept for one of its integrations. No process may run."""
    if (kept := _place(folders, domain)).is_dir():
        remove_tree(folders.requirements)
        folders.requirements.parent.mkdir(parents=True, exist_ok=True)
        kept.rename(folders.requirements)
        drop_others(folders, domain)
    drop(folders.config, domain)


def drop(config_dir: Path, domain: str) -> None:
    """Remove what is kept for an integration."""
    remove_tree(config_dir / KEPT_REQUIREMENTS_FOLDER / domain)


def drop_others(folders: GroupFolders, domain: str) -> None:
    """Keep a neighbour's going back from undoing what changes for this integration."""
    for other in set(listing(folders.config / KEPT_REQUIREMENTS_FOLDER)) - {domain}:
        if _place(folders, other).exists():
            drop(folders.config, other)


def _place(folders: GroupFolders, domain: str) -> Path:
    group, release = folders.requirements.parts[-2:]
    return folders.config / KEPT_REQUIREMENTS_FOLDER / domain / group / release
