"""Each language has English's texts, in a form that all three formatters take.

Python's `format` fills in exceptions and phrases, the frontend's ICU formatter fills in
issues and dialogs, and the panel replaces each `{name}` itself.
"""

from collections import Counter
import json
from pathlib import Path
import re

from homeassistant.util import slugify
import pytest

import sandbox_host
from sandbox_host.access.grants.kinds import KINDS
from sandbox_host.placement.explaining import BELONGS_ON_MAIN, TERMS
from sandbox_host.placement.lists import REACHES_INTO_MAIN
from sandbox_host.util.phrases import english
from sandbox_protocol.tables.capabilities import CAPABILITIES

FOLDER = Path(sandbox_host.__file__).parent / "translations"
OTHERS = ["de", "es", "fr", "nl"]
PLACEHOLDER = re.compile(r"\{[a-z_]+\}")
CODE = re.compile(r"`[^`]*`")
# What is the same in every language: code, the targets of links, and bold type.
MARKUP = re.compile(r"`[^`]*`|\]\([^)]*\)|\*\*|\n\n")


def flattened(tree, prefix=""):
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def texts_in(language):
    return dict(flattened(json.loads((FOLDER / f"{language}.json").read_bytes())))


def test_every_file_is_checked():
    assert {each.stem for each in FOLDER.iterdir()} == {"en", *OTHERS}


@pytest.mark.parametrize("language", OTHERS)
def test_a_language_has_the_keys_placeholders_and_markup_of_english(language):
    def shapes(texts):
        return {
            key: ({*PLACEHOLDER.findall(text)}, Counter(MARKUP.findall(text)))
            for key, text in texts.items()
        }

    assert shapes(texts_in(language)) == shapes(texts_in("en"))


@pytest.mark.parametrize("language", OTHERS)
def test_no_sentence_is_left_in_english(language):
    texts, originals = texts_in(language), texts_in("en")
    same = [text for key, text in texts.items() if text == originals.get(key)]

    assert [each for each in same if len(PLACEHOLDER.sub("", each).split()) > 3] == []


@pytest.mark.parametrize("language", ["en", *OTHERS])
@pytest.mark.parametrize(
    "fault",
    [
        pytest.param(r"\{(?![a-z_]+\})", id="a brace that opens no placeholder"),
        pytest.param(r"(?:^|\})[^{]*\}", id="a brace that closes none"),
        pytest.param(r"'[{}<>']", id="an apostrophe that ICU takes for a quote"),
        pytest.param(r"<", id="a tag"),
        pytest.param(r"\A(?:\s|\Z)|\s\Z", id="white space at an end"),
    ],
)
def test_no_text_breaks_a_formatter(language, fault):
    assert [k for k, text in texts_in(language).items() if re.search(fault, text)] == []


@pytest.mark.parametrize("language", ["en", *OTHERS])
def test_each_plural_has_the_form_that_the_panel_falls_back_on(language):
    """French and Spanish also have `many`, for millions."""
    texts = texts_in(language)
    counted = [key.removesuffix(".one") for key in texts if key.endswith(".one")]

    assert counted
    assert [each for each in counted if f"{each}.other" not in texts] == []


def test_english_has_none_of_the_codes_words():
    words = re.compile(r"(?i)\b(?:main|child|group|grant|landlock)")
    texts = texts_in("en")
    said = {k: CODE.sub("", PLACEHOLDER.sub("", text)) for k, text in texts.items()}

    assert [key for key, text in said.items() if words.search(text)] == [
        "entity.sensor.confinement.state.landlock"
    ]


def test_each_capability_has_the_words_that_the_log_has():
    labels = {name: each.label for name, each in CAPABILITIES.items()}

    assert english()["config_panel"]["capability"] == labels


def test_each_kind_of_permission_says_which_values_it_takes():
    assert {each.error for each in KINDS.values()} <= english()["exceptions"].keys()


def test_each_reason_to_stay_out_of_a_sandbox_has_words():
    tables = (BELONGS_ON_MAIN, REACHES_INTO_MAIN, TERMS)
    terms = {slugify(e) for table in tables for e in table.values() if " " in e}

    assert terms - english()["config_panel"]["detail"].keys() == set()
