from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def lamp_post():
    return Path(__file__).parent / "custom_components" / "lamp_post"
