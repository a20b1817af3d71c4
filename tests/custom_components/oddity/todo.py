from homeassistant.components.todo import (
    TodoItem,
    TodoItemStatus,
    TodoListEntity,
    TodoListEntityFeature,
)


class Long(TodoListEntity):
    _attr_name = _attr_unique_id = "long"
    _attr_should_poll = False
    _attr_supported_features = TodoListEntityFeature.CREATE_TODO_ITEM

    def __init__(self):
        self._attr_todo_items = [
            TodoItem(f"Item {number}", str(number), TodoItemStatus.NEEDS_ACTION)
            for number in range(20_000)
        ]

    async def async_create_todo_item(self, item):
        self._attr_todo_items.insert(0, item)
        self.async_write_ha_state()


async def async_setup_entry(hass, entry, add_entities):
    add_entities([Long()])
