"""Every limit of the wire, with the reason for its value."""

from typing import Final

KIB: Final = 1024
MIB: Final = 1024 * KIB

# It parses without a long stall.
MAX_FRAME_BYTES: Final = 16 * MIB

# A store of a few MiB is a large one. Up to the second size it takes a single
# message, which is quicker than a stream while both sides are busy starting.
MAX_STORE_BYTES: Final = 128 * MIB
INLINE_STORE_BYTES: Final = 8 * MIB

# A frame is handled in one turn of the loop. At this size that takes tens of
# milliseconds.
BATCH_BYTES: Final = 256 * KIB

# A long turn sends a frame after this many messages, so that both sides work at once.
# Fewer would cost more in system calls than it gains.
BATCH_MESSAGES: Final = 64

# The lines of one envelope, which main handles at one go, and the size of each. What
# is longer goes as a message. Together they are within `BATCH_BYTES`.
MAX_LINES: Final = 128
MAX_LINE_BYTES: Final = KIB
# That leaves this for a call, behind an id of 64 bits and a space.
MAX_CALL_LINE_BYTES: Final = MAX_LINE_BYTES - 21

# Python sets aside all of this for each read. Twice as much would be mapped and
# unmapped every time, which takes longer than the read.
READ_BYTES: Final = 64 * KIB

# Unsent data beyond this means that the peer has stopped reading.
MAX_UNSENT_BYTES: Final = 4 * MAX_FRAME_BYTES

# Where a sender that may block starts to wait for its peer.
BACK_PRESSURE_BYTES: Final = 4 * MIB

# A frame that is still unfinished after this long had a garbled length. It is
# longer than any pause of a working peer's event loop.
STALLED_FRAME_SECONDS: Final = 60

# One call for each entity of the largest entry that Home Assistant allows, twice.
MAX_CALLS_IN_FLIGHT: Final = 20_000

# Far beyond real data, and well within what Home Assistant's JSON writer takes.
MAX_VALUE_DEPTH: Final = 64

# Text from a peer is cut to this before it reaches a log or an error.
MAX_TEXT_CHARS: Final = 32 * KIB

# A state waits behind at most one chunk of each stream, and this one fills a pipe.
CHUNK_BYTES: Final = 64 * KIB

# One answer in chunks, which main holds whole. An 8K still is about a third of it.
MAX_PAYLOAD_BYTES: Final = 32 * MIB

# Main checks one message of rows in its event loop, in some milliseconds.
STATISTICS_PER_MESSAGE: Final = 2000

# A new state is judged against at most this many earlier ones, at a call each.
JUDGED_STATES: Final = 32

# Keys of one set or dictionary with the same hash. Each is compared with all the
# others, and a peer can choose numbers that collide. Real data has one or two.
MAX_HASH_COLLISIONS: Final = 64

# Python keeps each combination of flags for ever. Further ones arrive as numbers.
MAX_FLAG_COMBINATIONS: Final = 10_000

# Enums whose members a sender keeps ready. A program may make new ones without end.
MAX_REMEMBERED_ENUMS: Final = 1000

# What main handles of one child before all else gets a turn. Home Assistant drops a
# WebSocket client that is 4096 messages behind, and writes to it between turns.
MESSAGES_PER_TURN: Final = 256
TURN_SECONDS: Final = 0.02

# An entity's attributes, an event's data, or one write to an entry or a registry.
# Main copies these in its event loop. A television guide may have 2 MiB, and the
# recorder keeps no more than 32 KiB of one.
MAX_RECORD_BYTES: Final = 4 * MIB
# Lists and dictionaries in one, which cost far more than their bytes.
MAX_RECORD_PARTS: Final = 100_000

# What a dictionary may grow to by patches. It stays within both limits above, whatever
# the patches hold, since a part takes at least a byte.
MAX_PATCHED_BYTES: Final = MAX_RECORD_PARTS

