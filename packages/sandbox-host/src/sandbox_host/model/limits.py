"""Every limit and timeout on main, with the reason for its value."""

from typing import Final

# A start waits for nothing but the machine, so one that rests this long is stuck.
READY_SECONDS: Final = 30
# Home Assistant gives a set-up this long. A start, and then the loading of the code,
# get as much again each, and after that go on while the rest of the home starts.
LOAD_SECONDS: Final = 300
# A try that fails for lack of space, memory or processes costs little.
SHORTAGE_SECONDS: Final = 5

# Long enough for a user who has closed a form to open it again.
IDLE_SECONDS: Final = 60

# A client that is running dials several times in this, so one that has not is away.
DOOR_SECONDS: Final = 5
# One that is refused, or crashes as it starts, is let in no more often than this.
READMIT_SECONDS: Final = 1
# The files of one custom integration, which are copied, or sent to an external group.
MAX_CODE_BYTES: Final = 256 * 1024 * 1024
MAX_CODE_FILES: Final = 20_000
# What a copy of code must leave free, which is enough for the stores of a large home.
CODE_SPARE_BYTES: Final = 64 * 1024 * 1024
# Listing the installed folders is cheap, but a small board should seldom do it.
CODE_WATCH_SECONDS: Final = 30
# A folder has settled when two looks agree. Unpacking to an SD card pauses for less
# than is between them, and ends before the last.
CODE_SETTLE_SECONDS: Final = 2
CODE_SETTLE_LOOKS: Final = 15
# A new version that has done as well as the last for this long is no longer blamed
# for what fails. That is time for a few polls, and to spend a crash budget.
TRIAL_SECONDS: Final = 600

# How long an integration's entities stay as they are, and its calls wait, while its
# process is replaced. Longer, and a lock that is out of reach would look fine.
GRACE_SECONDS: Final = 30
# What may wait meanwhile, of each kind. A busy home has some 100 changes a second.
MAX_WAITING_CALLS: Final = 2000
MAX_MISSED: Final = 10_000
MAX_MISSED_MQTT_BYTES: Final = 16 * 1024 * 1024
# The states of one entity that are kept until its new process has set up.
MAX_HELD_STATES: Final = 100

# Soon after room is made on a full disk, since a power cut loses what waits.
WRITE_RETRY_SECONDS: Final = 5

# How often the sensors measure, and how long an external group has to answer.
MEASURE_SECONDS: Final = 30
MEASURE_ANSWER_SECONDS: Final = 5
# A process is also measured this long after it has started, or loaded an integration.
SETTLE_SECONDS: Final = 2

# How often an open panel gets new figures, and its rest after each change in a burst.
PANEL_SECONDS: Final = 2
PANEL_REST_SECONDS: Final = 0.25
# A chart's points, and the least time between two. The sensors' pace gives 20 minutes.
CHART_POINTS: Final = 40
CHART_SECONDS: Final = 10
# Of an integration's log and of its deeds: a few screens, in under half a MiB.
KEPT_LINES: Final = 100
KEPT_LINE_CHARS: Final = 2000
KEPT_DEED_ENTITIES: Final = 5

# Longer than any pause of a working event loop.
HANG_SECONDS: Final = 30

# For a group and all the processes that it starts. An idle child adds a few MiB to the
# runtime. It has 20 files and a few threads, to which Home Assistant may add 64.
MEMORY_MIB: Final = 1024
FILES: Final = 2048
THREADS: Final = 512
# Room for an ffmpeg for each camera.
PROCESSES: Final = 64
# For its private and temp folders together. Room for maps, firmware and some video.
DISK_MIB: Final = 4096

# Far longer than uv waits for a server. With patience, it lets the slowest boards
# compile a large library.
INSTALL_SECONDS: Final = 10 * 60
# A compiler needs more than a running integration does.
INSTALL_MEMORY_MIB: Final = 2048
# For a group's requirements and what their builds leave. Some take gigabytes.
INSTALL_DISK_MIB: Final = 16384

