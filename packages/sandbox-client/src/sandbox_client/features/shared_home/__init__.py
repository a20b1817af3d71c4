"""The rest of the home: others' states, events and history."""
