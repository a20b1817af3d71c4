"""Has the habits of custom integrations that take the machine for their own."""

from importlib import import_module

from homeassistant.core import SupportsResponse


async def async_setup(hass, config):
    def run(habit, arguments):
        module, _, name = habit.partition(".")
        try:
            return getattr(import_module(f".{module}", __name__), name)(
                hass, *arguments
            )
        except OSError as err:
            return type(err).__name__

    async def do(call):
        job = hass.async_add_executor_job(run, call.data["habit"], call.data["with"])
        return {"result": await job}

    hass.services.async_register(
        "homebody", "do", do, supports_response=SupportsResponse.ONLY
    )
    return True


async def async_setup_entry(hass, entry):
    return True