# An integration's data files. The largest built-in ones have a tenth of this, and
# the size also counts with YAML's aliases expanded and each key given its full path.
MAX_MANIFEST_BYTES: Final = 256 * 1024
MAX_DATA_FILE_BYTES: Final = 2 * 1024 * 1024
MAX_DATA_DEPTH: Final = 32
# Room for every language that Home Assistant has, and all brand images.
MAX_DATA_FILES: Final = 200
MAX_DATA_BYTES: Final = 32 * 1024 * 1024

# A git source's archive holds its whole repository, pictures for the README included.
MAX_ARCHIVE_BYTES: Final = 100 * 1024 * 1024
MAX_UNPACKED_BYTES: Final = 256 * 1024 * 1024
MAX_ARCHIVE_MEMBERS: Final = 20_000
DOWNLOAD_SECONDS: Final = 10 * 60
# A home often starts before its network does. The wait for another download doubles.
FIRST_RETRY_SECONDS: Final = 15
LAST_RETRY_SECONDS: Final = 60 * 60

# One crash is bad luck. This many in a row is a fault that a restart will not mend.
CRASH_BUDGET: Final = 3
CRASH_WINDOW_SECONDS: Final = 60
# Enough to show a pattern in diagnostics, and each has its stacks.
KEPT_CRASHES: Final = 10
# Each sandbox that is parted from a group gets a copy of a file or folder that is no
# one's by its name. Tokens and caches are far smaller, and recordings far larger.
MAX_UNCLAIMED_BYTES: Final = 32 * 1024 * 1024
# Splitting a group at the start copies all such files, and Home Assistant waits for
# it. A memory card takes a minute or two for this much.
MAX_SPLIT_BYTES: Final = 1024 * 1024 * 1024

# A failed group is tried again after a wait that doubles, so a fault that passes by
# itself is noticed and one that stays costs little.
FIRST_BACK_OFF_SECONDS: Final = 60
LAST_BACK_OFF_SECONDS: Final = 900

# After a crash, a child is told that Home Assistant has started once its entries are
# back, as at boot. One slow entry holds the others up for no longer than this.
RECOVERY_SECONDS: Final = 30

# From the request to stop until SIGTERM, and from there until SIGKILL.
STOP_SECONDS: Final = 20
TERMINATE_SECONDS: Final = 5
# All the patience that fits in the 100 s that Home Assistant gives its own stop stage.
STOP_PATIENCE: Final = 3

# By the changes in the recorder's queue, how many states and events a child may add
# each second. The recorder may give up at 65,000, and is slowest with a long run of
# one entity's states.
SLOWED_CHANGES_PER_SECOND: Final = {10_000: 250, 20_000: 50}
# The same for a few changes that are large.
RECORDER_BACKLOG_BYTES: Final = 16 * 1024 * 1024
SLOWED_BYTES_PER_SECOND: Final = 1024 * 1024

# For a group's entities, and for its states without an entity. It is twice what Home
# Assistant allows one entry.
MAX_ENTITIES: Final = 20_000

# Main asks how an entity stands before it decides on one itself. The rest of the call
# waits meanwhile, so a child that is busy for longer is taken at its last word.
REFRESH_SECONDS: Final = 1

# Lists and dictionaries in a value that main decodes in its event loop, which takes
# it a few tenths of a second. A larger answer is decoded in a thread.
MAX_VALUE_PARTS: Final = 100_000

# A device may take minutes to confirm an action, but a context must not be usable
# for ever. The count is some hours of a busy home.
CONTEXT_SECONDS: Final = 15 * 60
MAX_CONTEXTS: Final = 4096

# Far beyond any integration seen, and small beside an SD card.
MAX_STORE_BYTES_PER_GROUP: Final = 256 * 1024 * 1024
MAX_STORES_PER_GROUP: Final = 2000
# A file name has 255 bytes, and a corrupt store is renamed to a longer one.
MAX_STORE_KEY_BYTES: Final = 200

# Python never frees a logger.
MAX_LOGGERS: Final = 2000
# The integrations that a record's name lists. Beyond that it names their group.
MAX_LOG_AUTHORS: Final = 5

