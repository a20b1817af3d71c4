"""Keeps a database and plain files."""

from pathlib import Path
import sqlite3

from homeassistant.core import SupportsResponse


async def async_setup_entry(hass, entry):
    def connect():
        path = hass.config.path("archivist.db")
        database = sqlite3.connect(path, autocommit=True, check_same_thread=False)
        database.executescript(
            "PRAGMA journal_mode=wal; CREATE TABLE IF NOT EXISTS notes(text)"
        )
        return database

    def do(call):
        if "note" in call.data:
            database.execute("INSERT INTO notes VALUES (?)", [call.data["note"]])
        path = Path(hass.config.path(call.data.get("file", "archivist.txt")))
        if "text" in call.data:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(call.data["text"])
        return {
            "entry": dict(entry.data),
            "notes": [text for (text,) in database.execute("SELECT text FROM notes")],
            "text": path.read_text() if path.exists() else None,
        }

    async def async_do(call):
        return await hass.async_add_executor_job(do, call)

    database = await hass.async_add_executor_job(connect)
    entry.async_on_unload(database.close)
    hass.services.async_register(
        "archivist", "do", async_do, supports_response=SupportsResponse.OPTIONAL
    )
    return True


async def async_unload_entry(hass, entry):
    return True
