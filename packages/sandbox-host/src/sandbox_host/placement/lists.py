"""Built-in integrations that stay on main for a reason that no manifest shows."""

from typing import Final

# Other integrations import these, or use their managers.
SHARED: Final = frozenset({"bluetooth", "modbus", "mqtt", "sun", "thread", "zeroconf"})

WORKS_ON_OTHERS: Final = frozenset(
    {
        "ai_task",
        "automation",
        "bayesian",
        "cloud",
        "compensation",
        "derivative",
        "filter",
        "generic_hygrostat",
        "generic_thermostat",
        "group",
        "history_stats",
        "homekit",
        "image",
        "integration",
        "min_max",
        "mold_indicator",
        "proximity",
        "scene",
        "script",
        "statistics",
        "switch_as_x",
        "template",
        "threshold",
        "trend",
        "utility_meter",
    }
)

# What each one's code uses without declaring it. A test derives this from the source.
REACHES_INTO_MAIN: Final[dict[str, str]] = {}