# A custom manifest with more Bluetooth matchers needs a permission. Of the built-in
# integrations, one has 64 and the next 31.
MAX_BLUETOOTH_MATCHERS: Final = 100
# The addresses that count in one entry, or in one integration's YAML.
MAX_BLUETOOTH_ADDRESSES: Final = 200
# Each device takes up to three of a process's wishes.
MAX_BLUETOOTH_WISHES: Final = 2000
# A dialog that a user has left open stops showing its sandbox the devices nearby.
BLUETOOTH_DIALOG_SECONDS: Final = 10 * 60
# In a stream of advertisements, a message for each would cost more than all the rest.
BLUETOOTH_BATCH_SECONDS: Final = 0.05
MAX_SIGHTINGS_IN_BATCH: Final = 200
# How old a device's signal and time may be in a child. One that may hear everything is
# likely to locate devices, and looks each second.
BLUETOOTH_SWEEP_SECONDS: Final = 5
BLUETOOTH_WIDE_SWEEP_SECONDS: Final = 1
# Home Assistant scans actively for at most 35 seconds at a time.
MAX_ACTIVE_SCAN_SECONDS: Final = 60
# The remote scanners of one process. Each Shelly relay can be one.
MAX_PROXIES: Final = 512
# A scanner's names, and the addresses in its slots.
MAX_PROXY_BYTES: Final = 4096
# How much longer than an active scan or a connection a proxy may take to answer.
PROXY_ANSWER_SECONDS: Final = 30
# An extended advertisement has at most 1650 bytes, but a scanner that parses them
# itself sends all that it has merged. Some sensors use a new key for each reading.
MAX_ADVERTISEMENT_BYTES: Final = 64 * 1024
# The manager forgets a device after 15 minutes, so any age beyond that is the same.
OLDEST_ADVERTISEMENT_SECONDS: Final = 3600
# The addresses that a process's scanners may add, since the manager keeps each for 15
# minutes. The phones on a busy street bring a few each second.
NEW_DEVICES_PER_SECOND: Final = 20
NEW_DEVICES: Final = 5000
# What those scanners hold. A hundred that each hear 200 devices take about 20 MiB.
PROXY_MEMORY_BYTES: Final = 64 * 2**20
# Some sensors advertise only once a day.
MAX_FALLBACK_INTERVAL_SECONDS: Final = 7 * 24 * 3600
# What the Bluetooth entities of one entry, and of one process, are restored from. An
# entity takes about 400 bytes.
MAX_READINGS_BYTES: Final = 256 * 1024
MAX_READINGS_TOTAL_BYTES: Final = 4 * 2**20

# The sentences of one process's triggers. Assist tries each in the event loop.
MAX_SENTENCES: Final = 1000
MAX_SENTENCE_CHARS: Final = 1000
# The ways to say one. Ten optional words and a choice among twenty come to this.
MAX_SENTENCE_READINGS: Final = 20_480

# What an agent writes in one turn. The longest answers have some 100,000 pieces.
MAX_TURN_BYTES: Final = 16 * 2**20
# What each piece or message counts for, besides its own size.
CONTENT_BYTES: Final = 64
# Tools are for a turn that someone waits for. A slow local model takes minutes, and
# Home Assistant's own integrations stop after 1,000 rounds. A call counts twice.
TOOL_SECONDS: Final = 30 * 60
MAX_TOOL_CALLS: Final = 5000
# A thousand languages with their regions take half of this.
MAX_LANGUAGES_BYTES: Final = 32 * 2**10
# The APIs that one process offers, such as one for each MCP server, and the prompt
# and tools of each. A large server's take a fifth of this.
MAX_APIS: Final = 100
MAX_TOOLS_BYTES: Final = 2**20
# Every conversation with a model waits for each `llm` platform, which should not block.
PLATFORM_TOOLS_SECONDS: Final = 5

