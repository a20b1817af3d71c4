"""The panel's WebSocket commands, as the page uses them."""

from sandbox_testing import eventually

_TABLES = ("integrations", "machines", "usage")
_GROWING = ("log", "deeds")


class Feed:
    """A subscription, with its events and the state that they add up to."""

    def __init__(self, events):
        self.events = events

    @classmethod
    async def open(cls, home, name="subscribe", **fields):
        feed = cls(await home.subscribe(f"sandbox/{name}", **fields))
        await feed.until(bool)
        return feed

    @property
    def state(self):
        state = {}
        for event in self.events:
            for part, news in event.items():
                if part in _TABLES:
                    rows = state.get(part, {}) | news
                    state[part] = {k: v for k, v in rows.items() if v is not None}
                else:
                    state[part] = (
                        state.get(part, []) + news if part in _GROWING else news
                    )
        return state

    async def until(self, test):
        """Wait until a test of the state passes, and return its result."""

        async def passes():
            assert "error" not in self.state
            try:
                return test(self.state)
            except KeyError:
                return None

        return await eventually(passes)


async def set_options(home, group=None, **options):
    """Change options, and return them all."""
    where = {"group": group} if group else {}
    return await home.ws("sandbox/set_options", options=options, **where)


async def refusal(kit, home, group=None, **options):
    """Return why options cannot be set."""
    error = await kit.error(set_options(home, group, **options))
    return error["translation_placeholders"]["cause"]
