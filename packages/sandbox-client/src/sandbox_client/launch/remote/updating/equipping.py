"""Completes the environment that runs this module, and proves that it works.

An update ends with this, and so does the build of the image. The arguments are the
digests that Sandbox's packages must have, each as NAME=DIGEST.
"""

from collections.abc import Sequence
from importlib import import_module
import re
import subprocess
import sys

from .installation import folder_of, lacking_requirements, own_code

# Trying again would not help with these, unlike with a download that failed.
_NOT_FOR_THIS_MACHINE = re.compile("Failed to build|No solution found")


def main() -> None:
    """Exit with the reason if this environment cannot run a sandbox."""
    code = own_code()
    for name, _, wanted in (each.partition("=") for each in sys.argv[1:]):
        if code[name] != wanted:
            sys.exit(f"{name} is not the code that Home Assistant sent")
    if lacking := lacking_requirements():
        install(lacking)
    # This also compiles what every start imports, which a child may not write.
    import_module("sandbox_client.__main__")
    import_module("sandbox_client.launch.template").preload()


def install(requirements: Sequence[str]) -> None:
    """Install those that this machine can have. Most integrations need none of them."""
    constraints = folder_of("homeassistant") / "package_constraints.txt"
    command = (
        *(sys.executable, "-m", "uv", "pip", "install", "--quiet", "--color", "never"),
        *("--python", sys.executable, "--index-strategy", "unsafe-first-match"),
        *("--constraint", str(constraints), "--", *requirements),
    )
    done = subprocess.run(command, capture_output=True, check=False, errors="replace")
    if not done.returncode:
        return
    if not _NOT_FOR_THIS_MACHINE.search(done.stderr):
        sys.exit(done.stderr)
    if middle := len(requirements) // 2:
        install(requirements[:middle])
        install(requirements[middle:])
    else:
        sys.stderr.write(f"Going without {requirements[0]}: {done.stderr}")


if __name__ == "__main__":
    main()
