"""Answers sentences, through the agent manager and through the trigger platform."""

import logging

from homeassistant.components.conversation.agent_manager import get_agent_manager
from homeassistant.helpers import trigger
from homeassistant.helpers.script import ScriptRunResult


async def async_setup(hass, config):
    manager, removers = get_agent_manager(hass), []

    async def repeat(said, result):
        slots = {name: each.value for name, each in result.entities.items()}
        heard = {"slots": slots, "template": result.intent_sentence.text}
        hass.bus.async_fire("parrot_heard", heard, context=said.context)
        if slots.get("words") == "nothing":
            return None
        return f"{said.text} in {said.language}"

    async def order(variables, context=None):
        fields = variables["trigger"]
        heard = {key: fields[key] for key in ("sentence", "slots", "details")}
        hass.bus.async_fire("parrot_heard", heard)
        return ScriptRunResult("Coming up", None, {})

    async def learn(call):
        removers.append(manager.register_trigger(call.data["sentences"], repeat))

    async def forget(call):
        removers.pop()()

    async def agents(call):
        manager.async_get_agent_info()

    manager.register_trigger(["Hello  [dear] parrot", "repeat {words}"], repeat)
    configs = [{"platform": "conversation", "command": "bring {1..9:count} crackers"}]
    configs = await trigger.async_validate_trigger_config(hass, configs)
    log = logging.getLogger(__name__).log
    await trigger.async_initialize_triggers(hass, configs, order, "parrot", "Bird", log)
    for action in (learn, forget, agents):
        hass.services.async_register("parrot", action.__name__, action)
    return True
