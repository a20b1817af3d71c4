import pytest

from sandbox_host.features.media.stream_sources import fault_of


@pytest.mark.parametrize(
    "source",
    [
        "rtsp://user:p%23w@camera.invalid:554/main?channel=1",
        "rtspx://camera.invalid/abc",
        "https://[::1]/live.m3u8",
    ],
)
def test_network_sources_pass(source):
    assert fault_of(source) is None


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        ("/media/clip.mp4", "that is no URL"),
        (" rtsp://camera.invalid", "that is no URL"),
        (["rtsp://camera.invalid"], "that is no URL"),
        ("file:///media/clip.mp4", "with the scheme file"),
        ("exec:true", "with the scheme exec"),
        ("ffmpeg:rtsp://camera.invalid", "with the scheme ffmpeg"),
        ("rtsp:clip.mp4", "without a host"),
        ("http:///clip.mp4", "without a host"),
        ("rtsp://camera.invalid#video=h264", "with # options"),
        ("rtsp://camera.invalid -an", "with white space"),
        ("rtsp://camera.invalid\t-an", "with white space"),
    ],
)
def test_other_sources_are_refused(source, fault):
    assert fault_of(source) == fault
