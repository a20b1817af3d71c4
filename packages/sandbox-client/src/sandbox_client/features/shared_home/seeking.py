"""Asks for what an integration searches for in a list or a registry."""

from collections.abc import Callable, Collection, Iterable
from types import FrameType

from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.grants import EVERYTHING, OF_ENTRY, OF_INTEGRATION, Kind

from ..base import Feature
from ..lifecycle.grants import GrantAsker
from ..reporting.gaps import GapReporter, serving
from .loops import NOTHING, Clue, Wanted, wanted_by

# The fields by which records are picked out, and the scope that a value stands for.
_SCOPES = {
    "area_id": "area:{}",
    "config_entries": OF_ENTRY + "{}",
    "config_entry_id": OF_ENTRY + "{}",
    "device_id": "device:{}",
    "domain": "{}.*",
    "entry_id": OF_ENTRY + "{}",
    "labels": "label:{}",
    "platform": OF_INTEGRATION + "{}",
    "primary_config_entry": OF_ENTRY + "{}",
    "via_device_id": "device:{}",
}
# An integration knows the values that these have in its own records only.
_PRIVATE = frozenset({"config_subentry_id", "unique_id"})


class Seeker(Feature):
    """Asks for as little as would give a search the answer that it has on main."""

    gaps = needs(GapReporter)
    grants = needs(GrantAsker)

    def ask(self, frame: FrameType | None, scopes: Iterable[str]) -> None:
        """Ask for the integration whose code or template a frame runs, if any."""
        if who := self.gaps.author(frame):
            self._ask(who, scopes)

    def ask_for_list(
        self,
        frame: FrameType | None,
        whole: Collection[str] = (EVERYTHING,),
        judge: Callable[[Clue], Wanted] | None = None,
    ) -> None:
        """Like `ask`, for the part of a list that the frame has a use for."""
        if frame and (who := self.gaps.author(frame)):
            wanted = wanted_by(frame, self.context.hosted, judge or of_record)
            if wanted is None or not (
                EVERYTHING in whole or all(e.startswith("device:") for e in wanted)
            ):
                wanted = frozenset(whole)
            self._ask(who, wanted)

    def _ask(self, who: str, scopes: Iterable[str]) -> None:
        hosted = self.context.hosted
        for each in scopes:
            if each.removeprefix(OF_INTEGRATION).removesuffix(".*") not in hosted:
                self.grants.ask(who, Kind.READ, each, is_search=not serving.get())


def of_record(clue: Clue) -> Wanted:
    """Return the scopes of the states, rows or devices that can pass a test."""
    field, how, values = clue
    texts = [each for each in values or () if isinstance(each, str)]
    if field in _PRIVATE and how in ("is", "startswith"):
        return NOTHING
    if field in ("", "entity_id") and texts and all("." in each for each in texts):
        if how == "startswith":
            return frozenset(f"{each.partition('.')[0]}.*" for each in texts)
        return frozenset(texts) if how == "is" else None
    if field not in _SCOPES or how not in ("is", "has"):
        return None
    if texts:
        return frozenset(map(_SCOPES[field].format, texts))
    # Others' entries come from a list or a record, which has asked already.
    return NOTHING if values is None and OF_ENTRY in _SCOPES[field] else None


def of_entry(clue: Clue) -> Wanted:
    """Return the scopes of the config entries that can pass a test."""
    return of_record(
        clue._replace(field="platform") if clue.field == "domain" else clue
    )
