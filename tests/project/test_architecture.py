"""The shape of the source. import-linter holds its layers."""

from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest

ROOT = Path(__file__).parents[2]
FEATURES = {
    "host": "packages/sandbox-host/src/sandbox_host/features",
    "client": "packages/sandbox-client/src/sandbox_client/features",
    "schema": "proto/sandbox_protocol/messages",
}
MOST_FILES = 16


@pytest.mark.parametrize("name", ["protocol", "host", "client", "testing"])
def test_no_import_goes_round_in_a_circle(name):
    graph = grimp.build_graph(f"sandbox_{name}", cache_dir=None)
    imports = {k: graph.find_modules_directly_imported_by(k) for k in graph.modules}

    assert set(TopologicalSorter(imports).static_order()) == graph.modules


def test_no_folder_has_too_many_files():
    sources = ROOT.glob("packages/*/src/**/*.py")
    counts = Counter(each.parent for each in sources if each.name != "__init__.py")

    assert counts
    assert {str(k): v for k, v in counts.items() if v > MOST_FILES} == {}


def test_a_feature_is_in_the_same_package_everywhere():
    packages = {}
    for folder in FEATURES.values():
        for file in (ROOT / folder).glob("[!_]*/[!_]*.*"):
            packages.setdefault(file.stem, set()).add(file.parent.name)

    assert packages["cameras"] == {"media"}
    assert {k: v for k, v in packages.items() if len(v) > 1} == {}