# Routes of one integration, which are never freed, and webhooks or commands of one
# process. The largest built-in integrations have about a hundred.
MAX_WEB_NAMES: Final = 1000
MAX_URL_CHARS: Final = 1000
# With one chunk under way for each, the channel's buffer is at most half full.
MAX_OPEN_REQUESTS: Final = 512
# How long a WebSocket's view may take over what its client sent before it left.
SOCKET_LINGER_SECONDS: Final = 5
# Dashboard resources of one integration. The largest have a dozen cards.
MAX_RESOURCES: Final = 100
# A browser keeps some 180 for one host, and drops the oldest, whoever has set it.
MAX_COOKIES: Final = 16
MAX_COOKIE_BYTES: Final = 4096
# Room for a firmware image. A view that reads a body whole has Home Assistant's limit.
MAX_REQUEST_BYTES: Final = 128 * 1024 * 1024
# For a cloudhook, whose response main must hold whole.
MAX_WHOLE_RESPONSE_BYTES: Final = 16 * 1024 * 1024
# A command may send events after its result without subscribing, until this many
# later ones on its connection have been answered.
MAX_ANSWERED_COMMANDS: Final = 1024

# Main keeps the key of each kind of trigger and condition. Integrations have dozens.
MAX_AUTOMATION_KEYS: Final = 1000

# More than a reader of one repair issue would take in.
MAX_GAPS: Final = 40

# For an integration's repair issues, and for a group's notifications. One for each
# device of a large home, with a few pages of text.
MAX_NOTICES: Final = 1000
MAX_NOTICE_BYTES: Final = 64 * 1024

# An integration imports one application credential from YAML, or one for each account.
MAX_CREDENTIALS: Final = 100
MAX_CREDENTIAL_BYTES: Final = 16 * 1024

# A description takes a round trip. The logbook shows live events within a second,
# and may name one as the cause of a change some time after.
LOGBOOK_SECONDS: Final = 2
MAX_LIVE_DESCRIPTIONS: Final = 2048

# Home Assistant's own picture tokens have twice as many hexadecimal digits.
MIN_TOKEN_CHARS: Final = 32

# Statistics that one process writes. A large solar farm has one for each panel.
MAX_STATISTICS: Final = 10_000
# The width of the recorder's columns for ids, names and units.
MAX_STATISTIC_CHARS: Final = 255
# The recorder stops recording when its queue is too long. This is over a hundred
# years of hourly rows, and each change counts as some rows for its own transaction.
MAX_QUEUED_ROWS: Final = 1_000_000
ROWS_PER_CHANGE: Final = 50
# Half of the recorder's threads for reading, so that history still loads.
MAX_STATISTICS_QUERIES: Final = 2

# One query of history: a day of a state that changes each second. Main holds all its
# rows with their attributes, and the answer must fit in a frame.
MAX_HISTORY_ROWS: Final = 100_000
MAX_HISTORY_READ_BYTES: Final = 64 * 1024 * 1024
MAX_HISTORY_ANSWER_BYTES: Final = 15 * 1024 * 1024

# Main would lose its connection over a topic that the broker refuses. Mosquitto allows
# 200 levels.
MAX_TOPIC_CHARS: Final = 1024
MAX_TOPIC_LEVELS: Final = 64
# One for each entity of a group. Main tests each wildcard against every new topic,
# and subscribes to each in a round trip of its own.
MAX_MQTT_SUBSCRIPTIONS: Final = 20_000
MAX_MQTT_WILDCARDS: Final = 1000
# Room for a camera's still, within a frame.
MAX_MQTT_PAYLOAD_BYTES: Final = 8 * 1024 * 1024
# What a child publishes is slowed to this, once it is some seconds ahead. A small
# board's broker keeps up, and the rest of the home still gets through.
MQTT_MESSAGES_PER_SECOND: Final = 500
MQTT_BYTES_PER_SECOND: Final = 4 * 1024 * 1024
MQTT_BURST_SECONDS: Final = 4
# Some 8,000 small messages that wait for their turn, or for the broker.
MAX_MQTT_WAITING_BYTES: Final = 32 * 1024 * 1024
# A built-in manifest has three topics at most. Main remembers the last message on so
# many that match, to start no flow for a repeat.
MAX_DISCOVERY_TOPICS: Final = 20
MAX_MQTT_DISCOVERIES: Final = 1000

