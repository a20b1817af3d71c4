"""What one pytest run found, put together from the recorder's events."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(kw_only=True)
class Result:
    """One test in one run. A failure in any phase makes it `failed`."""

    outcome: str = "passed"
    set_up: list[str] = field(default_factory=list)
    error: str = ""
    output: str = ""
    routed: bool = False
    lent: list[str] = field(default_factory=list)
    asks: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)


@dataclass(kw_only=True)
class Run:
    """The results by node id, and the files or folders that could not be collected."""

    results: dict[str, Result] = field(default_factory=dict)
    uncollected: dict[str, Result] = field(default_factory=dict)
    home_assistant: str = ""

    def collection_error(self, node_id: str) -> Result | None:
        """Return the error that kept a test from being collected, if one did."""
        for parent, result in self.uncollected.items():
            if parent in {"", "."} or node_id.startswith((f"{parent}::", f"{parent}/")):
                return result
        return None


class Recording:
    """A run while it lasts."""

    def __init__(self) -> None:
        self.run = Run()
        self.collected: list[str] = []
        self.running: dict[str, Result] = {}
        self.finished = False

    def add(self, event: dict[str, Any]) -> None:
        """Take in one of the recorder's events."""
        match event["event"]:
            case "collected":
                self.collected = event["ids"]
            case "uncollected":
                self.run.uncollected[event["id"]] = Result(
                    outcome="failed", error=event["error"], output=event["output"]
                )
            case "started":
                self.running[event["id"]] = Result()
            case "report":
                self._add_report(event)
            case "finished":
                self.finished = True
                self.run.home_assistant = event["home_assistant"]

    def _add_report(self, event: dict[str, Any]) -> None:
        result = self.running.setdefault(event["id"], Result())
        if event["outcome"] in {"failed", "skipped"} and result.outcome != "failed":
            result.outcome, result.error = event["outcome"], event["error"]
        result.output += event.get("output", "")
        result.set_up = event["set_up"]
        if sandbox := event["sandbox"]:
            result.routed = sandbox["routed"]
            result.lent = sorted(sandbox["lent"])
            result.asks = sorted(sandbox["asks"])
            result.gaps = sorted(sandbox["gaps"])
        if event["phase"] == "teardown":
            self.run.results[event["id"]] = self.running.pop(event["id"])

    def fault(self, exit_code: int) -> str | None:
        """Say why a run that has ended cannot be trusted, if it cannot."""
        if not self.finished or exit_code not in {0, 1, 5}:
            how = f"signal {-exit_code}" if exit_code < 0 else f"exit code {exit_code}"
            return f"ended with {how}{self.place}"
        if self.running:
            return f"lost a worker{self.place}"
        if not self.collected:
            return "collected no tests"
        if left := set(self.collected) - set(self.run.results):
            return f"did not run {len(left)} of its {len(self.collected)} tests"
        return None

    @property
    def place(self) -> str:
        """Name the tests under way, as the end of a sentence."""
        return f" in {', '.join(self.running)}" if self.running else ""