# One to-do list, which crosses in pieces. A plain item has some 300 bytes.
MAX_LIST_ITEMS: Final = 200_000
MAX_LIST_BYTES: Final = 64 * MIB
# Main decodes one piece in some milliseconds.
MAX_PIECE_ITEMS: Final = 256

# Room for a debug log of a whole set-up, then for one of normal running. A long
# record counts once for each started KiB.
LOG_BURST: Final = 4000
LOG_RECORDS_PER_SECOND: Final = 200
LOG_RECORD_CHARS: Final = KIB
# How often a flood's left-out records are counted in the log.
LOG_COUNT_SECONDS: Final = 5

# The Bluetooth connections of one process, in each direction. A proxy has 3 to 9 slots.
MAX_GATT_CONNECTIONS: Final = 64
# bleak-retry-connector gives up on an attempt after a minute.
MAX_GATT_CONNECT_SECONDS: Final = 60
# The next process needs the slots of the last, but must not wait long for one device.
GATT_CLOSE_SECONDS: Final = 3
# A characteristic holds at most 512 bytes.
MAX_GATT_REQUEST_BYTES: Final = 4096
# The services of a HomeKit lock, which has over 100 attributes, take about 10 KiB.
MAX_GATT_OUTCOME_BYTES: Final = 128 * 1024
# An error that no scanner reaches a device describes each scanner.
MAX_GATT_ERROR_CHARS: Final = 2000
# What a child's scanners have heard, in one message. An ESPHome proxy sends up to 16.
MAX_HEARD_AT_ONCE: Final = 200

# Each end of a link says this often that it is there, which also keeps a proxy's
# connection open. Wi-Fi that roams is silent for a few seconds.
BEAT_SECONDS: Final = 2
# A connection that is silent for this many beats is dead: after 10 to 12 seconds.
SILENT_BEATS: Final = 5
# And the link ends after this many: 28 to 30 seconds, as long as a crash stays hidden.
RESUME_BEATS: Final = 14
# What a pipe may have on its way. With 100 ms there and back, that is 40 MiB a second.
WINDOW_BYTES: Final = 4 * MIB
# One message of the WebSocket. That is all that a stranger can make main hold.
PACKET_BYTES: Final = 32 * KIB
# A handshake takes under 2 KiB each way, even with post-quantum keys.
MAX_HANDSHAKE_BYTES: Final = 16 * KIB
# Unsent answers about pipes that are gone. A link has about ten pipes at a time.
MAX_NOTICES: Final = 1000

# For a greeting and its answer. Main may first have to find an earlier connection dead.
GREETING_SECONDS: Final = 30
# A greeting holds a few names, a path and the text of an error.
MAX_GREETING_BYTES: Final = 16 * KIB
# For a WebSocket to close in order, so that the peer reads the last record.
HANG_UP_SECONDS: Final = 1
# For a client to reach main and prove its key. A fresh try beats TCP's own patience.
DIAL_SECONDS: Final = 8
# A client waits this share of the time that it has been without main, within bounds.
REDIAL_SHARE: Final = 0.1
MIN_REDIAL_SECONDS: Final = 0.2
MAX_REDIAL_SECONDS: Final = 15
# The most while its link can still be resumed, and the least after main has said no.
RESUME_REDIAL_SECONDS: Final = 1
REFUSED_REDIAL_SECONDS: Final = 5
# For a client that is told to stop to end its process and hand its files in.
AGENT_STOP_SECONDS: Final = 25
# For a client to answer a probe. A small board may be busy with an installer.
PROBE_SECONDS: Final = 10

