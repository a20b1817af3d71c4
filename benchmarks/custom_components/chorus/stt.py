from homeassistant.components import stt


class Ear(stt.SpeechToTextEntity):
    _attr_name = "Chorus"
    supported_languages = ("en",)
    supported_formats = (stt.AudioFormats.WAV,)
    supported_codecs = (stt.AudioCodecs.PCM,)
    supported_bit_rates = (stt.AudioBitRates.BITRATE_16,)
    supported_sample_rates = (stt.AudioSampleRates.SAMPLERATE_16000,)
    supported_channels = (stt.AudioChannels.CHANNEL_MONO,)

    async def async_process_audio_stream(self, metadata, stream):
        size = sum([len(each) async for each in stream])
        return stt.SpeechResult(str(size), stt.SpeechResultState.SUCCESS)


async def async_setup_entry(hass, entry, add):
    add([Ear()])