# Reloading automations changes hundreds of states, and needs one update.
REFERENCES_SECONDS: Final = 1

# Intents of one process. Home Assistant has about fifty.
MAX_INTENTS: Final = 1000
MAX_INTENT_BYTES: Final = 64 * 1024

# A verdict is used as its state arrives, or a few turns of the loop later.
MAX_JUDGED_CHANGES: Final = 1024

# An integration has one or two callbacks for each device, and matches a few headers.
# Main tests every one against each announcement.
MAX_SSDP_SUBSCRIPTIONS: Final = 500
MAX_SSDP_MATCH_BYTES: Final = 4096

# An entry has one cloudhook, and each is a record in the user's cloud account.
MAX_CLOUDHOOKS: Final = 100
# Nothing announces that a subscription has run out, or remote access is turned on.
CLOUD_CHECK_SECONDS: Final = 60

# An integration has a system user for each entry at most, and signs each in once. Main
# stores them all, and those of an entry that was never removed properly stay.
MAX_ACCOUNTS: Final = 32
MAX_ACCOUNT_TOKENS: Final = 32
# As long as a long-lived access token lasts.
MAX_ACCESS_SECONDS: Final = 3650 * 24 * 3600

# A file that a child gets a copy of. It is Home Assistant's own limit on an upload.
MAX_COPY_BYTES: Final = 100 * 1024 * 1024

# Look-ups that main checks again as each component loads. An integration has a few.
MAX_REACHES: Final = 200

# The copies of config files that one group is granted. A large home has some hundreds
# of YAML files, and its entity registry, the largest store, about 10 MiB.
MAX_COPIED_FILES: Final = 5000
MAX_COPIED_FILE_BYTES: Final = 32 * 1024 * 1024
MAX_COPIED_BYTES: Final = 128 * 1024 * 1024
# A folder of a camera's snapshots can have any number.
MAX_NAMES_SEARCHED: Final = 100_000
# How often main looks for changes, and the most of its time that this may take.
COPY_CHECK_SECONDS: Final = 2
COPY_CHECK_SHARE: Final = 0.05

# A player may wake its device in a task, and only then resolve what it is to play.
MEDIA_LOAN_SECONDS: Final = 30
# Beyond this many, which is a call every 30 ms, a loan ends with its call.
MAX_LOANS: Final = 1000
# As long as Home Assistant's own signatures for media last.
MEDIA_URL_SECONDS: Final = 24 * 60 * 60

# A recording from a child's own stream, which main writes to its disk. That is above a
# 4K camera's rate, and the recorder waits for whole segments at both ends.
RECORDING_BYTES_PER_SECOND: Final = 8 * 1024 * 1024
RECORDING_SLACK_SECONDS: Final = 30
# Pictures of other cameras, which main holds whole until the child has read them.
MAX_PICTURES_UNDER_WAY: Final = 32
# The infrared and radio receivers that a child hears. A home has one for each room.
MAX_RECEIVERS: Final = 1000
# Of one process. An integration has one provider, or one for each of its servers.
MAX_WEBRTC_PROVIDERS: Final = 16
MAX_ICE_SERVER_BYTES: Final = 16 * 1024
# The sources on which a provider's verdict is remembered.
MAX_STREAM_SOURCES: Final = 1000
# How long a provider may hold up a camera. Home Assistant gives a still 10 s in all.
PROVIDER_SECONDS: Final = 8

# How often a camera is told of its stream's outputs. One that ends an idle stream
# looks about every 10 s.
STREAM_WATCH_SECONDS: Final = 1

