"""nginx in front of a home, set up as for Home Assistant's own WebSocket."""

from contextlib import AsyncExitStack

from tests.support.certificates import certify
from tests.support.lan import MAIN
from tests.support.servers import HOST, find, running

BEHIND_NGINX = {"use_x_forwarded_for": True, "trusted_proxies": [f"{HOST}/32"]}
"""The `http` settings of such a home."""

_PLAIN, _TLS = 8080, 8443
_CONFIGURATION = """
daemon off;
master_process off;
user root;
pid nginx.pid;
events {{}}
http {{
  access_log off;
  client_body_temp_path .;
  fastcgi_temp_path .;
  proxy_temp_path .;
  scgi_temp_path .;
  uwsgi_temp_path .;
  server {{
    listen {tls} ssl;
    listen {plain};
    ssl_certificate home.pem;
    ssl_certificate_key home.pem;
    location / {{
      proxy_pass {home};
      proxy_http_version 1.1;
      proxy_set_header Host $host;
      proxy_set_header Upgrade $http_upgrade;
      proxy_set_header Connection upgrade;
      proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
    }}
  }}
}}
"""


class Nginx(AsyncExitStack):
    """Serves a home on a test's own network, from `start` until it is closed."""

    ws = f"ws://{MAIN}:{_PLAIN}"
    wss = f"wss://{MAIN}:{_TLS}"

    def __init__(self, home, folder):
        super().__init__()
        folder.mkdir()
        certify(folder / "home.pem")
        file = folder / "nginx.conf"
        file.write_text(_CONFIGURATION.format(plain=_PLAIN, tls=_TLS, home=home.url))
        self._command = (find("nginx"), "-e", "stderr", "-p", folder, "-c", file)

    async def start(self):
        await self.enter_async_context(running(*self._command, port=_PLAIN))
