from contextlib import ExitStack

import pytest

from .mains import NOBODY, Main, can_run_as


@pytest.fixture(params=[None, NOBODY], ids=["as is", "unprivileged"])
def user(request):
    if request.param and not can_run_as(request.param):
        pytest.skip("This takes root, and a Python that others can run")
    return request.param


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture(params=["landlock", "namespaces"])
def main(request, stack, user):
    return Main(stack, request.param, user)