# What one group may have in each of main's registries and tables: a count, and bytes
# in all. Home Assistant allows an entry 10,000 enabled entities.
MAX_DEVICES: Final = 20_000
MAX_ROWS: Final = 50_000
MAX_ACTIONS: Final = 2000
MAX_FLOWS: Final = 2000
# Each is a radio that waits under Discovered, and few homes have two.
MAX_REFERRALS: Final = 32
# A reader adds each tag that it sees, and a jukebox of cards has some hundreds.
MAX_TAGS: Final = 5000
MAX_RECORDS_BYTES: Final = 64 * 1024 * 1024

# Nothing records who made an area, so a child makes none in a home that has this many.
MAX_AREAS: Final = 1000
# For an area or an action, as Home Assistant has it for an entity id.
MAX_NAME_CHARS: Final = 255

# One for each device of a large home, where an integration has no hub.
MAX_ENTRIES: Final = 1000

# For one integration. A large home has about this many entities.
MAX_GRANTS: Final = 5000
# The fields and pre-filled values of one flow's forms. Beyond this, no pick counts.
MAX_FORM_WORDS: Final = 5000
# What main remembers of one integration's asks, and what it puts to a user at a time.
MAX_ASKS: Final = 1000
MAX_ASKS_SHOWN: Final = 50
# The repair issue changes at most this often, so a set-up's asks arrive together.
ASK_SECONDS: Final = 1
# A scan of an integration's source. The largest take a second, and 100 MiB.
SCAN_SECONDS: Final = 120
SCAN_MEMORY_MIB: Final = 512
MAX_FINDINGS_BYTES: Final = 128 * 1024
# The stores of one integration that are searched for entities and actions, and the
# names that are kept. What a panel saves is a tenth of this, and more is a cache.
MAX_NAMING_STORES: Final = 100
MAX_NAMING_STORE_BYTES: Final = 2 * 1024 * 1024
MAX_NAMES: Final = 20_000
# The share of a processor that main spends on that for one integration.
NAMING_SHARE: Final = 0.01
# How long a set-up waits for the components that its manifest names. The wait counts
# toward the 300 s after which Home Assistant gives a set-up up for good.
AWAIT_COMPONENTS_SECONDS: Final = 60
# A search counts as part of a set-up for this long after it, and after the home's
# start, which many integrations wait for.
SET_UP_SEARCH_SECONDS: Final = 30
# A flow that is longer than this asks for permissions through a repair issue only.
MAX_REPEATED_STEPS: Final = 20
# How often the folders of integrations with grants are looked for, and how long one
# must be gone to count as removed. An update deletes it before it downloads.
FOLDER_LOOK_SECONDS: Final = 60
FOLDER_GONE_SECONDS: Final = 600

# A keeper's questions that wait for a name to resolve. Any more are refused.
MAX_QUESTIONS: Final = 256
# The child's call waits meanwhile, and may hold up its event loop.
RESOLVE_SECONDS: Final = 2
# An add-on that restarts may get another address, and takes longer than this.
RESOLVED_SECONDS: Final = 5
MAX_RESOLVED: Final = 4096
# Each takes one of Home Assistant's threads, for as long as a name server likes.
MAX_LOOK_UPS: Final = 4
MAX_NAMES_TRIED: Final = 16
# What main reads of an integration's entries to find their addresses.
MAX_ADDRESS_FIELDS: Final = 20_000
MAX_HOSTS_PER_PORT: Final = 32
# What a group may ask for in one run. An integration needs a few ports of a host or
# two, and a scan or a cloud with many addresses must not bury the user.
MAX_ASKS_PER_ZONE: Final = 12
MAX_ASKS_PER_HOST: Final = 5
# The refusals that a form names, and those that main looks into while a user waits.
MAX_DIALOG_REFUSALS: Final = 3
MAX_SECOND_LOOKS: Final = 32
# For each zone of a group. A large home has about this many devices.
MAX_CONTACTS: Final = 256
MAX_CONTACT_PORTS: Final = 16

