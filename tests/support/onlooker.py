"""The integration `onlooker`, which runs on main in both twins."""

from pathlib import Path
import shutil

_SOURCE = Path(__file__).parents[1].joinpath("custom_components") / "onlooker"


def install(directory):
    """Put it in the homes before the sandbox, which then leaves it on main."""
    for home in ("home", "plain", "sandboxed"):
        shutil.copytree(_SOURCE, directory / home / "custom_components" / "onlooker")


async def ask(home, what, about=None):
    reply = await home.call(
        "onlooker.ask", return_response=True, what=what, about=about
    )
    return reply["answer"]
