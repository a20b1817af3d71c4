import pytest


@pytest.fixture
def garble():
    """Return a function that changes, drops or repeats a few bytes."""

    def garble(rng, data):
        data = bytearray(data)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(data) + 1)
            data[at : at + rng.randint(0, 2)] = rng.choice(
                [
                    b"",
                    rng.randbytes(1),
                    bytes([rng.choice(b'09-e"[]{},')]),
                    data[at:][:9],
                ]
            )
        return bytes(data)

    return garble
