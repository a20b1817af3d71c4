"""Lets an integration get the stream source or a picture of a camera elsewhere.

The functions of `camera` find the entity through the component in `hass.data`. A child
that has no camera of its own has a placeholder there, and imports nothing.
"""

from collections.abc import Callable, Iterable
from functools import partial
import inspect
from typing import Any, NoReturn

from homeassistant.const import EVENT_COMPONENT_LOADED
from homeassistant.core import Event, callback

from sandbox_protocol.limits import MAX_PAYLOAD_BYTES
from sandbox_protocol.messages.media import other_cameras_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.wire.streams import Gathered

from ..base import Feature
from ..reporting.gaps import GapReporter

_CAMERA = "camera"
_PACKAGE = "homeassistant.components.camera"


class CameraBorrower(Feature):
    """The child's half of the use of other integrations' cameras."""

    gaps = needs(GapReporter)

    def register(self) -> None:
        """Put the placeholder in place."""
        self._component: Any = _NoCameras(self)
        self.hass.data[_CAMERA] = self._component
        self._watch()
        self.hass.bus.async_listen(EVENT_COMPONENT_LOADED, self._on_loaded)

    @callback
    def _on_loaded(self, _: Event[Any]) -> None:
        if self.hass.data[_CAMERA] is not self._component:
            self._component = self.hass.data[_CAMERA]
            self._watch()

    def _watch(self) -> None:
        self._component.get_entity = partial(self._get, self._component.get_entity)

    def own(self, entity_id: str) -> Any:
        """Return one of the child's own cameras, or None."""
        return next(
            (each for each in self._component.entities if each.entity_id == entity_id),
            None,
        )

    def _get(self, get_entity: Callable[[str], object], entity_id: str) -> object:
        if camera := self.own(entity_id):
            return camera
        # A camera that does not exist fails at main, as one that is not granted does.
        if _calling_module().startswith(_PACKAGE):
            return OtherCamera(self, self.gaps.beneficiary(), entity_id)
        # Only so is a camera found that exists, and that the integration may read.
        if self.gaps.asker() and (state := self.hass.states.get(entity_id)):
            known = {"name": state.name, "state": state.state}
            return OtherCamera(self, self.gaps.beneficiary(), entity_id, **known)
        return get_entity(entity_id)


def _calling_module() -> str:
    """Return the name of the module that has called the caller."""
    frame = inspect.currentframe()
    for _ in range(2):
        frame = frame and frame.f_back
    return str(frame.f_globals.get("__name__")) if frame else ""


class _NoCameras:
    """Stands in for the component."""

    def __init__(self, feature: CameraBorrower) -> None:
        self._gaps = feature.gaps

    @property
    def entities(self) -> Iterable[object]:
        if _calling_module().startswith("custom_components."):
            self._gaps.report("direct access to", "the objects of all cameras")
        return ()

    def get_entity(self, entity_id: str) -> None:
        return None


class OtherCamera:
    """Has what Home Assistant's functions and a WebRTC provider use of a camera."""

    # Main checks the first, and takes care of the second.
    is_on = True
    use_stream_for_stills = False
    content_type = "image/jpeg"

    def __init__(
        self, feature: CameraBorrower, integration: str, entity_id: str, **known: object
    ) -> None:
        """Stand for a camera before one integration."""
        self._feature = feature
        self._integration = integration
        self.hass = feature.hass
        self.entity_id = entity_id
        vars(self).update(known)

    async def stream_source(self) -> Any:
        """Return the source of the camera's stream."""
        return await self._feature.async_ask(
            pb.GetSource(integration=self._integration, entity_id=self.entity_id)
        )

    async def async_camera_image(
        self, width: int | None = None, height: int | None = None
    ) -> bytes:
        """Return a picture."""
        request = pb.GetPicture(
            integration=self._integration,
            entity_id=self.entity_id,
            width=width,
            height=height,
        )
        picture = Gathered("A picture", MAX_PAYLOAD_BYTES)
        with self._feature.streams.sink(picture.async_add) as request.sink:
            self.content_type = await self._feature.async_ask(request)
        return bytes(picture)

    def __getattr__(self, name: str) -> NoReturn:
        if not name.startswith("__"):
            kind = "using another integration's camera for"
            self._feature.gaps.report(kind, name, self._integration)
        raise AttributeError(f"{self.entity_id} is in another process, with its {name}")
