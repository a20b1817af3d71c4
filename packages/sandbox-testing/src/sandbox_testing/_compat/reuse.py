"""Keeping a plain run, so that a later comparison need not repeat it."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

from . import stored
from .runs import Result, Run

_KIND = "plain run"


@dataclass(frozen=True)
class PlainRun:
    """A plain run, and the arguments that chose its tests."""

    run: Run
    selection: list[str]

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read what `write` wrote."""
        with stored.reading(path, _KIND) as content:
            run = content["run"]
            results, uncollected = (
                {node_id: Result(**fields) for node_id, fields in run[key].items()}
                for key in ("results", "uncollected")
            )
            return cls(
                Run(
                    results=results,
                    uncollected=uncollected,
                    home_assistant=run["home_assistant"],
                ),
                content["selection"],
            )

    def write(self, path: Path) -> None:
        """Keep the run in a file."""
        stored.write(path, _KIND, asdict(self))

    def matching(self, sandboxed: Run, selection: list[str]) -> Run | None:
        """Return the part to compare with a sandboxed run, unless it is out of date."""
        if (
            self.run.home_assistant != sandboxed.home_assistant
            or not sandboxed.results.keys() <= self.run.results.keys()
        ):
            return None
        if selection == self.selection:
            return self.run
        return replace(
            self.run,
            results={
                node_id: result
                for node_id, result in self.run.results.items()
                if node_id in sandboxed.results or sandboxed.collection_error(node_id)
            },
        )