# Backing up and restoring recurse, and put a prefix before a path of at most 4096.
MAX_FOLDER_DEPTH: Final = 64
MAX_FOLDER_PATH_BYTES: Final = 2048
# The names in a folder that crosses a link. Main holds some 30 MiB to list as many.
MAX_FOLDER_NAMES: Final = 100_000
# The least that a name counts for, so that empty files do not use up the inodes.
NAME_BYTES: Final = 4 * KIB
# One message about files, which has at most the four paths of a database.
MAX_FOLDER_MESSAGE_BYTES: Final = 16 * KIB
# A peer may be silent for this long while it reads gigabytes from an SD card.
FOLDER_SILENCE_SECONDS: Final = 600
# A file's times are coarse, so one that has just changed can change again unnoticed.
SETTLED_SECONDS: Final = 2
# How often a file that changes while it is read is tried in one round.
READ_TRIES: Final = 5
# A file that keeps changing goes to main at this rate: one of 1 MiB every minute, and
# one of 100 MiB every two hours. That spares the link, and main's SD card.
RESENT_BYTES_PER_SECOND: Final = 16 * KIB
# What main had no room for is offered again after this long.
REFUSED_FILE_SECONDS: Final = 600
# A client looks at its private folder this often, and for at most this share of time.
FOLDER_CHECK_SECONDS: Final = 5
FOLDER_CHECK_SHARE: Final = 1 / 100
# A client that stops waits this long for main to fetch its files. Docker allows 10.
LAST_FETCH_SECONDS: Final = 5

# A process that wants to run is starved if it gets less of a core than this. It is a
# little under what a child's niceness leaves it beside one busy process.
FAIR_SHARE: Final = 0.2
# One that uses this much is at work. An event loop's timers take far less.
WORKING_SHARE: Final = 0.02
# A process that is starved gets up to this many times as long, and so does one that is
# at work on a start, an install or an import. The slowest boards take minutes to import
# a large library without bytecode.
PATIENCE: Final = 20

# A template's start waits for nothing but the machine, so one that rests is stuck.
TEMPLATE_SECONDS: Final = 30
# A fork takes milliseconds. A template that takes this long is stuck.
FORK_SECONDS: Final = 5
# With no child left, its memory is given back. A restart comes sooner than this.
TEMPLATE_LINGER_SECONDS: Final = 60
# How long an exit may take to show after the channel has closed, and the reverse.
EXIT_SECONDS: Final = 1
# A keeper that is told to kill its child has this long, and is then killed itself.
KILL_SECONDS: Final = 5
# A client that is told to stop waits so long for main to stop its process in order,
# and then for that to save its stores. Docker kills a container after 10 s.
LEAVING_SECONDS: Final = 4
SAVING_SECONDS: Final = 3

# Enough of a child's standard error for a library's last words.
OUTPUT_TAIL_BYTES: Final = 8 * KIB
# Python dumps the stacks of at most 100 threads, and a usual one has 2 KiB.
STACKS_BYTES: Final = 512 * KIB
# Its reader rests this long after reading a child's output, which lets some 12 MiB a
# second through a pipe at a hundredth of a core.
OUTPUT_REST_SECONDS: Final = 0.005

# For one answer of the package index. Home Assistant waits as long.
INSTALL_HTTP_SECONDS: Final = 60
# Beyond this the panel shows no disk use, since a walk on an SD card takes too long.
MAX_MEASURED_FILES: Final = 50_000

# A client looks for new serial ports this often, which takes a few milliseconds.
PORT_SCAN_SECONDS: Final = 2

# Sandbox's code is under 1 MiB when packed, which even a bad line carries in this time.
RELEASE_SECONDS: Final = 120
# A small board on a slow line builds an environment in a quarter of this.
UPDATE_SECONDS: Final = 3600
# An environment takes about 1 GiB. An update must not fill the integrations' disk.
UPDATE_ROOM_BYTES: Final = 1536 * MIB
# A failed update is tried again after this, and then after twice as long each time.
UPDATE_RETRY_SECONDS: Final = 60
MAX_UPDATE_RETRY_SECONDS: Final = 6 * 3600
# An environment that has not started its command by then counts as damaged.
TRIAL_SECONDS: Final = 120
# The end of what a failed step of an update has printed, for the repair issue.
UPDATE_DETAIL_CHARS: Final = 500

# The files in one notice: more than its reader would take in.
MAX_NAMED_FILES: Final = 20

# All the paths in main's copy together, which main holds in memory during a round.
MAX_FOLDER_PATHS_CHARS: Final = 128 * MAX_FOLDER_NAMES
