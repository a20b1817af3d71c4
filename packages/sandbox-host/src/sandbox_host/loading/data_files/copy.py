"""Makes the checked copy of an integration's data files. Everything here blocks."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from homeassistant.util.file import write_utf8_file

from sandbox_protocol.folders import nofollow

from ...model import limits
from .json_files import Translations, check_icons
from .manifest import MANIFEST, check_manifest
from .yaml_files import check_descriptions

type _Check = Callable[[bytes], bytes]

_FILES: dict[str, _Check] = {
    "conditions.yaml": check_descriptions,
    "icons.json": check_icons,
    "services.yaml": check_descriptions,
    "triggers.yaml": check_descriptions,
}


@dataclass
class CheckedCopy:
    """What became of an integration's data files."""

    names: frozenset[str]
    """All that is at the top of the integration's own folder."""
    gaps: list[tuple[str, str]] = field(default_factory=list)

    def refuse(self, path: PurePath, why: str) -> None:
        """Note that all or a part of a file is left out."""
        if len(self.gaps) < limits.MAX_GAPS:
            self.gaps.append(("file", f"{ascii(str(path))[1:-1]} ({why})"))


def copy_checked(source: Path, target: Path) -> CheckedCopy:
    """Make `target` hold what passes. Raise ValueError if the manifest does not."""
    try:
        copy = CheckedCopy(frozenset(nofollow.listing(source, PurePath())))
        content = nofollow.read_file(source, MANIFEST, limits.MAX_MANIFEST_BYTES)
    except OSError as err:
        raise ValueError(err.strerror) from err
    files = {MANIFEST: check_manifest(content, source.name, copy.refuse)}
    room = limits.MAX_DATA_BYTES
    for path, check in _candidates(source, copy):
        try:
            content = nofollow.read_file(source, path, limits.MAX_DATA_FILE_BYTES)
            if (room := room - len(content)) < 0:
                raise ValueError(f"the files have over {limits.MAX_DATA_BYTES} bytes")
            files[path] = check(content)
        except OSError as err:
            copy.refuse(path, str(err.strerror))
        except ValueError as err:
            copy.refuse(path, str(err))
    _mirror(files, target)
    return copy


def _candidates(source: Path, copy: CheckedCopy) -> Iterator[tuple[PurePath, _Check]]:
    for name, check in _FILES.items():
        if name in copy.names:
            yield PurePath(name), check
    translations = Translations(copy.refuse)
    languages = _inside(source, "translations", ".json", copy)
    # The other languages are checked against English.
    for path in sorted(languages, key=lambda each: each.stem != "en"):
        yield path, translations.check_of(path)
    for path in _inside(source, "brand", ".png", copy):
        yield path, bytes


def _inside(source: Path, name: str, suffix: str, copy: CheckedCopy) -> list[PurePath]:
    folder = PurePath(name)
    try:
        names = nofollow.listing(source, folder) if name in copy.names else []
    except OSError:
        copy.refuse(folder, "it is a link, or no folder that can be read")
        return []
    paths = [folder / each for each in names if each.endswith(suffix)]
    if len(paths) > limits.MAX_DATA_FILES:
        copy.refuse(folder, f"it has over {limits.MAX_DATA_FILES} files")
        return []
    return paths


def _mirror(files: dict[PurePath, bytes], target: Path) -> None:
    """Write only what differs. This runs at every start, and so mends a torn copy."""
    for path, content in files.items():
        with suppress(FileNotFoundError):
            if (target / path).read_bytes() == content:
                continue
        (target / path).parent.mkdir(parents=True, exist_ok=True)
        write_utf8_file(str(target / path), content, mode="wb")
    for folder, _, names in target.walk(top_down=False):
        for name in names:
            if (folder / name).relative_to(target) not in files:
                (folder / name).unlink()
        with suppress(OSError):
            folder.rmdir()
