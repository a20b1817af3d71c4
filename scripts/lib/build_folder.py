"""Build what `hass-sandbox install` would, as a folder and as a zip."""

from pathlib import Path
import shutil
import sys

from sandbox_host.admin.cli.folder import assemble, has_bundled

out = Path(sys.argv[1])
folder = out / "sandbox"
if has_bundled(folder, "sandbox_protocol"):
    shutil.rmtree(folder)
elif folder.exists():
    sys.exit(f"{folder} is in the way, and is no earlier build")
if lacking := assemble(folder):
    sys.exit(f"{', '.join(lacking)} is not installed")
# HACS and the Marketplace unpack it into custom_components/sandbox.
print(folder, shutil.make_archive(str(folder), "zip", folder), sep="\n")
