"""Copy the host into core, and give it public hooks in place of its seams."""

import json
from pathlib import Path
import re
import shutil
import subprocess
import sys
from tempfile import TemporaryDirectory

ROOT = Path(__file__).parents[2]
HOST = ROOT / "packages/sandbox-host/src/sandbox_host"
CORE_PATCH = ROOT / "vendoring/core.patch"
SEAMS_PATCH = ROOT / "vendoring/seams.patch"

_LACKS_NOTHING = '''"""Built in, Sandbox is released with the core that it fits."""


def verify() -> list[str]:
    """Return the missing names without which no integration can run."""
    return []


def lacking(capability: str) -> list[str]:
    """Return the missing names that one capability needs."""
    return []
'''


def main(given: Path) -> None:
    """Change nothing unless all of it can be done."""
    core = given if (given / "loader.py").is_file() else given / "homeassistant"
    if not (core / "loader.py").is_file():
        sys.exit(f"{given} neither is nor holds the homeassistant package")
    is_patched = _patch(core, CORE_PATCH, "--dry-run", "--reverse") is None
    if not is_patched and (misfit := _patch(core, CORE_PATCH, "--dry-run")):
        sys.exit(f"{CORE_PATCH.name} does not fit this release:\n{misfit}")
    target = core / "components/sandbox"
    with TemporaryDirectory(dir=target.parent, prefix=".sandbox-") as staging:
        copy_host(new := Path(staging, "new"))
        _adapt_manifest(new, core)
        failure = _patch(new, SEAMS_PATCH) or (
            None if is_patched else _patch(core, CORE_PATCH)
        )
        if failure:
            sys.exit(failure)
        if target.exists():
            target.rename(Path(staging, "old"))
        new.rename(target)
    print(
        f"Sandbox is in {target}.\nInstall sandbox-protocol and sandbox-client from"
        " this checkout with the Python that runs it."
    )


def copy_host(target: Path) -> None:
    """Copy the host, less its list of needs: built in, it fits its release."""
    shutil.copytree(HOST, target, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(target / "translations/en.json", target / "strings.json")
    (target / "ha/required_names.py").unlink()
    (target / "ha/check.py").write_text(_LACKS_NOTHING)


def _adapt_manifest(folder: Path, core: Path) -> None:
    """A built-in integration has no version, and pins what it requires."""
    manifest = json.loads((path := folder / "manifest.json").read_text())
    constraints = (core / "package_constraints.txt").read_text()
    manifest["requirements"] = re.findall(r"(?m)^protobuf==.*", constraints)
    del manifest["version"]
    path.write_text(f"{json.dumps(manifest, indent=2)}\n")


def _patch(folder: Path, patch: Path, *options: str) -> str | None:
    """Apply a patch, and return why not if it fails."""
    command = ("patch", "--strip=1", "--force", "--fuzz=0", "--no-backup-if-mismatch")
    done = subprocess.run(
        (*command, *options, f"--input={patch}"),
        cwd=folder,
        capture_output=True,
        check=False,
        text=True,
    )
    return f"{done.stdout}{done.stderr}" if done.returncode else None


if __name__ == "__main__":
    main(Path(sys.argv[1]))