# A child's calls of main's actions. The burst is one for each light of a large home.
# Later ones wait their turn, which also slows a loop of calls to what main bears.
ACTION_BURST: Final = 1000
ACTIONS_PER_SECOND: Final = 200
# Those that wait or run. This ends an action that calls itself by way of main.
MAX_ACTIONS_IN_FLIGHT: Final = 1000
# Keys and values in one call's data, each of which main checks in its event loop.
MAX_ACTION_VALUES: Final = 10_000
# A call that has another's context gets a line in this many entities' logbooks.
MAX_LOGGED_TARGETS: Final = 20

# Main keeps speech in memory for five minutes, so these count for that long. The bytes
# are 50 minutes of uncompressed speech. A home makes a few requests in that time.
SPEECH_SECONDS: Final = 300
MAX_SPEECH_BYTES: Final = 128 * 1024 * 1024
MAX_SPEECH_RESULTS: Final = 1000
# Main's cache of speech on disk: over 100 hours of MP3 at 32 kbit/s, and no phrase is
# in it twice. A file counts as four seconds at least, which bounds their number.
MAX_SPEECH_CACHE_BYTES: Final = 2 * 1024 * 1024 * 1024
MIN_SPEECH_FILE_BYTES: Final = 16 * 1024
# An engine's languages and voices, or its wake words. Ten thousand voices take a third.
MAX_TRAITS_BYTES: Final = 2 * 1024 * 1024
# What a child is told of the engines of others, in one message.
MAX_SHOWN_ENGINES_BYTES: Final = 8 * 1024 * 1024
# The engines with the most have some 1100, of up to 20 characters.
MAX_LANGUAGES: Final = 2000
MAX_LANGUAGE_CHARS: Final = 64
# Each satellite of a process has one run at most, and a large home has a dozen.
MAX_PIPELINE_RUNS: Final = 100
# Audio from before a wake word, for which main sets memory aside. 2 s is usual.
MAX_BUFFERED_SECONDS: Final = 30

# Event types that one process listens to without a grant. Integrations have a few.
MAX_LISTENED_EVENTS: Final = 1000

# A backup location has this long to list, find or delete, and a hook to run. The
# backups page waits for every location.
BACKUP_ANSWER_SECONDS: Final = 120
# A transfer that makes no progress for this long has failed. A NAS may wake its disks
# first, and a cloud may put the parts together at the end.
BACKUP_STALL_SECONDS: Final = 30 * 60
# No backup is made during an upload or a restore, so each ends before the next night.
# Home Assistant's own agents give up after 12 hours.
BACKUP_TRANSFER_SECONDS: Final = 20 * 60 * 60
# Each may cost main a thread that encrypts. Agents try up to five times.
MAX_BACKUP_ATTEMPTS: Final = 20
# Of one integration, which has one for each account or share.
MAX_BACKUP_AGENTS: Final = 100
# Over 13 years of nightly backups, each with some dozens of apps. An integration's
# locations have equal shares of these two, since main holds all their lists at once.
MAX_LISTED_BACKUPS: Final = 5000
MAX_LISTING_BYTES: Final = 8 * 1024 * 1024
MAX_BACKUP_DETAILS_BYTES: Final = 64 * 1024

# A bus has at most 247 units, and a home a few.
MAX_MODBUS_HOLDS: Final = 1000
# It is one byte on the wire. A connection remembers timings for each.
MAX_MODBUS_UNIT_ID: Final = 255
# One process's requests in a connection's queue, where others wait behind them.
MODBUS_TURNS: Final = 4
# The longest request writes 1968 coils.
MAX_MODBUS_BYTES: Final = 16 * 1024
# A timeout or a pause that a child asks for holds up all users of the connection.
MAX_MODBUS_SECONDS: Final = 60

# Start-up waits this long for a sandbox's YAML platforms, as it does for a local one.
PLATFORMS_SECONDS: Final = 60
# Checking the configuration may start a process and install requirements, but a user
# waits for it, and so does a restart.
CHECK_SECONDS: Final = 60
# Errors, and warnings, of one integration in a check. Nobody reads more.
MAX_FINDINGS: Final = 100

