"""An Ollama server whose model does as it is told, and keeps what it was asked."""

import asyncio
from contextlib import asynccontextmanager
import json

from aiohttp import web
from aiohttp.test_utils import TestServer

MODEL = "obedient:latest"
WORDS = ("Once ", "upon ", "a ", "time.")


class Model:
    """Calls a tool when it is told `call NAME JSON`, and else streams `WORDS`."""

    def __init__(self):
        self.url = ""
        self.requests = []
        self.may_finish = asyncio.Event()
        """The last piece of an answer waits for this."""
        self.may_finish.set()

    def pieces(self, request):
        last = request["messages"][-1]
        if request.get("format"):
            return [{"content": json.dumps({"count": len(last.get("images", ()))})}]
        if last["role"] == "tool":
            return [{"content": "Done."}]
        verb, _, rest = last["content"].partition(" ")
        if verb != "call":
            return [{"thinking": "Hm."}, *({"content": each} for each in WORDS)]
        name, _, arguments = rest.partition(" ")
        function = {"name": name, "arguments": json.loads(arguments)}
        return [{"tool_calls": [{"function": function}]}]

    async def chat(self, request):
        self.requests.append(asked := await request.json())
        await (response := web.StreamResponse()).prepare(request)
        pieces = self.pieces(asked)
        for piece in pieces:
            if is_last := piece is pieces[-1]:
                await self.may_finish.wait()
            line = {"message": {"role": "assistant", **piece}, "done": is_last}
            await response.write(f"{json.dumps(line)}\n".encode())
        return response

    async def tags(self, request):
        return web.json_response({"models": [{"model": MODEL}]})


@asynccontextmanager
async def serving_ollama():
    model, app = Model(), web.Application()
    app.add_routes(
        [web.get("/api/tags", model.tags), web.post("/api/chat", model.chat)]
    )
    async with TestServer(app) as server:
        model.url = str(server.make_url("")).rstrip("/")
        try:
            yield model
        finally:
            model.may_finish.set()
