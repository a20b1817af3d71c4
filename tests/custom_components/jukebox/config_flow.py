from hashlib import sha256

from homeassistant.components.file_upload import process_uploaded_file
from homeassistant.config_entries import ConfigFlow
import probatio

SCHEMA = probatio.Schema({probatio.Optional(key): str for key in ("file", "say")})


class Flow(ConfigFlow, domain="jukebox"):
    """Reads a file when it is told to, which may be a step after it was submitted."""

    file_id = None

    async def async_step_user(self, user_input=None):
        answers = user_input or {}
        self.file_id = answers.get("file", self.file_id)
        shown = {}
        match answers.get("say", "").split():
            case ["done"]:
                return self.async_create_entry(title="Jukebox", data={})
            case ["read", *halves]:
                file_id = "".join(halves) or self.file_id
                shown = await self.hass.async_add_executor_job(self.read, file_id)
        return self.async_show_form(
            step_id="user", data_schema=SCHEMA, description_placeholders=shown
        )

    def read(self, file_id):
        try:
            with process_uploaded_file(self.hass, file_id) as path:
                return {path.name: sha256(path.read_bytes()).hexdigest()}
        except ValueError as err:
            return {"error": str(err)}
