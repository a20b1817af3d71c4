"""A form that only the child understands."""

from typing import Any

from homeassistant.helpers.selector import Selector


class SerialisedForm(Selector[Any]):
    """A form that the child has serialised, and that only the child validates.

    A selector is the one kind of schema that may say how it is serialised.
    """

    selector_type = "sandbox"

    def __init__(self, fields: Any) -> None:
        """Keep the fields."""
        self.config = fields

    def __call__(self, data: Any) -> Any:
        """Accept any input."""
        return data

    def serialize(self) -> Any:
        """Return the fields."""
        return self.config
