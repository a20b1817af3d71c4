"""How much a query of history would read.

The recorder's functions load every row before they return, and take no bound.
"""

from collections.abc import Collection

from homeassistant.components.recorder.db_schema import (
    StateAttributes,
    States,
    StatesMeta,
)
from homeassistant.core import HomeAssistant
from homeassistant.helpers.recorder import session_scope
from sqlalchemy import func, select


def weigh(
    hass: HomeAssistant,
    entity_ids: Collection[str],
    period: tuple[float, float | None],
    most: int,
    newest: bool = False,
) -> tuple[int, int]:
    """Return the count of rows, up to `most`, and their attributes' size. It blocks."""
    start, end = period
    ids = select(StatesMeta.metadata_id).where(StatesMeta.entity_id.in_(entity_ids))
    rows = select(States.attributes_id).where(
        States.metadata_id.in_(ids), States.last_updated_ts > start
    )
    if end:
        rows = rows.where(States.last_updated_ts < end)
    if newest:
        rows = rows.order_by(States.last_updated_ts.desc())
    some = rows.limit(most).subquery()
    totals = (
        select(func.count(), func.sum(func.length(StateAttributes.shared_attrs)))
        .select_from(some)
        .outerjoin(
            StateAttributes, StateAttributes.attributes_id == some.c.attributes_id
        )
    )
    with session_scope(hass=hass, read_only=True) as session:
        count, size = session.execute(totals).one()
    return count, int(size or 0)
