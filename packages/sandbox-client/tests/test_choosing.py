import errno
import os

import pytest

from sandbox_client import confinement
from sandbox_client.confinement import Mechanism, choose

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


@pytest.fixture
def refusal(monkeypatch):
    """Entering any mechanism fails with the error number that is put into this list."""
    numbers = []

    def enter(self):
        raise OSError(numbers[0], os.strerror(numbers[0]))

    monkeypatch.setattr(confinement, "_working", set())
    monkeypatch.setattr(confinement.Confinement, "enter", enter)
    return numbers


def test_what_the_kernel_does_not_offer_is_passed_over(refusal):
    refusal.append(errno.ENOSYS)

    mechanism, reason = choose("landlock")

    assert mechanism is Mechanism.NONE
    assert reason.startswith("landlock failed (Function not implemented)")


def test_a_shortage_is_no_reason_to_confine_less(refusal):
    refusal.append(errno.ENOMEM)

    with pytest.raises(OSError, match=rf"\[Errno {errno.ENOMEM}\]"):
        choose("landlock")
