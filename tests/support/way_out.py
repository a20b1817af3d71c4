"""The host's modules that `fallback` may use, since they load when the rest cannot."""

FOR_THE_WAY_OUT = (
    *("__init__", "boot", "repairs", "placement/__init__", "placement/hook"),
    *("model/__init__", "model/const", "model/file_names"),
    *("util/__init__", "util/bundle", "util/disk"),
)
