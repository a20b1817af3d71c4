"""A real Mosquitto with a password, on loopback."""

from getpass import getuser
import re
import subprocess

from tests.support import servers

PASSWORD = "not-for-sandboxes"


class Broker:
    def __init__(self, folder):
        folder.mkdir(parents=True)
        self.port = servers.free_port()
        self._config, self._log = folder / "mosquitto.conf", folder / "log"
        users = folder / "users"
        make_user = [servers.find("mosquitto_passwd"), "-c", "-b", users]
        subprocess.run([*make_user, "home", PASSWORD], check=True)
        self._config.write_text(
            f"listener {self.port} {servers.HOST}\n"
            f"password_file {users}\n"
            f"user {getuser()}\n"
            f"log_dest file {self._log}\n"
            "log_type all\n"
        )

    def running(self):
        program = servers.find("mosquitto")
        return servers.running(program, "-c", self._config, port=self.port)

    async def add_to(self, home):
        """Set up MQTT as a user does, and return its entry's id."""
        answers = {"broker": servers.HOST, "port": self.port, "protocol": "5"}
        answers |= {"username": "home", "password": PASSWORD}
        answers["other_settings"] = {
            "set_ca_cert": "off",
            "set_client_cert": False,
            "transport": "tcp",
        }
        last = (await home.flow("mqtt", answers))[-1]
        assert last["type"] == "create_entry", last
        return last["result"]["entry_id"]

    def subscribed(self):
        """Return every filter that has been subscribed to."""
        return set(re.findall(r"\t(.*) \(QoS \d\)", self._log.read_text()))

    def published(self):
        """Return the topic of every message that has been published."""
        return re.findall(r"Received PUBLISH .* '(.*)', ", self._log.read_text())
