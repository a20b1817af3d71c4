"""What an integration writes to `www/DOMAIN` is at `/local/DOMAIN/`."""

import aiohttp
from tests.support.homebody import do
from yarl import URL

BEFORE = ("old.png", "map.png", "card.js", "page.html")


async def test_pictures_are_served_and_scripts_need_consent(kit):
    home = kit.home("homebody", configuration="homebody:\nfrontend:")
    mains = home.config_dir / "www/homebody"
    own = home.config_dir / "sandbox/homebody/www/homebody"
    mains.mkdir(parents=True)
    for name in BEFORE:
        (mains / name).write_text("before")

    async def get(name, **headers):
        url = URL(f"{home.url}/local/homebody/{name}", encoded=True)
        async with anyone.get(url, headers=headers) as response:
            policy = response.headers.get("Content-Security-Policy")
            return response.ok and (
                await response.text(),
                response.content_type,
                policy,
            )

    async with home, aiohttp.ClientSession() as anyone:
        await home.sandbox_pid("homebody")
        for name in ("map.png", "a b.svg", "new.html", "card.js", "new.js", "new.css"):
            assert await do(home, "files.publish", name, "after") is None
        await kit.grant(home, "homebody", files="www/homebody/page.html")

        assert await get("map.png") == ("after", "image/png", "sandbox")
        assert (await get("map.png", Range="bytes=1-2"))[0] == "ft"
        assert await get("a%20b.svg") == ("after", "image/svg+xml", "sandbox")
        assert await get("new.html") == ("after", "text/html", "sandbox")
        assert await do(home, "files.read", "www/homebody/page.html") == "before"
        # The move has carried its pictures along.
        assert await get("old.png") == ("before", "image/png", "sandbox")
        for name in ("card.js", "page.html"):
            assert (await get(name))[::2] == ("before", None)

        (secret := own.parents[1] / "token.txt").write_text("secret")
        (own / "link.png").symlink_to(secret)
        (own / "up").symlink_to(secret.parent)
        (own / "hard.png").hardlink_to(home.config_dir / "configuration.yaml")
        for name in (
            *("new.js", "new.css", "link.png", "up/token.txt", "hard.png", "a%00"),
            *("..%2F..%2Ftoken.txt", str(secret).replace("/", "%2F"), "absent.png"),
        ):
            assert not await get(name), name

        asked = (await kit.issues(home))["frontend_homebody"][
            "translation_placeholders"
        ]
        assert "/local/homebody/new.js" in asked["additions"]
        await kit.fix(home, "frontend_homebody")
        assert await get("card.js") == ("after", "text/javascript", None)
        assert await get("new.html") == ("after", "text/html", None)
        assert {e.name: e.read_text() for e in mains.iterdir()} == dict.fromkeys(
            ("card.js", "page.html"), "before"
        )
