"""The agents, and the hooks."""

import asyncio

from homeassistant.components.backup import AgentBackup, BackupAgent, BackupNotFound


async def async_get_backup_agents(hass):
    return [Box(hass, each) for each in hass.data["strongbox"]["boxes"]]


def async_register_backup_agents_listener(hass, *, listener):
    hass.data["strongbox"]["listeners"].append(listener)


async def async_pre_backup(hass):
    hass.data["strongbox"]["hooks"].append("pre")
    if hass.data["strongbox"]["manner"] == "unready":
        await asyncio.Event().wait()
    if hass.data["strongbox"]["manner"] == "broken":
        raise OSError("Not now")


async def async_post_backup(hass):
    hass.data["strongbox"]["hooks"].append("post")
    if hass.data["strongbox"]["manner"] == "broken":
        raise OSError("Nor now")


class Box(BackupAgent):
    domain = "strongbox"

    def __init__(self, hass, name):
        self.hass, self.state = hass, hass.data["strongbox"]
        self.unique_id, self.name = name, f"Box {name}"

    async def async_upload_backup(self, *, open_stream, backup, on_progress):
        # A first attempt, given up.
        await anext(await open_stream())
        if self.state["manner"] == "stuck":
            self.hass.states.async_set("strongbox.upload", "stuck")
            await asyncio.Event().wait()
        if self.state["manner"] == "leaving":
            await self.hass.services.async_call(
                "strongbox", "set", {"boxes": []}, blocking=True
            )
            raise OSError("Gone")
        content = b"".join([each async for each in await open_stream()])
        on_progress(bytes_uploaded=len(content))
        self.state["stored"][backup.backup_id] = backup, content

    async def async_list_backups(self):
        claims = map(AgentBackup.from_dict, self.state["claims"])
        return [*(backup for backup, _ in self.state["stored"].values()), *claims]

    async def async_get_backup(self, backup_id):
        for backup in await self.async_list_backups():
            if backup.backup_id == backup_id:
                return backup
        raise BackupNotFound(backup_id)

    async def async_delete_backup(self, backup_id):
        self.state["stored"].pop(backup_id, None)

    async def async_download_backup(self, backup_id):
        async def pieces():
            yield b""
            yield self.state["stored"][backup_id][1]

        return pieces()
