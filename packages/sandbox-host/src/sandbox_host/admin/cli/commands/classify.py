"""`hass-sandbox classify`."""

from collections import Counter
from pathlib import Path

from ....model.const import MAIN
from ....placement.rules import Placement
from ..home import placer_of, reasons
from ..table import table


def classify(config_dir: Path) -> str:
    """Show the group of every installed integration and why, and a summary.

    This changes nothing, and works before Sandbox is installed.
    """
    placer = placer_of(config_dir)
    placements: dict[str, Placement] = {}
    with_flow: list[Placement] = []
    for folder in filter(None, map(placer.find, sorted(placer.domains))):
        domain = folder.name
        manifest = None if domain in placer.custom else placer.built_in_manifest(domain)
        # These are other names for an integration, and have no code.
        if manifest and manifest.get("integration_type") == "virtual":
            continue
        placements[domain] = placer.place_folder(folder)
        if manifest and manifest.get("config_flow"):
            with_flow.append(placements[domain])

    counts = Counter(
        (each.group, Placement(each.group, each.reason).explain(reasons()))
        for each in placements.values()
    )
    summary = sorted(counts.items(), key=lambda each: (each[0][0], -each[1]))
    sandboxed = sum(each.group != MAIN for each in with_flow)
    share = (
        f"{sandboxed} of {len(with_flow)} built-in integrations with a config flow"
        f" are placed in a sandbox ({sandboxed / len(with_flow):.1%})."
    )
    return "\n".join(
        [
            *table(
                ("INTEGRATION", "GROUP", "BECAUSE"),
                *(
                    (name, it.group, it.explain(reasons()))
                    for name, it in placements.items()
                ),
            ),
            "",
            *table(
                ("GROUP", "INTEGRATIONS", "BECAUSE"),
                *((group, str(count), why) for (group, why), count in summary),
            ),
            "",
            share,
        ]
    )
