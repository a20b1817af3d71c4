"""The boundary: each message that a child can send, and what guards it.

A handler cannot be registered for a message that has no row here. A row has one or
more guards, of these kinds:

- `Check` runs before the handler, and refuses the message.
- `InHandler` names the `Authority` methods that the handler calls, since it must
  decode a value first, judge each item, or answer a refusal in its own way.
- `Unneeded` says why the message can reach nothing of another's.

Sizes and counts are no matter of authority. `limits` has those.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, Final

from google.protobuf.message import Message

from sandbox_protocol.network import Zone

from .authority import Authority


@dataclass(frozen=True, slots=True)
class Check:
    """A method of `Authority` that gets some fields of the message, and may raise."""

    require: Callable[..., object]
    fields: tuple[str, ...] = ()
    may_be_empty: bool = False
    """Whether the field may name nothing."""
    is_list: bool = False
    """Whether the field is repeated, so that each item is checked."""

    def run(self, authority: Authority, message: Message) -> None:
        """Raise if the child may not send this."""
        values = [attrgetter(each)(message) for each in self.fields]
        if self.is_list:
            for each in values[0]:
                self.require(authority, each)
        elif not self.may_be_empty or all(values):
            self.require(authority, *values)


class InHandler:
    """The members of `Authority` by which the handler decides."""

    def __init__(self, *members: object) -> None:
        """Take them as objects, so that a row cannot name one that is gone."""
        self.members = members


@dataclass(frozen=True, slots=True)
class Unneeded:
    """Why there is nothing to ask."""

    reason: str


type Guard = Check | InHandler | Unneeded


def _integration(field: str = "integration", **how: bool) -> Check:
    return Check(Authority.require_integration, (field,), **how)


def _entry(field: str = "entry_id", **how: bool) -> Check:
    return Check(Authority.require_entry, (field,), **how)


def _platform(prefix: str = "") -> tuple[Check, Check]:
    fields = (f"{prefix}integration", f"{prefix}domain")
    return (
        Check(Authority.require_entity_domain, fields),
        _entry(f"{prefix}entry_id", may_be_empty=True),
    )


def _zone(zone: Zone, purpose: str) -> Check:
    return Check(lambda authority: authority.require_zone(zone, purpose))


def _only_among(what: str) -> Unneeded:
    return Unneeded(f"What it names is looked up only among this process's {what}.")


_ENTITY = _only_among("entities")
_KNOWN_STATES = InHandler(Authority.is_foreign_entity, Authority.may_read_foreign)
_ATTACHED = _only_among("triggers and conditions")
_IN_TURN = (_only_among("open turns"), InHandler(Authority.allows))
_STORE = Unneeded("`StoreFolder` opens a key only within the group's own folder.")
_LOG = Unneeded("Any integration may log, under any logger's name.")
_PORTS = Unneeded("Any integration may know which serial ports there are.")
_RADIO = InHandler(Authority.allows, Authority.granted, Authority.hosts)
"""These are what `BluetoothReach` goes by, besides the manifests and the entries."""
_ENGINE = InHandler(Authority.owns_entity, Authority.owns_namespace, Authority.allows)
_LOAN = Unneeded("`Loans` has only the media that main's own calls have named.")

LINE: Final = "line"
"""The row of the one push that is a line of JSON, and so has no name."""

GUARDS: Final[dict[str, tuple[Guard, ...]]] = {
    LINE: (_ENTITY,),
    "accounts.AddToken": (_integration(), InHandler(Authority.owns_account)),
    "accounts.GetUsers": (
        _integration(),
        InHandler(Authority.allows, Authority.owns_account),
    ),
    "accounts.RemoveAccount": (InHandler(Authority.owns_account),),
    "accounts.RemoveToken": (InHandler(Authority.hosts),),
    "accounts.WriteAccount": (
        _integration(),
        InHandler(Authority.allows, Authority.owns_account),
    ),
    "action_list.DescribeActions": (InHandler(Authority.allows, Authority.scope),),
    "advertisements.Amend": (_RADIO,),
    "advertisements.EndWish": (_only_among("wishes"),),
    "advertisements.Listen": (_integration(), _RADIO),
    "advertisements.ScanActively": (Unneeded("It names nothing, and shows no more."),),
    "advertisements.Wish": (_RADIO,),
    "backups.Agents": (
        Check(Authority.require_namespace, ("integration",)),
        InHandler(Authority.may_take_backup),
    ),
    "backups.OpenUpload": (InHandler(Authority.may_take_backup),),
    "backups.RenameAgent": (Check(Authority.require_namespace, ("integration",)),),
    "backups.UploadProgress": (_only_among("uploads"),),
    "cameras.StartMjpeg": (_only_among("viewers"),),
    "cameras.StopStream": (_ENTITY,),
    "cameras.UpdateStreamSource": (_ENTITY, InHandler(Authority.async_fault_of_url)),
    "cameras.WebRtcSignal": (_ENTITY,),
    "capabilities.Missed": (_integration(),),
    "channel.Ready": (Unneeded("The handshake compares the group with main's own."),),
    "chat_logs.Delta": (_only_among("open turns"),),
    "chat_logs.EditLog": (_only_among("open turns"),),
    "cloud.CreateCloudhook": (
        _zone(Zone.INTERNET, "make a cloudhook"),
        _integration(),
        InHandler(Authority.may_have_cloudhook),
    ),
    "cloud.DeleteCloudhook": (_integration(), InHandler(Authority.may_have_cloudhook)),
    "commands.AddCommand": (_integration(), InHandler(Authority.may_name_route)),
    "commands.Reply": (_only_among("WebSocket commands"),),
    "commands.Subscription": (_only_among("WebSocket commands"),),
    "components.AwaitComponents": (Unneeded("It only waits, for a limited time."),),
    "conditions.Verdict": (_ATTACHED,),
    "configuration.ReadSection": (_integration("integrations", is_list=True),),
    "configuration.RejectSection": (_integration(),),
    "configuration.SetupFailed": (_integration(),),
    "control.CallAction": (
        _integration(may_be_empty=True),
        InHandler(Authority.judge_call, Authority.allows, Authority.async_fault_of_url),
    ),
    "dashboards.ReadDashboard": (InHandler(Authority.allows),),
    "conversations.SetAgent": (_entry(), _ENTITY),
    "delayed_saves.HoldStore": (_STORE,),
    "devices.WriteDevice": (
        InHandler(
            Authority.own_device,
            Authority.may_create_device,
            Authority.require_entry,
            Authority.require_device,
            Authority.require_known_device,
        ),
    ),
    "engines.OfferProvider": (Check(Authority.require_namespace, ("integration",)),),
    "entities.AddEntity": _platform("platform."),
    "entities.ClientSeen": (InHandler(Authority.may_reach),),
    "entities.OpenPlatform": _platform(),
    "entities.RemoveEntity": (_ENTITY,),
    "entities.Splice": (_ENTITY,),
    "entities.WriteState": (_ENTITY,),
    "entries.AddEntry": (InHandler(Authority.require_integration),),
    "entries.ManageEntry": (_entry(),),
    "entries.StartReauth": (_entry(),),
    "entries.WriteEntry": (_entry(),),
    "events.FireEvent": (InHandler(Authority.owns_event, Authority.allows),),
    "events.Listen": (InHandler(Authority.owns_event, Authority.granted),),
    "external.Leaving": (Unneeded("It counts only if main's settings say external."),),
    "files.LacksPath": (_integration(),),
    "flows.ContinueFlow": (Check(Authority.require_flow, ("flow_id",)),),
    "flows.EndFlow": (_only_among("flows"),),
    "flows.FlowChanged": (_only_among("flows"),),
    "flows.StartFlow": (
        InHandler(
            Authority.require_integration,
            Authority.require_namespace,
            Authority.require_entry,
        ),
    ),
    "forecasts.Forecast": (_ENTITY,),
    "frontend.Addition": (_integration(), InHandler(Authority.may_name_route)),
    "gaps.Gap": (_integration(),),
    "gaps.Reach": (_integration(),),
    "gatt.Abandon": (_only_among("Bluetooth connections"),),
    "gatt.Connect": (_integration(may_be_empty=True), _RADIO),
    "gatt.Disconnected": (_only_among("Bluetooth connections"),),
    "gatt.Notification": (_only_among("Bluetooth connections"),),
    "gatt.Operate": (_only_among("Bluetooth connections"),),
    "gatt.Reset": (_RADIO,),
    "grants.Ask": (_integration(),),
    "history.QueryHistory": (InHandler(Authority.may_use_entity),),
    "http.Route": (_integration(), InHandler(Authority.may_name_route)),
    "intents.AddIntent": (_integration(), InHandler(Authority.may_name_intent)),
    "intents.RemoveIntent": (_only_among("intents"),),
    "issues.Issue": (InHandler(Authority.issue_owner, Authority.require_entry),),
    "logbook.Description": (
        _integration("event.domain"),
        InHandler(Authority.is_event_of, Authority.is_foreign_entity),
    ),
    "logs.LogRecord": (_LOG,),
    "logs.LogsLeftOut": (_LOG,),
    "mdns.FollowCache": (InHandler(Authority.may_reach),),
    "media.ListSources": (_LOAN,),
    "media.UseMedia": (_LOAN, InHandler(Authority.owns_namespace)),
    "modbus.Hold": (_integration(), _entry(may_be_empty=True)),
    "modbus.Release": (_only_among("Modbus units"),),
    "modbus.Request": (
        InHandler(
            Authority.allows,
            Authority.async_fault_of_url,
            Authority.require_serial_port,
        ),
    ),
    "modbus.SetTiming": (_only_among("Modbus units"),),
    "mqtt.Publish": (_integration(may_be_empty=True), InHandler(Authority.allows)),
    "mqtt.Subscribe": (_integration(may_be_empty=True), InHandler(Authority.granted)),
    "mqtt.Unsubscribe": (_only_among("subscriptions"),),
    "notifications.Notification": (
        Unneeded("The handler refuses an id that shows, unless the group put it up."),
    ),
    "oauth.Credential": (_integration("domain"),),
    "oauth.GetOffers": (_integration("domain"),),
    "oauth.UseImplementation": (
        _zone(Zone.INTERNET, "sign in through Home Assistant"),
        _integration("domain"),
        InHandler(Authority.require_flow),
    ),
    "other_cameras.GetPicture": (_integration(), InHandler(Authority.may_use_entity)),
    "other_cameras.GetSource": (_integration(), InHandler(Authority.may_use_entity)),
    "other_signals.Send": (_integration(), InHandler(Authority.may_use_entity)),
    "other_signals.Tune": (_integration(), InHandler(Authority.may_use_entity)),
    "others.HideEntity": (InHandler(Authority.scope),),
    "pipeline_runs.Cancel": (_only_among("pipeline runs"),),
    "pipeline_runs.Run": (
        _integration(),
        _ENTITY,
        InHandler(
            Authority.allows,
            Authority.require_device,
            Authority.owns_entity,
            Authority.owns_account,
        ),
    ),
    "pipelines.SetDevice": (_integration(), InHandler(Authority.require_device)),
    "pipelines.WatchPipelines": (
        Unneeded("Any integration may offer a choice of them."),
    ),
    "referrals.ReferDevice": (_integration(), InHandler(Authority.require_referral)),
    "proxies.AddProxy": (
        _integration(),
        _entry(may_be_empty=True),
        InHandler(Authority.allows, Authority.own_entry, Authority.require_device),
    ),
    "proxies.EndProxy": (_only_among("scanners"),),
    "proxies.ForgetProxy": (InHandler(Authority.allows, Authority.own_entry),),
    "proxies.Heard": (_only_among("scanners"),),
    "proxies.ProxyState": (_only_among("scanners"),),
    "readings.KeepReadings": (_entry(),),
    "readings.LoadReadings": (_integration(),),
    "refusals.Unsent": (Unneeded("It only adds to the group's own repair issues."),),
    "requirements.Install": (InHandler(Authority.require_integration),),
    "resources.LoadResources": (Unneeded("It names nothing, and only waits."),),
    "resources.WriteResource": (
        _integration(),
        InHandler(Authority.may_name_route, Authority.owns_namespace),
    ),
    "restore.Checkpoint": (_ENTITY,),
    "rows.WriteRow": (
        InHandler(
            Authority.require_integration,
            Authority.require_entity_domain,
            Authority.require_entry,
            Authority.require_known_device,
        ),
    ),
    "sentences.SetTrigger": (
        _integration("trigger.integration"),
        InHandler(Authority.allows),
    ),
    "services.RegisterService": (_integration(), InHandler(Authority.may_name_action)),
    "services.RemoveService": (_only_among("actions"),),
    "signals.Received": (_ENTITY,),
    "significant_change.Insignificant": (
        Check(Authority.require_namespace, ("domain",)),
    ),
    "speech.CreateResult": (_integration(), _ENGINE),
    "speech.DeleteResult": (_only_among("results of speech"),),
    "speech.ReadSpeech": (_integration(), _ENGINE),
    "speech.SetText": (_only_among("results of speech"),),
    "speech.WatchEngines": (Unneeded("Any integration may offer a choice of them."),),
    "ssdp.LookUp": (_zone(Zone.HOME, "use SSDP"),),
    "ssdp.Subscribe": (_zone(Zone.HOME, "use SSDP"),),
    "ssdp.Unsubscribe": (_only_among("subscriptions"),),
    "states.SetState": (InHandler(Authority.require_state),),
    "statistics.AwaitRecorder": (Unneeded("It names nothing, and only waits."),),
    "statistics.ChangeStatistics": (
        InHandler(Authority.owns_entity, Authority.owns_namespace),
    ),
    "statistics.EquivalentUnits": (_integration("domain"),),
    "statistics.QueryStatistics": (
        InHandler(Authority.owns_entity, Authority.owns_namespace, Authority.scope),
    ),
    "storage.LoadStore": (_STORE,),
    "storage.RemoveStore": (_STORE,),
    "storage.SaveStore": (_STORE, InHandler(Authority.store_owner)),
    "storage.SetStoreAside": (_STORE,),
    "streams.Read": (_only_among("open streams"),),
    "streams.Write": (_only_among("open streams"),),
    "thread.GetDataset": (_integration(), InHandler(Authority.allows)),
    "tags.ScanTag": (
        _integration(),
        InHandler(Authority.allows, Authority.require_device),
    ),
    "timers.TimerChanged": (_ENTITY,),
    "tool_offers.OfferApi": (_integration(), InHandler(Authority.may_name_api)),
    "tool_offers.WithdrawApi": (_only_among("APIs"),),
    "tools.CallTool": _IN_TURN,
    "tools.GetTools": _IN_TURN,
    "tools.ListApis": (Unneeded("Any form may offer a choice among the APIs."),),
    "tools.UseIntent": _IN_TURN,
    "traits.Described": (_ENTITY, InHandler(Authority.may_use_entity)),
    "triggers.NotTriggered": (_ATTACHED, _KNOWN_STATES),
    "triggers.Triggered": (_ATTACHED, _KNOWN_STATES),
    "uploads.UploadUsed": (_only_among("uploads"),),
    "usb.ListPorts": (_PORTS,),
    "usb.RequestScan": (_PORTS,),
    "voice_timers.HandleTimers": (InHandler(Authority.require_device),),
    "webhooks.AddWebhook": (_integration(), InHandler(Authority.may_name_webhook)),
    "webhooks.RemoveWebhook": (_only_among("webhooks"),),
    "webrtc.IceServers": (_integration(), InHandler(Authority.allows)),
    "webrtc.ProviderSignal": (_only_among("providers"),),
    "webrtc.SetProvider": (_integration(), InHandler(Authority.allows)),
}


def row_name(kind: type[Message]) -> str:
    """Return what a message is called in the table."""
    name: str = kind.DESCRIPTOR.full_name
    return name.removeprefix("sandbox.")


def guarded[H: Callable[[Any], Awaitable[object] | None]](
    authority: Authority, name: str, handler: H
) -> H:
    """Return a handler behind its row's checks. One without a check costs nothing."""
    if name not in GUARDS:
        raise LookupError(f"{name} has no row in the table of guards")
    if not (checks := [each for each in GUARDS[name] if isinstance(each, Check)]):
        return handler

    def checked(message: Message) -> Any:
        for each in checks:
            each.run(authority, message)
        return handler(message)

    return checked  # type: ignore[return-value]