# Time to walk to the other machine, and for it to fetch the image.
CODE_SECONDS: Final = 30 * 60
# Codes that wait to be used. A new one pushes the oldest out.
MAX_CODES: Final = 256
# For a client to prove its key, which takes two round trips.
PROOF_SECONDS: Final = 10
# Unfinished handshakes for one key. A client has one, and a rival another.
MAX_HANDSHAKES: Final = 8
# An address that fails more often than this hears of each failure late.
FAILURE_BURST: Final = 10
FAILURES_PER_SECOND: Final = 0.1
PENALTY_SECONDS: Final = 2
# Refusals that wait at one time, and addresses whose failures are remembered.
MAX_PENALTIES: Final = 64
MAX_FAILING_ADDRESSES: Final = 1024
# Failures of strangers are logged at most this often.
FAILURE_LOG_SECONDS: Final = 600
# A second client with the same key is named for this long after its latest try.
RIVAL_SECONDS: Final = 45
# For a client that is replaced to end its process and hand its files in.
PARTING_SECONDS: Final = 30

# Main looks this often at its copy of a remote sandbox's folder, for a user's changes.
MIRROR_CHECK_SECONDS: Final = 30
# All the files of one remote sandbox come at this rate on average, unless they are
# waited for. A round that has failed is tried again after the second figure.
MIRROR_BYTES_PER_SECOND: Final = 256 * 1024
MIRROR_RETRY_SECONDS: Final = 60
# What a copy leaves free on main's disk, as a local sandbox does.
MIRROR_SPARE_BYTES: Final = 256 * 1024 * 1024
# How long a backup, Home Assistant's stop and a move wait for a client's files.
MIRROR_BACKUP_SECONDS: Final = 60
MIRROR_STOP_SECONDS: Final = 15
MIRROR_COLLECT_SECONDS: Final = 600
# How long a request for a picture, or an integration that has been granted a file,
# waits for them. Anyone can ask for a picture, so the client is asked only so often.
MIRROR_WAIT_SECONDS: Final = 5
MIRROR_ASK_SECONDS: Final = 0.5

# A client answers from what its kernel shows. One that is heard all this time and does
# not answer is broken. Clearing a large temp folder on a memory card takes longer.
CLIENT_ANSWER_SECONDS: Final = 60
CLIENT_PREPARE_SECONDS: Final = 10 * 60
# A remote process's last frames may be a whole window behind its end, on a slow line.
LAST_FRAMES_SECONDS: Final = 30
# A remote keeper's reports, each counted once for each started KiB. The burst is a
# scan of a large network, and the largest report has stacks that are not UTF-8.
REPORT_BURST: Final = 4000
REPORTS_PER_SECOND: Final = 1000
MAX_REPORT_BYTES: Final = 2 * 1024 * 1024
# The processes, proxies or package indexes that a client may name in one answer.
MAX_NAMED_BY_CLIENT: Final = 1024

# A board without a clock of its own gets the time soon after it has started.
CLOCK_SECONDS: Final = 20
# A reading of another machine's clock that took longer tells nothing, and a smaller
# difference is none.
CLOCK_ERROR_SECONDS: Final = 2
# Of each kind that a client lists: serial ports, addresses, proxies and indexes.
MAX_SURROUNDINGS: Final = 256
MAX_SURROUNDINGS_BYTES: Final = 256 * 1024
# Between two changes of a client's serial ports, each of which may start flows.
PORT_CHANGE_SECONDS: Final = 1

# A small board takes a minute or two to boot, and a client then waits up to its longest
# back-off. Only a machine that is away for longer is worth a repair issue.
AWAY_ISSUE_SECONDS: Final = 180

# Greetings with one key. Each may start a process, or write to the disk.
GREETING_BURST: Final = 30
GREETINGS_PER_SECOND: Final = 2

# A scan takes as much processor time as setting up a thousand entities. One that no
# user waits for looks this often whether the set-up is over, and so many times at most.
SCAN_DELAY_SECONDS: Final = 0.5
MAX_SCAN_DELAYS: Final = 10

# A report about the disk counts as this many, since it is logged and raises an issue.
DISK_REPORT_COST: Final = 1000
