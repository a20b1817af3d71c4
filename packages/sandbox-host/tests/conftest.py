import json

import pytest


class ConfigFolder:
    """A config folder that Home Assistant has never started in."""

    def __init__(self, path):
        self.path = path
        self.placements = path / ".storage/sandbox.placements"
        path.mkdir()

    def write(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def add_custom(self, domain, *files, **manifest):
        for name in ("__init__.py", *files):
            self.write(f"custom_components/{domain}/{name}", "raise SystemExit")
        manifest = {"domain": domain, "version": "1.0"} | manifest
        self.write(f"custom_components/{domain}/manifest.json", json.dumps(manifest))

    def set_entries(self, *domains, source="user"):
        entries = [{"domain": domain, "source": source} for domain in domains]
        stored = {"version": 1, "data": {"entries": entries}}
        self.write(".storage/core.config_entries", json.dumps(stored))

    def files(self):
        return {
            str(each.relative_to(self.path)): each.read_bytes()
            for each in self.path.rglob("*")
            if each.is_file()
        }


@pytest.fixture
def config(tmp_path):
    return ConfigFolder(tmp_path / "config")
