async def async_reproduce_states(hass, states, *, context=None, reproduce_options=None):
    for state in states:
        attributes = {**state.attributes, **reproduce_options}
        hass.states.async_set(state.entity_id, state.state, attributes, context=context)
