"""Runs pytest and the runner on copies of the suites in `suites/`."""

from ast import literal_eval
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

SUITES = Path(__file__).parent / "suites"
HARNESS = "pytest_homeassistant_custom_component"


@dataclass
class Case:
    outcome: str
    message: str
    usage: dict | None


@dataclass
class Finished:
    exit_code: int
    output: str
    cases: dict[str, Case]

    @property
    def summary(self):
        """The lines of the plugin's section."""
        lines = self.output.partition("= sandbox =")[2].splitlines()[1:]
        return [*takewhile(lambda line: not line.startswith(("=", "-")), lines)]

    def named(self, outcome):
        return {name for name, case in self.cases.items() if case.outcome == outcome}


@dataclass
class Checkout:
    path: Path

    def python(self, *arguments):
        done = subprocess.run(
            [sys.executable, *arguments],
            cwd=self.path,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        print(done.stdout)
        return Finished(done.returncode, done.stdout, {})

    def compat(self, *arguments):
        return self.python("-m", "sandbox_testing", "--jobs=1", *arguments)

    def sandboxed(self, *arguments):
        (report := self.path / "junit.xml").unlink(missing_ok=True)
        options = ("-p", "sandbox_testing", f"--junit-xml={report}")
        finished = self.python("-m", "pytest", *options, *arguments)
        for case in ElementTree.parse(report).iter("testcase"):
            finished.cases[case.get("name")] = _case(case)
        return finished


def _case(element):
    usage = element.find("properties/property[@name='sandbox']")
    usage = None if usage is None else literal_eval(usage.get("value"))
    for outcome in ("error", "failure", "skipped"):
        if (found := element.find(outcome)) is not None:
            return Case(outcome, found.get("message"), usage)
    return Case("passed", "", usage)


@pytest.fixture(scope="session")
def kettle(tmp_path_factory):
    """A custom integration's repository."""
    path = tmp_path_factory.mktemp("checkout") / "repository"
    return Checkout(shutil.copytree(SUITES / "kettle", path))


@pytest.fixture(scope="session")
def core(tmp_path_factory):
    """A checkout like Core's, with the harness put back where it was taken from."""
    path = tmp_path_factory.mktemp("checkout") / "core"
    tests = shutil.copytree(Path(find_spec(HARNESS).origin).parent, path / "tests")
    (tests / "plugins.py").rename(tests / "conftest.py")
    for module in tests.rglob("*.py"):
        module.write_text(module.read_text().replace(HARNESS, "tests"))
    return Checkout(shutil.copytree(SUITES / "core", path, dirs_exist_ok=True))
