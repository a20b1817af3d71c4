"""What crosses of a unit on a shared Modbus connection."""

import re
from typing import Final

REQUESTS: Final = frozenset(
    {
        "diagnostics",
        "disconnect",
        "get_comm_event_counter",
        "get_comm_event_log",
        "mask_write_register",
        "read_coils",
        "read_device_identification",
        "read_discrete_inputs",
        "read_exception_status",
        "read_fifo_queue",
        "read_file_record",
        "read_holding_registers",
        "read_input_registers",
        "read_write_registers",
        "report_server_id",
        "write_coil",
        "write_coils",
        "write_file_record",
        "write_register",
        "write_registers",
    }
)
"""The unit's coroutines. Each takes numbers and lists of numbers."""

TIMINGS: Final = {
    "require_connect_delay": None,
    "require_timeout": None,
    "set_message_spacing": 0.0,
}
"""Its methods that take seconds, each with the value that withdraws the request."""

SERIAL_SERVER: Final = re.compile(
    r"(?:rfc2217|socket|tcp)://(?P<host>[\w.-]+|\[[\w:.%]+\]):(?P<port>\d{1,5})/?",
    re.ASCII,
)
"""The URLs that main opens as a serial line. None has room for an option."""
