"""Finds the texts in nested data, such as the ids in a user's input."""

from collections.abc import Iterator, Mapping


def strings_in(value: object) -> Iterator[str]:
    """Return every text among the values of nested data."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from strings_in(each)
