def async_describe_events(hass, describe):
    def complaint(event):
        return {"name": "Box", "message": f"complained of {event.data['about']}"}

    describe("fussy", "fussy_complained", complaint)
