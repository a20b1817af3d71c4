"""As much of an ntfy server as its integration asks for."""

from functools import partial

from aiohttp import web

_COUNTED = ("messages", "emails", "calls", "reservations", "attachment_total_size")


class Ntfy:
    """Has one account. Every topic is protected, and only the last token works."""

    def __init__(self):
        self.tokens = 0
        self.app = web.Application()
        self.app.router.add_get("/v1/account", self.account)
        self.app.router.add_post("/v1/account/token", self.token)
        self.app.router.add_get("/v1/version", partial(refuse, 40101, 401))
        self.app.router.add_get("/{topic}/auth", partial(refuse, 40301, 403))

    async def account(self, request):
        given = request.headers["Authorization"]
        if given.startswith("Bearer") and given != f"Bearer tk_{self.tokens}":
            return await refuse(40101, 401, request)
        stats = {f"{name}{end}": 3 for name in _COUNTED for end in ("", "_remaining")}
        return web.json_response({"username": "ann", "stats": stats})

    async def token(self, request):
        self.tokens += 1
        return web.json_response({"token": f"tk_{self.tokens}"})


async def refuse(code, status, request):
    body = {"code": code, "http": status, "error": "refused"}
    return web.json_response(body, status=status)
