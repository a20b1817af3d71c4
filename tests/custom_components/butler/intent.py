from homeassistant.helpers import config_validation as cv, intent
import probatio


class Serve(intent.IntentHandler):
    intent_type = "ButlerServe"
    description = "Serves a drink"
    platforms = {"butler"}
    slot_schema = {
        probatio.Required("drink", description="What to serve"): cv.string,
        probatio.Optional("cups"): probatio.Coerce(int),
        probatio.Optional("size"): probatio.In(["small", "large"]),
    }

    async def async_handle(self, intent_obj):
        slots = self.async_validate_slots(intent_obj.slots)
        hass, response = intent_obj.hass, intent_obj.create_response()
        match drink := slots["drink"]["value"]:
            case "gin":
                raise intent.IntentHandleError("Not before six", "handle_error")
            case "port":
                raise intent.NoStatesMatchedError(
                    intent.MatchFailedReason.NAME, name="port", domains={"sensor"}
                )
            case "lava":
                raise RuntimeError("Too hot")
            case "air":
                response.async_set_error(intent.IntentResponseErrorCode.UNKNOWN, "Eh?")
                return response
        cups = slots.get("cups", {"value": 1})["value"]
        hass.bus.async_fire("butler_served", context=intent_obj.context)
        response.async_set_speech(f"{cups!r} {drink} for {intent_obj.platform}")
        response.async_set_card("Tray", drink)
        response.async_set_reprompt("More?")
        response.async_set_speech_slots({"cups": cups})
        response.async_set_states([hass.states.get("sensor.pantry")])
        kind = intent.IntentResponseTargetType.ENTITY
        response.async_set_results(
            [intent.IntentResponseTarget("Pantry", kind, "sensor.pantry")]
        )
        return response


async def async_setup_intents(hass):
    intent.async_register(hass, Serve())
