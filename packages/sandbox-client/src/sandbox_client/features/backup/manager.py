"""What an integration finds in the place of the backup manager."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NoReturn

from sandbox_protocol import Channel
from sandbox_protocol.messages.backup import backups_pb2 as pb

from ..reporting.gaps import GapReporter

if TYPE_CHECKING:
    from homeassistant.components.backup import BackupAgent


class Manager:
    """Has the child's own agents. Making and restoring backups stays with main."""

    def __init__(self, channel: Channel, gaps: GapReporter) -> None:
        """Start with no agents."""
        self._channel = channel
        self._gaps = gaps
        self._by_domain: dict[str, dict[str, BackupAgent]] = {}

    @property
    def backup_agents(self) -> dict[str, BackupAgent]:
        """Return the agents by id."""
        return {k: v for each in self._by_domain.values() for k, v in each.items()}

    def replace_agents(self, domain: str, agents: Iterable[BackupAgent]) -> None:
        """Take all of an integration's agents, and tell main."""
        own = self._by_domain[domain] = {each.agent_id: each for each in agents}
        names = {agent_id: str(each.name) for agent_id, each in own.items()}
        self._channel.push(pb.Agents(integration=domain, names=names))

    def async_rename_agent(
        self,
        old_agent_id: str,
        new_agent_id: str,
        *,
        overwrite_orphaned_settings: bool = False,
    ) -> None:
        """Have main give an agent's settings to its new id."""
        domain = old_agent_id.partition(".")[0]
        if old_agent_id == new_agent_id:
            return
        if domain != new_agent_id.partition(".")[0]:
            raise ValueError(f"{new_agent_id} is not an agent of {domain}")
        if new_agent_id in self.backup_agents:
            raise ValueError(f"Backup agent {new_agent_id} already exists")
        self._channel.push(
            pb.RenameAgent(
                integration=domain,
                old_id=old_agent_id,
                new_id=new_agent_id,
                overwrite_orphaned_settings=overwrite_orphaned_settings,
            )
        )

    def __getattr__(self, name: str) -> NoReturn:
        if not name.startswith("__"):
            self._gaps.report("using", f"BackupManager.{name}")
        raise AttributeError(f"In a sandbox, the backup manager has no {name}")
