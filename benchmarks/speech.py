"""How much later streamed speech arrives from an engine in a sandbox."""

from .homes import home_with
from .report import Table

_MOST_ADDED_MS = 20
_MEASURES = (
    "First audio of streamed speech",
    "Last audio of 5 s of speech",
    "Transcript, from the end of the audio",
)


async def speech(times=21):
    plain, sandboxed = [await _measure(times, each) for each in (False, True)]
    heading = ("Measure, ms", "Plain", "Sandboxed")
    table = Table("Speech", heading, heading[1:], "ms")
    table.rows += zip(_MEASURES, plain, sandboxed, strict=True)
    for name, without, within in table.rows:
        if within - without > _MOST_ADDED_MS:
            table.faults.append(f"{name}: {within - without:.0f} ms later")
    return [table]


async def _measure(times, sandboxed):
    async with home_with({"chorus": "chorus"}, sandboxed=sandboxed) as home:
        await home.flow("chorus")
        for each in ("stt.chorus", "tts.chorus"):
            await home.wait_for_state(each, "unknown")
        if sandboxed:
            await home.sandbox_pid("chorus")
        spoken = await home.gauge("speak", times=times)
        heard = await home.gauge("transcribe", times=times)
    return [1000 * each for each in (spoken["first"], spoken["last"], heard["seconds"])]
