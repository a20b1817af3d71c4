"""No grant names a user that Home Assistant cannot do without."""

import re

import pytest

from sandbox_host.access.grants.kinds import Grant
from sandbox_host.model.errors import GrantError
from sandbox_host.model.file_names import BUILT_IN_FOLDER
from sandbox_protocol.tables.grants import Kind

NAME = re.compile(r'(?:_USER_NAME = |async_create_system_user\(\s*)"(.+?)"')


@pytest.mark.parametrize("path", ["cloud/prefs.py", "http/auth.py", "../const.py"])
def test_the_names_in_the_source_are_reserved(path):
    [name] = NAME.findall((BUILT_IN_FOLDER / path).read_text())

    with pytest.raises(GrantError):
        Grant.checked(Kind.ACCOUNT, name)
