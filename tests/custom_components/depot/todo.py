from homeassistant.components.todo import (
    TodoItem,
    TodoItemStatus,
    TodoListEntity,
    TodoListEntityFeature,
)


async def async_setup_entry(hass, entry, add):
    add([Orders(entry.runtime_data)])


class Orders(TodoListEntity):
    _attr_name = _attr_unique_id = "depot orders"
    _attr_should_poll = False
    _attr_supported_features = TodoListEntityFeature.CREATE_TODO_ITEM

    def __init__(self, depot):
        self._depot = depot

    @property
    def todo_items(self):
        status = TodoItemStatus.NEEDS_ACTION
        return [TodoItem(each, each, status) for each in self._depot.kept["items"]]

    async def async_create_todo_item(self, item):
        self._depot.kept["items"].append(item.summary)
        await self._depot.note(f"item {item.summary}")
        self.async_write_ha_state()
